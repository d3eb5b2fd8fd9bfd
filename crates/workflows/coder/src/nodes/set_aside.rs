//! Leaving an epic that cannot be finished, with nothing lost.

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::book::markdown::one_line;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::workspace::Workspace;

use super::report::SetAside;
use crate::shared::branches::{Branch, Home, Homes, docs_repo};
use crate::shared::paths::{self, SET_ASIDE_FILE};

/// Commits what a story that was planned again has left. Says whether that is more than plans.
#[node]
pub(crate) fn commit_leftovers(at: &Paths, baseline: &Baseline, branch: &Branch) -> Result<bool> {
    let (workspace, book) = (Workspace::of(at)?, paths::book(at)?);
    let docs = docs_repo(&workspace)?;
    let plans = docs.git.those_inside([book.paths().epics_root(), book.paths().specs_root()]);
    let mut has_work = false;
    for repo in workspace.repos()? {
        let message = Message::new(Kind::Chore, &repo.name, "keep unchecked work of a replanned story");
        let committed = branch.commit(&repo, baseline, &branch.marked(message))?;
        has_work |= committed.paths.iter().any(|path| repo != docs || !path.is_within(&plans));
    }
    Ok(has_work)
}

/// Lists the epics in the run's folder, and returns every repository to its starting point.
#[node]
pub(crate) fn leave_epic(at: &Paths, set_aside: &[SetAside], homes: &Homes) -> Result<()> {
    let lines: Vec<_> =
        set_aside.iter().map(|it| format!("{}: {}\n", it.epic, one_line(&it.reason))).collect();
    workhorse_files::replace(&at.run_dir.join(SET_ASIDE_FILE), lines.concat())?;
    return_to_tips(homes).run(at)
}

#[node]
pub(crate) fn return_to_tips(at: &Paths, homes: &Homes) -> Result<()> {
    for repo in Workspace::of(at)?.repos()? {
        Home::of(homes, &repo.name)?.start.check_out(&repo.git)?;
    }
    Ok(())
}
