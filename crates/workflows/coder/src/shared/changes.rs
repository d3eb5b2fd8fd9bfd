//! A story's own changes, told apart from the unfinished work that was there before it.

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::workspace::Workspace;

#[node]
pub(crate) fn take_baseline(at: &Paths) -> Result<Baseline> {
    Ok(Baseline::take(&Workspace::of(at)?.repos()?)?)
}

/// The baseline that a flow's params `preexisting` and `diff_base` describe.
pub(crate) fn given_baseline(at: &Paths, preexisting: &Baseline, diff_base: &str) -> Result<Baseline> {
    match Workspace::of(at)?.docs_repo()? {
        Some(repo) if !["", "HEAD"].contains(&diff_base) => {
            preexisting.clone().measured_from(&repo, diff_base).context("check the param `diff_base`")
        }
        _ => Ok(preexisting.clone()),
    }
}
