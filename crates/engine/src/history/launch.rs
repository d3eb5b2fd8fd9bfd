//! A start of the agent, and what its folder in `turns/` holds.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use workhorse_files::{MIB, json, read_text};

use super::{History, Span};
use crate::agent::Usage;

/// The file that holds the last thing that the agent did.
pub(crate) const ACTION: &str = "action.txt";

/// One start of the agent. What the history has lost is `None`.
#[derive(Debug, Default)]
pub struct Launch {
    /// The name of its folder: `<generation>-<number>-<prompt>`.
    pub folder: String,
    /// The index of the visit that made it.
    pub visit: Option<usize>,
    /// When.
    pub span: Option<Span>,
    /// The agent CLI.
    pub cli: Option<String>,
    /// The model that was asked for.
    pub model: Option<String>,
    /// Whether it was seen to end.
    pub is_finished: bool,
    /// Why it gave no reply that could be used.
    pub trouble: Option<String>,
}

/// What a launch used: its `usage.json`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Bill {
    /// Tokens and money.
    #[serde(flatten)]
    pub usage: Usage,
    /// It was turned away before a model did anything, and so is not a turn taken.
    #[serde(default)]
    pub free: bool,
}

impl Launch {
    /// Its number in the run.
    pub fn number(&self) -> Option<u64> {
        self.folder.split('-').nth(1)?.parse().ok()
    }

    /// The name of its prompt.
    pub fn name(&self) -> &str {
        self.folder.splitn(3, '-').nth(2).unwrap_or(&self.folder)
    }

    /// The file that holds its prompt.
    pub fn prompt(&self, run_dir: &Path) -> PathBuf {
        self.file(run_dir, "prompt.md")
    }

    /// The file that holds the agent's last words, or else what was made of them.
    pub fn reply(&self, run_dir: &Path) -> Option<PathBuf> {
        ["reply.md", "output.json"]
            .into_iter()
            .map(|name| self.file(run_dir, name))
            .find(|file| file.is_file())
    }

    /// The last thing that the agent was seen to do.
    pub fn action(&self, run_dir: &Path) -> Option<String> {
        read_text(&self.file(run_dir, ACTION), MIB).ok()
    }

    /// What it used, if it ended and that was written down.
    pub fn bill(&self, run_dir: &Path) -> Option<Bill> {
        json::from_str(&read_text(&self.file(run_dir, "usage.json"), MIB).ok()?).ok()
    }

    fn file(&self, run_dir: &Path, name: &str) -> PathBuf {
        run_dir.join("turns").join(Path::new(&self.folder).file_name().unwrap_or_default()).join(name)
    }
}

impl History {
    /// Adds the launches that have a folder and no line.
    pub fn with_unlisted_launches(mut self, run_dir: &Path) -> Self {
        let folders = run_dir.join("turns").read_dir().into_iter().flatten().flatten();
        let mut unlisted: BTreeSet<_> =
            folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        for launch in &self.launches {
            unlisted.remove(&launch.folder);
        }
        let unlisted = unlisted.into_iter().map(|folder| Launch { folder, ..Launch::default() });
        self.launches.extend(unlisted.filter(|launch| launch.number().is_some()));
        self.launches.sort_by_key(Launch::number);
        self
    }
}
