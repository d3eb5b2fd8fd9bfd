//! Moving a detached HEAD and making commits by hand, in a worktree that nobody else uses; and handing the
//! result to a branch.

use super::{Repo, Result, Sha, operand};

impl Repo {
    /// Detaches HEAD at `commit` and unstages everything. No file and no branch changes, and a merge that was under
    /// way is forgotten.
    pub fn reset_head(&self, commit: &Sha) -> Result<()> {
        self.git("update-ref").args(["--no-deref", "HEAD", commit]).run()?;
        self.git("reset").args(["--quiet", "--mixed"]).run().map(drop)
    }

    /// A commit with the files of `like`, on no branch. No hook runs.
    pub fn commit_like(&self, like: &Sha, parents: &[&Sha], message: &str) -> Result<Sha> {
        let (tree, parents) = (self.tree_of(Some(like))?, parents.iter().flat_map(|parent| ["-p", parent]));
        self.git("commit-tree").arg(&*tree).args(parents).stdin(self.signed(message)?).text().map(Sha::new)
    }

    /// Replays the commits up to `head` on `base`, and leaves HEAD detached at the result. If they do not apply, it
    /// gives `None` and HEAD is at `head`.
    pub fn rebase_detached(&self, head: &Sha, base: &Sha) -> Result<Option<Sha>> {
        let start_over = || {
            self.git("rebase").arg("--quit").attempt_once()?;
            self.git("checkout").args(["--quiet", "--force", "--detach", head]).run()
        };
        start_over()?;
        // The user's settings must not move other branches, or fold commits together.
        let rebase = self.git("rebase").setting("rebase.updateRefs=false");
        if rebase.args(["--quiet", "--no-autosquash", "--no-autostash", base]).attempt()?.success() {
            self.require("HEAD").map(Some)
        } else {
            start_over().map(|_| None)
        }
    }

    /// Whether a remote has any of the commits up to `head` that `base` lacks, as last fetched or pushed.
    pub fn has_pushed_between(&self, base: &Sha, head: &Sha) -> Result<bool> {
        let count = |also: Option<&str>| {
            self.git("rev-list").args(["--count", head, "--not", base]).args(also).text()
        };
        Ok(count(None)? != count(Some("--remotes"))?)
    }

    /// Points a branch at `to`, if it is at `from` (with none, absent) and no working tree has it checked out.
    /// Says whether it is at `to` now.
    pub fn move_branch(&self, branch: &str, from: Option<&Sha>, to: &Sha) -> Result<bool> {
        let head = self.branch_head(operand(branch)?)?;
        if head.as_ref() != from || self.branch_owner(branch)?.is_some() {
            return Ok(head.as_ref() == Some(to));
        }
        let from = from.map_or("", |from| from);
        self.git("update-ref").args(["-m", "workhorse", &format!("refs/heads/{branch}"), to, from]).run()?;
        Ok(true)
    }
}
