//! Replacing a name or a path throughout the planning files.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use workhorse_files::read_text;

use crate::error::refuse;
use crate::markdown::SIZE_LIMIT;
use crate::paths::{checked_name, files_under, story_dir_under};
use crate::{Book, Result};

/// What counts as an occurrence of the old text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rewrite {
    /// Any: for a path or a link.
    Relink,
    /// One that no word character, `/` or `-` touches: for a slug or an id. A story's folder moves too.
    Rename,
}

/// What a rewrite changes. Paths are from the root.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rewritten {
    /// The files whose text changes.
    pub files: Vec<FileChange>,
    /// The folders that move, from and to.
    pub moves: Vec<(String, String)>,
}

/// A file before and after an edit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    /// The file, from the root, before any move.
    pub path: String,
    /// Its text as it was.
    pub before: String,
    /// Its text as it becomes.
    pub after: String,
}

impl Book {
    /// What [`Book::rewrite`] would do.
    pub fn preview_rewrite(&self, how: Rewrite, old: &str, new: &str) -> Result<Rewritten> {
        if old.is_empty() {
            refuse!("the text to replace cannot be empty");
        }
        let mut plan = Rewritten::default();
        if how == Rewrite::Rename {
            for epic in self.paths.epic_dirs() {
                let Some(from) = story_dir_under(&epic, old).ok().filter(|dir| dir.is_dir()) else {
                    continue;
                };
                let to = story_dir_under(&epic, checked_name(new)?)?;
                if to.exists() {
                    refuse!("`{}` exists already", self.paths.relative(&to));
                }
                plan.moves.push((self.paths.relative(from), self.paths.relative(to)));
            }
        }
        let roots = [self.paths.epics_root(), self.paths.knowledge_root(), self.paths.specs_root()];
        let files = roots
            .into_iter()
            .flat_map(files_under)
            .filter(|file| file.extension().is_some_and(|it| it == "md" || it == "json"));
        for file in files.collect::<BTreeSet<_>>() {
            let before = read_text(&file, SIZE_LIMIT).map_err(|why| self.unreadable(&file, &why))?;
            let after = if how == Rewrite::Rename {
                replace_whole(&before, old, new)
            } else {
                before.replace(old, new)
            };
            if after != before {
                plan.files.push(FileChange { path: self.paths.relative(&file), before, after });
            }
        }
        Ok(plan)
    }

    /// Replaces `old` in every markdown and JSON file under the epics, knowledge and specs roots.
    /// If one of them cannot be read, none is changed.
    pub fn rewrite(&self, how: Rewrite, old: &str, new: &str) -> Result<Rewritten> {
        let lock = self.lock()?;
        let (root, plan) = (self.paths.root(), self.preview_rewrite(how, old, new)?);
        for change in &plan.files {
            lock.write(&root.join(&change.path), &change.after)?;
        }
        for (from, to) in &plan.moves {
            fs_err::rename(root.join(from), root.join(to))?;
        }
        Ok(plan)
    }
}

fn replace_whole(text: &str, old: &str, new: &str) -> String {
    let joins = |c: char| c.is_alphanumeric() || matches!(c, '_' | '/' | '-');
    let (mut replaced, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(old) {
        if !text[..at].ends_with(joins) && !text[at + old.len()..].starts_with(joins) {
            replaced.extend([&text[done..at], new]);
            done = at + old.len();
        }
    }
    replaced + &text[done..]
}
