//! The runner: executes a plan and leaves a log, a manifest and evidence that nobody else wrote.

mod command;
mod context;
mod daemons;
mod drivers;
pub(crate) mod ledger;
mod mobile;
pub(crate) mod record;
pub mod session;
#[cfg(feature = "browser")]
mod web;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
pub use workhorse_process::Secret;

use self::context::{Context, Halt};
use self::daemons::Running;
use self::drivers::Drive;
use self::ledger::Ledger;
pub(crate) use self::mobile::shows_no_device;
pub use self::record::Counts;
use self::record::Record;
use crate::evidence::{self, Seal};
use crate::host::Mark;
use crate::plan::tokens::Tokens;
use crate::plan::{Plan, Scenario, Target};
use crate::spec_dir::{LOG, MANIFEST};
use crate::text::sha256_of_file;
use crate::{Host, Interrupted, SpecDir, Verdict};

/// What a run needs besides its spec folder.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The machine.
    pub host: &'a Host,
    /// Gives the value of the variable that a plan's secret names, if it is set.
    pub secret: &'a dyn Fn(&str) -> Option<Secret>,
    /// The plan, if it is not the folder's `qa-plan.yml`.
    pub plan: Option<&'a Path>,
    /// Whether to skip the scenarios after the first that does not pass.
    pub stop_on_fail: bool,
    /// Whether all of `qa/` may be deleted, as in a workflow's spec folder. If not, a file there that no run wrote
    /// blocks the run.
    pub owns_folder: bool,
}

impl<'a> Options<'a> {
    /// A workflow's plan, run to its end, with no secret available.
    pub fn new(host: &'a Host) -> Self {
        Self { host, secret: &|_| None, plan: None, stop_on_fail: false, owns_folder: true }
    }
}

/// How a run went.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// The worst outcome seen.
    pub status: Verdict,
    /// The plan's `run_id`; empty if the plan was refused.
    #[serde(rename = "runId")]
    pub run_id: String,
    /// The log, relative to the spec folder; absent if nothing ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub qa_run_log: Option<String>,
    /// The manifest, likewise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manifest: Option<String>,
    /// Steps and assertions, over all drivers.
    #[serde(flatten)]
    pub counts: Counts,
    /// Each scenario that started, by id.
    pub scenarios: BTreeMap<String, Outcome>,
    /// Why the plan was refused, or what the machine lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
    /// What each failed assertion saw.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<String>,
    /// The scenarios with a command that the shell could not find.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub not_found: BTreeSet<String>,
    /// Worth knowing, and no reason to fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Why the run is `blocked` or `invalid` after it began.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runner_errors: Vec<String>,
    /// What the evidence check needs. Store it where no agent writes. Absent if no evidence was written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seal: Option<Seal>,
}

/// How one scenario went. Two runs with equal outcomes failed in the same way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// Its verdict.
    pub status: Verdict,
    /// How many assertions it made.
    pub assertions: u32,
    /// How many of them failed.
    pub failures: u32,
}

impl Summary {
    /// A summary of a run in which nothing was done.
    pub fn new(status: Verdict, run_id: &str, problems: Vec<String>) -> Self {
        Self {
            status,
            run_id: run_id.to_owned(),
            qa_run_log: None,
            manifest: None,
            counts: Counts::default(),
            scenarios: BTreeMap::new(),
            problems,
            failures: Vec::new(),
            not_found: BTreeSet::new(),
            notes: Vec::new(),
            runner_errors: Vec::new(),
            seal: None,
        }
    }

    /// The verdict and every cause, for a person or a prompt.
    pub fn message(&self) -> String {
        let Counts { step_count, pass_count, fail_count, .. } = self.counts;
        let mut message = match self.qa_run_log {
            Some(_) => format!(
                "QA {}: {pass_count} assertions passed, {fail_count} failed, {step_count} steps",
                self.status
            ),
            None => format!("QA {}", self.status),
        };
        for line in [&self.problems, &self.runner_errors, &self.failures, &self.notes].into_iter().flatten() {
            let _ = write!(message, "\n- {}", line.replace('\n', "\n  "));
        }
        message
    }
}

/// For a caller that reports an interruption and does not resume.
impl From<Interrupted> for Summary {
    fn from(interrupted: Interrupted) -> Self {
        Self { runner_errors: vec![interrupted.to_string()], ..Self::new(Verdict::Blocked, "", Vec::new()) }
    }
}

/// Validates the plan and runs it. Whatever happens, no process that it started is left.
///
/// A plan that is refused, or a machine that lacks something, leaves the folder untouched. An interrupted run
/// still writes its evidence, as `Blocked`.
pub fn run(spec: &SpecDir, options: &Options) -> Result<Summary, Interrupted> {
    let plan = match Plan::load(spec, options.plan.unwrap_or(&spec.plan())) {
        Ok(plan) => plan,
        Err(problems) => return Ok(Summary::new(Verdict::Invalid, "", problems)),
    };
    let (secrets, mut lacking) = secrets(&plan, options);
    lacking.extend(drivers::lacking(&plan, options.host));
    let summary = if lacking.is_empty() {
        execute(spec, &plan, secrets, options).unwrap_or_else(|halt| Summary {
            runner_errors: vec![halt.to_string()],
            ..Summary::new(halt.verdict(), &plan.run_id, Vec::new())
        })
    } else {
        Summary::new(Verdict::Blocked, &plan.run_id, lacking)
    };
    if workhorse_process::is_stopping() { Err(Interrupted) } else { Ok(summary) }
}

/// Ends whatever a killed run or an abandoned manual session of this folder left running.
///
/// [`run`] does this first; call it when starting over without a run.
pub fn end_leftovers(spec: &SpecDir) {
    Mark::of(spec.dir()).end();
}

fn secrets(plan: &Plan, options: &Options) -> (Vec<(String, Secret)>, Vec<String>) {
    let (mut found, mut lacking) = (Vec::new(), Vec::new());
    for (name, variable) in &plan.secrets {
        let fix = if options.host.runner.withholds(variable) {
            "a run withholds it; unless it is a token of the run, name it in the config's `sandbox_env`"
        } else {
            "set it and run again"
        };
        match (options.secret)(variable).filter(|secret| !secret.expose().is_empty()) {
            Some(secret) => found.push((name.clone(), secret)),
            None => lacking.push(format!("secret `{name}` needs the variable `{variable}`; {fix}")),
        }
    }
    (found, lacking)
}

fn execute(
    spec: &SpecDir,
    plan: &Plan,
    secrets: Vec<(String, Secret)>,
    options: &Options,
) -> Result<Summary, Halt> {
    let _only_run = context::lock(spec)?;
    end_leftovers(spec);
    if !options.owns_folder {
        crate::folder::require_only_ours(spec).map_err(Halt::Blocked)?;
    }
    spec.wipe()?;
    let ledger = Ledger::start(spec, &secrets, &plan.run_id, &plan.story, &plan.env)?;
    // A step may leave evidence there, wherever the product's checkout is.
    let host =
        Host { runner: options.host.runner.clone().writing([spec.join("qa")]), ..options.host.clone() };
    let cx = Context::new(spec, &host, ledger, Tokens::without_secrets(plan, spec), secrets);
    let summary = Summary::new(Verdict::Passed, &plan.run_id, Vec::new());
    let mut runner = Runner { cx, plan, summary, daemons: Vec::new(), drivers: Vec::new() };
    if let Err(halt) = runner.perform(options.stop_on_fail) {
        runner.halted(&halt);
    }
    runner.finish()
}

struct Runner<'a> {
    cx: Context<'a>,
    plan: &'a Plan,
    summary: Summary,
    daemons: Vec<Running>,
    drivers: Vec<(&'a Target, Box<dyn Drive + 'a>)>,
}

impl Runner<'_> {
    fn perform(&mut self, stop_on_fail: bool) -> Result<(), Halt> {
        for daemon in &self.plan.background {
            self.daemons.push(daemons::start(&mut self.cx, daemon)?);
        }
        for target in drivers::in_use(self.plan) {
            self.drivers.push((target, drivers::start(&mut self.cx, target)?));
            self.cx
                .ledger
                .log(&Record::DriverStart { target: &target.name, driver: target.driver.name() })?;
        }
        for scenario in &self.plan.scenarios {
            if self.scenario(scenario)? != Verdict::Passed && stop_on_fail {
                break;
            }
        }
        Ok(())
    }

    fn scenario(&mut self, scenario: &Scenario) -> Result<Verdict, Halt> {
        let Some((target, drive)) =
            self.drivers.iter_mut().find(|(target, _)| target.name == scenario.target)
        else {
            return Err(Halt::Fault(format!("target `{}` was not started", scenario.target)));
        };
        let (id, driver, target) = (scenario.id.as_str(), target.driver.name(), scenario.target.as_str());
        let (mechanism, covers) = (scenario.mechanism, scenario.covers.as_slice());
        self.cx.ledger.log(&Record::ScenarioStart { scenario: id, target, driver, mechanism, covers })?;

        let before = self.cx.ledger.counts();
        let ended = drive.run(&mut self.cx, scenario);
        let after = self.cx.ledger.counts();
        let (assertions, failures) =
            (after.assert_count - before.assert_count, after.fail_count - before.fail_count);
        let status = match &ended {
            Err(halt) => halt.verdict(),
            Ok(()) if failures > 0 => Verdict::Failed,
            Ok(()) => Verdict::Passed,
        };
        let outcome = Outcome { status, assertions, failures };
        self.summary.scenarios.insert(scenario.id.clone(), outcome);
        self.summary.status = self.summary.status.max(status);
        self.cx.ledger.log(&Record::ScenarioStop { scenario: id, target, driver, outcome })?;
        match ended {
            Err(Halt::Interrupted) => return Err(Halt::Interrupted),
            Err(halt) => self.halted(&halt.within(&format!("scenario `{id}`"))),
            Ok(()) => {}
        }
        Ok(status)
    }

    fn halted(&mut self, halt: &Halt) {
        let message = self.cx.ledger.redact(&halt.to_string());
        // A log that cannot be written fails the run when it is closed.
        let _ = self.cx.ledger.log(&Record::RunnerError { message: &message });
        self.summary.status = self.summary.status.max(halt.verdict());
        self.summary.runner_errors.push(message);
    }

    fn finish(mut self) -> Result<Summary, Halt> {
        while let Some((target, drive)) = self.drivers.pop() {
            let record = Record::DriverStop { target: &target.name, driver: target.driver.name() };
            if let Err(halt) = drive.stop(&mut self.cx).and_then(|()| Ok(self.cx.ledger.log(&record)?)) {
                self.halted(&halt.within(&format!("target `{}`", target.name)));
            }
        }
        while let Some(daemon) = self.daemons.pop() {
            if let Err(halt) = daemon.stop(&mut self.cx) {
                self.halted(&halt);
            }
        }
        end_leftovers(self.cx.spec);

        let Self { cx: Context { spec, mut ledger, notes, not_found, .. }, plan, mut summary, .. } = self;
        ledger.settle()?;
        if let Some((qa_context, _)) = &plan.qa_context {
            evidence::write(spec, &mut ledger, plan, qa_context, &summary)?;
        }
        summary.counts = ledger.counts();
        (summary.failures, summary.not_found) = (ledger.failures(), not_found);
        summary.notes = notes.iter().map(|note| ledger.redact(note)).collect();
        let manifest = ledger.close(&plan.run_id, summary.status)?;
        let pinned = |input: &PathBuf| Some((spec.name_of(input)?, sha256_of_file(input).ok()?.0));
        summary.seal = plan.qa_context.as_ref().map(|(_, qa_context)| Seal {
            plan: plan.digest.clone(),
            qa_context: qa_context.clone(),
            manifest,
            inputs: plan.inputs.values().filter_map(pinned).collect(),
        });
        Ok(Summary { qa_run_log: Some(LOG.to_owned()), manifest: Some(MANIFEST.to_owned()), ..summary })
    }
}
