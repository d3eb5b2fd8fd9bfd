//! The repository's rules for a commit message, and the hooks that we start ourselves.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use workhorse_process::{Output, redact};

use super::command::Git;
use super::commit::{Scratch, tidy};
use super::{Error, Remote, Repo, RepoPath, Result, Sha};
use crate::suite::plain;

/// Runs its arguments. The shell is for a hook that has no `#!` line.
const RUN_HOOK: &str = r#"alias.workhorse-hook=!f() { "$@"; }; f"#;
/// How often a `pre-commit` hook may fail because it has fixed files. One formatter can make work for the next.
const FIXING_RUNS: usize = 3;

/// What a `pre-commit` hook says against the files of a commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("the pre-commit hook of `{}` refused the commit:\n{output}", dir.display())]
#[non_exhaustive]
pub struct Objection {
    /// The top folder of the working tree.
    pub dir: PathBuf,
    /// The hook's file.
    pub hook: PathBuf,
    /// The end of what it printed.
    pub output: String,
}

impl Repo {
    /// After `refusal` of a commit, runs the `pre-commit` hook until it passes, so that the commit is worth a
    /// second try. `restage` takes in what the hook has fixed, and gives the tree; `lend` names the index.
    pub(super) fn satisfy_hook(
        &self,
        refusal: Error,
        lend: impl Fn(Git) -> Git,
        restage: impl Fn() -> Result<Sha>,
    ) -> Result<()> {
        let (mut tree, mut runs) = (restage()?, 1);
        while let Some(hook) = self.hook("pre-commit")? {
            let said = lend(hook).attempt_once()?;
            let before = std::mem::replace(&mut tree, restage()?);
            runs += 1;
            match said.exit.code() {
                0 => return Ok(()),
                // A program of the hook's is missing, which no change to the work would cure.
                126 | 127 => break,
                _ if tree != before && runs <= FIXING_RUNS => {}
                _ => {
                    let (dir, hook) = (self.root.clone(), self.git_path("hooks/pre-commit")?);
                    return Err(Objection { dir, hook, output: words(&said) }.into());
                }
            }
        }
        Err(refusal)
    }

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
                    return Ok(Some(words(&said)));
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
        let Some(who) = self.committer()? else { return Ok(message) };
        let trailer =
            ["--no-divider", "--if-exists=addIfDifferent", &format!("--trailer=Signed-off-by: {who}")];
        Ok(self.git("interpret-trailers").args(trailer).stdin(message).text()? + "\n")
    }

    /// Does what git leaves to `pre-push`. A push holds a token, so it runs no hook: Git LFS gets the token
    /// in a command of its own, and then the hook runs with none.
    pub(super) fn before_push(&self, remote: Remote, source: &str, name: &str, ours: &Sha) -> Result<()> {
        let Some(hook) = self.hook("pre-push")? else { return Ok(()) };
        let theirs = self.remote_ref(remote, name)?;
        let url = self.remote_urls(remote.url)?.into_iter().next();
        let uses_lfs = self.git_path("lfs/objects")?.read_dir().is_ok_and(|mut held| held.next().is_some());
        if uses_lfs {
            self.git("lfs")
                .network(remote, super::remote::CLONE_LIMIT)
                .args(["push", remote.url, source])
                .run()?;
        }
        let absent = "0".repeat(ours.len());
        let update = format!("{source} {ours} {name} {}\n", theirs.as_deref().unwrap_or(&absent));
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

fn words(said: &Output) -> String {
    match said.tail(8000) {
        tail if tail.is_empty() => format!("the hook {}", said.exit),
        tail => redact(&plain(tail.as_bytes())).to_string(),
    }
}
