//! GitHub Actions runs. Check-runs are not used, since a fine-grained token cannot read them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use http::Method;
use octocrab::Page;
use serde::{Deserialize, Serialize};
use workhorse_process::redact;

use super::{Error, GitHub, Result};
use crate::git::Sha;
use crate::workspace::dashed;

/// The runs of one commit, at one moment.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ci {
    /// How many there are.
    pub total: usize,
    /// How many have not completed.
    pub pending: usize,
    /// Those that completed and did not pass.
    pub failing: Vec<FailedRun>,
    /// The workflows that ran and passed.
    passed: BTreeSet<String>,
}

/// What the runs of a commit add up to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// None has started, or all were skipped, which is no pass; see [`GitHub::has_workflows`].
    NoRuns,
    /// Some have not completed.
    Pending,
    /// All have completed and one is failing.
    Failed,
    /// All have completed and none is failing.
    Passed,
}

/// A run that did not pass. It displays as `<name>#<id>(<conclusion>)`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailedRun {
    /// The run's id.
    pub id: u64,
    /// Its workflow's name.
    pub name: String,
    /// Such as `failure`, `timed_out` or `cancelled`.
    pub conclusion: String,
    workflow: String,
}

/// The saved log of a job that did not pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobLog {
    /// The job's name.
    pub job: String,
    /// The file's name in the folder given; `None` if GitHub has no log, as for a job that never started.
    pub file: Option<String>,
}

/// A run or a job.
#[derive(Deserialize)]
struct Wire {
    id: u64,
    name: Option<String>,
    workflow_id: Option<u64>,
    head_sha: Sha,
    status: Option<String>,
    conclusion: Option<String>,
}

impl GitHub {
    /// The runs of exactly this commit.
    pub fn ci(&self, sha: &Sha) -> Result<Ci> {
        let pages = self.api.retrying(|| self.api.pages::<Wire>("/actions/runs", &[("head_sha", sha)]))?;
        Ok(Ci::of(pages, sha))
    }

    /// Whether a commit of the checkout has workflow files, so that runs are to be expected for it.
    pub fn has_workflows(&self, rev: &str) -> Result<bool> {
        let files = self.repo.files_at(rev, ".github/workflows")?;
        Ok(files.iter().any(|file| file.extension().is_some_and(|kind| kind == "yml" || kind == "yaml")))
    }

    /// Saves the logs of a run's failing jobs in `folder`, with known secrets redacted.
    pub fn download_logs(&self, run: &FailedRun, folder: &Path) -> Result<Vec<JobLog>> {
        let pages =
            self.api.retrying(|| self.api.pages::<Wire>(&format!("/actions/runs/{}/jobs", run.id), &[]))?;
        let failing = pages.iter().flat_map(|page| &page.items).filter_map(Wire::failure);
        failing.map(|job| Ok(JobLog { file: self.download_log(&job, folder)?, job: job.name })).collect()
    }

    fn download_log(&self, job: &FailedRun, folder: &Path) -> Result<Option<String>> {
        let path = format!("/actions/jobs/{}/logs", job.id);
        let log = match self.api.retrying(|| self.api.send(&Method::GET, &path, None)) {
            Err(Error::Refused { status: 404 | 410, .. }) => return Ok(None),
            other => other?.body,
        };
        let file = format!("{}-{:.60}.log", job.id, dashed(&job.name, |c| c.is_ascii_alphanumeric()));
        workhorse_files::replace(&folder.join(&file), redact(&String::from_utf8_lossy(&log)).as_bytes())?;
        Ok(Some(file))
    }
}

impl Ci {
    fn of(pages: Vec<Page<Wire>>, sha: &Sha) -> Self {
        let promised =
            pages.iter().filter_map(|page| usize::try_from(page.total_count?).ok()).max().unwrap_or(0);
        let mut runs: BTreeMap<_, _> =
            pages.into_iter().flat_map(|page| page.items).map(|run| (run.id, run)).collect();
        // A run that starts between two pages is on neither, and must not be taken to have passed.
        let unseen = promised.saturating_sub(runs.len());
        runs.retain(|_, run| run.head_sha == *sha);
        let standing = runs.values().filter(|run| !runs.values().any(|other| run.gave_way_to(other)));
        Self {
            total: runs.len() + unseen,
            pending: runs.values().filter(|run| !run.is_complete()).count() + unseen,
            failing: standing.filter_map(Wire::failure).collect(),
            passed: runs
                .values()
                .filter(|run| run.ended_as(&["success", "neutral"]))
                .map(Wire::workflow)
                .collect(),
        }
    }

    /// What the runs add up to.
    pub fn verdict(&self) -> Verdict {
        match (self.pending, self.failing.len()) {
            (1.., _) => Verdict::Pending,
            (_, 1..) => Verdict::Failed,
            _ if self.passed.is_empty() => Verdict::NoRuns,
            _ => Verdict::Passed,
        }
    }

    /// Whether the workflow of a run that failed on another commit has run on this one, and passed.
    pub fn has_passed(&self, earlier: &FailedRun) -> bool {
        self.passed.contains(&earlier.workflow)
    }
}

impl Wire {
    fn workflow(&self) -> String {
        self.workflow_id.map(|id| id.to_string()).or_else(|| self.name.clone()).unwrap_or_default()
    }

    fn ended_as(&self, conclusions: &[&str]) -> bool {
        self.is_complete() && self.conclusion.as_deref().is_some_and(|it| conclusions.contains(&it))
    }

    /// A concurrency group cancels a run when a later one of its workflow starts, even one that then does nothing.
    fn gave_way_to(&self, other: &Self) -> bool {
        let is_successor = other.id > self.id && other.workflow() == self.workflow();
        self.ended_as(&["cancelled"]) && is_successor && !other.ended_as(&["skipped"])
    }

    fn is_complete(&self) -> bool {
        self.status.as_deref() == Some("completed") && self.conclusion.is_some()
    }

    /// The passing conclusions are the ones listed, so that one GitHub adds later cannot let a merge through.
    fn failure(&self) -> Option<FailedRun> {
        let passes = |conclusion: &str| ["success", "neutral", "skipped"].contains(&conclusion);
        let conclusion =
            self.conclusion.clone().filter(|conclusion| self.is_complete() && !passes(conclusion))?;
        Some(FailedRun {
            id: self.id,
            name: self.name.clone().unwrap_or_default(),
            conclusion,
            workflow: self.workflow(),
        })
    }
}

impl fmt::Display for FailedRun {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}#{}({})", self.name, self.id, self.conclusion)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Of completed runs, each as its workflow and conclusion, oldest first.
    fn verdict(runs: &[(u64, &str)]) -> Verdict {
        let run = |(id, (workflow, conclusion))| json!({"id": id, "workflow_id": workflow, "head_sha": "a", "status": "completed", "conclusion": conclusion});
        let runs: Vec<_> = runs.iter().copied().enumerate().map(run).collect();
        let mut page = Page::default();
        page.items = serde_json::from_value(runs.into()).unwrap();
        Ci::of(vec![page], &Sha::new("a")).verdict()
    }

    #[test]
    fn a_cancelled_run_counts_unless_a_later_one_took_its_place() {
        assert_eq!(verdict(&[(1, "cancelled"), (1, "success")]), Verdict::Passed);
        assert_eq!(verdict(&[(1, "success"), (1, "cancelled")]), Verdict::Failed);
        assert_eq!(verdict(&[(1, "cancelled"), (2, "success")]), Verdict::Failed);
        assert_eq!(verdict(&[(1, "cancelled"), (1, "skipped"), (2, "success")]), Verdict::Failed);
        assert_eq!(verdict(&[(1, "failure"), (1, "success")]), Verdict::Failed);
    }

    #[test]
    fn skipped_runs_alone_are_no_pass() {
        assert_eq!(verdict(&[(1, "skipped")]), Verdict::NoRuns);
    }
}
