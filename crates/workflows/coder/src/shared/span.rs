//! A piece of work as two sets of commits: those that it starts from, and those that hold it.

use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::clean::{CleanCheckout, Commits};
use workhorse_kit::commit::Scope;
use workhorse_kit::git::{RepoPath, Sha};
use workhorse_kit::workspace::{NamedRepo, Workspace};

use super::branches::STORY_TRAILER;
use super::paths;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Span {
    /// A repository that had no commit has none here.
    pub(crate) base: Commits,
    pub(crate) work: Commits,
}

impl Span {
    /// The work since `baseline`, in commits that are on no branch and that no hook has seen. They hold the
    /// uncommitted changes that `leaving_out` does not count as somebody else's.
    pub(crate) fn draft(
        repos: &[NamedRepo],
        baseline: &Baseline,
        leaving_out: &Baseline,
        story: &str,
    ) -> Result<Self> {
        let draft = |repo: &NamedRepo| Ok((repo.name.clone(), Scope::own(leaving_out).draft(repo)?));
        Ok(Self {
            base: base_of(repos, baseline, story)?,
            work: repos.iter().map(draft).collect::<Result<_>>()?,
        })
    }

    /// The paths that it changes in one repository, apart from those at or under `except`.
    pub(crate) fn changed(&self, repo: &NamedRepo, except: &[impl AsRef<Path>]) -> Result<Vec<RepoPath>> {
        let Some(work) = self.work.get(&repo.name) else { return Ok(Vec::new()) };
        let (except, base) = (repo.git.those_inside(except), self.base.get(&repo.name));
        let mut changed = repo.git.paths_changed(base.map(|base| &**base), work)?;
        changed.retain(|path| !path.is_within(&except));
        Ok(changed)
    }

    /// The digest of the work's code, as a receipt has it.
    pub(crate) fn code_digest(&self, at: &Paths) -> Result<String> {
        let documents = paths::documents(&paths::book(at)?);
        Ok(CleanCheckout::digest(&Workspace::of(at)?.repos()?, &self.work, &documents)?)
    }
}

/// Where a story's work starts in each repository.
pub(crate) fn base_of(repos: &[NamedRepo], baseline: &Baseline, story: &str) -> Result<Commits> {
    let mut base = Commits::new();
    for repo in repos {
        if let Some(head) = baseline.diff_base(repo)? {
            base.insert(repo.name.clone(), before_earlier_attempts(repo, head, story)?);
        }
    }
    Ok(base)
}

/// What an attempt that was given up has committed is part of the work, so a test that it broke is no old failure.
fn before_earlier_attempts(repo: &NamedRepo, mut base: Sha, story: &str) -> Result<Sha> {
    if !story.is_empty() {
        for commit in repo.git.unmerged_with_trailer(&base, STORY_TRAILER, story)? {
            if let Some(parent) = repo.git.resolve(&format!("{}^", commit.sha))?
                && repo.git.is_ancestor(&parent, &base)?
            {
                base = parent;
            }
        }
    }
    Ok(base)
}
