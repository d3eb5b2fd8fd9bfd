//! Somebody's unfinished work that has got into a commit, as after an agent's `git commit -a`.

use std::fmt;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::git::{RepoPath, Sha};
use workhorse_kit::workspace::Workspace;

use crate::shared::numbered::listed;
use crate::shared::paths;

/// A file that was uncommitted at the baseline, and is now committed just as it was.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Swept {
    repo: String,
    path: RepoPath,
    since: Sha,
}

/// The plan's files are passed over, since the run commits those itself, whoever wrote them.
#[node]
pub(super) fn find_swept(at: &Paths, baseline: &Baseline) -> Result<Vec<Swept>> {
    let mut swept = Vec::new();
    for repo in Workspace::of(at)?.repos()? {
        let (Some(since), Some(head)) = (baseline.diff_base(&repo)?, repo.git.head()?) else { continue };
        if since == head {
            continue;
        }
        let planning = repo.git.those_inside(paths::planning(&paths::book(at)?));
        let (own, still_loose) = (baseline.own_paths(&repo)?, baseline.inherited(&repo)?);
        for path in repo.git.paths_changed(Some(&since), &head)? {
            if !own.contains(&path) && !still_loose.contains(&path) && !path.is_within(&planning) {
                swept.push(Swept { repo: repo.name.clone(), path, since: since.clone() });
            }
        }
    }
    Ok(swept)
}

pub(super) fn question(swept: &[Swept]) -> String {
    format!(
        "These files were your unfinished work when the story began, and are now in a commit that this run did \
         not make. Nothing of this story is pushed yet.\n\n{}\n\nIf they belong there, answer `accept`. If not, \
         undo the commits with `git reset` to the one named, which keeps every file as it is, and answer `done`.",
        listed(swept)
    )
}

impl fmt::Display for Swept {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` in `{}`, committed after {}", self.path, self.repo, self.since.short())
    }
}
