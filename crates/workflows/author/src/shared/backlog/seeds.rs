//! What the seeds of a plan say about the backlog's items.

use std::collections::BTreeMap;

use workhorse_engine::Result;
use workhorse_kit::book::{Book, Epic, Seed, SeedStatus};

use super::{Backlog, Quote};

/// The backlog item that a seed came from.
pub(crate) fn source_of(seed: &Seed) -> Option<Quote> {
    Quote::parse(seed.field("sourceBullet")).ok().filter(|quote| !quote.is_empty())
}

/// Whether a story of `epic` is to deliver this seed. Any other leaves its item open.
fn has_story(epic: &Epic, seed: &Seed) -> bool {
    seed.status != SeedStatus::Deferred.as_str() && epic.entries.iter().any(|it| it.covers.contains(&seed.id))
}

/// The backlog items that an epic has stories for.
pub(crate) fn quotes_of(epic: &Epic) -> Vec<String> {
    let seeds = epic.seeds.iter().filter(|seed| has_story(epic, seed));
    seeds.map(|seed| seed.field("sourceBullet").to_owned()).filter(|quote| !quote.is_empty()).collect()
}

/// The open items whose seeds are all set aside, each with where and how.
pub(crate) fn set_aside(book: &Book) -> Result<BTreeMap<String, String>> {
    let epics = book.epics();
    let seeds = epics.iter().flat_map(|epic| epic.seeds.iter().map(move |seed| (epic, seed)));
    let seeds: Vec<_> = seeds.filter_map(|(epic, seed)| Some((epic, seed, source_of(seed)?))).collect();
    let why = |item: &Quote| {
        let mut own = seeds.iter().filter(|(.., source)| source.names(item));
        let (epic, seed, _) = own.clone().next_back()?;
        own.all(|(epic, seed, _)| !seed.is_active() && !has_story(epic, seed))
            .then(|| format!("no story, since its seed in `{}` is {}", epic.name, seed.status))
    };
    let items = Backlog::read(book)?.open_items();
    Ok(items.iter().filter_map(|item| Some((item.to_string(), why(item)?))).collect())
}
