//! Where work starts that will be pushed, so that none of the user's commits goes with it.

use super::{Error, Repo, RepoPath, Result, Sha};
use crate::authorship::listed;

impl Repo {
    /// The last commit of `rev`'s history that the remote's `base` has. `theirs` is that branch's head, just fetched.
    ///
    /// It is refused if the commits after it change something at or under `needed`, or if there is no such commit.
    pub fn pushed_start(
        &self,
        rev: &str,
        base: &str,
        theirs: Option<&Sha>,
        needed: &[RepoPath],
    ) -> Result<Sha> {
        let (head, place) = (self.require(rev)?, self.root.display());
        let fork = theirs.map(|theirs| self.merge_base(&head, theirs)).transpose()?.flatten();
        let Some(fork) = fork else {
            return Err(Error::UsersWork(format!(
                "the remote of `{place}` has no `{base}` to start from, and a run pushes only its own commits; \
                 push `{base}`, then give the command again"
            )));
        };
        if fork == head {
            return Ok(fork);
        }
        let mut changed = self.paths_changed(Some(&fork), &head)?;
        changed.retain(|path| path.is_within(needed));
        let range = format!("{}..{}", fork.short(), head.short());
        if !changed.is_empty() {
            return Err(Error::UsersWork(format!(
                "the work needs {} as your commits {range} in `{place}` have it, and the remote's `{base}` lacks \
                 those; a run pushes only its own commits, so get them there, then give the command again",
                listed(&changed)
            )));
        }
        tracing::warn!("the work starts without your commits {range}, which the remote's `{base}` lacks");
        Ok(fork)
    }
}
