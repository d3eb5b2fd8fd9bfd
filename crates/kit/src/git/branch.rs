//! Switching, cutting and merging branches. Uncommitted work is carried along, or git refuses.

use serde::{Deserialize, Serialize};

use super::command::Git;
use super::{Repo, RepoPath, Result, Sha, operand};

/// What came of a merge that was not refused.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[must_use]
pub enum Merge {
    /// The branch holds the other side, and this is its head.
    Merged(Sha),
    /// These paths conflict. Nothing was changed and no merge is left under way.
    Conflict(Vec<RepoPath>),
}

impl Repo {
    /// Checks out an existing branch, or one that only `origin` has.
    pub fn switch(&self, branch: &str) -> Result<()> {
        if self.current_branch()?.as_deref() != Some(branch) {
            self.moving("switch").arg(operand(branch)?).run()?;
        }
        Ok(())
    }

    /// Checks out a commit with no branch.
    pub fn detach(&self, rev: &str) -> Result<()> {
        self.moving("switch").args(["--detach", &self.require(rev)?]).run().map(drop)
    }

    /// Cuts a branch at `at` and checks it out. An existing branch is refused, unless it is just there.
    pub fn create_branch(&self, branch: &str, at: &str) -> Result<()> {
        match self.branch_head(branch)? {
            Some(head) if head == self.require(at)? => self.switch(branch),
            _ => self.cut("--create", branch, at),
        }
    }

    /// Cuts a branch at `at` and checks it out, dropping whatever a branch of that name held.
    pub fn reset_branch(&self, branch: &str, at: &str) -> Result<()> {
        self.cut("--force-create", branch, at)
    }

    /// Deletes a branch, merged or not. An absent one is no error.
    pub fn delete_branch(&self, branch: &str) -> Result<()> {
        if self.has_branch(branch)? {
            self.git("branch").args(["--quiet", "-D", operand(branch)?]).run()?;
        }
        Ok(())
    }

    /// Merges a revision into the current branch, as a fast-forward if it can.
    pub fn merge(&self, rev: &str) -> Result<Merge> {
        let theirs = self.require(rev)?;
        self.require_no_operation("merge")?;
        if self.is_ancestor(&theirs, "HEAD")? {
            return Ok(Merge::Merged(self.require("HEAD")?));
        }
        if let Some(paths) = self.conflicts("HEAD", &theirs)? {
            return Ok(Merge::Conflict(paths));
        }
        let merge = self.moving("merge").args(["--ff", "--no-edit", "--no-autostash"]);
        let merge = merge.args(self.signs_off()?.then_some("--signoff")).arg(operand(rev)?);
        let Err(refusal) = merge.run() else { return Ok(Merge::Merged(self.require("HEAD")?)) };
        if !self.git_dir.join("MERGE_HEAD").exists() {
            return Err(refusal);
        }
        let unmerged = self.unmerged()?;
        self.git("merge").arg("--abort").run()?;
        if unmerged.is_empty() { Err(refusal) } else { Ok(Merge::Conflict(unmerged)) }
    }

    /// Tries a merge in memory, so that a kill cannot leave conflict markers in the working tree.
    /// Git before 2.38 cannot, and then only the real merge finds out.
    pub fn conflicts(&self, ours: &str, theirs: &str) -> Result<Option<Vec<RepoPath>>> {
        let trial = self.git("merge-tree").args(["--write-tree", "--name-only", "--no-messages", "-z"]);
        let trial = trial.args([operand(ours)?, operand(theirs)?]).attempt()?;
        let conflicted = trial.exit.code() == 1 && !trial.stdout.bytes.is_empty();
        let paths = trial.stdout.bytes.split(|&byte| byte == 0).skip(1).filter(|name| !name.is_empty());
        Ok(conflicted.then(|| paths.map(RepoPath::from_bytes).collect()))
    }

    /// Left to itself, git would write over an ignored file, such as a `.env`, that the other side tracks.
    pub(super) fn moving(&self, action: &str) -> Git {
        self.git(action).args(["--quiet", "--no-overwrite-ignore"])
    }

    fn cut(&self, how: &str, branch: &str, at: &str) -> Result<()> {
        let unborn = at == "HEAD" && self.head()?.is_none();
        let start = if unborn { None } else { Some(self.require(at)?) };
        let switch = self.moving("switch").args(["--no-track", how, operand(branch)?]);
        switch.args(start.as_deref()).run().map(drop)
    }
}
