//! Telling a repository in the ostler 4.0 format, which has no version mark, by its shape.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::markdown::{Document, SIZE_LIMIT};
use crate::paths::{EPIC_FILE, STORY_FILE, children, documents_under, story_dir_under};
use crate::plan::entry_sections;
use crate::{Book, Error, NodeType, Result};

impl Book {
    /// Read by our rules, such a repository would silently lose its milestones, specs and pages.
    pub(crate) fn refuse_other_formats(&self) -> Result<()> {
        let read = |path: &Path| self.document(path).ok().flatten();
        let type_of = |path: &Path| read(path)?.front_matter().base_type();
        let refuse =
            |path: &Path, sign| Err(Error::UnsupportedFormat { path: self.paths.relative(path), sign });

        for dir in children(self.paths.epics_root()) {
            for title in entries_without_dependencies(dir.join(EPIC_FILE)) {
                let Ok(file) = story_dir_under(&dir, &title).map(|dir| dir.join(STORY_FILE)) else {
                    continue;
                };
                let sections = ["Dependencies", "Fixtures"];
                if read(&file)
                    .is_some_and(|story| sections.iter().all(|title| story.find_section(title).is_some()))
                {
                    return refuse(
                        &file,
                        "has `## Dependencies` and `## Fixtures`, and its entry no `depends on`",
                    );
                }
            }
        }
        for dir in children(&self.paths.root().join("docs/milestones")) {
            let file = dir.join("milestone.md");
            if type_of(&file).is_some_and(|kind| kind == "milestone") {
                return refuse(&file, "is a milestone");
            }
        }
        if !self.paths.features_root().exists() {
            let is_page =
                |kind: String| kind == "entries" || NodeType::named(&kind).is_some_and(NodeType::is_file);
            for file in documents_under(&self.paths.root().join("docs/services")) {
                if type_of(&file).is_some_and(is_page) {
                    return refuse(&file, "is a feature page under `docs/services`");
                }
            }
        }
        Ok(())
    }
}

/// The titles of an epic's entries that have no `depends on`. A run opens its book at nearly every step, so an
/// epic is parsed again only if its text has changed.
fn entries_without_dependencies(epic: PathBuf) -> Vec<String> {
    static PARSED: Mutex<BTreeMap<PathBuf, (String, Vec<String>)>> = Mutex::new(BTreeMap::new());
    let Ok(text) = workhorse_files::read_text(&epic, SIZE_LIMIT) else { return Vec::new() };
    let mut parsed = PARSED.lock().unwrap_or_else(PoisonError::into_inner);
    let (known, titles) = parsed.entry(epic).or_default();
    if *known != text {
        let document = Document::parse(text.as_str()).ok();
        let entries = document.iter().flat_map(entry_sections);
        *titles =
            entries.filter(|it| it.labelled("depends on").is_none()).map(|it| it.title.clone()).collect();
        *known = text;
    }
    titles.clone()
}
