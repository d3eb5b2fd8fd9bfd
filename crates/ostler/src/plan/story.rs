//! `story.md`: whether a story is written, and its status.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::dependencies::Dependencies;
use super::status::{doubt_about, is_done};
use super::{Criterion, Epic, StoryEntry};
use crate::error::refuse;
use crate::markdown::{Bullet, Document, one_line};
use crate::paths::{STORY_FILE, story_dir_under};
use crate::{Book, Error, FileChange, Result, Written};

/// A story: its entry in the epic, joined with what its own file says.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Story {
    /// Its name in its epic, and its branch.
    pub slug: String,
    /// Its epic's folder name.
    pub epic: String,
    /// The title in its entry.
    pub title: String,
    /// The seeds it covers.
    pub covers: Vec<String>,
    /// The stories that must be done first.
    pub depends_on: Vec<String>,
    /// Its `story.md` from the root, which need not exist.
    pub path: String,
    /// Whether that file exists.
    pub has_file: bool,
    /// Why the file cannot be read, if so. The story then counts as neither written nor done.
    pub unreadable: Option<String>,
    /// The file's `# ` heading, or `""`.
    pub heading: String,
    /// Free text: the front-matter `status`, else the status bullet's value, else `""`.
    pub status: String,
    /// Whether the file has a status bullet.
    pub has_status_bullet: bool,
    /// The required sections that are missing or empty. None if there is no file.
    pub unwritten_sections: Vec<StorySection>,
}

/// A section that every story has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum StorySection {
    /// Why the story exists. Must have text.
    Context,
    /// What a user can observe once it is done. Must have a criterion.
    #[serde(rename = "Acceptance Criteria")]
    AcceptanceCriteria,
    /// Holds the status bullet. Must be there.
    #[serde(rename = "Implementation Status")]
    ImplementationStatus,
}

impl Book {
    /// An epic's stories, in written order.
    pub fn stories(&self, epic: &Epic) -> Vec<Story> {
        epic.entries.iter().map(|entry| self.load_story(epic, entry).0).collect()
    }

    /// The story with this slug in `epic`, or with no epic the first such in folder order.
    pub fn story(&self, slug: &str, epic: Option<&str>) -> Result<Story> {
        let epic = self.epic_of(slug, epic)?;
        let entry = epic.entry(slug.trim()).ok_or_else(|| Error::not_found("story", slug))?;
        self.load_story(&epic, entry).0.readable()
    }

    /// The story whose file is at this absolute path, if any.
    pub fn story_at(&self, file: &Path) -> Option<Story> {
        let epic = file.strip_prefix(self.paths.epics_root()).ok()?.iter().next()?.to_str()?;
        let slug =
            file.parent()?.file_name()?.to_str().filter(|_| file.ends_with(crate::paths::STORY_FILE))?;
        self.story(slug, Some(epic)).ok().filter(|story| self.paths.root().join(&story.path) == file)
    }

    /// A story's file, parsed.
    pub fn story_document(&self, story: &Story) -> Result<Document> {
        self.document(&story.path)?.ok_or_else(|| Error::not_found("file", &story.path))
    }

    /// Sets a story's status, in its front matter and in its status bullet.
    pub fn set_status(&self, story: &Story, status: &str) -> Result<Written> {
        let status = one_line(status);
        if status.is_empty() {
            refuse!("a status cannot be empty; a story not yet begun has `Not started`");
        }
        self.rewrite_status(story, &status)
    }

    /// Puts back the status that `earlier` was read with, if the file now has another, and returns that other.
    pub fn restore_status(&self, earlier: &Story) -> Result<Option<String>> {
        let now = status_of(&self.story_document(earlier)?);
        if now == earlier.status {
            return Ok(None);
        }
        self.rewrite_status(earlier, &earlier.status).map(|_| Some(now))
    }

    /// What setting a status would do to a story's file.
    pub fn preview_status(&self, story: &Story, status: &str) -> Result<FileChange> {
        let (path, document) = (self.paths.root().join(&story.path), self.story_document(story)?);
        let in_bullet = status_bullet(&document).and_then(|bullet| document.set_value(bullet, status));
        let edits = document.set_front("status", status).into_iter().chain(in_bullet);
        let after = self.checked_edit(&path, &document, edits, |new| status_of(new) == status)?;
        Ok(FileChange { path: story.path.clone(), before: document.edited([]), after })
    }

    fn rewrite_status(&self, story: &Story, status: &str) -> Result<Written> {
        let lock = self.lock()?;
        lock.write(&self.paths.root().join(&story.path), &self.preview_status(story, status)?.after)?;
        Ok(format!("set the status of `{}` to {status}", story.slug).into())
    }

    /// Writes `markdown` into a section of a story, unless it already has text. Says whether it did.
    pub fn fill_story_section(&self, story: &Story, section: StorySection, markdown: &str) -> Result<bool> {
        let lock = self.lock()?;
        let (path, document) = (self.paths.root().join(&story.path), self.story_document(story)?);
        let edit = match document.find_section(section.title()) {
            Some(found) if !found.is_empty() => return Ok(false),
            Some(found) => document.append_block(&found.own_span(), markdown),
            None => document.append(&format!("## {section}\n\n{markdown}")),
        };
        let filled = |new: &Document| {
            new.find_section(section.title()).is_some_and(|found| !found.is_empty())
                && status_of(new) == status_of(&document)
        };
        lock.write(&path, &self.checked_edit(&path, &document, [edit], filled)?)?;
        Ok(true)
    }

    /// What a story's `## Dependencies` section says that is not obeyed: each line's number, and why.
    pub fn unread_dependencies(
        &self,
        epic: &Epic,
        story: &Story,
        document: &Document,
    ) -> Vec<(usize, String)> {
        let Dependencies { held_up, unread, .. } = Dependencies::of(document, epic);
        let unread = unread.into_iter().map(|(line, text)| {
            (
                line,
                format!("\"{text}\" is not a plain list of this epic's stories, so it may not be waited for"),
            )
        });
        let waits = |slug: &str| {
            epic.entry(slug).is_some_and(|it| self.load_story(epic, it).0.depends_on.contains(&story.slug))
        };
        let one_sided = held_up.into_iter().filter(|(_, slug)| !waits(slug)).map(|(line, slug)| {
            (
                line,
                format!(
                    "`{slug}` is said to wait for `{}`, but its own dependencies do not say so",
                    story.slug
                ),
            )
        });
        unread.chain(one_sided).collect()
    }

    pub(crate) fn epic_of(&self, slug: &str, epic: Option<&str>) -> Result<Epic> {
        if let Some(name) = epic.filter(|name| !name.trim().is_empty()) {
            return self.epic(name)?.ok_or_else(|| Error::not_found("epic", name));
        }
        // If no epic that can be read has it, one that cannot is the likelier cause.
        let mut failure = Error::not_found("story", slug);
        for epic in self.each_epic() {
            match epic {
                Ok(epic) if epic.entry(slug.trim()).is_some() => return Ok(epic),
                Ok(_) => {}
                Err(unreadable) => failure = unreadable,
            }
        }
        Err(failure)
    }

    /// `None` for a slug that is no plain name, and so has no file.
    pub(crate) fn story_path(&self, epic: &Epic, slug: &str) -> Option<PathBuf> {
        Some(story_dir_under(&self.paths.epics_root().join(&epic.name), slug).ok()?.join(STORY_FILE))
    }

    pub(crate) fn load_story(&self, epic: &Epic, entry: &StoryEntry) -> (Story, Option<Document>) {
        let path = self.story_path(epic, &entry.slug);
        let mut story = Story {
            slug: entry.slug.clone(),
            epic: epic.name.clone(),
            title: entry.title.clone(),
            covers: entry.covers.clone(),
            depends_on: entry.depends_on.clone(),
            path: path.as_ref().map(|path| self.paths.relative(path)).unwrap_or_default(),
            ..Story::default()
        };
        let document = path.map_or(Ok(None), |path| self.document(path)).unwrap_or_else(|error| {
            story.unreadable =
                Some(if let Error::Unreadable { why, .. } = error { why } else { error.to_string() });
            None
        });
        story.has_file = document.is_some() || story.unreadable.is_some();
        if let Some(document) = &document {
            story.heading = document.h1().map(|h1| h1.title.clone()).unwrap_or_default();
            story.status = status_of(document);
            for slug in Dependencies::of(document, epic).slugs {
                if !story.depends_on.contains(&slug) {
                    story.depends_on.push(slug);
                }
            }
            story.has_status_bullet = status_bullet(document).is_some();
            story.unwritten_sections =
                StorySection::ALL.into_iter().filter(|it| !it.is_written(document)).collect();
        }
        (story, document)
    }
}

impl Story {
    /// Whether its file exists and has every required section.
    pub fn is_authored(&self) -> bool {
        self.has_file && self.unreadable.is_none() && self.unwritten_sections.is_empty()
    }

    /// Whether its status [means done](is_done).
    pub fn is_done(&self) -> bool {
        is_done(&self.status)
    }

    /// Why its status cannot be acted on, if that might mean done and might not.
    pub fn status_doubt(&self) -> Option<String> {
        doubt_about(&self.status)
    }

    /// Refuses a story with such a status. To build it could repeat work, and to pass over it could lose some.
    pub fn require_clear_status(&self) -> Result<()> {
        self.status_doubt().map_or(Ok(()), |why| Err(Error::Refused(format!("in `{}`, {why}", self.path))))
    }

    /// Its folder, from the root.
    pub fn dir(&self) -> &Path {
        Path::new(&self.path).parent().unwrap_or(Path::new(""))
    }

    /// The titles of its unwritten sections, for a message.
    pub fn unwritten_titles(&self) -> String {
        self.unwritten_sections.iter().map(|section| section.title()).collect::<Vec<_>>().join(", ")
    }

    pub(super) fn readable(self) -> Result<Self> {
        match self.unreadable {
            Some(why) => Err(Error::Unreadable { path: self.path, why }),
            None => Ok(self),
        }
    }
}

impl StorySection {
    const ALL: [Self; 3] = [Self::Context, Self::AcceptanceCriteria, Self::ImplementationStatus];

    /// Its heading.
    pub fn title(self) -> &'static str {
        match self {
            Self::Context => "Context",
            Self::AcceptanceCriteria => "Acceptance Criteria",
            Self::ImplementationStatus => "Implementation Status",
        }
    }

    fn is_written(self, story: &Document) -> bool {
        story.find_section(self.title()).is_some_and(|found| match self {
            Self::Context => !found.is_empty(),
            Self::AcceptanceCriteria => Criterion::any_in(story),
            Self::ImplementationStatus => true,
        })
    }
}

impl std::fmt::Display for StorySection {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.title())
    }
}

fn status_bullet(story: &Document) -> Option<&Bullet> {
    match story.find_section(StorySection::ImplementationStatus.title()) {
        Some(section) => section.labelled("status"),
        None => story.find_bullet("status"),
    }
}

/// The value of the status bullet, which counts only where the front matter has no `status`.
pub(crate) fn status_in_bullet(story: &Document) -> Option<&str> {
    status_bullet(story)?.labelled()?.1.lines().next()
}

/// The status that a story's text gives; empty if it has none.
pub fn status_of(story: &Document) -> String {
    story
        .front_matter()
        .text("status")
        .or_else(|| status_in_bullet(story).map(str::to_owned))
        .unwrap_or_default()
}
