//! Taking work in: the backlog, the queue of epics, and story mode's one bullet.

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::{one_line, words};
use workhorse_kit::book::{Book, Epic, Need, NewSeed, NewStory, Seed, SeedStatus};
use workhorse_kit::findings::Findings;

use crate::shared::backlog::{Backlog, Quote, source_of};
use crate::shared::names::{slug, unused};
use crate::shared::paths::{EpicJob, Layout, StoryJob};

const EXAMPLE: &str = "    # Backlog

    - Export a report as CSV
      - one row per order, with the dates in UTC
    - Let people reset their password by email";

const STORY_SLUG_LIMIT: usize = 60;

/// Refuses a backlog that leaves nothing to plan.
pub(crate) fn require_items(at: &Paths, layout: &Layout) -> Result<()> {
    let file = &layout.backlog;
    let trouble = if at.repo_dir.join(file).exists() {
        let backlog = Backlog::read(&layout.book(at)?)?;
        if backlog.has_work() {
            return Ok(());
        }
        backlog.warnings().inspect(|warnings| warn!("{warnings}"));
        format!("the backlog `{file}` has no open item")
    } else {
        format!("there is no backlog at `{file}`")
    };
    bail!("{trouble}; write one bullet there for each thing that you want, such as:\n\n{EXAMPLE}")
}

/// Refuses story mode without a bullet and an existing epic.
pub(crate) fn require_epic(at: &Paths, layout: &Layout, epic: &str, bullet: &str) -> Result<()> {
    ensure!(
        !epic.trim().is_empty() && !Quote::parse(bullet)?.is_empty(),
        "story mode needs the params `epic` and `bullet`, such as `epic=reports` and `bullet=\"Export as CSV\"`"
    );
    existing_epic(&layout.book(at)?, epic).map(drop)
}

fn existing_epic(book: &Book, name: &str) -> Result<Epic> {
    book.epic(name)?.with_context(|| {
        let known: Vec<_> = book.epics().iter().map(|epic| format!("`{}`", epic.name)).collect();
        let next = match &known[..] {
            [] => "plan the backlog first, with no `mode`".into(),
            _ => format!("name one of {}", known.join(", ")),
        };
        format!("there is no epic `{name}`, and story mode creates none; {next}")
    })
}

/// Gives an id to each item that lacks one, and says how many are open.
#[node(stub = 1)]
pub(crate) fn give_ids(at: &Paths, layout: &Layout) -> Result<usize> {
    let book = layout.book(at)?;
    // An id that an earlier epic took would make a new item look planned already.
    let seeds = book.epics().into_iter().flat_map(|epic| epic.seeds);
    let taken = seeds.filter_map(|seed| source_of(&seed)?.id).collect();
    let backlog = Backlog::read(&book)?;
    backlog.no_work().inspect(|parts| info!("{parts}"));
    backlog.warnings().inspect(|parts| warn!("{parts}"));
    backlog.give_ids(taken)?;
    Ok(Backlog::read(&book)?.open_items().len())
}

#[node]
pub(crate) fn check_queue(at: &Paths, layout: &Layout) -> Result<Findings> {
    Ok(queued_epics(&layout.book(at)?).1)
}

/// The queued epics that load, and what is wrong with the queue.
pub(super) fn queued_epics(book: &Book) -> (Vec<Epic>, Findings) {
    let (mut epics, mut findings) = (Vec::new(), Findings::default());
    let queue = book.paths().relative(book.paths().queue());
    match book.queue() {
        Err(error) => findings.add("unreadable", queue, error),
        Ok(names) if names.is_empty() => {
            findings.add("empty-queue", queue, "no epic is queued; queue each with `ostler todo add`");
        }
        Ok(names) => {
            for name in names {
                match book.epic(&name) {
                    Ok(Some(epic)) => epics.push(epic),
                    Ok(None) => findings.add("missing-epic", name, "it is queued, but there is no such epic"),
                    Err(error) => findings.add("unreadable", name, error),
                }
            }
        }
    }
    (epics, findings)
}

/// The first queued epic that still lacks stories, or has some unwritten.
#[node]
pub(crate) fn pick_epic(at: &Paths, layout: &Layout, skip: &[String]) -> Result<Option<EpicJob>> {
    let book = layout.book(at)?;
    let mut epics = book.epics_in_order()?.into_iter();
    let next = epics.find(|epic| !skip.contains(&epic.name) && !book.epic_meets(epic, Need::Author));
    next.map(|epic| EpicJob::new(layout, &book, &epic.name)).transpose()
}

/// The story for `bullet`, made with its seed if the epic lacks it, and the backlog item that it came from.
#[node]
pub(crate) fn seed_story(
    at: &Paths,
    layout: &Layout,
    epic: &str,
    bullet: &str,
) -> Result<(StoryJob, Option<String>)> {
    let book = layout.book(at)?;
    let epic = existing_epic(&book, epic)?;
    let asked = Quote::parse(bullet)?;
    let item = Backlog::read(&book)?.find(&asked);
    let wanted = item.as_ref().unwrap_or(&asked);
    let text = one_line(wanted.words());
    let id = seed_id(name_of(wanted));

    // An earlier run has pruned the item, so the seed's own quote is all that is left to know it by.
    let quotes = |source: &str| Quote::parse(source).is_ok_and(|source| asked.names(&source));
    let seed = epic.seed(&id).filter(|seed| !only_shares_an_id(seed, wanted));
    let seed = seed.or_else(|| epic.seeds.iter().find(|seed| quotes(seed.field("sourceBullet"))));
    let id = seed.map_or_else(|| unused(&id, |id| epic.seed(id).is_some()), |seed| seed.id.clone());
    if seed.is_none() {
        let seed = NewSeed {
            id: id.clone(),
            status: SeedStatus::Researched,
            summary: text.clone(),
            source_bullet: wanted.to_string(),
            ..NewSeed::default()
        };
        book.add_seed(&epic.name, &seed)?;
    }

    let epics = book.epics();
    let slug = match epic.entries.iter().find(|entry| entry.covers.contains(&id)) {
        Some(entry) => entry.slug.clone(),
        None => unused(&story_slug(&text), |slug| epics.iter().any(|epic| epic.entry(slug).is_some())),
    };
    let story = NewStory { slug, title: text, covers: vec![id], depends_on: vec![] };
    book.create_story(&epic.name, &story, None)?;
    let story = book.story(&story.slug, Some(&epic.name))?;
    Ok((StoryJob::new(&EpicJob::new(layout, &book, &epic.name)?, &story), item.map(|item| item.to_string())))
}

/// Whether `seed` came from other words that give the same id, which is cut short and keeps only ASCII.
fn only_shares_an_id(seed: &Seed, wanted: &Quote) -> bool {
    let Some(source) = source_of(seed) else { return false };
    let (theirs, ours) = (name_of(&source), name_of(wanted));
    ours != seed.id && seed_id(theirs) == seed.id && words(theirs) != words(ours)
}

/// What an item's seed is named after.
fn name_of(item: &Quote) -> &str {
    item.id.as_deref().unwrap_or(item.words())
}

fn seed_id(text: &str) -> String {
    let is_name = text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    if is_name { text.to_owned() } else { story_slug(text) }
}

fn story_slug(text: &str) -> String {
    let mut slug = slug(text, "story");
    slug.truncate(STORY_SLUG_LIMIT);
    slug.trim_end_matches('-').to_owned()
}
