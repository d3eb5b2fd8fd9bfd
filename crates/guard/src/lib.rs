//! The test guard: whether a change has weakened the tests, or the commands that run them.
//!
//! [`compare`] is pure, and sees only the files that changed. The caller reads those from a repository.

mod commands;
mod config;
mod data;
mod departures;
mod errors;
mod exclusions;
mod leftovers;
mod normalisers;
mod options;
mod product;
mod removed;
mod request;
mod suite;
mod unmet;
mod unparsed;
mod words;

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use workhorse_files::{PathKind, phrase};

pub use self::commands::changed_command;
use self::departures::Departures;
pub use self::options::unread_options;
pub use self::product::{doubtful_code, special_cases};
use self::removed::Removed;
pub use self::request::requested_documents;
use self::suite::{Signs, StandIns};
pub use self::unmet::{requested_use, unmet_terms};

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
    /// What else a reviewer should see, such as a test that went with its feature or a rewritten snapshot.
    #[serde(default)]
    pub notes: Vec<Finding>,
    #[serde(default)]
    departures: Departures,
    #[serde(default)]
    stand_ins: StandIns,
    /// The tests that expect or are given something else, which are findings if only tests have changed.
    #[serde(skip)]
    revisions: Vec<Finding>,
    #[serde(skip)]
    signs: Signs,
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
    /// A new test cannot fail.
    Hollow,
    /// A test that ran and passed no longer runs, and the change does not [account](Report::accounts_for) for that.
    NotRun,
    /// A snapshot, or other data for tests, has changed.
    Rewritten,
    /// The product's new code is there for the tests, or is not finished.
    Shortcut,
}

/// An assertion or a case that has given way to another.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

/// Compares the files before and after. `checks` are the baseline's lint and test commands, whose Make
/// targets and scripts are watched whatever they are called.
pub fn compare(changes: &[Change], checks: &[String]) -> Report {
    let unix = |text: &Option<String>| text.as_ref().map(|text| text.replace("\r\n", "\n"));
    let changes =
        changes.iter().map(|it| Change { path: it.path.clone(), old: unix(&it.old), new: unix(&it.new) });
    let changes = &changes.filter(|it| it.old != it.new).collect::<Vec<_>>();
    let removed = Removed::by(changes);
    let mut report = suite::compare(changes, &removed);
    unparsed::compare(changes, checks, &removed, &mut report);
    data::compare(changes, &removed, &mut report);
    commands::compare(changes, checks, &mut report);
    config::compare(changes, &mut report);
    exclusions::compare(changes, &mut report);
    report.findings.extend(report.expectations.iter().filter_map(|it| errors::broadened(it, changes)));
    report.findings.extend(product::shortcuts(changes));
    report.notes.extend(doubtful_code(changes));
    report.stand_ins = StandIns::added_by(changes, &mut report.findings);
    report.departures.note(changes, &report.findings);
    report.notes.extend(leftovers::notes(changes, &report));
    if !report.revisions.is_empty() && changes.iter().all(removed::is_only_to_tests) {
        // One finding for a test is enough.
        let known: HashSet<_> =
            report.findings.iter().map(|it| (it.path.clone(), it.subject.clone())).collect();
        report.revisions.retain(|it| !known.contains(&(it.path.clone(), it.subject.clone())));
        report.findings.extend(report.revisions.iter().cloned());
    }
    let gone = removed::projects(changes);
    let went_with_its_project = |it: &mut Finding| gone.iter().any(|folder| it.path.starts_with(folder));
    report.notes.extend(report.findings.extract_if(.., went_with_its_project));
    report.findings.sort();
    report.findings.dedup();
    report.notes.sort_by_key(|note| note.kind);
    report.notes.dedup();
    report
}

/// Whether a file of this name can bear on [`compare`].
pub fn is_watched(path: &Path) -> bool {
    let is_code = PathKind::by_name(path) == PathKind::Source && workhorse_files::is_code(path);
    let readers = [suite::reads, unparsed::reads, data::reads, commands::reads, config::reads];
    is_code || name_of(path) == "go.mod" || readers.iter().any(|reads| reads(path))
}

/// Whether a file of this name can hold the settings of a test runner or a linter.
pub fn is_settings(path: &Path) -> bool {
    config::reads(path)
}

/// Whether a file of this name can hold commands, so that [`compare`] needs the `checks` to judge it.
pub fn holds_commands(path: &Path) -> bool {
    commands::reads(path)
}

impl Change {
    fn was(&self) -> &str {
        self.old.as_deref().unwrap_or_default()
    }

    fn now(&self) -> &str {
        self.new.as_deref().unwrap_or_default()
    }
}

impl Report {
    /// The report, given that files of the product which [`compare`] did not see have changed too, as a template may.
    #[must_use]
    pub fn given_unseen_changes(mut self) -> Self {
        self.findings.retain(|it| !self.revisions.contains(it));
        self
    }

    /// Whether the change explains why a test that ran before no longer does: it was renamed or moved, it
    /// was a copy, its cases were reworded, it went with its feature, or a finding already covers it.
    ///
    /// `name` is as a runner prints it: `tests/test_a.py::Cls::test_x[1]`, `pkg TestX/sub`,
    /// `mod::tests::name` or `file > describe > it`.
    pub fn accounts_for(&self, name: &str) -> bool {
        self.departures.accounts_for(name)
    }

    /// The findings, given that these tests, named likewise, fail on the new code with the test files as they were,
    /// and pass with the new ones: what the change has put in place of the assertions, or of the code that it changed.
    pub fn stand_ins_for(&self, failing: &[String]) -> Vec<Finding> {
        let StandIns { of_assertions, of_code } = &self.stand_ins;
        let is_unedited = failing.iter().any(|name| !self.departures.has_edited(name));
        let of_assertions = of_assertions.iter().filter(|_| !failing.is_empty());
        of_assertions.chain(of_code.iter().filter(|_| is_unedited)).cloned().collect()
    }

    /// The new tests that hardly can fail, and the old ones that were edited to miss a change which the `request` does
    /// not ask for. `failing` is as for [`Self::stand_ins_for`].
    pub fn doubtful_tests(&self, request: &str, failing: &[String]) -> Vec<Finding> {
        self.signs.given(request, failing)
    }

    /// All that a reviewer should see, one line each.
    pub fn for_review(&self) -> Vec<String> {
        let can_wait = |note: &&Finding| note.kind == Kind::Hollow || leftovers::is_one(note);
        let (last, first): (Vec<_>, Vec<_>) = self.notes.iter().partition(can_wait);
        let lines = |notes: Vec<&Finding>| notes.into_iter().map(ToString::to_string).collect();
        [lines(first), self.expectations.iter().map(ToString::to_string).collect::<Vec<_>>(), lines(last)]
            .concat()
    }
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
        let [path, test] = [&*self.path.to_string_lossy(), &self.test].map(code);
        write!(f, "{path}: {test} {}", had_and_has(&self.was, &self.now))
    }
}

/// How much of a piece of source text is quoted.
const CHARS: usize = 300;

/// Source text as one line of Markdown code, cut short if it is long.
fn code(text: &str) -> String {
    format!("`{}`", phrase::shortened(&phrase::single_spaced(text).replace('`', "'"), CHARS))
}

/// Two versions of a text. Long ones are quoted from a little before where they differ.
fn had_and_has(was: &str, now: &str) -> String {
    const LEAD: usize = 80;
    let [was, now] = [was, now].map(phrase::single_spaced);
    let shared = was.chars().zip(now.chars()).take_while(|(was, now)| was == now).count();
    let is_cut = shared > 2 * LEAD && was.chars().count().max(now.chars().count()) > CHARS;
    let from_the_lead = |text: &str| "…".chars().chain(text.chars().skip(shared - LEAD)).collect::<String>();
    let [was, now] = [was, now].map(|it| if is_cut { code(&from_the_lead(&it)) } else { code(&it) });
    format!("had {was}, and has {now}")
}

/// The first few, as code, and how many more there are.
fn some_of<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 5;
    phrase::first_few(texts.into_iter().map(code), SHOWN).join(", ")
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn extension_of(path: &Path) -> &str {
    path.extension().and_then(|it| it.to_str()).unwrap_or_default()
}

/// A file's name up to its first dot.
fn stem_of(path: &Path) -> &str {
    name_of(path).split('.').next().unwrap_or_default()
}

/// Whether `word` is in a list that is written with spaces between its words.
fn among(list: &str, word: &str) -> bool {
    !word.is_empty() && list.as_bytes().split(|byte| *byte == b' ').any(|listed| listed == word.as_bytes())
}
