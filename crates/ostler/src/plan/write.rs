//! Creating and removing epics, seeds and stories.

use std::fmt::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::epic::{SEEDS, STORIES, entry_sections, name_of, seed_sections};
use super::queue::is_name_char;
use super::{Epic, SeedStatus};
use crate::error::refuse;
use crate::markdown::{Document, Edit, Section, front_matter_block, one_line};
use crate::paths::{EPIC_FILE, checked_name, epic_number, file_name};
use crate::{Book, Error, Result, Written};

const NOT_STARTED: &str = "Not started";

/// A story to create.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewStory {
    /// Its name, and its folder's.
    pub slug: String,
    /// Its title.
    pub title: String,
    /// Seed ids. Not checked: `doctor` does that.
    pub covers: Vec<String>,
    /// Story slugs. Not checked either.
    pub depends_on: Vec<String>,
}

/// A seed to add. Empty fields are left out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewSeed {
    /// Its name in its epic.
    pub id: String,
    /// How far it has come.
    pub status: SeedStatus,
    /// What it is, in a paragraph.
    pub summary: String,
    /// Where in the product it shows.
    pub surface: String,
    /// Where it shows in the product being replaced.
    pub legacy_surface: String,
    /// The code or data behind it.
    pub backing: String,
    /// What must exist first.
    pub prerequisites: String,
    /// The backlog item it came from, quoted.
    pub source_bullet: String,
}

impl Book {
    /// Creates an epic in the next numbered folder, without queueing it. `prefix` counts only for a book's first id.
    pub fn create_epic(&self, name: &str, title: &str, prefix: Option<&str>) -> Result<Written> {
        let lock = self.lock()?;
        let (name, title) = (checked_name(name)?, checked_title(title)?);
        if name.contains(|c| !is_name_char(c)) {
            refuse!("the queue could not hold an epic called `{name}`: use letters, digits, `-` and `_`");
        }
        if self.paths.epic_file(name)?.exists() {
            refuse!("the epic `{}` exists already", file_name(&self.paths.epic_dir(name)?));
        }
        let name = if epic_number(name).is_some() {
            name.to_owned()
        } else {
            let numbers = self
                .paths
                .epic_dirs()
                .into_iter()
                .filter_map(|dir| epic_number(&file_name(&dir))?.parse().ok());
            format!("{:04}-{name}", numbers.max().unwrap_or(0_u64).saturating_add(1))
        };
        let id = self.next_id(&lock, prefix)?;
        let front =
            front_matter_block(&[("type", "epic"), ("id", &id), ("title", &title), ("status", "planned")]);
        let text = format!("{front}# Epic: {title}\n\n## {SEEDS}\n\n## {STORIES}\n");
        lock.write(&self.paths.epics_root().join(&name).join(EPIC_FILE), &text)?;
        Ok(Written { message: format!("created the epic `{name}` ({id})"), id, name })
    }

    /// Lists a story in its epic and writes its scaffold. Whichever of the two exists is left as it is,
    /// so the call can be repeated; the id is `""` if both did.
    pub fn create_story(&self, epic: &str, story: &NewStory, prefix: Option<&str>) -> Result<Written> {
        let lock = self.lock()?;
        let (slug, title) = (checked_name(&story.slug)?, checked_title(&story.title)?);
        let (epic_file, document) = self.epic_document(epic)?;
        let file = self.paths.story_file(epic, slug)?;
        let listed = Epic::from_document(epic, &document).entry(slug).map(|entry| entry.id.clone());
        if listed.is_some() && file.exists() {
            return Ok(format!("the story `{slug}` exists already").into());
        }
        let written = self.document(&file)?.and_then(|story| story.front_matter().text("id"));
        let known = listed.clone().or(written).filter(|id| !id.is_empty());
        let id = known.map_or_else(|| self.next_id(&lock, prefix), Ok)?;

        if listed.is_none() {
            let (covers, depends) = (name_list(&story.covers), name_list(&story.depends_on));
            let fields = format!("- title: {title}\n- id: {id}\n- covers: {covers}\n- depends on: {depends}");
            let edit = add_child(&document, STORIES, slug, &fields);
            let is_listed = |new: &Document| named(entry_sections(new), slug).is_some();
            lock.write(&epic_file, &self.checked_edit(&epic_file, &document, [edit], is_listed)?)?;
        }
        if !file.exists() {
            let front = front_matter_block(&[
                ("type", "story"),
                ("id", &id),
                ("slug", slug),
                ("status", NOT_STARTED),
            ]);
            let sections = "## Context\n\n## Acceptance Criteria\n\n## Implementation Status";
            lock.write(
                &file,
                &format!("{front}# Story: {title}\n\n{sections}\n\n- **Status**: {NOT_STARTED}\n"),
            )?;
        }
        Ok(Written { message: format!("created the story `{slug}` ({id})"), id, ..Written::default() })
    }

    /// Removes an epic's folder and its place in the queue.
    pub fn delete_epic(&self, name: &str) -> Result<Written> {
        let lock = self.lock()?;
        if !self.paths.epic_file(name)?.is_file() {
            return Err(Error::not_found("epic", name));
        }
        let dir = self.paths.epic_dir(name)?;
        self.unqueue(&lock, &file_name(&dir))?;
        fs_err::remove_dir_all(&dir)?;
        Ok(format!("deleted the epic `{}`", file_name(&dir)).into())
    }

    /// Removes a story's entry and folder. Other stories' dependencies on it stay, for `doctor` to report.
    pub fn delete_story(&self, slug: &str) -> Result<Written> {
        let lock = self.lock()?;
        let slug = checked_name(slug)?;
        let epic = self.epic_of(slug, None)?.name;
        let (path, document) = self.epic_document(&epic)?;
        let entry = named(entry_sections(&document), slug).ok_or_else(|| Error::not_found("story", slug))?;
        lock.write(&path, &document.edited([document.remove(&entry.span)]))?;
        let dir = self.paths.story_dir(&epic, slug)?;
        if dir.exists() {
            fs_err::remove_dir_all(dir)?;
        }
        Ok(format!("deleted the story `{slug}`").into())
    }

    /// Appends a seed to an epic. One with the same id is removed first, with all its fields.
    pub fn add_seed(&self, epic: &str, seed: &NewSeed) -> Result<Written> {
        let lock = self.lock()?;
        let id = checked_name(&seed.id)?;
        let (path, mut document) = self.epic_document(epic)?;
        if let Some(old) = named(seed_sections(&document), id) {
            document = self.parse(&path, document.edited([document.remove(&old.span)]))?;
        }
        let edit = add_child(&document, SEEDS, id, &seed.body());
        let stories = entry_sections(&document).len();
        let is_added =
            |new: &Document| named(seed_sections(new), id).is_some() && entry_sections(new).len() == stories;
        lock.write(&path, &self.checked_edit(&path, &document, [edit], is_added)?)?;
        Ok(format!("added the seed `{id}` to `{epic}`").into())
    }

    /// Removes a seed from an epic.
    pub fn remove_seed(&self, epic: &str, id: &str) -> Result<Written> {
        let lock = self.lock()?;
        let (path, document) = self.epic_document(epic)?;
        let seed = named(seed_sections(&document), id.trim()).ok_or_else(|| Error::not_found("seed", id))?;
        lock.write(&path, &document.edited([document.remove(&seed.span)]))?;
        Ok(format!("removed the seed `{id}` from `{epic}`").into())
    }

    fn epic_document(&self, name: &str) -> Result<(PathBuf, Document)> {
        let path = self.paths.epic_file(name)?;
        let document = self.document(&path)?.ok_or_else(|| Error::not_found("epic", name))?;
        Ok((path, document))
    }
}

impl NewSeed {
    fn body(&self) -> String {
        let mut body = format!("- status: {}", self.status.as_str());
        let fields = [
            ("surface", &self.surface),
            ("legacySurface", &self.legacy_surface),
            ("backing", &self.backing),
            ("prerequisites", &self.prerequisites),
            ("sourceBullet", &self.source_bullet),
        ];
        for (label, value) in fields.into_iter().filter(|(_, value)| !value.trim().is_empty()) {
            let _ = write!(body, "\n- {label}: {}", one_line(value));
        }
        format!("{body}\n\n{}", paragraph(&self.summary))
    }
}

/// Text as one paragraph, escaped if it would otherwise open a heading, a list or a fence.
fn paragraph(text: &str) -> String {
    let mut text = one_line(text);
    let is_paragraph =
        |parsed: Document| parsed.sections().iter().any(|section| !section.paragraphs.is_empty());
    if !text.is_empty() && !Document::parse(text.as_str()).is_ok_and(is_paragraph) {
        text.insert(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(0), '\\');
    }
    text
}

/// Adds a sub-section at the end of `Seeds` or `Stories`, making that if need be.
fn add_child(epic: &Document, parent: &str, title: &str, body: &str) -> Edit {
    if let Some(section) = epic.find_section(parent) {
        return epic.append_section(section, title, body);
    }
    let block = format!("## {parent}\n\n### {title}\n{}", body.trim_end());
    match epic.find_section(STORIES) {
        Some(stories) => Edit::insert(stories.span.start, format!("{block}\n\n")),
        None => epic.append(&block),
    }
}

fn named<'a>(sections: &'a [Section], name: &str) -> Option<&'a Section> {
    sections.iter().find(|section| name_of(section) == name)
}

fn name_list(names: &[String]) -> String {
    let names: Vec<_> = names.iter().map(|name| one_line(name)).filter(|name| !name.is_empty()).collect();
    if names.is_empty() { "(none)".to_owned() } else { names.join(", ") }
}

fn checked_title(title: &str) -> Result<String> {
    match one_line(title) {
        title if title.is_empty() => refuse!("a title cannot be empty"),
        title => Ok(title),
    }
}
