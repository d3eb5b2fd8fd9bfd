//! The repository's rules for a commit message, and the hooks that we start ourselves.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use super::command::Git;
use super::commit::{Scratch, tidy};
use super::{Remote, Repo, RepoPath, Result, Sha};

/// Runs its arguments. The shell is for a hook that has no `#!` line.
const RUN_HOOK: &str = r#"alias.workhorse-hook=!f() { "$@"; }; f"#;

impl Repo {
    /// What the repository's hooks say against a commit with this message; `None` if they would take it.
    ///
    /// The message is signed off as a real one would be, and goes through `prepare-commit-msg` and
    /// `commit-msg`. Nothing is committed or staged. A hook may read the branch's name, so ask on the work branch.
    pub fn objection_to(&self, message: &str) -> Result<Option<String>> {
        let Some(judge) = self.hook("commit-msg")? else { return Ok(None) };
        let hooks = [(self.hook("prepare-commit-msg")?, Some("message")), (Some(judge), None)];
        // Some hooks ignore their argument, and read the file where git always has it.
        let file = self.git_dir.join("COMMIT_EDITMSG");
        let (last, scratch) = (fs_err::read(&file).unwrap_or_default(), Scratch::new(self, &[])?);
        fs_err::write(&file, self.signed(message)?)?;
        let ask = || {
            for (hook, source) in hooks.into_iter().filter_map(|(hook, source)| Some((hook?, source))) {
                let said = scratch.lend(hook).arg(&file).args(source).attempt_once()?;
                if !said.success() {
                    let words = Some(said.tail(4000)).filter(|words| !words.is_empty());
                    return Ok(Some(words.unwrap_or_else(|| format!("the hook {}", said.exit))));
                }
            }
            Ok(None)
        };
        let objection = ask();
        fs_err::write(&file, last)?;
        objection
    }

    /// Whether `format.signOff` asks for a `Signed-off-by` trailer.
    pub(super) fn signs_off(&self) -> Result<bool> {
        let setting = self.git("config").args(["--type=bool", "--get", "format.signOff"]).answer()?;
        Ok(setting.as_deref() == Some("true"))
    }

    /// The message as we commit it.
    pub(super) fn signed(&self, message: &str) -> Result<String> {
        let message = tidy(message)?;
        if !self.signs_off()? {
            return Ok(message);
        }
        // With no identity, git refuses the commit itself, and says what to do.
        let Some(who) = self.ident("GIT_COMMITTER_IDENT")? else { return Ok(message) };
        let trailer =
            ["--no-divider", "--if-exists=addIfDifferent", &format!("--trailer=Signed-off-by: {who}")];
        Ok(self.git("interpret-trailers").args(trailer).stdin(message).text()? + "\n")
    }

    /// Does what git leaves to `pre-push`. A push holds a token, so it runs no hook: Git LFS gets the token
    /// in a command of its own, and then the hook runs with none.
    pub(super) fn before_push(&self, remote: Remote, name: &str, ours: &Sha) -> Result<()> {
        let Some(hook) = self.hook("pre-push")? else { return Ok(()) };
        let theirs = self.remote_ref(remote, name)?;
        let url = self.remote_urls(remote.url)?.into_iter().next();
        let uses_lfs = self.git_path("lfs/objects")?.read_dir().is_ok_and(|mut held| held.next().is_some());
        if uses_lfs {
            self.git("lfs")
                .network(remote, super::remote::CLONE_LIMIT)
                .args(["push", remote.url, name])
                .run()?;
        }
        let absent = "0".repeat(ours.len());
        let update = format!("{name} {ours} {name} {}\n", theirs.as_deref().unwrap_or(&absent));
        let hook = hook.args([remote.url, url.as_deref().unwrap_or(remote.url)]).stdin(update);
        let said = hook.env("GIT_LFS_SKIP_PUSH", "1").attempt_once()?;
        if said.success() {
            return Ok(());
        }
        Err(self.refusal("push", format!("{}\nthe pre-push hook {}", said.tail(4000), said.exit)))
    }

    /// The hook of that name, if there is one. Git starts it, as an alias, so it finds what a hook expects.
    fn hook(&self, name: &str) -> Result<Option<Git>> {
        let file = self.git_path(&format!("hooks/{name}"))?;
        let is_live =
            file.metadata().is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0);
        Ok(is_live.then(|| self.git("workhorse-hook").setting(RUN_HOOK).arg(file)))
    }

    /// Where git keeps a file of its own, given `core.hooksPath` and what worktrees share.
    fn git_path(&self, name: &str) -> Result<PathBuf> {
        let path = self.git("rev-parse").args(["--git-path", name]).run()?;
        Ok(self.root.join(RepoPath::from_bytes(path.trim_ascii_end())))
    }
}
