//! The end-to-end suites of the services that a story touched.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ostler::{PlanContext, PlanService};
use serde::{Deserialize, Serialize};
use workhorse_process::{Output, redact};

use crate::host::{Mark, unless_interrupted};
use crate::packet::VerificationRef;
use crate::spec_dir::VERIFICATION_INDEX;
use crate::text::{file_stem, last_lines, pattern};
use crate::{Host, Interrupted, SpecDir, Verdict};

const TIMEOUT: Duration = Duration::from_mins(25);
const MAKE_TARGET: &str = "e2e-journeys";
const FLOWS: &str = "maestro_flows/";

/// What the workspace knows about a service.
#[derive(Debug, Clone)]
pub struct Located {
    /// The root of its repository.
    pub repo: PathBuf,
    /// Its `regression` command in `agents.yml`. An empty one turns its suite off.
    pub declared: Option<String>,
}

/// One service's suite.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Suite {
    /// `<repo>::<path>`.
    pub service: String,
    /// Where its command comes from.
    pub platform: Platform,
    /// The command.
    pub command: String,
    /// Where it runs; `None` if the service's repository is not in the workspace.
    pub dir: Option<PathBuf>,
}

/// The kind of a suite.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Platform {
    /// The default for a web service.
    Web,
    /// The default for a mobile app.
    Mobile,
    /// Declared in `agents.yml`.
    Custom,
}

impl std::fmt::Display for Platform {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::Web => "web",
            Self::Mobile => "mobile",
            Self::Custom => "custom",
        })
    }
}

/// How all the suites went.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// The worst of `runs`.
    pub status: Verdict,
    /// One for each suite, in order.
    pub runs: Vec<SuiteRun>,
}

/// How one suite went. A skipped suite counts as passed, with a note and no log.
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

/// The suites of the services in the story's `plan-context.json`; none if there is no such file.
///
/// `locate` gives `None` for a service whose repository is not in the workspace. An error means that the file
/// cannot be read, which is `blocked`.
pub fn suites(
    spec: &SpecDir,
    locate: impl Fn(&PlanService) -> Option<Located>,
) -> Result<Vec<Suite>, String> {
    if !spec.join(PlanContext::FILE).exists() {
        return Ok(Vec::new());
    }
    let mut plan: PlanContext = spec.read_json(PlanContext::FILE)?;
    if plan.services.is_empty() {
        let layers =
            plan.other.get("touched_layers").and_then(|layers| layers.as_array()).into_iter().flatten();
        let service = |kind: &str| PlanService {
            path: ".".to_owned(),
            kind: kind.to_owned(),
            ..PlanService::default()
        };
        plan.services = layers.filter_map(|layer| layer.as_str()).map(service).collect();
    }

    let suite = |service: &PlanService| {
        let here = || Some(Located { repo: spec.repo().to_owned(), declared: None });
        let located = locate(service).or_else(|| service.repo.is_empty().then(here).flatten());
        let (platform, command) =
            match (located.as_ref().and_then(|at| at.declared.clone()), service.kind.as_str()) {
                (Some(command), _) if !command.trim().is_empty() => (Platform::Custom, command),
                (None, "react-router" | "svelte" | "web") => (Platform::Web, format!("make {MAKE_TARGET}")),
                (None, "flutter" | "mobile") => (Platform::Mobile, format!("maestro test {FLOWS}")),
                _ => return None,
            };
        Some(Suite {
            service: service.key(),
            platform,
            command,
            dir: located.map(|at| at.repo.join(&service.path)),
        })
    };
    let mut suites: Vec<_> = plan.services.iter().filter_map(suite).collect();
    let mut seen = BTreeSet::new();
    suites.retain(|suite| seen.insert((suite.service.clone(), suite.command.clone())));
    Ok(suites)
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
            platform: self.platform,
            status,
            note,
            log: None,
            failing: Vec::new(),
        };
        let Some(dir) = &self.dir else {
            return Ok(ended(
                Verdict::Blocked,
                "its repository is not in the workspace; add it, or mend the plan".to_owned(),
            ));
        };
        if let Some(why) = self.absent(dir, host)? {
            return Ok(ended(Verdict::Passed, format!("skipped, as {why}")));
        }
        let exec = Mark::of(spec.dir()).on(host.bash(&self.command, dir));
        let output = match unless_interrupted(exec.merged().run(TIMEOUT))? {
            Ok(output) => output,
            Err(why) => return Ok(ended(Verdict::Blocked, why)),
        };

        let text =
            pattern!(r"\x1b\[[0-9;]*[A-Za-z]").replace_all(&redact(&output.stdout.text()), "").into_owned();
        let label = self.service.replace("::", "-").replace('/', "-");
        let log =
            format!("qa/regression-run-{}-{}.log", self.platform, file_stem(label.trim_matches(['-', '.'])));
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

    /// Why the service has no default suite, if it has none.
    fn absent(&self, dir: &Path, host: &Host) -> Result<Option<String>, Interrupted> {
        Ok(match self.platform {
            Platform::Custom => None,
            Platform::Web
                if !["GNUmakefile", "makefile", "Makefile"].iter().any(|name| dir.join(name).is_file()) =>
            {
                Some("it has no Makefile".to_owned())
            }
            Platform::Web => {
                let ask =
                    host.runner.program("make", dir).args(["-q", MAKE_TARGET]).env("LC_ALL", "C").merged();
                let answer = unless_interrupted(ask.run(Duration::from_mins(1)))?;
                // A missing prerequisite is reported as "…, needed by …", and is a failure.
                let unknown = pattern!(r"No rule to make target .e2e-journeys'\.");
                answer
                    .is_ok_and(|output| unknown.is_match(&output.stdout.text()))
                    .then(|| format!("its Makefile has no `{MAKE_TARGET}`"))
            }
            Platform::Mobile => {
                let mut files = walkdir::WalkDir::new(dir.join(FLOWS)).into_iter().flatten();
                let any = files
                    .any(|file| file.path().extension().is_some_and(|kind| kind == "yml" || kind == "yaml"));
                (!any).then(|| format!("`{FLOWS}` holds no flow"))
            }
        })
    }

    fn judge(&self, output: &Output, text: &str) -> Verdict {
        let unreachable = match self.platform {
            Platform::Web => text.contains("not reachable on :"),
            Platform::Mobile => crate::run::shows_no_device(text),
            Platform::Custom => false,
        };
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
