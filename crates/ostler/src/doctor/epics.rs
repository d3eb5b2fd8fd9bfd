//! The checks of the plan: coverage of seeds, dependencies, story files, and what is frozen.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::files::Files;
use super::{Code, Finding};
use crate::freeze::Frozen;
use crate::paths::bare_slug;
use crate::{Book, Epic, Error, Profile, StoryEntry, knowledge_refs};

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
        let document = files.read(book, &book.paths.relative(dir.join(crate::paths::EPIC_FILE)))?;
        Some(Epic::from_document(&crate::paths::file_name(&dir), &document))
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
        for entry in &epic.entries {
            check_edges(entry, &seeds, &slugs, &owners, &mut own);
            check_story(book, epic, entry, files, &mut own);
        }
        summaries.push(check_whole(epic, &owners, &mut own));
        findings.extend(own.into_iter().map(|finding| finding.in_epic(&epic.name)));
    }
    check_frozen(book, &owners, findings);
    summaries
}

fn check_edges(
    entry: &StoryEntry,
    seeds: &HashSet<&str>,
    slugs: &HashSet<&str>,
    owners: &Owners,
    findings: &mut Vec<Finding>,
) {
    let slug = &entry.slug;
    for id in entry.covers.iter().filter(|id| !seeds.contains(id.as_str())) {
        findings.push(match owners.seeds.get(id.as_str()) {
            Some(other) => {
                Code::CrossEpicSeed.finding(id, format!("`{slug}` covers `{id}`, a seed of `{}`", other.name))
            }
            None => Code::DanglingSeed.finding(id, format!("`{slug}` covers `{id}`, which is no seed")),
        });
    }
    for needed in entry.depends_on.iter().filter(|needed| !slugs.contains(needed.as_str())) {
        findings.push(match owners.stories.get(needed.as_str()) {
            Some((other, _)) => Code::CrossEpicDependency
                .finding(needed, format!("`{slug}` depends on `{needed}`, a story of `{}`", other.name)),
            None => Code::DanglingDependency
                .finding(needed, format!("`{slug}` depends on `{needed}`, which is no story")),
        });
    }
}

fn check_story(book: &Book, epic: &Epic, entry: &StoryEntry, files: &mut Files, findings: &mut Vec<Finding>) {
    let (slug, (story, document)) = (&entry.slug, book.load_story(epic, entry));
    if let Some(document) = document {
        files.check(&story.path, &document);
        if !story.is_authored() {
            let message = format!("`{slug}` has missing or empty sections: {}", story.unwritten_titles());
            findings.push(Code::UnwrittenStory.finding(slug, message).at(&story.path, 1));
        }
        for path in knowledge_refs(&document).iter().filter(|path| !book.paths.root().join(path).exists()) {
            findings.push(
                Code::DanglingKnowledgePath
                    .finding(path, format!("`{slug}` names `{path}`, which does not exist")),
            );
        }
    } else if let Some(why) = story.unreadable {
        files.unreadable(&Error::Unreadable { path: story.path, why });
    } else {
        findings
            .push(Code::MissingStoryFile.finding(slug, format!("`{slug}` is listed, but has no `story.md`")));
    }
    if entry.covers.is_empty() && !epic.seeds.is_empty() {
        findings.push(Code::StoryCoversNoSeed.finding(slug, format!("`{slug}` covers no seed")));
    }
}

fn check_whole(epic: &Epic, owners: &Owners, findings: &mut Vec<Finding>) -> EpicSummary {
    let covered: HashSet<_> = epic.entries.iter().flat_map(|entry| &entry.covers).collect();
    let active = epic.seeds.iter().filter(|seed| seed.is_active()).map(|seed| &seed.id);
    let (met, orphans): (Vec<_>, Vec<_>) = active.cloned().partition(|id| covered.contains(id));
    findings.extend(
        orphans.iter().map(|id| Code::OrphanSeed.finding(id, format!("no story covers the seed `{id}`"))),
    );
    for slug in epic.cyclic_stories() {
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
