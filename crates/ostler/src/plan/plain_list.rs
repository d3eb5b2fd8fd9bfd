//! `dependencies.json`: the stories of an epic whose `epic.md` lists none.

use std::path::Path;

use serde::Deserialize;
use workhorse_files::{json, read_text_if_present};

use super::StoryEntry;
use crate::markdown::SIZE_LIMIT;
use crate::{Book, Error, Result};

#[derive(Deserialize)]
struct List {
    stories: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    slug: String,
    #[serde(default)]
    dependencies: Vec<String>,
}

impl Book {
    /// The same book, in which an epic that lists no stories has those of the `dependencies.json` in its
    /// folder. It is for building them: a story added to such an epic would hide the others.
    pub fn with_plain_lists(self) -> Self {
        Self { reads_plain_lists: true, ..self }
    }

    pub(super) fn plain_list(&self, epic_dir: &Path) -> Result<Vec<StoryEntry>> {
        let file = epic_dir.join("dependencies.json");
        let unreadable = |why: String| Error::Unreadable { path: self.paths.relative(&file), why };
        let text = read_text_if_present(&file, SIZE_LIMIT).map_err(|error| unreadable(error.to_string()))?;
        let Some(text) = text else { return Ok(Vec::new()) };
        let List { stories } = json::from_str(&text).map_err(|error| {
            unreadable(format!(r#"{error}; it must be {{"stories": [{{"slug": …, "dependencies": […]}}]}}"#))
        })?;
        let entry = |Listed { slug, dependencies }| StoryEntry {
            slug,
            depends_on: dependencies,
            ..StoryEntry::default()
        };
        Ok(stories.into_iter().map(entry).collect())
    }
}
