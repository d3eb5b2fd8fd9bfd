//! Bringing a task's branch up to a base that has moved.

use workhorse_engine::prelude::*;
use workhorse_kit::git::{Merge, Repo, RepoPath, Sha};

use crate::task::job::Job;

/// Where the builder's work begins.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Ground {
    /// The commit that it goes on.
    pub(crate) start: Sha,
    /// The files in which the base conflicts with that. With any, the work is to merge the two.
    pub(crate) conflicts: Vec<RepoPath>,
}

/// Leaves HEAD with all of the base, unless that conflicts. Commits that have been pushed are never rewritten.
#[node(stub = Ground { start: job.start.clone(), conflicts: Vec::new() })]
pub(super) fn catch_up(at: &Paths, job: &Job) -> Result<Ground> {
    let (git, Job { start, base, .. }) = (Repo::open(&at.repo_dir)?, job);
    let at = |start: Sha| Ok(Ground { start, conflicts: Vec::new() });
    if git.is_ancestor(base, start)? {
        return at(start.clone());
    }
    if !git.has_pushed_between(base, start)?
        && let Some(rebased) = git.rebase_detached(start, base)?
    {
        return at(rebased);
    }
    git.detach(start)?;
    match git.merge(base)? {
        Merge::Conflict(conflicts) => Ok(Ground { start: start.clone(), conflicts }),
        Merge::Merged(merged) => {
            let named = git.commit_like(&merged, &[start, base], &merge_message(job))?;
            git.reset_head(&named)?;
            at(named)
        }
    }
}

/// Puts what the work starts with in the working tree, uncommitted: unproved work of an earlier run, or conflicts.
#[node]
pub(super) fn lay_out(at: &Paths, job: &Job, ground: &Ground) -> Result<()> {
    let git = Repo::open(&at.repo_dir)?;
    if !ground.conflicts.is_empty() && git.merging()?.is_none() {
        git.begin_merge(&job.base)?;
    } else if job.head.as_ref().is_some_and(|head| *head != job.start) {
        git.reset_head(&job.start)?;
    }
    Ok(())
}

pub(crate) fn merge_message(job: &Job) -> String {
    format!("Merge branch '{}' into {}\n", job.base_branch, job.branch)
}
