//! The record that a book awaits its second reader. It lies in the book, so a commit or a clone keeps it.
//!
//! It is made before an agent writes, and lists what needs no reading. So it holds however the agent's turn ends.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use workhorse_files::{json, remove, replace};

use super::read_json;
use crate::paths::children;
use crate::{Paths, Result};

const TALLY: &str = "coverage.json";

/// A reading that is not finished.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reading {
    /// By [`Claim::code`](super::Claim::code), what a reader has found wrong.
    pub faults: BTreeMap<String, String>,
    /// By the same key, a digest of each claim that needs no reader. All others await one.
    pub settled: BTreeMap<String, String>,
}

impl Reading {
    /// Its file's name.
    pub const FILE: &str = "reading.json";

    /// The reading of the book in this folder, if one is open. Where its file is damaged or lost, nothing is settled.
    pub fn of(book: &Path) -> Option<Self> {
        let is_withheld = || tally(book).is_some_and(|tally| tally.contains_key("unread"));
        match read_json(&book.join(Self::FILE)) {
            Ok(None) => is_withheld().then(Self::default),
            read => Some(read.ok().flatten().unwrap_or_default()),
        }
    }

    /// The open readings that bear on a service, or with `""` on any, each with its folder.
    pub fn all(paths: &Paths, surface: &str) -> Vec<(PathBuf, Self)> {
        let tree = paths.features_root();
        let books = if surface.is_empty() { children(tree) } else { vec![tree.join(surface)] };
        let folders = books.into_iter().chain([tree.to_owned()]).filter(|folder| folder.is_dir());
        folders.filter_map(|folder| Some((folder.clone(), Self::of(&folder)?))).collect()
    }

    /// Opens or updates it. Until it is closed, the book's `coverage.json` counts its units as `unread`, not `covered`.
    pub fn save(&self, book: &Path) -> Result<()> {
        write(&book.join(Self::FILE), self)?;
        let Some(mut tally) = tally(book).filter(|tally| !tally.contains_key("unread")) else {
            return Ok(());
        };
        let covered = tally.insert("covered".into(), 0.into());
        tally.insert("unread".into(), covered.unwrap_or_default());
        write(&book.join(TALLY), &tally)
    }

    /// Records that all of the book in this folder has been read.
    pub fn close(book: &Path) -> Result<()> {
        if let Some(mut tally) = tally(book)
            && let Some(unread) = tally.remove("unread")
        {
            tally.insert("covered".into(), unread);
            write(&book.join(TALLY), &tally)?;
        }
        remove(&book.join(Self::FILE))?;
        Ok(())
    }
}

fn tally(book: &Path) -> Option<Map<String, Value>> {
    read_json(&book.join(TALLY)).ok()?
}

fn write(file: &Path, value: &impl Serialize) -> Result<()> {
    Ok(replace(file, json::to_string(value).map_err(std::io::Error::from)?)?)
}
