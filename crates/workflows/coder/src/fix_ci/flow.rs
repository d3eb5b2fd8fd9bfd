use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use workhorse_engine::prelude::*;
use workhorse_kit::forge::{FailedRun, Verdict};
use workhorse_kit::git::Sha;
use workhorse_kit::repair::Attempts;

use super::nodes::{
    Watched, check_ci_fix, check_out_pull, commit_ci_fix, download_logs, find_newer_head, find_pull,
    keep_started, push_ci_fix, read_runs, run_again,
};
use super::turns::RepairCi;
use crate::checks::Checks;
use crate::hook::HookRepairs;
use crate::shared::branch_fix::{Before, BranchFixStatus, epic_of};
use crate::shared::branches::repos;
use crate::shared::paths::CI_LOGS;

pub(crate) const POLL_SECONDS: u32 = 30;
pub(crate) const WAIT_SECONDS: u32 = 1200;
const FIXES: u32 = 3;
/// The class of a failure in which all that did run is green.
pub(crate) const NOT_RUN_AGAIN: &str = "ci-not-run-again";
/// How often a commit that no workflow is for is asked for runs before it is taken to have no CI.
const EMPTY_POLLS: u32 = 6;

/// Waits for the CI of a branch's pull requests, and has failures fixed and pushed. Merges nothing.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct FixCi {
    /// The one repository to look at. Default: all of them.
    #[param(default)]
    repo: String,
    /// The branch's full name. Default: the one that is checked out.
    #[param(default)]
    branch: String,
    /// The pull request, in place of the branch's.
    #[param(default)]
    pr_number: Option<u64>,
    /// What you know of the failure, for the first fix.
    #[param(default)]
    ci_summary: String,
    /// The pause between two polls of CI, in seconds.
    #[param(default = POLL_SECONDS)]
    ci_poll_seconds: u32,
    /// How long one commit's CI may take, in seconds.
    #[param(default = WAIT_SECONDS)]
    ci_wait_seconds: u32,

    /// How the repositories that were seen to have ended.
    #[memory]
    judged: Vec<Judged>,
    #[memory]
    fixes: Attempts,
    #[memory]
    polls: u32,
    /// The runs that a fix was made for. A path filter can keep one from running on that fix.
    #[memory]
    owed: Vec<FailedRun>,
    #[memory]
    hook_repairs: HookRepairs,
    /// The runs that were started a second time. The host shows the first attempt for a moment longer.
    #[memory]
    repeated: BTreeSet<u64>,
    #[memory]
    lacks_a_run: bool,
}

/// The repositories to look at, in order.
#[derive(Serialize, Deserialize)]
pub(crate) struct Repos(Vec<String>);

#[flow(output = CiEnd, progress("polls"), ambient("docs_path", "workspace_file"))]
impl FixCi {
    #[stub(Repos(vec!["a-repo".into()]))]
    fn setup(&self, at: &Paths) -> Result<Repos> {
        check_pace(self.ci_poll_seconds)?;
        let repos = repos(at, &self.repo)?;
        ensure!(!repos.is_empty(), "there is no git repository to look at; run this in a checkout");
        ensure!(
            self.pr_number.is_none() || repos.len() == 1,
            "say which repository that pull request is in with --param repo=NAME"
        );
        Ok(Repos(repos.into_iter().map(|repo| repo.name).collect()))
    }

    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(pick)
    }

    async fn pick(&mut self, cx: &mut Cx, repos: &Repos) -> Next<Self> {
        let Some(repo) = repos.0.get(self.judged.len()) else {
            let end = CiEnd::of(self.judged.clone());
            return match end.status {
                CiStatus::Passed | CiStatus::Unavailable => done(end),
                CiStatus::Failed | CiStatus::Blocked => {
                    let class = if self.lacks_a_run { NOT_RUN_AGAIN } else { "ci" };
                    Err(Failure::new(end.summary).class(class).into())
                }
            };
        };
        (self.fixes, self.polls, self.owed) = (Attempts::default(), 0, Vec::new());
        match cx.node(find_pull(repo, &self.branch, self.pr_number)).await? {
            Ok(pull) => goto!(poll { pull, green: 0 }),
            Err(detail) => {
                let status = CiStatus::Unavailable;
                self.judged.push(Judged {
                    repo: repo.clone(),
                    status,
                    head: None,
                    detail,
                    green: String::new(),
                });
                goto!(pick)
            }
        }
    }

    // Runs start one by one, so a pass counts only when the next look finds no more than `green`, the
    // number that had passed at the last.
    async fn poll(&mut self, cx: &mut Cx, pull: Watched, green: usize) -> Next<Self> {
        cx.activity(format!("waiting for the CI of {}", pull.url));
        if self.polls > 0 {
            cx.sleep(Duration::from_secs(self.ci_poll_seconds.into())).await?;
        }
        let ci = cx.node(read_runs(&pull)).await?;
        let is_late = self.polls.saturating_mul(self.ci_poll_seconds) >= self.ci_wait_seconds;
        self.polls += 1;
        let limit = self.ci_wait_seconds;
        self.owed.retain(|run| !ci.has_passed(run));
        let is_stale = |run: &FailedRun| run.attempt == 1 && self.repeated.contains(&run.id);
        match ci.verdict() {
            Verdict::Passed | Verdict::NoRuns if !self.owed.is_empty() && is_late => {
                let why = format!("{} has not run again on the fix in {limit} s", listed(&self.owed));
                self.lacks_a_run = true;
                self.record(&pull, CiStatus::Blocked, &why)
            }
            Verdict::Passed | Verdict::NoRuns if !self.owed.is_empty() => goto!(poll { pull, green: 0 }),
            Verdict::Passed if ci.total == green => self.record(&pull, CiStatus::Passed, &ci.to_string()),
            Verdict::Passed => goto!(poll { pull, green: ci.total }),
            Verdict::Failed if is_late || !ci.failing.iter().any(is_stale) => {
                goto!(triage { pull, failing: ci.failing })
            }
            Verdict::NoRuns if ci.missing.is_empty() && (is_late || self.polls >= EMPTY_POLLS) => {
                self.record(&pull, CiStatus::Unavailable, &ci.to_string())
            }
            Verdict::NoRuns | Verdict::Pending if is_late => {
                self.record(&pull, CiStatus::Blocked, &format!("{ci}, after {limit} s"))
            }
            Verdict::NoRuns | Verdict::Pending | Verdict::Failed => {
                if !ci.unapproved.is_empty() {
                    cx.activity(format!("{}: {ci}", pull.url));
                }
                goto!(poll { pull, green: 0 })
            }
        }
    }

    // A turn is spent only on a failure of the present head that has happened twice and left a log.
    async fn triage(&mut self, cx: &mut Cx, pull: Watched, failing: Vec<FailedRun>) -> Next<Self> {
        if let Some(head) = cx.node(find_newer_head(&pull)).await? {
            self.polls = 0;
            return goto!(poll { pull: Watched { head, ..pull }, green: 0 });
        }
        let mut is_repeated = false;
        for run in failing.iter().filter(|run| run.attempt == 1) {
            if !self.repeated.contains(&run.id) && cx.node(run_again(&pull, run)).await? {
                info!("{run} is run again, in case it failed by chance");
                is_repeated = self.repeated.insert(run.id);
            }
        }
        if is_repeated {
            self.polls = 1;
            return goto!(poll { pull, green: 0 });
        }
        let started = cx.node(keep_started(&pull.repo, &failing)).await?;
        let names = listed(&failing);
        if started.is_empty() {
            let cause = if failing.iter().all(|run| run.outside.is_some()) { "" } else { "; no job started" };
            self.record(&pull, CiStatus::Failed, &format!("CI fails: {names}{cause}"))
        } else if self.fixes.has_left(FIXES) {
            goto!(fix { pull, failing: started })
        } else {
            self.record(&pull, CiStatus::Failed, &format!("CI still fails after {FIXES} fixes: {names}"))
        }
    }

    async fn fix(&mut self, cx: &mut Cx, pull: Watched, failing: Vec<FailedRun>) -> Next<Self> {
        let hint = if self.fixes.used() == 0 { self.ci_summary.as_str() } else { "" };
        let summary = format!("{}\n\n{hint}", listed(&failing));
        self.fixes.count();
        self.polls = 0;
        self.owed.extend(failing.iter().cloned());

        let mut jobs = cx.node(download_logs(&pull.repo, &failing)).await?;
        for log in jobs.iter_mut().filter_map(|job| job.log.as_mut()) {
            *log = cx.paths().run_dir.join(&log);
        }
        let before = cx.node(check_out_pull(&pull)).await?;
        let (ci_branch, logs) = (pull.branch.as_str(), cx.paths().run_dir.join(CI_LOGS));
        let (ci_epic, unfinished) = (epic_of(ci_branch), before.unfinished());
        let turn = RepairCi { ci_branch, ci_epic, ci_summary: summary.trim(), jobs, unfinished };
        let logs = turn.jobs.iter().any(|job| job.log.is_some()).then_some(logs);
        let fix = cx.turn(turn).in_dir(&before.dir).with_dirs(logs).chain(&pull.repo).await?;
        cx.node(check_ci_fix(&pull.repo, &before)).await?;
        if cx.flow(Checks::new(before.baseline.clone()).with_repo(pull.repo.clone())).await?.restored {
            cx.node(check_ci_fix(&pull.repo, &before)).await?;
        }
        match fix.status {
            BranchFixStatus::Fixed => goto!(push { pull, before, notes: fix.notes }),
            BranchFixStatus::Failed => {
                let why =
                    format!("CI fails: {}\n\nThe agent could not fix it: {}", listed(&failing), fix.notes);
                self.record(&pull, CiStatus::Failed, &why)
            }
        }
    }

    // A turn that changed nothing leaves the head where it was, and has spent its attempt.
    async fn push(&mut self, cx: &mut Cx, pull: Watched, before: Before, notes: String) -> Next<Self> {
        if let Some(objection) = cx.node(commit_ci_fix(&pull.repo, &before, &notes)).await? {
            self.hook_repairs = cx.flow(self.hook_repairs.repair(objection, None)).await?;
            cx.flow(Checks::new(before.baseline.clone()).with_repo(pull.repo.clone())).await?;
            cx.node(check_ci_fix(&pull.repo, &before)).await?;
            return goto!(push { pull, before, notes });
        }
        self.hook_repairs = HookRepairs::default();
        let head = cx.node(push_ci_fix(&pull)).await?;
        goto!(poll { pull: Watched { head, ..pull }, green: 0 })
    }

    fn record(&mut self, pull: &Watched, status: CiStatus, what: &str) -> Next<Self> {
        let detail = format!("{} at {}: {what}", pull.url, pull.head.short());
        let green = if status == CiStatus::Passed { what.into() } else { String::new() };
        self.judged.push(Judged {
            repo: pull.repo.clone(),
            status,
            head: Some(pull.head.clone()),
            detail,
            green,
        });
        goto!(pick)
    }

    fn labels(&self) -> Labels {
        self.fixes.labels().into_iter().chain([("work_id", self.branch.clone())]).collect()
    }
}

/// Refuses a pause that would hammer the host and never count as time waited.
pub(crate) fn check_pace(ci_poll_seconds: u32) -> Result<()> {
    ensure!(ci_poll_seconds > 0, "`ci_poll_seconds` must be at least 1");
    Ok(())
}

fn listed(runs: &[FailedRun]) -> String {
    runs.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CiStatus {
    Passed,
    /// There is no CI to ask. CI that cannot be read stops the run, and is never this.
    Unavailable,
    Failed,
    /// There is CI, and it gave no verdict.
    Blocked,
}

/// How one repository ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Judged {
    pub(crate) repo: String,
    pub(crate) status: CiStatus,
    /// The commit that the status is about; `None` with no open pull request.
    pub(crate) head: Option<Sha>,
    detail: String,
    /// What passed, in words.
    #[serde(default)]
    pub(crate) green: String,
}

/// The flow's result. With a status worse than `Unavailable` it fails, with the summary as the reason.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct CiEnd {
    status: CiStatus,
    summary: String,
    pub(crate) repos: Vec<Judged>,
}

impl CiEnd {
    fn of(repos: Vec<Judged>) -> Self {
        let lines: Vec<_> = repos.iter().map(|it| format!("{}: {}", it.repo, it.detail)).collect();
        let status = repos.iter().map(|it| it.status).max().unwrap_or(CiStatus::Unavailable);
        Self { status, summary: lines.join("\n"), repos }
    }
}

impl fmt::Display for CiEnd {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verdict = if self.status == CiStatus::Passed { "CI is green" } else { "Some CI gave no verdict" };
        write!(f, "{}\n{verdict}. Nothing was merged.", self.summary)
    }
}
