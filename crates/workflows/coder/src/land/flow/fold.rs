//! One commit for a story, so that one `git revert` undoes it.

use workhorse_engine::prelude::*;
use workhorse_kit::workspace::Workspace;

use super::Made;
use crate::shared::branches::docs_repo;

/// Makes the commit of the passed status and the receipt part of the work's own, and gives the work's commits as
/// they then are. It adds only documents, so the code is still what was proved.
#[node(stub = commits.to_vec())]
pub(crate) fn fold_status(at: &Paths, commits: &[Made]) -> Result<Vec<Made>> {
    let (repo, mut commits) = (docs_repo(&Workspace::of(at)?)?, commits.to_vec());
    for made in commits.iter_mut().filter(|made| made.repo == repo.name) {
        made.commit = repo.git.fold_into(&made.commit)?.short().to_owned();
    }
    Ok(commits)
}
