//! What the runs, checks and statuses of a commit add up to.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use workhorse_process::redact;

use super::adapter::decode;
use super::text::visible;
use super::triggers::{Change, Firing, Workflow};
use super::{Client, Error, Pull, Result};
use crate::git::{RepoPath, Sha};
use crate::workspace::dashed;

/// The latest result of each run, check and status of one commit. It displays as what stands out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ci {
    /// How many there are.
    pub total: usize,
    /// How many have not completed.
    pub pending: usize,
    /// Those that completed and did not pass.
    pub failing: Vec<FailedRun>,
    /// The names of the pending runs that a person must approve.
    #[serde(default)]
    pub unapproved: Vec<String>,
    /// The workflow files that should have run and have not. Only [`Client::ci_of`] knows them.
    #[serde(default)]
    pub missing: Vec<String>,
    /// The names of those that judged the code, and passed.
    #[serde(default)]
    pub green: BTreeSet<String>,
    /// The same, by what they keep from commit to commit.
    passed: BTreeSet<String>,
}

/// What the runs of a commit add up to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// One that should run has not started, or none has judged the code. That is no pass.
    NoRuns,
    /// Some have not completed.
    Pending,
    /// All have completed and one is failing.
    Failed,
    /// All have completed and none is failing.
    Passed,
}

/// A run, check or status that did not pass. A run displays as `<name>#<id>(<conclusion>)`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailedRun {
    /// The run's id.
    pub id: u64,
    /// Its workflow's name.
    pub name: String,
    /// Such as `failure`, `timed_out` or `cancelled`.
    pub conclusion: String,
    /// Which attempt failed, from 1; 0 if that is not known.
    #[serde(default)]
    pub attempt: u64,
    /// For a status or another app's check, all that it says. Those have no log, and cannot be run again from here.
    #[serde(default)]
    pub outside: Option<String>,
    workflow: String,
}

/// The saved log of a job that did not pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobLog {
    /// The job's name.
    pub job: String,
    /// The file's name in the folder given; `None` if the host has no log, as for a job that never started.
    pub file: Option<String>,
}

/// One run, check or status.
#[derive(Debug, Clone, Default)]
pub(super) struct Check {
    pub(super) id: u64,
    pub(super) name: String,
    /// What it has in common with its like on another commit.
    pub(super) key: String,
    /// `None` until it has completed.
    pub(super) conclusion: Option<String>,
    pub(super) attempt: u64,
    pub(super) outside: Option<String>,
    /// What may be the file or the name of its workflow, if a push or a pull request started it.
    pub(super) workflow: Vec<String>,
}

impl Check {
    /// A commit status, in which both hosts have the same fields but for the name of the state.
    pub(super) fn of_status(status: &Value, state: &str) -> Self {
        let text = |field: &str| visible(status[field].as_str().unwrap_or_default());
        Self {
            id: status["id"].as_u64().unwrap_or_default(),
            name: text("context"),
            key: format!("status {}", text("context")),
            conclusion: Some(text(state)).filter(|state| state != "pending"),
            outside: Some(format!("{} {}", text("description"), text("target_url")).trim().into()),
            ..Self::default()
        }
    }

    fn ended_as(&self, conclusions: &[&str]) -> bool {
        self.conclusion.as_deref().is_some_and(|it| conclusions.contains(&it))
    }

    fn is_unapproved(&self) -> bool {
        self.outside.is_none() && self.ended_as(&["action_required"])
    }

    /// The passing conclusions are the ones listed, so that one which a host adds later cannot let a merge through.
    fn failure(&self) -> Option<FailedRun> {
        let is_excused = self.ended_as(&["success", "neutral", "skipped"]) || self.is_unapproved();
        let conclusion = self.conclusion.clone().filter(|_| !is_excused)?;
        let Self { id, name, key, attempt, outside, .. } = self.clone();
        Some(FailedRun { id, name, conclusion, attempt, outside, workflow: key })
    }
}

#[derive(Deserialize)]
struct Job {
    id: u64,
    name: String,
    conclusion: Option<String>,
    steps: Option<Vec<Value>>,
}

impl Client {
    /// The runs, checks and statuses of exactly this commit.
    pub fn ci(&self, sha: &Sha) -> Result<Ci> {
        Ok(Ci::of(&self.retrying(|| self.forge.checks(sha))?))
    }

    /// The same for a pull request's head, with the workflows that its triggers call for and that have not run.
    pub fn ci_of(&self, pull: &Pull) -> Result<Ci> {
        self.retrying(|| self.ci_once(pull))
    }

    pub(super) fn ci_once(&self, pull: &Pull) -> Result<Ci> {
        let checks = self.forge.checks(&pull.head)?;
        self.fetch_head(pull)?;
        let base = match self.repo.resolve(&format!("refs/remotes/origin/{}", pull.base))? {
            Some(base) => base,
            None => self.repo.fetch_existing(self.remote(), &pull.base)?,
        };
        let fork = self.repo.merge_base(&base, &pull.head)?;
        let paths = self.repo.paths_changed(fork.as_deref(), &pull.head)?;
        let paths: Vec<_> = paths.iter().map(ToString::to_string).collect();
        let change = Change { branch: &pull.branch, base: &pull.base, paths: &paths };

        let started: BTreeSet<&String> = checks.iter().flat_map(|check| &check.workflow).collect();
        let has_any = checks.iter().any(|it| !it.workflow.is_empty() && !it.ended_as(&["skipped"]));
        let (ours, theirs) = (self.workflow_files(&pull.head)?, self.workflow_files(&base)?);
        let only_on_base = theirs.iter().filter(|file| !ours.contains(file));
        let mut missing = Vec::new();
        for (rev, file) in ours.iter().map(|it| (&pull.head, it)).chain(only_on_base.map(|it| (&base, it))) {
            let workflow = Workflow::read(&self.repo.file_at(rev, file)?.unwrap_or_default());
            let names = [file.to_string(), workflow.name().to_owned()];
            let names = names.into_iter().chain(file.file_name().map(|name| name.display().to_string()));
            let has_run = match workflow.firing(&change) {
                Firing::No => true,
                Firing::Yes if *rev == pull.head => names.into_iter().any(|name| started.contains(&name)),
                // One that only the base has may be newer than the push, or deleted by it.
                Firing::Yes | Firing::Unknown => has_any,
            };
            missing.extend((!has_run).then(|| file.to_string()));
        }
        if !missing.is_empty() {
            missing = self.forge.enabled(missing)?;
        }
        Ok(Ci { missing, ..Ci::of(&checks) })
    }

    /// Whether a commit of the checkout has workflow files.
    pub fn has_workflows(&self, rev: &str) -> Result<bool> {
        Ok(!self.workflow_files(rev)?.is_empty())
    }

    fn workflow_files(&self, rev: &str) -> Result<Vec<RepoPath>> {
        for folder in self.forge.workflow_folders() {
            let mut files = self.repo.files_at(rev, folder)?;
            files.retain(|file| file.parent() == Some(Path::new(folder)));
            files.retain(|file| file.extension().is_some_and(|kind| kind == "yml" || kind == "yaml"));
            if !files.is_empty() {
                return Ok(files);
            }
        }
        Ok(Vec::new())
    }

    /// Has the failed jobs of a commit's run start again, unless that attempt is no longer the latest.
    /// Gives false if the host will not, as for a token that may only read runs.
    pub fn run_again(&self, sha: &Sha, run: &FailedRun) -> Result<bool> {
        if run.outside.is_some() {
            return Ok(false);
        }
        self.retrying(|| {
            if !Ci::of(&self.forge.checks(sha)?).failing.contains(run) {
                return Ok(true);
            }
            match self.forge.run_again(run) {
                Err(Error::Refused { message, .. }) => Ok(message.contains("already running")),
                other => other.map(|()| true),
            }
        })
    }

    /// Whether a failing job of the run took a step. None does when the account is out of minutes, say.
    pub fn has_started(&self, run: &FailedRun) -> Result<bool> {
        Ok(self.failing_jobs(run)?.iter().any(|job| job.steps.as_ref().is_none_or(|steps| !steps.is_empty())))
    }

    /// Saves the logs of a run's failing jobs in `folder`, with known secrets redacted.
    pub fn download_logs(&self, run: &FailedRun, folder: &Path) -> Result<Vec<JobLog>> {
        let save = |job: Job| Ok(JobLog { file: self.download_log(&job, folder)?, job: job.name });
        self.failing_jobs(run)?.into_iter().map(save).collect()
    }

    fn failing_jobs(&self, run: &FailedRun) -> Result<Vec<Job>> {
        if run.outside.is_some() {
            return Ok(Vec::new());
        }
        let path = format!("/actions/runs/{}/jobs", run.id);
        let mut jobs: Vec<Job> = decode(&path, self.retrying(|| self.forge.list(&path, &[]))?)?;
        jobs.retain(|job| {
            Check { conclusion: job.conclusion.clone(), ..Check::default() }.failure().is_some()
        });
        Ok(jobs)
    }

    fn download_log(&self, job: &Job, folder: &Path) -> Result<Option<String>> {
        let path = format!("/actions/jobs/{}/logs", job.id);
        let log = match self.retrying(|| self.forge.api().send(&Method::GET, &path, None)) {
            Err(Error::Refused { status: 404 | 410, .. }) => return Ok(None),
            other => other?.body,
        };
        let file = format!("{}-{:.60}.log", job.id, dashed(&job.name, |c| c.is_ascii_alphanumeric()));
        workhorse_files::replace(&folder.join(&file), redact(&String::from_utf8_lossy(&log)).as_bytes())?;
        Ok(Some(file))
    }
}

impl Ci {
    pub(super) fn of(checks: &[Check]) -> Self {
        let judges = checks.iter().filter(|check| check.outside.is_some() || !check.workflow.is_empty());
        let passing = judges.filter(|check| check.ended_as(&["success", "neutral"]));
        let unapproved: Vec<_> =
            checks.iter().filter(|check| check.is_unapproved()).map(|check| check.name.clone()).collect();
        Self {
            total: checks.len(),
            pending: checks.iter().filter(|check| check.conclusion.is_none()).count() + unapproved.len(),
            failing: checks.iter().filter_map(Check::failure).collect(),
            unapproved,
            missing: Vec::new(),
            green: passing.clone().map(|check| check.name.clone()).collect(),
            passed: passing.map(|check| check.key.clone()).collect(),
        }
    }

    /// What the runs add up to.
    pub fn verdict(&self) -> Verdict {
        match (self.pending, self.failing.len()) {
            (1.., _) => Verdict::Pending,
            (_, 1..) => Verdict::Failed,
            _ if self.passed.is_empty() || !self.missing.is_empty() => Verdict::NoRuns,
            _ => Verdict::Passed,
        }
    }

    /// Whether the workflow of a run that failed on another commit has run on this one, and passed.
    pub fn has_passed(&self, earlier: &FailedRun) -> bool {
        self.passed.contains(&earlier.workflow)
    }
}

impl fmt::Display for Ci {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.verdict() {
            Verdict::Pending if self.unapproved.is_empty() => f.write_str("CI has not finished"),
            Verdict::Pending => write!(f, "these runs need approval: {}", self.unapproved.join(", ")),
            Verdict::Failed => {
                let failing: Vec<_> = self.failing.iter().map(ToString::to_string).collect();
                write!(f, "CI fails: {}", failing.join(", "))
            }
            Verdict::NoRuns if self.missing.is_empty() => f.write_str("no CI runs for this change"),
            Verdict::NoRuns => write!(f, "no run has started for {}", self.missing.join(", ")),
            Verdict::Passed => write!(f, "CI passed: {}", Vec::from_iter(self.green.clone()).join(", ")),
        }
    }
}

impl fmt::Display for FailedRun {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.outside.as_deref() {
            None => write!(f, "{}#{}({})", self.name, self.id, self.conclusion),
            Some("") => write!(f, "{} ({})", self.name, self.conclusion),
            Some(said) => write!(f, "{} ({}: {said})", self.name, self.conclusion),
        }
    }
}
