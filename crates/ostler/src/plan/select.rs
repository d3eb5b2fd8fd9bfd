//! Which epic and which story come next.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{Epic, Story};
use crate::{Book, Result};

/// What a story is wanted for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Need {
    /// To be built: it is not done, and all that it depends on is.
    #[default]
    Build,
    /// To be written: its file is missing or still a scaffold.
    Author,
}

/// The next story of an epic, and how far the epic has come.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NextStory {
    /// The story, or why there is none.
    #[serde(flatten)]
    pub selection: Selection,
    /// The epic's folder name, or the name given if it resolves to none.
    pub epic: String,
    /// How many stories it has.
    pub total: usize,
    /// How many of them meet the need already.
    pub done: usize,
    /// The slugs of the others.
    pub remaining: Vec<String>,
    /// Those of `remaining` that were to be skipped.
    pub skipped: Vec<String>,
    /// The unmet dependencies of each other remaining story that has any.
    pub waiting_on: BTreeMap<String, Vec<String>>,
    /// One line for people.
    pub detail: String,
}

/// The outcome of looking for a story.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", content = "story", rename_all = "kebab-case")]
pub enum Selection {
    /// This one is next.
    Ready(Box<Story>),
    /// Every story meets the need. Only this means that the epic is finished.
    Done,
    /// Stories remain, and none can run.
    Blocked,
    /// The epic lists no stories.
    NoStories,
    /// The name resolves to no epic.
    NoEpic,
}

impl Book {
    /// The epics in the order of work: the queue's, without unknown names, or folder order if it is empty.
    pub fn epics_in_order(&self) -> Result<Vec<Epic>> {
        let queue = self.queue()?;
        if queue.is_empty() {
            return self.each_epic().collect();
        }
        queue.iter().filter_map(|name| self.epic(name).transpose()).collect()
    }

    /// The first epic, in the order of work, that is not done.
    pub fn next_epic(&self) -> Result<Option<Epic>> {
        Ok(self.epics_in_order()?.into_iter().find(|epic| !self.epic_meets(epic, Need::Build)))
    }

    /// Whether an epic has stories and all are done (`Build`) or written (`Author`).
    pub fn epic_meets(&self, epic: &Epic, need: Need) -> bool {
        !epic.entries.is_empty()
            && epic.entries.iter().all(|entry| need.is_met(&self.load_story(epic, entry).0))
    }

    /// The story to build or write next. A skipped story is not done, so those that depend on it wait;
    /// `skip` has no bearing on writing.
    pub fn next_story(&self, epic: &str, need: Need, skip: &[String]) -> Result<NextStory> {
        let found = self.epic(epic)?;
        let stories = found.as_ref().map(|epic| self.stories(epic)).unwrap_or_default();
        if need == Need::Build {
            stories.iter().try_for_each(Story::require_clear_status)?;
        }
        let found = found.map(|epic| epic.with_dependencies_of(&stories));
        let (met, open): (Vec<_>, Vec<_>) = stories.iter().partition(|story| need.is_met(story));
        let met_slugs: HashSet<_> = met.iter().map(|story| &story.slug).collect();
        let is_skipped = |story: &Story| need == Need::Build && skip.contains(&story.slug);
        let unmet = |story: &Story| -> Vec<String> {
            story
                .depends_on
                .iter()
                .filter(|slug| need == Need::Build && !met_slugs.contains(slug))
                .cloned()
                .collect()
        };

        let next = match need {
            Need::Build => open.iter().find(|story| !is_skipped(story) && unmet(story).is_empty()),
            Need::Author => {
                let mut order = found.iter().flat_map(Epic::dependency_order);
                let entry = order.find(|entry| !met_slugs.contains(&entry.slug));
                entry.and_then(|entry| open.iter().find(|story| story.slug == entry.slug))
            }
        };
        let name = found.as_ref().map_or(epic, |epic| &epic.name);
        let progress = format!("{} of {} finished", met.len(), stories.len());
        let (selection, detail) = match next {
            Some(&story) => (
                Selection::Ready(Box::new(story.clone().readable()?)),
                format!("`{}` is next; {progress}", story.slug),
            ),
            None if found.is_none() => (Selection::NoEpic, format!("there is no epic `{name}`")),
            None if stories.is_empty() => (Selection::NoStories, format!("`{name}` lists no stories")),
            None if open.is_empty() => (Selection::Done, format!("`{name}` is finished; {progress}")),
            None => {
                let why = open.iter().map(|story| {
                    if is_skipped(story) {
                        format!("`{}` is skipped", story.slug)
                    } else {
                        format!("`{}` waits on {}", story.slug, unmet(story).join(", "))
                    }
                });
                (
                    Selection::Blocked,
                    format!("no story of `{name}` can run: {}", why.collect::<Vec<_>>().join("; ")),
                )
            }
        };
        let waiting =
            open.iter().filter(|story| !is_skipped(story)).map(|story| (story.slug.clone(), unmet(story)));
        Ok(NextStory {
            selection,
            epic: name.to_owned(),
            total: stories.len(),
            done: met.len(),
            remaining: open.iter().map(|story| story.slug.clone()).collect(),
            skipped: open.iter().filter(|story| is_skipped(story)).map(|story| story.slug.clone()).collect(),
            waiting_on: waiting.filter(|(_, unmet)| !unmet.is_empty()).collect(),
            detail,
        })
    }
}

impl Need {
    fn is_met(self, story: &Story) -> bool {
        match self {
            Self::Build => story.is_done(),
            Self::Author => story.is_authored(),
        }
    }
}
