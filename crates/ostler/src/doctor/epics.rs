//! The checks of the plan: coverage of seeds, dependencies, story files, and what is frozen.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::files::Files;
use super::{Code, Finding, keys};
use crate::freeze::Frozen;
use crate::markdown::Document;
use crate::paths::bare_slug;
use crate::plan::status_in_bullet;
use crate::{Book, Epic, Error, Profile, Story, StoryEntry, is_done, knowledge_refs};

/// How well an epic's stories cover its seeds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct EpicSummary {
    /// Its folder name.
    pub epic: String,
    /// Its folder name again.
    pub dir: String,
    /// How many seeds it has.
    pub seed_count: usize,
    /// How many of them are active.
    pub active_seed_count: usize,
    /// How many stories it lists.
    pub story_count: usize,
    /// How many active seeds some story covers.
    pub covered_active_seeds: usize,
    /// The ids of those that none does.
    pub orphan_active_seeds: Vec<String>,
}

/// Where each seed and story is first listed.
struct Owners<'a> {
    seeds: HashMap<&'a str, &'a Epic>,
    stories: HashMap<&'a str, (&'a Epic, &'a StoryEntry)>,
}

pub(super) fn check(
    book: &Book,
    only: Option<&str>,
    files: &mut Files,
    findings: &mut Vec<Finding>,
) -> Vec<EpicSummary> {
    if book.paths.profile() == Profile::Exploration {
        return Vec::new();
    }
    let read = |dir: std::path::PathBuf| {
        let path = book.paths.relative(dir.join(crate::paths::EPIC_FILE));
        let (name, document) = (crate::paths::file_name(&dir), files.read(book, &path)?);
        if only.is_none_or(|only| bare_slug(&name) == only) {
            findings
                .extend(keys::in_epic(&path, &document).into_iter().map(|finding| finding.in_epic(&name)));
        }
        Some(Epic::from_document(&name, &document))
    };
    let epics: Vec<_> = book.paths.epic_dirs().into_iter().filter_map(read).collect();
    let owners = Owners {
        seeds: epics
            .iter()
            .flat_map(|epic| epic.seeds.iter().map(move |seed| (&*seed.id, epic)))
            .rev()
            .collect(),
        stories: epics
            .iter()
            .flat_map(|epic| epic.entries.iter().map(move |it| (&*it.slug, (epic, it))))
            .rev()
            .collect(),
    };

    let mut summaries = Vec::new();
    for epic in epics.iter().filter(|epic| only.is_none_or(|name| bare_slug(&epic.name) == name)) {
        let mut own = Vec::new();
        let seeds = epic.seeds.iter().map(|seed| seed.id.as_str()).collect();
        let slugs = epic.entries.iter().map(|entry| entry.slug.as_str()).collect();
        let mut stories = Vec::new();
        for entry in &epic.entries {
            let (story, document) = book.load_story(epic, entry);
            check_edges(&story, &seeds, &slugs, &owners, &mut own);
            check_story(book, epic, &story, document.as_ref(), files, &mut own);
            stories.push(story);
        }
        summaries.push(check_whole(epic, &stories, &owners, &mut own));
        findings.extend(own.into_iter().map(|finding| finding.in_epic(&epic.name)));
    }
    check_frozen(book, &owners, findings);
    summaries
}

fn check_edges(
    story: &Story,
    seeds: &HashSet<&str>,
    slugs: &HashSet<&str>,
    owners: &Owners,
    findings: &mut Vec<Finding>,
) {
    let slug = &story.slug;
    for id in story.covers.iter().filter(|id| !seeds.contains(id.as_str())) {
        findings.push(match owners.seeds.get(id.as_str()) {
            Some(other) => {
                Code::CrossEpicSeed.finding(id, format!("`{slug}` covers `{id}`, a seed of `{}`", other.name))
            }
            None => Code::DanglingSeed.finding(id, format!("`{slug}` covers `{id}`, which is no seed")),
        });
    }
    for needed in story.depends_on.iter().filter(|needed| !slugs.contains(needed.as_str())) {
        findings.push(match owners.stories.get(needed.as_str()) {
            Some((other, _)) => Code::CrossEpicDependency
                .finding(needed, format!("`{slug}` depends on `{needed}`, a story of `{}`", other.name)),
            None => Code::DanglingDependency
                .finding(needed, format!("`{slug}` depends on `{needed}`, which is no story")),
        });
    }
}

fn check_story(
    book: &Book,
    epic: &Epic,
    story: &Story,
    document: Option<&Document>,
    files: &mut Files,
    findings: &mut Vec<Finding>,
) {
    let slug = &story.slug;
    if let Some(document) = document {
        files.check(&story.path, document);
        findings.extend(keys::in_story(&story.path, document));
        check_status(story, document, findings);
        for (line, why) in book.unread_dependencies(epic, story, document) {
            findings.push(Code::UnreadDependency.finding(slug, why).at(&story.path, line));
        }
        if !story.is_authored() {
            let message = format!("`{slug}` has missing or empty sections: {}", story.unwritten_titles());
            findings.push(Code::UnwrittenStory.finding(slug, message).at(&story.path, 1));
        }
        for path in knowledge_refs(document).iter().filter(|path| !book.paths.root().join(path).exists()) {
            findings.push(
                Code::DanglingKnowledgePath
                    .finding(path, format!("`{slug}` names `{path}`, which does not exist")),
            );
        }
    } else if let Some(why) = story.unreadable.clone() {
        files.unreadable(&Error::Unreadable { path: story.path.clone(), why });
    } else {
        findings
            .push(Code::MissingStoryFile.finding(slug, format!("`{slug}` is listed, but has no `story.md`")));
    }
    if story.covers.is_empty() && !epic.seeds.is_empty() {
        findings.push(Code::StoryCoversNoSeed.finding(slug, format!("`{slug}` covers no seed")));
    }
}

fn check_status(story: &Story, document: &Document, findings: &mut Vec<Finding>) {
    if let Some(why) = story.status_doubt() {
        findings.push(Code::DoubtfulStatus.finding(&story.slug, why).at(&story.path, 1));
    } else if let Some(other) = status_in_bullet(document).filter(|it| is_done(it) != story.is_done()) {
        let message = format!(
            "its `Status` bullet says \"{other}\", but the front matter's \"{}\" counts",
            story.status
        );
        findings.push(Code::ConflictingStatus.finding(&story.slug, message).at(&story.path, 1));
    }
}

fn check_whole(epic: &Epic, stories: &[Story], owners: &Owners, findings: &mut Vec<Finding>) -> EpicSummary {
    let covered: HashSet<_> = epic.entries.iter().flat_map(|entry| &entry.covers).collect();
    let active = epic.seeds.iter().filter(|seed| seed.is_active()).map(|seed| &seed.id);
    let (met, orphans): (Vec<_>, Vec<_>) = active.cloned().partition(|id| covered.contains(id));
    findings.extend(
        orphans.iter().map(|id| Code::OrphanSeed.finding(id, format!("no story covers the seed `{id}`"))),
    );
    for slug in epic.clone().with_dependencies_of(stories).cyclic_stories() {
        findings.push(
            Code::DependencyCycle.finding(slug, format!("`{slug}` depends on itself, directly or not")),
        );
    }
    for entry in &epic.entries {
        if let Some((home, _)) =
            owners.stories.get(&*entry.slug).filter(|(_, first)| !std::ptr::eq(*first, entry))
        {
            let message = format!("`{}` lists a story `{}` already", home.name, entry.slug);
            findings.push(Code::DuplicateStory.finding(&entry.slug, message));
        }
    }
    EpicSummary {
        epic: epic.name.clone(),
        dir: epic.name.clone(),
        seed_count: epic.seeds.len(),
        active_seed_count: met.len() + orphans.len(),
        story_count: epic.entries.len(),
        covered_active_seeds: met.len(),
        orphan_active_seeds: orphans,
    }
}

fn check_frozen(book: &Book, owners: &Owners, findings: &mut Vec<Finding>) {
    let registry = book.registry().ok().flatten().unwrap_or_default();
    for (key, approved) in registry.get("frozen").and_then(|frozen| frozen.as_object()).into_iter().flatten()
    {
        let story = owners.stories.get(key.as_str()).map(|(epic, _)| Frozen::Story(epic, key));
        let seed = owners.seeds.get(key.as_str()).and_then(|epic| epic.seed(key)).map(Frozen::Seed);
        let Some(now) = (if approved["kind"] == "seed" { seed.or(story) } else { story.or(seed) }) else {
            findings.push(
                Code::FrozenRemoved
                    .finding(key, format!("`{key}` is frozen, but is no longer a story or a seed")),
            );
            continue;
        };
        if !now.hash(book).is_ok_and(|hash| approved["hash"] == hash) {
            let finding =
                Code::FrozenMutated.finding(key, format!("`{key}` has changed since it was frozen"));
            findings.push(if let Frozen::Story(epic, _) = now {
                finding.in_epic(&epic.name)
            } else {
                finding
            });
        }
    }
}
