//! `epic.md`: an epic's seeds and its story entries.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::markdown::{Document, Fields, Section, one_line};
use crate::paths::{EPIC_FILE, file_name};
use crate::{Book, Profile, Result, Story};

pub(super) const SEEDS: &str = "Seeds";
pub(super) const STORIES: &str = "Stories";

/// What an `epic.md` says.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Epic {
    /// Its folder's name, such as `0001-cart`.
    pub name: String,
    /// The front-matter `id`.
    pub id: String,
    /// The front-matter `title`.
    pub title: String,
    /// The front-matter `status`, which selection ignores.
    pub status: String,
    /// Its units of scope, in written order.
    pub seeds: Vec<Seed>,
    /// Its stories as listed here; [`Book::stories`] adds what their files say.
    pub entries: Vec<StoryEntry>,
}

/// A unit of scope that stories cover.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Seed {
    /// Its heading.
    pub id: String,
    /// Its status in lower case; any word is allowed in a file.
    pub status: String,
    /// The first paragraph after its fields, on one line.
    pub summary: String,
    /// The values of its fields, by lower-case label.
    pub fields: BTreeMap<String, Vec<String>>,
}

/// The statuses that a seed can be given.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the words are the meaning")]
#[non_exhaustive]
pub enum SeedStatus {
    #[default]
    Backlog,
    Researched,
    Covered,
    Resolved,
    Dropped,
    Deferred,
}

/// A story as its epic lists it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StoryEntry {
    /// Its heading.
    pub slug: String,
    /// The `title` field.
    pub title: String,
    /// The `id` field.
    pub id: String,
    /// The ids of the seeds it covers.
    pub covers: Vec<String>,
    /// The slugs under `depends on`. [`Book::stories`] adds those that the story's own file names.
    pub depends_on: Vec<String>,
}

impl Book {
    /// Every epic that can be read, in folder order. `doctor` reports the rest.
    pub fn epics(&self) -> Vec<Epic> {
        self.each_epic().flatten().collect()
    }

    /// The epic that a folder name or bare slug resolves to.
    pub fn epic(&self, name: &str) -> Result<Option<Epic>> {
        match self.paths.epic_dir(name) {
            Ok(dir) if self.paths.profile() == Profile::Full => self.epic_in(&dir),
            _ => Ok(None),
        }
    }

    /// Every epic in folder order, or why it cannot be read.
    pub fn each_epic(&self) -> impl Iterator<Item = Result<Epic>> {
        let dirs = if self.paths.profile() == Profile::Full { self.paths.epic_dirs() } else { Vec::new() };
        dirs.into_iter().filter_map(|dir| self.epic_in(&dir).transpose())
    }

    fn epic_in(&self, dir: &Path) -> Result<Option<Epic>> {
        let Some(document) = self.document(dir.join(EPIC_FILE))? else { return Ok(None) };
        let mut epic = Epic::from_document(&file_name(dir), &document);
        if epic.entries.is_empty() && self.reads_plain_lists {
            epic.entries = self.plain_list(dir)?;
        }
        Ok(Some(epic))
    }
}

impl Epic {
    /// Reads an `epic.md` from anywhere, such as an earlier commit.
    pub fn from_document(name: &str, document: &Document) -> Self {
        let front = |key| document.front_matter().text(key).unwrap_or_default();
        Self {
            name: name.to_owned(),
            id: front("id"),
            title: front("title"),
            status: front("status"),
            seeds: seed_sections(document).iter().map(|section| Seed::read(document, section)).collect(),
            entries: entry_sections(document).iter().map(StoryEntry::read).collect(),
        }
    }

    /// The seed with this id.
    pub fn seed(&self, id: &str) -> Option<&Seed> {
        self.seeds.iter().find(|seed| seed.id == id)
    }

    /// The first entry with this slug.
    pub fn entry(&self, slug: &str) -> Option<&StoryEntry> {
        self.entries.iter().find(|entry| entry.slug == slug)
    }

    /// The same epic, in which each entry also has the dependencies of its story. `stories` are its own.
    pub fn with_dependencies_of(mut self, stories: &[Story]) -> Self {
        for (entry, story) in self.entries.iter_mut().zip(stories) {
            entry.depends_on.clone_from(&story.depends_on);
        }
        self
    }

    /// The entries in written order, but each after those it depends on, as far as cycles allow.
    pub fn dependency_order(&self) -> Vec<&StoryEntry> {
        let order = post_order(&self.dependencies(), 0..self.entries.len());
        order.into_iter().flatten().map(|at| &self.entries[at]).collect()
    }

    /// The slugs of the stories that depend on themselves, directly or not, in written order.
    pub fn cyclic_stories(&self) -> Vec<&str> {
        // Kosaraju: walked against the edges, last finished first, each tree is one strong component.
        let needs = self.dependencies();
        let mut needed_by = vec![Vec::new(); needs.len()];
        for (story, dependencies) in needs.iter().enumerate() {
            for &dependency in dependencies {
                needed_by[dependency].push(story);
            }
        }
        let finished = post_order(&needs, 0..needs.len()).into_iter().flatten().rev();
        let components = post_order(&needed_by, finished).into_iter();
        let mut cyclic: Vec<_> = components
            .filter(|group| group.len() > 1 || needs[group[0]].contains(&group[0]))
            .flatten()
            .collect();
        cyclic.sort_unstable();
        cyclic.into_iter().map(|at| self.entries[at].slug.as_str()).collect()
    }

    /// For each entry, the positions of the known entries it depends on.
    fn dependencies(&self) -> Vec<Vec<usize>> {
        let position: HashMap<_, _> =
            self.entries.iter().enumerate().rev().map(|(at, entry)| (&entry.slug, at)).collect();
        let known = |entry: &StoryEntry| {
            entry.depends_on.iter().filter_map(|slug| position.get(slug).copied()).collect()
        };
        self.entries.iter().map(known).collect()
    }
}

/// A depth-first walk from each start not yet seen, giving each tree's nodes with children first.
fn post_order(edges: &[Vec<usize>], starts: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut seen = vec![false; edges.len()];
    let mut trees = Vec::new();
    for start in starts {
        if std::mem::replace(&mut seen[start], true) {
            continue;
        }
        let (mut tree, mut path) = (Vec::new(), vec![(start, edges[start].iter())]);
        while let Some((node, rest)) = path.last_mut() {
            if let Some(&next) = rest.find(|&&next| !seen[next]) {
                seen[next] = true;
                path.push((next, edges[next].iter()));
            } else {
                tree.push(*node);
                path.pop();
            }
        }
        trees.push(tree);
    }
    trees
}

impl Seed {
    fn read(document: &Document, section: &Section) -> Self {
        let fields = section.fields();
        let after = section.bullets.last().map_or(0, |last| last.span.end);
        let summary = section.paragraphs.iter().find(|paragraph| paragraph.start >= after);
        let status = fields.first("status").trim_matches('`');
        Self {
            id: name_of(section).to_owned(),
            status: if status.is_empty() { SeedStatus::Backlog.as_str() } else { status }.to_lowercase(),
            summary: summary.map(|span| one_line(&document.text()[span.clone()])).unwrap_or_default(),
            fields: fields.iter().map(|(label, values)| (label.to_owned(), values.to_vec())).collect(),
        }
    }

    /// Whether some story still has to cover it.
    pub fn is_active(&self) -> bool {
        !matches!(self.status.parse(), Ok(SeedStatus::Resolved | SeedStatus::Dropped | SeedStatus::Deferred))
    }

    /// The first value of a field such as `sourceBullet`, or `""`.
    pub fn field(&self, label: &str) -> &str {
        self.fields.get(&label.to_lowercase()).and_then(|values| values.first()).map_or("", String::as_str)
    }
}

impl SeedStatus {
    const ALL: [Self; 6] =
        [Self::Backlog, Self::Researched, Self::Covered, Self::Resolved, Self::Dropped, Self::Deferred];

    /// The word in the file.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Backlog => "backlog",
            Self::Researched => "researched",
            Self::Covered => "covered",
            Self::Resolved => "resolved",
            Self::Dropped => "dropped",
            Self::Deferred => "deferred",
        }
    }
}

impl std::str::FromStr for SeedStatus {
    type Err = crate::Error;

    fn from_str(word: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|status| status.as_str().eq_ignore_ascii_case(word.trim())).ok_or_else(
            || {
                crate::Error::Refused(format!(
                    "`{word}` is no seed status; use one of {}",
                    Self::ALL.map(Self::as_str).join(", ")
                ))
            },
        )
    }
}

impl StoryEntry {
    fn read(section: &Section) -> Self {
        let fields = section.fields();
        Self {
            slug: name_of(section).to_owned(),
            title: one_line(fields.first("title")),
            id: fields.first("id").to_owned(),
            covers: names(&fields, "covers"),
            depends_on: names(&fields, "depends on"),
        }
    }
}

/// A list of names, whether comma-separated, nested or in backticks, without the words for "nothing".
fn names(fields: &Fields, label: &str) -> Vec<String> {
    let mut seen = HashSet::new();
    let items = fields.values(label).iter().flat_map(|value| value.split(','));
    items
        .map(|item| item.trim_matches(|c: char| c == '`' || c.is_whitespace()))
        .filter(|name| {
            !["", "(none)", "none", "-", "–", "—"].iter().any(|nothing| nothing.eq_ignore_ascii_case(name))
        })
        .filter(|name| seen.insert(*name))
        .map(str::to_owned)
        .collect()
}

/// The seed id or story slug that a heading gives.
pub(super) fn name_of(section: &Section) -> &str {
    section.title.trim_matches('`')
}

pub(crate) fn seed_sections(epic: &Document) -> &[Section] {
    epic.find_section(SEEDS).map_or(&[], |section| &section.children)
}

pub(crate) fn entry_sections(epic: &Document) -> &[Section] {
    epic.find_section(STORIES).map_or(&[], |section| &section.children)
}
