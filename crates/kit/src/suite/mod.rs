//! Runs one check command of a repository, and reads its result test by test.
//!
//! [`run`] gives a [`SuiteRun`]. [`compare`] tells the failures that the base already had from new ones.
//! A red run is *explained* only if its named failures account for the exit and the suite ran to its end,
//! so that an old failure cannot hide a new one.

/// A pattern that is compiled on first use.
macro_rules! re {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is a valid literal"));
        &*PATTERN
    }};
}
pub(crate) use re;
pub(crate) use text::plain;

mod call;
mod compare;
mod judge;
mod read;
mod shell;
mod steps;
mod text;
mod tool;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::time::{Duration, Instant};

pub use compare::{Comparison, compare};
use serde::{Deserialize, Serialize};
use workhorse_process::{Error, Runner};

/// What one run of a check command showed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SuiteRun {
    /// How the command ended.
    pub end: End,
    /// How long it ran.
    pub millis: u64,
    /// The part of its output that explains the failures: bounded, redacted and without escape codes.
    pub output: String,
    /// Each test or lint finding that could be read, by a name that is the same in every run and folder.
    pub tests: BTreeMap<String, Outcome>,
    /// Whether `tests` also has every test that passed. Some runners name only the failures.
    pub lists_passing: bool,
    /// How many tests passed or failed, if a test runner said so.
    pub ran: Option<usize>,
    /// Why the failures in `tests` do not account for a red end, as a clause for a message.
    pub unexplained: Option<String>,
}

/// How a check command ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    /// It exited with 0. See also [`SuiteRun::failed`] and [`SuiteRun::ran_no_test`].
    Passed,
    /// It ended in the way that this says, such as `exited with code 1`.
    Failed(String),
    /// It was ended when its time was up.
    TimedOut,
    /// The program, module, script or target that it names is missing.
    CannotStart,
}

/// What became of one test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It ran and passed.
    Passed,
    /// It failed, or it is a lint finding.
    Failed,
    /// It did not run, or it is expected to fail.
    Skipped,
}

impl SuiteRun {
    /// The names of the failures. There can be some though the command exited with 0.
    pub fn failed(&self) -> Vec<&str> {
        self.named(Outcome::Failed).collect()
    }

    /// Whether the command exited with 0 and no test failed.
    pub fn is_green(&self) -> bool {
        self.end == End::Passed && self.failed().is_empty()
    }

    /// Whether [`failed`](Self::failed) is all that is wrong. That is true of a green run.
    pub fn is_explained(&self) -> bool {
        self.unexplained.is_none()
    }

    /// Whether a test runner found no test or skipped them all, or `make` had nothing to do.
    pub fn ran_no_test(&self) -> bool {
        self.ran == Some(0)
    }

    fn named(&self, wanted: Outcome) -> impl Iterator<Item = &str> {
        self.tests.iter().filter(move |(_, outcome)| **outcome == wanted).map(|(name, _)| name.as_str())
    }

    fn unread(end: End, output: String) -> Self {
        let unexplained = (end != End::Passed).then(|| format!("it {end}"));
        Self { end, millis: 0, output, tests: BTreeMap::new(), lists_passing: false, ran: None, unexplained }
    }

    /// This run followed by the next part of the same command.
    fn then(mut self, next: Self) -> Self {
        let is_listed = |run: &Self| run.lists_passing || run.ran.is_none();
        self.lists_passing =
            is_listed(&self) && is_listed(&next) && (self.lists_passing || next.lists_passing);
        self.output = match (self.is_green(), next.is_green()) {
            (true, false) => next.output,
            (false, true) => self.output,
            _ => text::excerpt(&format!("{}\n{}", self.output, next.output)),
        };
        if self.end == End::Passed || matches!(next.end, End::TimedOut | End::CannotStart) {
            self.end = next.end;
        }
        self.tests = text::numbered(self.tests.into_iter().chain(next.tests));
        self.ran = self.ran.into_iter().chain(next.ran).reduce(usize::saturating_add);
        self.unexplained = self.unexplained.or(next.unexplained);
        self
    }
}

/// Reads after the command's name: "`make test` timed out".
impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "passed",
            Self::Failed(how) => how,
            Self::TimedOut => "timed out",
            Self::CannotStart => "could not start",
        })
    }
}

/// Runs the shell command `command` in `dir`, for at most `limit`. The only error is [`Error::Interrupted`].
pub fn run(runner: &Runner, command: &str, dir: &Path, limit: Duration) -> Result<SuiteRun, Error> {
    let started = Instant::now();
    let caller = call::Caller { runner, dir, started, limit };
    let mut run = match caller.run(command) {
        Ok(run) => run,
        Err(error @ Error::Interrupted { .. }) => return Err(error),
        Err(error) => SuiteRun::unread(End::CannotStart, text::excerpt(&error.to_string())),
    };
    run.millis = started.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
    Ok(run)
}

/// Whether `command` runs only linters that are known to change no file, so that tests may run beside it.
pub fn only_reads(runner: &Runner, command: &str, dir: &Path) -> bool {
    let caller = call::Caller { runner, dir, started: Instant::now(), limit: Duration::from_mins(1) };
    let plan = steps::Plan::of(command, &caller);
    !plan.writes && !plan.steps.is_empty() && plan.steps.iter().all(tool::only_reads)
}

/// How long a check may take: what is `configured`, or else five times the base's own time and at least
/// ten minutes, or an hour if the base may have stopped early. The base's own run gets four hours.
pub fn time_limit(base: Option<&SuiteRun>, configured: Option<Duration>) -> Duration {
    let derived = base.filter(|base| base.end != End::TimedOut).map(|base| {
        let floor = Duration::from_mins(if base.is_explained() { 10 } else { 60 });
        Duration::from_millis(base.millis).saturating_mul(5).max(floor)
    });
    configured.or(derived).unwrap_or(Duration::from_hours(4))
}
