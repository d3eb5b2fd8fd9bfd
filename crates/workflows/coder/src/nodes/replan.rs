//! What follows a turn that planned an epic again.

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::book;
use workhorse_kit::commit::Scope;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::workspace::Workspace;

use crate::shared::branches::{Branch, docs_repo};
use crate::shared::paths;
use crate::shared::status::Status;
use crate::shared::story::Story;

/// The stories of an epic as they stand.
#[node]
pub(crate) fn list_stories(at: &Paths, epic: &str) -> Result<Vec<book::Story>> {
    let book = paths::book(at)?;
    Ok(book.epic(epic)?.map(|epic| book.stories(&epic)).unwrap_or_default())
}

/// Reopens the listed stories, puts back any other status that the turn changed, and commits the
/// planning documents. Says whether `story` is still to be built.
#[node]
pub(crate) fn settle_replan(
    at: &Paths,
    story: &Story,
    before: &[book::Story],
    reopen: &[String],
    baseline: &Baseline,
    branch: &Branch,
) -> Result<bool> {
    let book = paths::book(at)?;
    let stories = list_stories(&story.epic).run(at)?;
    for unknown in reopen.iter().filter(|slug| !stories.iter().any(|it| it.slug == **slug)) {
        warn!("the epic has no story `{unknown}` to reopen");
    }
    for now in stories.iter().filter(|it| it.has_file) {
        match before.iter().find(|it| it.slug == now.slug && it.has_file && !reopen.contains(&it.slug)) {
            Some(earlier) => drop(book.restore_status(earlier)?),
            None => drop(book.set_status(now, &Status::NotStarted.to_string())?),
        }
    }

    let repo = docs_repo(&Workspace::of(at)?)?;
    let description = format!("replan {}", story.epic);
    let message = branch.sign(Message::new(Kind::Docs, &repo.name, &description), &story.slug);
    Scope::own_within(baseline, [book.paths().epics_root(), book.paths().backlog()])
        .commit_styled(&repo, &message)?;
    Ok(list_stories(&story.epic).run(at)?.iter().any(|it| it.slug == story.slug && !it.is_done()))
}
