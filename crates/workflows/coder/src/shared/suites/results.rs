//! What each check gave on code that work may start from, kept by tree and command.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::Duration;

use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text, replace_unsynced};
use workhorse_kit::clean::{CleanCheckout, Commits};
use workhorse_kit::workspace::NamedRepo;

use super::{Check, OnBase};
use crate::shared::paths;

const KEPT_FOR: Duration = Duration::from_hours(14 * 24);

/// A cache: whatever cannot be read or written is run again.
pub(super) struct Results {
    at: Paths,
    dir: PathBuf,
}

impl Results {
    pub(super) fn new(at: &Paths, dir: PathBuf) -> Self {
        Self { at: at.clone(), dir }
    }

    /// What names these commits' code. A story's status and notes change no result.
    pub(super) fn code(&self, repos: &[NamedRepo], commits: &Commits) -> Result<String> {
        Ok(CleanCheckout::digest(repos, commits, &paths::planning(&paths::book(&self.at)?))?)
    }

    pub(super) fn load(&self, code: &str, check: &Check) -> Option<OnBase> {
        let read =
            |is_green| json::from_str(&read_text(&self.file(code, check, is_green), 256 * MIB).ok()?).ok();
        read(true).or_else(|| read(false))
    }

    /// A failure may be the machine's, so it is kept for this run alone.
    pub(super) fn store(&self, code: &str, check: &Check, result: &OnBase) {
        let is_green = result.run.is_green() && result.setup.is_none();
        if let Ok(text) = json::to_string(result) {
            let _ = replace_unsynced(&self.file(code, check, is_green), text);
        }
        for old in self.dir.read_dir().into_iter().flatten().flatten() {
            let age = old.metadata().and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > KEPT_FOR) {
                let _ = fs_err::remove_file(old.path());
            }
        }
    }

    fn file(&self, code: &str, check: &Check, is_green: bool) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        (&check.member.name, &check.command.dir, &check.command.text).hash(&mut hasher);
        (!is_green).then_some(&self.at.run_dir).hash(&mut hasher);
        self.dir.join(format!("{code}-{:x}.json", hasher.finish()))
    }
}
