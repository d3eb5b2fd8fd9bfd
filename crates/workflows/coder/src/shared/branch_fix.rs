//! What the turns that fix a pull request's branch have in common: their reply, and the check on it.

use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::git::{RepoPath, Sha};
use workhorse_kit::guard;
use workhorse_kit::workspace::NamedRepo;

use super::pulls::Hosted;

const NAMED: usize = 30;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct BranchFix {
    pub(crate) status: BranchFixStatus,
    /// What you found and what you changed; if failed, what a person must do.
    #[serde(default)]
    pub(crate) notes: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BranchFixStatus {
    /// Everything under "Done means" holds.
    #[default]
    Fixed,
    /// It takes a person.
    Failed,
}

/// A checkout as it was before such a turn.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Before {
    pub(crate) dir: PathBuf,
    pub(crate) baseline: Baseline,
    branch: String,
    head: Option<Sha>,
    /// Somebody's uncommitted work.
    inherited: Vec<RepoPath>,
}

impl Before {
    /// Checks the branch out, and notes how it stands.
    pub(crate) fn take(at: &Paths, hosted: &Hosted, branch: &str) -> Result<Self> {
        let head = Some(hosted.catch_up(branch)?);
        let baseline = guard::take_baseline(std::slice::from_ref(&hosted.repo))?;
        let inherited = baseline.inherited(&hosted.repo)?;
        Ok(Self {
            dir: at.portable(hosted.repo.git.root()),
            baseline,
            branch: branch.into(),
            head,
            inherited,
        })
    }

    /// As much of the unfinished work as a prompt names.
    pub(crate) fn unfinished(&self) -> &[RepoPath] {
        &self.inherited[..self.inherited.len().min(NAMED)]
    }

    /// Stops the run if the turn did something that must not be pushed.
    pub(crate) fn check(&self, repo: &NamedRepo) -> Result<()> {
        let (git, branch, was) = (&repo.git, &self.branch, self.head.as_deref().unwrap_or("HEAD"));
        ensure!(
            git.current_branch()?.as_ref() == Some(branch) && git.is_ancestor(was, "HEAD")?,
            "the agent left or rewrote `{branch}` in `{}`; check it out, with {was} in its history",
            repo.name
        );
        let committed = git.paths_changed(Some(was), "HEAD")?;
        let committed: Vec<_> =
            self.inherited.iter().filter(|path| committed.contains(path)).map(ToString::to_string).collect();
        ensure!(
            committed.is_empty(),
            "the agent committed your unfinished work in `{}` ({}); take it out of the commits after {was}, \
             which are not pushed",
            repo.name,
            committed.join(", ")
        );
        Ok(())
    }
}

/// The epic that a branch is for, or nothing.
pub(crate) fn epic_of(branch: &str) -> &str {
    branch.strip_prefix("feat/").unwrap_or_default()
}
