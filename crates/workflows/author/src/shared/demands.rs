//! What the backlog asks of some stories, and the criteria that a reviewer must quote to approve them.

use std::collections::{BTreeMap, BTreeSet};

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::words;
use workhorse_kit::book::{Book, Criterion, Epic, Story};

use super::backlog::{Backlog, Item, Quote, source_of};
use super::paths::Layout;

/// A quote with this many letters stands for a criterion of any length.
const ENOUGH: usize = 30;

/// An item, or one of its notes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Demand {
    /// The item's id, with a number after it for a note.
    pub key: String,
    pub text: String,
    /// If not, a reason may stand in for a criterion.
    pub needs_a_criterion: bool,
    /// Those of the stories that claim the item.
    pub criteria: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Delivery {
    /// The key, as the list has it.
    key: String,
    /// The criterion that delivers it, copied from the story.
    #[serde(default)]
    criterion: String,
    /// Where the list allows it: why no criterion here has to.
    #[serde(default)]
    reason: String,
}

/// What the stories with these files claim to deliver.
#[node]
pub(crate) fn list_demands(at: &Paths, layout: &Layout, stories: &BTreeSet<String>) -> Result<Vec<Demand>> {
    if stories.is_empty() {
        return Ok(Vec::new());
    }
    let book = layout.book(at)?;
    let items = Backlog::read(&book)?.with_notes();
    let mut claimed = BTreeMap::<_, (&Item, Vec<String>)>::new();
    for epic in book.epics() {
        for story in book.stories(&epic).iter().filter(|story| stories.contains(&story.path)) {
            for item in claimed_by(&epic, story, &items) {
                let key = item.quote.id.clone().unwrap_or_default();
                claimed.entry(key).or_insert((item, Vec::new())).1.extend(criteria_of(&book, story)?);
            }
        }
    }
    let mut demands = Vec::new();
    for (key, (item, criteria)) in claimed {
        let own = (key.clone(), item.quote.words(), !item.is_parent);
        let notes =
            (1..).zip(&item.notes).map(|(number, note)| (format!("{key}.{number}"), note.as_str(), false));
        demands.extend([own].into_iter().chain(notes).map(|(key, text, needs_a_criterion)| Demand {
            key,
            text: text.into(),
            needs_a_criterion,
            criteria: criteria.clone(),
        }));
    }
    Ok(demands)
}

/// The items that the seeds of a story quote.
pub(crate) fn claimed_by<'a>(epic: &Epic, story: &Story, items: &'a [Item]) -> Vec<&'a Item> {
    let quotes: Vec<_> = story.covers.iter().filter_map(|seed| source_of(epic.seed(seed)?)).collect();
    items.iter().filter(|item| quotes.iter().any(|quote| quote.names(&item.quote))).collect()
}

fn criteria_of(book: &Book, story: &Story) -> Result<Vec<String>> {
    Ok(Criterion::all_in(&book.story_document(story)?).iter().map(Criterion::text).collect())
}

/// Turns down an approval that does not show, for each demand, the criterion that meets it.
pub(crate) fn check_deliveries(demands: &[Demand], delivered: &[Delivery]) -> Result<(), String> {
    let (mut faults, mut used) = (Vec::new(), BTreeMap::new());
    for demand @ Demand { key, needs_a_criterion, .. } in demands {
        let delivery = delivered.iter().find(|it| it.key.trim_matches(['`', '[', ']', ' ']) == key);
        let (quote, reason) = delivery.map_or(("", ""), |it| (it.criterion.trim(), it.reason.trim()));
        if quote.is_empty() {
            if *needs_a_criterion || reason.is_empty() {
                faults.push(format!("`{key}` has no criterion"));
            }
        } else if let Some(criterion) = demand.quoted(quote) {
            if let Some(other) = needs_a_criterion.then(|| used.insert(criterion, key)).flatten() {
                faults.push(format!("`{key}` needs a criterion of its own, and this is that of `{other}`"));
            }
        } else {
            faults.push(format!("no story that claims `{key}` has that criterion"));
        }
    }
    if faults.is_empty() {
        return Ok(());
    }
    Err(format!(
        "to approve, quote in `delivered` the criterion that delivers each entry of the list; where there is none, \
         report that as a fault of the plan. {}",
        faults.join("; ")
    ))
}

impl Demand {
    /// That of an item with no story, which only a reason can answer.
    pub(crate) fn set_aside(item: &str) -> Self {
        let key = Quote::parse(item).ok().and_then(|quote| quote.id).unwrap_or_else(|| item.into());
        Self { key, text: "why it needs no story now".into(), needs_a_criterion: false, criteria: Vec::new() }
    }

    /// The criterion that `quote` is, or is the larger part of. Marks and punctuation do not count.
    fn quoted(&self, quote: &str) -> Option<&String> {
        let plain = |text: &str| words(text).concat();
        let quote = plain(quote);
        let is_long = quote.len() >= ENOUGH;
        let holds =
            |it: &&String| plain(it).contains(&quote) && (is_long || quote.len() * 2 > plain(it).len());
        self.criteria.iter().filter(holds).min_by_key(|it| it.len())
    }
}
