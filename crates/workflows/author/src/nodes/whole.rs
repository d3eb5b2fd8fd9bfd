//! A small backlog, whose epics, seeds and stories one turn writes.

use std::collections::{BTreeMap, BTreeSet};

use workhorse_engine::prelude::*;
use workhorse_kit::book::Need;
use workhorse_kit::findings::Findings;

use super::intake::queued_epics;
use crate::epic::check_coverage;
use crate::shared::backlog::{Backlog, prune_backlog, quotes_of, set_aside, source_of};
use crate::shared::paths::{EpicJob, Layout, StoryJob};
use crate::story::check_story;

/// The files of some stories.
pub(crate) type Stories = BTreeSet<String>;

#[node]
pub(crate) fn written_stories(at: &Paths, layout: &Layout) -> Result<Stories> {
    let book = layout.book(at)?;
    let stories = book.epics().into_iter().flat_map(|epic| book.stories(&epic));
    Ok(stories.filter(|story| story.is_authored()).map(|story| story.path).collect())
}

/// The stories that have been written since the `earlier` ones, and what code finds wrong with the plan. An epic
/// that has none of them yet is left to the stages that follow.
#[node]
pub(crate) fn check_whole(at: &Paths, layout: &Layout, earlier: &Stories) -> Result<(Stories, Findings)> {
    let book = layout.book(at)?;
    let ((epics, mut findings), mut written) = (queued_epics(&book), Stories::new());
    for epic in &epics {
        let job = EpicJob::new(layout, &book, &epic.name)?;
        let mut new = book.stories(epic);
        new.retain(|story| story.is_authored() && !earlier.contains(&story.path));
        if !new.is_empty() {
            findings.0.extend(check_coverage(&job).run(at)?.0);
        }
        for story in new {
            let job = StoryJob { was_done: false, ..StoryJob::new(&job, &story) };
            findings.0.extend(check_story(&job).run(at)?.0);
            let mut namesakes = book.epics();
            namesakes.retain(|other| other.name != epic.name && other.entry(&story.slug).is_some());
            if let Some(other) = namesakes.first() {
                let message = format!("`{}` has a story of this slug too; give this one another", other.name);
                findings.add("duplicate-story", &story.slug, message);
            }
            written.insert(story.path);
        }
    }
    if !written.is_empty() && epics.iter().all(|epic| book.epic_meets(epic, Need::Author)) {
        let seeds = book.epics().into_iter().flat_map(|epic| epic.seeds);
        let quotes: Vec<_> = seeds.filter_map(|seed| source_of(&seed)).collect();
        for item in Backlog::read(&book)?.open_items() {
            if !quotes.iter().any(|quote| quote.names(&item)) {
                findings.add(
                    "unplanned-item",
                    item.to_string(),
                    "no seed quotes it in its `--source-bullet`",
                );
            }
        }
    }
    Ok((written, findings))
}

/// What a plan says that it does about the backlog, for its reviewer to check.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Claims {
    /// For each story's file, the items that its seeds quote.
    pub delivered: BTreeMap<String, BTreeSet<String>>,
    /// The items that get no story, and why.
    pub set_aside: BTreeMap<String, String>,
}

#[node]
pub(crate) fn read_claims(at: &Paths, layout: &Layout, stories: &Stories) -> Result<Claims> {
    let (book, mut delivered) = (layout.book(at)?, BTreeMap::new());
    for epic in book.epics() {
        for story in book.stories(&epic).into_iter().filter(|story| stories.contains(&story.path)) {
            let items = story.covers.iter().filter_map(|seed| source_of(epic.seed(seed)?));
            delivered.insert(story.path.clone(), items.map(|item| item.to_string()).collect());
        }
    }
    Ok(Claims { delivered, set_aside: set_aside(&book)? })
}

/// Takes the items of each epic that has been written whole since the `earlier` stories out of the backlog.
#[node]
pub(crate) fn prune_whole(at: &Paths, layout: &Layout, earlier: &Stories) -> Result<()> {
    let book = layout.book(at)?;
    for epic in queued_epics(&book).0.iter().filter(|epic| book.epic_meets(epic, Need::Author)) {
        if book.stories(epic).iter().any(|story| !earlier.contains(&story.path)) {
            let epic_dir = EpicJob::new(layout, &book, &epic.name)?.epic_dir;
            prune_backlog(layout, &epic_dir, &quotes_of(epic)).run(at)?;
        }
    }
    Ok(())
}
