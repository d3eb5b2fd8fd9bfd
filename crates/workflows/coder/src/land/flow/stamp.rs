//! The passed status, which only a proved commit earns.

use workhorse_engine::prelude::*;
use workhorse_kit::commit::Scope;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::qa::receipt::{FILE, Receipt};
use workhorse_kit::workspace::{NamedRepo, Workspace};

use crate::proof::Proved;
use crate::shared::branches::{Branch, docs_repo, signed};
use crate::shared::paths;
use crate::shared::status::PASSED;
use crate::shared::text::some_of;
use crate::shared::work::Work;

/// Sets `QA passed`, and commits that with the receipt and the backlog. It follows the commit of the work, so
/// that a crash never leaves a done story with none. A refused commit puts the status back.
#[node]
pub(crate) fn stamp_passed(at: &Paths, work: &Work, branch: Option<Branch>, proved: &Proved) -> Result<()> {
    let (Work { story, baseline, .. }, spec) = (work, work.story.spec(at));
    let repo = docs_repo(&Workspace::of(at)?)?;
    let (book, before) = story.in_book(at)?;
    proved.receipt().map(|receipt| receipt.write(&spec)).transpose()?;
    book.set_status(&before, PASSED)?;
    let message = Message::new(Kind::Docs, &repo.name, &format!("mark {}", story.slug)).marker("QA passed");
    let message = signed(message, branch.as_ref(), &story.slug);
    let receipt = proved.receipt().map(|_| spec.dir().join(FILE));
    let scope = Scope::own_within(baseline, [book.paths().backlog()]).and_paths([at.absolute(&story.file)]);
    let committed = scope.and_paths(receipt).commit_styled(&repo, &message);
    if committed.is_err() {
        book.restore_status(&before)?;
    }
    if committed?.commit.sha().is_some() {
        let unproved = repo.git.confine_last_commit(&repo.git.those_inside(paths::planning(&book)))?;
        if !unproved.is_empty() {
            warn!(
                "a commit hook changed {} after the proof, so that is left uncommitted",
                some_of(&unproved)
            );
        }
    }
    super::ready::show(at, work, branch.as_ref(), proved);
    if let Some(receipt) = proved.receipt() {
        warn_of_uncommitted(at, &repo, work, receipt);
    }
    Ok(())
}

/// An ignore rule is the user's choice, but they should know its price.
fn warn_of_uncommitted(at: &Paths, repo: &NamedRepo, work: &Work, receipt: &Receipt) {
    let spec = work.story.spec(at);
    let in_spec = receipt.plan.keys().map(String::as_str).chain([FILE]).map(|name| spec.dir().join(name));
    let is_missing = |file: &std::path::PathBuf| repo.git.file_at("HEAD", file).ok().flatten().is_none();
    let missing: Vec<_> =
        in_spec.filter(is_missing).map(|file| at.portable(&file).display().to_string()).collect();
    if !missing.is_empty() {
        warn!("git ignores {}, so `verify` will fail in a clone; commit that", some_of(&missing));
    }
}
