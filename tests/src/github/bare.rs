//! The bare repo behind a hosted one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(super) struct Bare(PathBuf);

impl Bare {
    pub(super) fn clone_of(source: &Path, path: PathBuf) -> Self {
        run(source, &["clone", "--quiet", "--bare", ".", path.to_str().unwrap()]).unwrap();
        let bare = Self(path);
        // No run may force-push, so the attempt is an error that the test will see.
        for setting in ["http.receivepack", "receive.denyNonFastForwards"] {
            bare.git(&["config", setting, "true"]).unwrap();
        }
        bare
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    /// Git's output, or its complaint.
    pub(super) fn git(&self, args: &[&str]) -> Result<String, String> {
        run(&self.0, args)
    }

    /// The head of each branch.
    pub(super) fn heads(&self) -> BTreeMap<String, String> {
        let listing =
            self.git(&["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads"]).unwrap();
        listing
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(name, sha)| (name.into(), sha.into()))
            .collect()
    }

    pub(super) fn contains(&self, descendant: &str, ancestor: &str) -> bool {
        self.git(&["merge-base", "--is-ancestor", ancestor, descendant]).is_ok()
    }

    /// The commit that merging `head` into `base` by `method` gives, or `None` on a conflict. No branch moves.
    pub(super) fn merged(&self, base: &str, head: &str, method: &str, subject: &str) -> Option<String> {
        self.work_on(base, |tree| match method {
            "merge" => run(tree, &["merge", "--no-ff", "--message", subject, head]),
            "squash" => run(tree, &["merge", "--squash", head])
                .and_then(|_| run(tree, &["commit", "--allow-empty", "--message", subject])),
            _ => run(tree, &["rebase", "--force-rebase", base, head]),
        })
    }

    pub(super) fn commit(&self, branch: &str, file: &str, content: &str) {
        let made = self.work_on(branch, |tree| {
            fs_err::create_dir_all(tree.join(file).parent().unwrap()).unwrap();
            fs_err::write(tree.join(file), content).unwrap();
            run(tree, &["add", "--all"])
                .and_then(|_| run(tree, &["commit", "--message", &format!("Edit {file}")]))
        });
        self.set_head(branch, &made.unwrap());
    }

    pub(super) fn set_head(&self, branch: &str, sha: &str) {
        self.git(&["update-ref", &format!("refs/heads/{branch}"), sha]).unwrap();
    }

    /// Runs `work` in a throwaway worktree and returns the commit that it ends on, if it succeeds.
    fn work_on(&self, start: &str, work: impl Fn(&Path) -> Result<String, String>) -> Option<String> {
        let tree = self.0.with_extension("work");
        self.git(&["worktree", "add", "--detach", tree.to_str().unwrap(), start]).unwrap();
        let end = work(&tree).and_then(|_| run(&tree, &["rev-parse", "HEAD"]));
        self.git(&["worktree", "remove", "--force", tree.to_str().unwrap()]).unwrap();
        end.ok()
    }
}

/// Git with nobody's config.
pub(super) fn git_command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("GIT_CONFIG_NOSYSTEM", "1");
    git.args([
        "-c",
        "user.name=GitHub",
        "-c",
        "user.email=noreply@example.com",
        "-c",
        "maintenance.auto=false",
    ]);
    git
}

fn run(folder: &Path, args: &[&str]) -> Result<String, String> {
    let output = git_command(folder).args(args).output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}
