//! A passed story's receipt. Only code writes one, and only from a run that it has just made or sealed.

mod rerun;
mod shown;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
pub(crate) use workhorse_kit::qa::receipt::RunReason;
use workhorse_kit::qa::receipt::{Code, FILE, Receipt};
use workhorse_kit::qa::{SpecDir, qa_context};
use workhorse_kit::workspace::Workspace;

pub(crate) use self::rerun::{EvidenceDir, Rerun, check, run_again};
pub(crate) use self::shown::{exhibit, for_pull_request};
use super::branches::docs_repo;
use super::paths;
use super::story::Story;

/// The code as a commit of the own changes would have it.
pub(crate) fn present_code(at: &Paths, baseline: &Baseline) -> Result<Code> {
    let documents = paths::documents(&paths::book(at)?);
    let (digest, uncommitted_files) = baseline.tree_digest(&Workspace::of(at)?.repos()?, &documents)?;
    Ok(Code { digest, uncommitted_files })
}

/// The ways in which the story and its plan are no longer what the receipt is about.
pub(crate) fn mismatches(
    at: &Paths,
    story: &Story,
    home: &SpecDir,
    receipt: &Receipt,
) -> Result<Vec<String>> {
    let promised = promised(at, story)?;
    for unproved in promised.iter().filter(|it| !receipt.speaks_of(it)) {
        warn!(
            "the receipt of `{}` covers only its list items, and not: {}",
            story.slug, unproved.requirement
        );
    }
    let mut found = receipt.mismatches(home, &promised);
    if receipt.story != story.slug {
        found.push(format!("the receipt is that of `{}`", receipt.story));
    }
    Ok(found)
}

/// The story's criteria as they now stand.
pub(crate) fn promised(at: &Paths, story: &Story) -> Result<Vec<qa_context::Criterion>> {
    Ok(qa_context::criteria(&paths::book(at)?, &at.absolute(&story.file))?)
}

/// Undoes every uncommitted change that a turn has made to any story's receipt.
pub(crate) fn discard_forgeries(at: &Paths, baseline: &Baseline) -> Result<()> {
    let repo = docs_repo(&Workspace::of(at)?)?;
    let planning = repo.git.those_inside(paths::planning(&paths::book(at)?));
    let mut forged = baseline.restorable(&repo)?;
    forged.retain(|path| path.ends_with(FILE) && path.is_within(&planning));
    for path in &forged {
        warn!("`{path}` does not come from a finished run of QA, so that change is undone");
    }
    if !forged.is_empty() {
        repo.git.restore(&forged)?;
    }
    Ok(())
}
