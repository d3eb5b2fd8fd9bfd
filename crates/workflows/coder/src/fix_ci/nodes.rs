use workhorse_engine::prelude::*;
use workhorse_kit::commit::Scope;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::forge::{Ci, FailedRun, PullState, harmless};
use workhorse_kit::git::Sha;

use super::turns::FailedJob;
use crate::hook::{Objection, objection_in};
use crate::shared::branch_fix::Before;
use crate::shared::branches::named_repo;
use crate::shared::paths::CI_LOGS;
use crate::shared::pulls::Hosted;

/// An open pull request, at the commit whose runs are read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Watched {
    pub(super) repo: String,
    pub(super) url: String,
    pub(super) branch: String,
    pub(super) head: Sha,
}

/// The open pull request with this number, or else of this branch; or why there is none.
#[node(stub = Err("this is a dry run".into()))]
pub(super) fn find_pull(
    at: &Paths,
    repo: &str,
    branch: &str,
    number: Option<u64>,
) -> Result<Result<Watched, String>> {
    let hosted = match Hosted::connect(at, repo)? {
        Ok(hosted) => hosted,
        Err(offline) => return Ok(Err(offline.to_string())),
    };
    let (git, forge) = (&hosted.repo.git, &hosted.forge);
    let branch = if branch.is_empty() { git.current_branch()? } else { Some(branch.to_owned()) };
    let (pull, missing) = match (number, branch) {
        (Some(number), _) => (Some(forge.pull(number)?), format!("pull request {number} is not open")),
        (None, Some(branch)) => (forge.find_open(&branch)?, format!("`{branch}` has no open pull request")),
        (None, None) => (None, "no branch is named or checked out".into()),
    };
    let Some(pull) = pull.filter(|pull| pull.state == PullState::Open) else { return Ok(Err(missing)) };

    // A pull request can lag behind a push, and the runs of an older commit say nothing of this one.
    let head = match hosted.fetch(&pull.branch)? {
        Some(pushed) if number.is_none() || git.is_ancestor(&pull.head, &pushed)? => pushed,
        _ => {
            let why = format!("the branch of {} is not in `{}`", pull.url, forge.slug());
            return Ok(Err(why));
        }
    };
    hosted.fetch(&pull.base)?;
    Ok(Ok(Watched { repo: repo.into(), url: pull.url, branch: pull.branch, head }))
}

#[node]
pub(super) fn read_runs(at: &Paths, pull: &Watched) -> Result<Ci> {
    let forge = Hosted::require(at, &pull.repo)?.forge;
    let number = pull.url.rsplit('/').next().and_then(|last| last.parse().ok());
    let mut judged = forge.pull(number.with_context(|| format!("{} is not a pull request", pull.url))?)?;
    judged.head = pull.head.clone();
    Ok(forge.ci_of(&judged)?)
}

/// The branch's head on the host, if somebody has pushed to it.
#[node(stub = None)]
pub(super) fn find_newer_head(at: &Paths, pull: &Watched) -> Result<Option<Sha>> {
    Ok(Hosted::require(at, &pull.repo)?.fetch(&pull.branch)?.filter(|head| *head != pull.head))
}

/// Gives whether the host has agreed.
#[node]
pub(super) fn run_again(at: &Paths, pull: &Watched, run: &FailedRun) -> Result<bool> {
    Ok(Hosted::require(at, &pull.repo)?.forge.run_again(&pull.head, run)?)
}

/// Those that failed in a step, and so have something to show an agent.
#[node]
pub(super) fn keep_started(at: &Paths, repo: &str, runs: &[FailedRun]) -> Result<Vec<FailedRun>> {
    let (forge, mut started) = (Hosted::require(at, repo)?.forge, Vec::new());
    for run in runs {
        started.extend(forge.has_started(run)?.then(|| run.clone()));
    }
    Ok(started)
}

/// Saves the failing jobs' logs in the run's folder. Their paths lead from there.
#[node]
pub(super) fn download_logs(at: &Paths, repo: &str, runs: &[FailedRun]) -> Result<Vec<FailedJob>> {
    let (hosted, mut jobs) = (Hosted::require(at, repo)?, Vec::new());
    for run in runs {
        let folder = std::path::Path::new(CI_LOGS).join(run.id.to_string());
        for log in hosted.forge.download_logs(run, &at.run_dir.join(&folder))? {
            jobs.push(FailedJob { name: log.job, log: log.file.map(|file| folder.join(file)) });
        }
    }
    Ok(jobs)
}

#[node]
pub(super) fn check_out_pull(at: &Paths, pull: &Watched) -> Result<Before> {
    Before::take(at, &Hosted::require(at, &pull.repo)?, &pull.branch)
}

#[node]
pub(super) fn check_ci_fix(at: &Paths, repo: &str, before: &Before) -> Result<()> {
    before.check(&named_repo(at, repo)?)
}

#[node]
pub(super) fn commit_ci_fix(
    at: &Paths,
    repo: &str,
    before: &Before,
    notes: &str,
) -> Result<Option<Objection>> {
    let repo = named_repo(at, repo)?;
    let message = Message::new(Kind::Fix, &repo.name, "fix what failed in CI").body(&harmless(notes));
    let committed = Scope::own(&before.baseline).commit_styled(&repo, &message);
    Ok(objection_in(at, committed.map_err(Into::into))?.err())
}

/// Gives the head. It is a node of its own, so that a run which moves to another worker pushes the same commit.
#[node(stub = pull.head.clone())]
pub(super) fn push_ci_fix(at: &Paths, pull: &Watched) -> Result<Sha> {
    Ok(Hosted::require(at, &pull.repo)?.forge.push(&pull.branch)?)
}
