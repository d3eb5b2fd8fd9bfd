//! Somebody's unfinished work that has got into a commit, as after an agent's `git commit -a`.

use std::fmt;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::gate::Opening;
use workhorse_kit::git::{RepoPath, Sha};
use workhorse_kit::workspace::Workspace;

use crate::shared::numbered::listed;

/// A file whose uncommitted lines are now committed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct CommittedFile {
    repo: String,
    path: RepoPath,
    since: Sha,
}

#[node]
pub(super) fn find_swept(at: &Paths, baseline: &Baseline) -> Result<Vec<CommittedFile>> {
    let mut files = Vec::new();
    for repo in Workspace::of(at)?.repos()? {
        let Some(since) = baseline.diff_base(&repo)? else { continue };
        for path in baseline.committed_by_accident(&repo)? {
            files.push(CommittedFile { repo: repo.name.clone(), path, since: since.clone() });
        }
    }
    Ok(files)
}

pub(super) fn opening() -> Opening {
    Opening::new("Your unfinished work has got into a commit. May it stay there?")
        .recommend("done", "I have undone the commit, as is described below.")
        .offer("accept", "It belongs there.")
}

pub(super) fn question(files: &[CommittedFile]) -> String {
    format!(
        "These files held your unfinished work, which is now in a commit that this run did \
         not make. Nothing of this story is pushed yet.\n\n{}\n\nIf they belong there, answer `accept`. If not, \
         undo the commits with `git reset` to the one named, which keeps every file as it is, and answer `done`.",
        listed(files)
    )
}

impl fmt::Display for CommittedFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` in `{}`, committed after {}", self.path, self.repo, self.since.short())
    }
}
