//! The queue of items. It lives on disk, so any run carries on where the last one ended.

use std::collections::HashMap;

use workhorse_engine::prelude::*;
use workhorse_kit::worklist::{self as stored, Counts, State};

use super::item::{Discovery, Item, Kind};
use super::paths::{List, Scope};

/// How often an item may be left unfinished before it is given up.
const MAX_ATTEMPTS: u32 = 3;
/// How often turns may reopen one item. Without a bound, two items could reopen each other for ever.
const MAX_REQUEUES: u32 = 2;

/// How far a machine has come through its list.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// How many items this run has closed.
    pub(crate) closed: u32,
    counts: Counts,
    target: String,
}

/// What there is to do next.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Pick {
    Item(Item),
    /// This much work is left, but the run has closed as many items as it may.
    Held(usize),
    Dry,
}

/// How a turn left its item.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Finished,
    Unfinished,
}

/// Takes the next item. One that a crash left active comes first.
#[node(stub = (Pick::rehearsal(closed), Counts::default()))]
pub(crate) fn pick_item(
    at: &Paths,
    scope: &Scope,
    list: List,
    closed: u32,
    limit: u32,
) -> Result<(Pick, Counts)> {
    let mut worklist = Worklist::load(at, scope, list)?;
    let counts = worklist.stored.counts();
    let pick = match worklist.stored.next_position(&[]) {
        None => Pick::Dry,
        Some(_) if limit > 0 && closed >= limit => Pick::Held(counts.pending + counts.active),
        Some(position) => {
            worklist.edit(position, |entry| entry.status = State::Active)?;
            worklist.save()?;
            Pick::Item(worklist.entries[position].item.clone())
        }
    };
    Ok((pick, counts))
}

/// Takes up to `most` more items that can be written at the same time as `first`, each on a page of its own.
#[node]
pub(crate) fn pick_alongside(at: &Paths, scope: &Scope, first: &Item, most: u32) -> Result<Vec<Item>> {
    let (mut pages, mut picked) = (Vec::from_iter(first.own_page()), Vec::new());
    if pages.is_empty() || most == 0 {
        return Ok(picked);
    }
    let mut worklist = Worklist::load(at, scope, List::Build)?;
    for position in 0..worklist.entries.len() {
        let entry = &worklist.entries[position];
        let page = entry.item.own_page().filter(|page| !entry.is_closed() && !pages.contains(page));
        if let Some(page) = page.filter(|_| picked.len() < most as usize) {
            pages.push(page);
            picked.push(entry.item.clone());
            worklist.edit(position, |entry| entry.status = State::Active)?;
        }
    }
    if !picked.is_empty() {
        worklist.save()?;
    }
    Ok(picked)
}

/// Records a turn's outcome and queues what it came upon. Says whether the item is now closed.
#[node(stub = true)]
pub(crate) fn close_item(
    at: &Paths,
    scope: &Scope,
    list: List,
    item: &Item,
    outcome: Outcome,
    discovered: &[Discovery],
) -> Result<bool> {
    let mut worklist = Worklist::load(at, scope, list)?;
    let position = worklist.position_of(item)?;
    if worklist.entries[position].status != State::Active {
        // A crash came between the last save and the journal.
        return Ok(worklist.entries[position].is_closed());
    }
    // While the item is still active, a turn cannot reopen its own.
    worklist.discover(discovered)?;
    worklist.edit(position, |entry| {
        entry.attempts += u32::from(outcome == Outcome::Unfinished);
        entry.status = match outcome {
            Outcome::Finished => State::Done,
            Outcome::Unfinished if entry.attempts >= MAX_ATTEMPTS => State::Blocked,
            Outcome::Unfinished => State::Pending,
        };
    })?;
    let closed = worklist.entries[position].is_closed();
    if !closed {
        worklist.stored.items[position..].rotate_left(1);
    }
    worklist.save()?;
    Ok(closed)
}

/// A stored list, with its items in our own terms.
pub(crate) struct Worklist {
    stored: stored::Worklist,
    entries: Vec<Entry>,
    positions: HashMap<(Kind, String), usize>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    item: Item,
    #[serde(skip_deserializing, default = "pending")]
    status: State,
    #[serde(default)]
    attempts: u32,
    #[serde(default)]
    requeues: u32,
}

impl Worklist {
    /// A missing file is an empty list. One that cannot be used is an error, and is left as it is.
    pub(crate) fn load(at: &Paths, scope: &Scope, list: List) -> Result<Self> {
        let file = scope.locate(at, scope.worklist(list));
        let stored = stored::Worklist::load(&file, Some("items"))?;
        let entries =
            stored.items.iter().map(|item| Ok(Entry { status: stored.state(item), ..item.read()? }));
        let entries: Vec<_> = entries
            .collect::<Result<_, stored::Error>>()
            .map_err(|error| stored::Error::Corrupt { file, reason: error.to_string() })?;
        // Of two entries for one item, which only a hand edit makes, the active one is the item.
        let mut order: Vec<_> = (0..entries.len()).collect();
        order.sort_by_key(|&position| entries[position].status == State::Active);
        let positions = order.into_iter().map(|position| (entries[position].item.key(), position)).collect();
        Ok(Self { stored, entries, positions })
    }

    pub(crate) fn save(&self) -> Result<()> {
        Ok(self.stored.save()?)
    }

    /// What the file holds beside the items.
    pub(crate) fn header(&mut self) -> &mut serde_json::Map<String, serde_json::Value> {
        &mut self.stored.siblings
    }

    pub(crate) fn clear(&mut self) {
        self.stored.items.clear();
        self.entries.clear();
        self.positions.clear();
    }

    pub(crate) fn items(&self, status: State) -> impl Iterator<Item = &Item> {
        self.entries.iter().filter(move |entry| entry.status == status).map(|entry| &entry.item)
    }

    /// Queues what a turn came upon. A known item is left alone, unless it is closed and asked for again.
    pub(crate) fn discover(&mut self, discovered: &[Discovery]) -> Result<()> {
        for found in discovered {
            let item = found.item();
            let position = self.position_of(&item)?;
            let known = &self.entries[position];
            if found.requeue && known.is_closed() && known.requeues < MAX_REQUEUES {
                let requeues = known.requeues + 1;
                self.edit(position, |entry| *entry = Entry { requeues, ..Entry::new(item) })?;
            }
        }
        Ok(())
    }

    /// Queues work that a check found wanting, whatever the list remembers of it.
    pub(crate) fn demand(&mut self, items: impl IntoIterator<Item = Item>) -> Result<()> {
        for item in items {
            let position = self.position_of(&item)?;
            self.edit(position, |entry| *entry = Entry::new(item))?;
        }
        Ok(())
    }

    /// Where an item is; a new one is added first.
    fn position_of(&mut self, item: &Item) -> Result<usize> {
        let position = *self.positions.entry(item.key()).or_insert(self.entries.len());
        if position == self.entries.len() {
            let entry = Entry::new(item.clone());
            self.stored.items.push(stored::Item::new(&entry)?);
            self.entries.push(entry);
        }
        Ok(position)
    }

    fn edit(&mut self, position: usize, change: impl FnOnce(&mut Entry)) -> Result<()> {
        change(&mut self.entries[position]);
        Ok(self.stored.items[position].update(&self.entries[position])?)
    }
}

impl Entry {
    fn new(item: Item) -> Self {
        Self { item, status: State::Pending, attempts: 0, requeues: 0 }
    }

    fn is_closed(&self) -> bool {
        matches!(self.status, State::Done | State::Blocked)
    }
}

fn pending() -> State {
    State::Pending
}

impl Progress {
    /// Notes what [`pick_item`] gave, and passes the pick on.
    pub(crate) fn note(&mut self, (pick, counts): (Pick, Counts)) -> Pick {
        self.counts = counts;
        self.target = if let Pick::Item(item) = &pick { item.target.clone() } else { String::new() };
        pick
    }

    pub(crate) fn labels(&self, service: &str) -> Labels {
        let progress = if self.counts.total == 0 { String::new() } else { self.counts.to_string() };
        let work =
            if self.target.is_empty() && self.counts.total > 0 { "the whole book" } else { &self.target };
        [("service", service.to_owned()), ("work_id", work.to_owned()), ("progress", progress)].into()
    }
}

impl Pick {
    /// One item, so that a dry run renders the prompt for it.
    fn rehearsal(closed: u32) -> Self {
        let item = Item { kind: Kind::Journey, target: "flow:example".into(), context: String::new() };
        if closed == 0 { Self::Item(item) } else { Self::Dry }
    }
}
