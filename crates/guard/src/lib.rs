//! The test guard: whether a change has weakened the tests, or the commands that run them.
//!
//! [`compare`] is pure, and sees only the files that changed. The caller reads those from a repository.

mod commands;
mod config;
mod suite;

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::commands::changed_command;

/// A file before and after. `None` is a file that is not there.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// Where it is, from the repository's root.
    pub path: PathBuf,
    /// Its text at the baseline.
    pub old: Option<String>,
    /// Its text now.
    pub new: Option<String>,
}

/// What a change did to the tests.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// What only a person may accept.
    pub findings: Vec<Finding>,
    /// What a story may well do, and a reviewer should see.
    pub expectations: Vec<Expectation>,
}

/// One way in which the checks are weaker than they were.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The file that has it.
    pub path: PathBuf,
    /// What sort of thing it is.
    pub kind: Kind,
    /// The test, command or setting.
    pub subject: String,
    /// What became of it. It has no line numbers, so it stays the same while the finding does.
    pub detail: String,
}

/// The sorts of finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// A test is gone, and no other checks what it did.
    Deleted,
    /// A test is newly skipped, focused, expected to fail or compiled out.
    Marked,
    /// A test has lost an assertion or a case.
    Weakened,
    /// A lint, test or CI command, or a setting of one, has changed.
    Command,
    /// A command that was replaced does not pass.
    BaselineRed,
}

/// An assertion or a case that has given way to another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Expectation {
    /// The file that now has it.
    pub path: PathBuf,
    /// The test that now has it.
    pub test: String,
    /// As it was written.
    pub was: String,
    /// As it is written now.
    pub now: String,
}

/// Compares the files before and after. `gates` are the baseline's lint and test commands, whose Make
/// targets and scripts are watched whatever they are called.
pub fn compare(changes: &[Change], gates: &[String]) -> Report {
    let mut report = suite::compare(changes);
    report.findings.extend(commands::compare(changes, gates));
    report.findings.extend(changes.iter().filter_map(config::compare));
    report.findings.sort();
    report.findings.dedup();
    report
}

/// Whether a file of this name can bear on [`compare`].
pub fn is_watched(path: &Path) -> bool {
    suite::reads(path) || commands::reads(path) || config::reads(path)
}

/// Whether a file of this name can hold the settings of a test runner or a linter.
pub fn is_settings(path: &Path) -> bool {
    config::reads(path)
}

impl Finding {
    /// A finding about `subject` in the file at `path`.
    pub fn new(kind: Kind, path: &Path, subject: &str, detail: impl Into<String>) -> Self {
        Self { path: path.into(), kind, subject: subject.into(), detail: detail.into() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let path = code(&self.path.to_string_lossy());
        if self.subject == name_of(&self.path) {
            write!(f, "{path} {}", self.detail)
        } else {
            write!(f, "{path}: {} {}", code(&self.subject), self.detail)
        }
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [path, test, was, now] =
            [&*self.path.to_string_lossy(), &self.test, &self.was, &self.now].map(code);
        write!(f, "{path}: {test} had {was}, and has {now}")
    }
}

/// Source text as one line of Markdown code, cut short if it is long.
fn code(text: &str) -> String {
    const CHARS: usize = 300;
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ").replace('`', "'");
    match line.char_indices().nth(CHARS) {
        Some((end, _)) => format!("`{}…`", &line[..end]),
        None => format!("`{line}`"),
    }
}

/// The first few, as code, and how many more there are.
fn some_of<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 5;
    let mut texts = texts.into_iter();
    let mut shown: Vec<_> = texts.by_ref().take(SHOWN).map(code).collect();
    shown.extend(Some(texts.count()).filter(|more| *more > 0).map(|more| format!("and {more} more")));
    shown.join(", ")
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether `word` is in a list that is written with spaces between its words.
fn among(list: &str, word: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|listed| listed == word.as_bytes())
}
