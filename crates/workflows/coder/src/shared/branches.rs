//! Putting a repository on the branch that a story is built on.

use workhorse_engine::prelude::*;
use workhorse_kit::git::{Claim, DEFAULT_BASES, Owned};
use workhorse_kit::workspace::{NamedRepo, Workspace};

/// The trailer that names the story of a commit.
pub(crate) const STORY_TRAILER: &str = "Story";

/// Checks out `branch`, unless it holds someone else's work. Gives the base that it will join.
pub(crate) fn claim(workspace: &Workspace, repo: &NamedRepo, branch: &str, story: &str) -> Result<String> {
    let configured =
        workspace.member(&repo.name).ok().and_then(|it| it.settings.workspace.base_branch.as_deref());
    let base = repo.git.base_branch(configured, Some(branch), DEFAULT_BASES)?;
    if repo.git.current_branch()?.as_deref() != Some(branch) {
        let claimed = repo.git.claim(&Claim::new(branch, &base, Owned::ByTrailer(STORY_TRAILER, story)))?;
        let _ = claimed.granted().with_context(|| format!("cannot work in `{}`", repo.name))?;
    }
    Ok(base)
}
