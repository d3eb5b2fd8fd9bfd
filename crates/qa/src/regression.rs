//! The end-to-end suites of the services that a story touched.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use workhorse_process::{Output, redact};

use crate::host::{Mark, unless_interrupted};
use crate::qa_context::VerificationRef;
use crate::spec_dir::VERIFICATION_INDEX;
use crate::text::{file_stem, last_lines, pattern};
use crate::{Host, Interrupted, SpecDir, Verdict};

const USUAL_LIMIT: Duration = Duration::from_mins(25);

/// One service's suite.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Suite {
    /// `<repo>::<path>`.
    pub service: String,
    /// The command.
    pub command: String,
    /// Where it runs.
    pub dir: PathBuf,
    /// How long it may take, if not 25 minutes.
    pub limit: Option<Duration>,
}

/// The kind of a suite, as journals store it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Platform {
    /// Only in stored runs.
    Web,
    /// Only in stored runs.
    Mobile,
    /// Declared in `agents.yml`.
    Custom,
}

/// How all the suites went.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// The worst of `runs`.
    pub status: Verdict,
    /// One for each suite, in order.
    pub runs: Vec<SuiteRun>,
}

/// How one suite went.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SuiteRun {
    /// `<repo>::<path>`.
    pub service: String,
    /// The kind of suite.
    pub platform: Platform,
    /// Its verdict.
    pub status: Verdict,
    /// Why.
    pub note: String,
    /// Its output, relative to the spec folder.
    pub log: Option<String>,
    /// The tests that its output names as failing.
    pub failing: Vec<FailingTest>,
}

/// A failing test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailingTest {
    /// As the suite printed it.
    pub name: String,
    /// A hint for whoever fixes it, never an excuse.
    pub attribution: Attribution,
}

/// How a failing test relates to the change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Attribution {
    /// It verifies a node that the change reaches.
    Impacted,
    /// It verifies only other nodes.
    OutsideImpact,
    /// The book does not name it.
    Unattributed,
}

impl Report {
    /// Every suite's note, for a person or a prompt.
    pub fn message(&self) -> String {
        self.runs.iter().map(|run| format!("`{}`: {}", run.service, run.note)).collect::<Vec<_>>().join("\n")
    }
}

/// Runs every suite, keeping each one's output under `qa/`.
pub fn run(spec: &SpecDir, suites: &[Suite], host: &Host) -> Result<Report, Interrupted> {
    crate::run::end_leftovers(spec);
    let runs = suites.iter().map(|suite| suite.run(spec, host)).collect::<Result<Vec<_>, _>>()?;
    Ok(Report { status: runs.iter().map(|run| run.status).max().unwrap_or(Verdict::Passed), runs })
}

impl Suite {
    fn run(&self, spec: &SpecDir, host: &Host) -> Result<SuiteRun, Interrupted> {
        let ended = |status, note: String| SuiteRun {
            service: self.service.clone(),
            platform: Platform::Custom,
            status,
            note,
            log: None,
            failing: Vec::new(),
        };
        let exec = Mark::of(spec.dir()).on(host.bash(&self.command, &self.dir));
        let output = match unless_interrupted(exec.merged().run(self.limit.unwrap_or(USUAL_LIMIT)))? {
            Ok(output) => output,
            Err(why) => return Ok(ended(Verdict::Blocked, why)),
        };

        // Colours go first, since one inside or just before a secret would hide it from the mask.
        let plain = pattern!(r"\x1b\[[0-9;]*[A-Za-z]").replace_all(&output.stdout.text(), "").into_owned();
        let text = redact(&plain).into_owned();
        let label = self.service.replace("::", "-").replace('/', "-");
        let log = format!("qa/regression-run-custom-{}.log", file_stem(label.trim_matches(['-', '.'])));
        if let Err(error) = workhorse_files::replace_unsynced(&spec.join(&log), &text) {
            return Ok(ended(Verdict::Blocked, error.to_string()));
        }
        let status = self.judge(&output, &text);
        let failing = if status == Verdict::Failed { failing_tests(&text, spec) } else { Vec::new() };
        let detail = match status {
            Verdict::Passed => String::new(),
            _ if failing.is_empty() => last_lines(&text, 30).to_owned(),
            _ => {
                failing.iter().take(10).map(|test| format!("- {}", test.name)).collect::<Vec<_>>().join("\n")
            }
        };
        let note = format!("`{}` {}\n{detail}", self.command, output.exit).trim_end().to_owned();
        Ok(SuiteRun { log: Some(log), failing, ..ended(status, note) })
    }

    fn judge(&self, output: &Output, text: &str) -> Verdict {
        let unreachable = self.command.contains("maestro") && crate::run::shows_no_device(text);
        match output.exit.code() {
            0 => Verdict::Passed,
            code if unreachable || output.timed_out() || code == 127 => Verdict::Blocked,
            _ => Verdict::Failed,
        }
    }
}

fn failing_tests(output: &str, spec: &SpecDir) -> Vec<FailingTest> {
    let index: Vec<VerificationRef> = spec.read_json(VERIFICATION_INDEX).unwrap_or_default();
    let failure = pattern!(
        r"(?m)^[ \t]*(?:\d+\) (\S.*›.*?)[ ─]*|\[Failed\] (.+)|FAILED (.+)|--- FAIL: (.+)|FAIL[ \t]+(\S.*)|not ok \d+ -? ?(.+)|test (.+) \.\.\. FAILED)\r?$"
    );
    let names = failure
        .captures_iter(output)
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str().trim()));
    let attributed = |name: &str| {
        // A suite prints paths from its own folder, and Maestro prints only a flow's stem.
        let words: Vec<_> = name.split([' ', ':', '(', ')']).filter(|word| !word.is_empty()).collect();
        let is_named = |path: &Path| {
            words.iter().any(|word| word.contains('.') && path.ends_with(word))
                || path.file_stem().is_some_and(|stem| words.first().is_some_and(|word| stem == *word))
        };
        let impacted = index
            .iter()
            .filter(|entry| is_named(Path::new(&entry.path)))
            .map(|entry| entry.impacted == Some(true))
            .max();
        let attribution = impacted.map_or(Attribution::Unattributed, |hit| {
            if hit { Attribution::Impacted } else { Attribution::OutsideImpact }
        });
        FailingTest { name: name.to_owned(), attribution }
    };
    let mut seen = BTreeSet::new();
    names.filter(|name| seen.insert(*name)).take(100).map(attributed).collect()
}
