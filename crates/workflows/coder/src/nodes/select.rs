//! What to build next.

use workhorse_engine::prelude::*;
use workhorse_kit::book::{Need, Selection};

use crate::shared::paths::{self, FIXES_EPIC, bare_slug, epic_name};
use crate::shared::queue;
use crate::shared::story::Story;

/// The first of the wanted epics that this run has not `seen`. With no `only`, the queue's are wanted.
#[node(stub = seen.is_empty().then(|| Story::stub().epic))]
pub(crate) fn next_epic(at: &Paths, only: Option<String>, seen: &[String]) -> Result<Option<String>> {
    let book = paths::book(at)?;
    let wanted = only.map_or_else(|| queue::queued(&book), |epic| Ok(vec![epic]))?;
    let next = wanted.into_iter().find(|epic| !seen.iter().any(|it| bare_slug(it) == bare_slug(epic)));
    Ok(next.map(|epic| book.paths().epic_dir(&epic).map_or(epic, |folder| epic_name(&folder))))
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Upcoming {
    /// The story with this slug.
    Story(String),
    AllDone,
    /// The epic is not finished and has nothing to build, for this reason.
    Nothing(String),
}

/// The epic's next story whose dependencies are done, and how many of its stories are done. `passed` is the
/// one that was just committed. Those that are `waiting` for an answer are passed over.
#[node(stub = (if passed.is_some() { Upcoming::AllDone } else { Upcoming::Story(Story::stub().slug) }, String::new()))]
pub(crate) fn next_story(
    at: &Paths,
    epic: &str,
    passed: Option<String>,
    waiting: &[String],
) -> Result<(Upcoming, String)> {
    let next = paths::book(at)?.next_story(epic, Need::Build, waiting)?;
    let upcoming = match next.selection {
        Selection::Ready(story) => {
            ensure!(
                passed.as_ref() != Some(&story.slug),
                "`{}` has just passed, and reads as open again; check its status in `{}`",
                story.slug,
                story.path
            );
            Upcoming::Story(story.slug)
        }
        Selection::Done => Upcoming::AllDone,
        Selection::Blocked | Selection::NoStories | Selection::NoEpic => Upcoming::Nothing(next.detail),
    };
    Ok((upcoming, format!("{}/{}", next.done, next.total)))
}

#[node]
pub(crate) fn is_done(at: &Paths, story: &Story) -> Result<bool> {
    Ok(story.in_book(at)?.1.is_done())
}

/// What the book holds beyond the queue.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Outlook {
    /// The epics that have open stories.
    pub(super) open_epics: Vec<String>,
    pub(super) backlog_items: usize,
    /// The backlog's file, from the docs root.
    pub(super) backlog: String,
}

#[node]
pub(crate) fn look_ahead(at: &Paths) -> Result<Outlook> {
    let book = paths::book(at)?;
    let open = book.epics().into_iter().filter(|epic| book.stories(epic).iter().any(|it| !it.is_done()));
    Ok(Outlook {
        open_epics: open.map(|epic| epic.name).filter(|name| bare_slug(name) != FIXES_EPIC).collect(),
        backlog_items: book.backlog()?.len(),
        backlog: book.paths().relative(book.paths().backlog()),
    })
}
