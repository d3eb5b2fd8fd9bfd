//! How work gets onto the build's list.

use workhorse_engine::prelude::*;
use workhorse_kit::worklist::State;

use crate::shared::item::Discovery;
use crate::shared::paths::{List, Scope, open_book};
use crate::shared::worklist::Worklist;

/// Takes over an earlier run's list, unless what it remembers is not true of this book.
#[node]
pub(crate) fn adopt_worklist(at: &Paths, scope: &Scope) -> Result<()> {
    scope.make_scratch(at)?;
    let mut worklist = Worklist::load(at, scope, List::Build)?;
    let has_pages = open_book(at)?.graph().pages().iter().any(|page| scope.holds(&page.path));
    let objection = if worklist.header().get("service").is_some_and(|service| *service != scope.service) {
        Some("it is for another service")
    } else if !has_pages && worklist.items(State::Done).next().is_some() {
        Some("it remembers finished items, but the book has no pages")
    } else {
        None
    };
    if let Some(objection) = objection {
        warn!("starting `{}` over: {objection}", scope.worklist(List::Build));
        worklist.clear();
    }
    worklist.header().insert("service".into(), scope.service.as_str().into());
    worklist.header().insert("book".into(), scope.book.as_str().into());
    worklist.save()
}

#[node]
pub(crate) fn queue_surfaces(at: &Paths, scope: &Scope, discovered: &[Discovery]) -> Result<()> {
    let mut worklist = Worklist::load(at, scope, List::Build)?;
    worklist.discover(discovered)?;
    worklist.save()
}

/// Queues what a recheck found wanting. That the list calls it done is what went wrong.
#[node]
pub(crate) fn queue_gaps(at: &Paths, scope: &Scope, discovered: &[Discovery]) -> Result<()> {
    let mut worklist = Worklist::load(at, scope, List::Build)?;
    worklist.demand(discovered.iter().map(Discovery::item))?;
    worklist.save()
}
