//! Putting a task's work on its branch, proved or not, and writing its receipt.

use workhorse_engine::exhibit::Exhibit;
use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::commit::Scope;
use workhorse_kit::git::{Repo, Sha};
use workhorse_kit::remarks;
use workhorse_kit::workspace::Workspace;

use super::Ground;
use crate::proof::Proved;
use crate::shared::branches::docs_repo;
use crate::task::job::Job;
use crate::task::plan::numbered;
use crate::task::receipt::{Account, Receipt, VERSION};
use crate::task::summary::Outcome;

const FILES_SHOWN: usize = 30;

#[node(stub = Outcome::stub(&job))]
pub(super) fn hand_over(
    at: &Paths,
    job: &Job,
    start: &Sha,
    proved: &Proved,
    account: &Account,
) -> Result<Outcome> {
    let commit = proved.commits().values().next().context("the proof is of no commit")?;
    let (git, mut account) = (Repo::open(&at.repo_dir)?, account.clone());
    let since = if job.request.is_some() { start } else { &job.base };
    account
        .notes
        .extend(remarks::between(&git, since, commit)?.iter().map(|remark| format!("The work {remark}.")));
    record(at, &git, job, receipt(job, start, Some(commit.clone()), account))
}

/// No hook runs, since one may be what refused the work.
#[node(stub = Outcome::stub(&job))]
pub(super) fn keep_unproved(
    at: &Paths,
    job: &Job,
    ground: &Ground,
    baseline: &Baseline,
    why: &str,
    account: &Account,
) -> Result<Outcome> {
    let (repo, start) = (docs_repo(&Workspace::of(at)?)?, &ground.start);
    repo.git.reset_head(start)?;
    let draft = Scope::own(baseline).draft(&repo)?;
    let commit = if repo.git.paths_changed(Some(start), &draft)?.is_empty() {
        None
    } else {
        let subject = Some(account.subject.clone()).filter(|it| !it.is_empty()).unwrap_or_else(|| job.key());
        let message = format!("[NOT PROVED] {subject}\n");
        let is_this = |head: &Sha| {
            Ok::<_, workhorse_kit::git::Error>(repo.git.paths_changed(Some(head), &draft)?.is_empty())
        };
        let parents: Vec<_> =
            [start].into_iter().chain((!ground.conflicts.is_empty()).then_some(&job.base)).collect();
        Some(match repo.git.branch_head(&job.branch)? {
            // This node was cut short after it had moved the branch.
            Some(head) if is_this(&head)? => head,
            _ => repo.git.commit_like(&draft, &parents, &message)?,
        })
    };
    let receipt = Receipt { failure: Some(why.into()), ..receipt(job, start, commit, account.clone()) };
    record(at, &repo.git, job, receipt)
}

fn receipt(job: &Job, start: &Sha, commit: Option<Sha>, account: Account) -> Receipt {
    Receipt {
        version: VERSION,
        at: jiff::Timestamp::now(),
        branch: job.branch.clone(),
        base_branch: job.base_branch.clone(),
        start: start.clone(),
        commit,
        failure: None,
        request: job.request.clone(),
        earlier_requests: job.earlier.as_ref().map(Receipt::proved_requests).unwrap_or_default(),
        issue: job.issue,
        account,
        folder: job.folder.clone(),
    }
}

fn record(at: &Paths, git: &Repo, job: &Job, mut receipt: Receipt) -> Result<Outcome> {
    let (mut stat, mut diff) = (String::new(), String::new());
    if let Some(commit) = &receipt.commit {
        receipt.branch = put_on_branch(git, job, commit)?;
        let since = if job.request.is_some() { &receipt.start } else { &job.base };
        (stat, diff) = (git.stat_between(since, commit, FILES_SHOWN)?, git.patch_between(since, commit)?);
    }
    if receipt.branch != job.branch {
        let (wanted, taken) = (&job.branch, &receipt.branch);
        receipt
            .account
            .notes
            .push(format!("`{wanted}` was changed or checked out meanwhile, so this is on `{taken}`."));
    }
    receipt.write(at, &job.key())?;
    let was = job.head.clone().filter(|_| receipt.branch == job.branch);
    let outcome = Outcome { receipt, was, stat, remote: git.main_remote()?, pushed: None };
    exhibit(&outcome.receipt, diff).leave(at, &format!("task-{}", job.key()));
    Ok(outcome)
}

/// Gives the branch that has the commit: the task's own, unless somebody has done something with that.
fn put_on_branch(git: &Repo, job: &Job, commit: &Sha) -> Result<String> {
    for name in numbered(&job.branch) {
        if git.move_branch(&name, job.head.as_ref().filter(|_| name == job.branch), commit)? {
            return Ok(name);
        }
    }
    bail!("every name like `{}` is taken; the work is the commit {commit}", job.branch)
}

fn exhibit(Receipt { branch, commit, failure, account, .. }: &Receipt, diff: String) -> Exhibit {
    let mut exhibit = Exhibit::new(if account.subject.is_empty() { branch } else { &account.subject });
    (exhibit.work_id, exhibit.passed) = (Some(branch.clone()), Some(failure.is_none()));
    (exhibit.branch, exhibit.diff) = (commit.as_ref().map(|_| branch.clone()), diff);
    exhibit.facts.extend(commit.iter().map(|commit| ("Commit".into(), commit.to_string())));
    exhibit.facts.extend(failure.iter().map(|why| ("Not proved".into(), why.clone())));
    let assumed = account.assumptions.iter().map(|it| format!("The builder assumed: {it}"));
    exhibit.remarks = assumed.chain(account.findings.lines()).chain(account.notes.clone()).collect();
    exhibit.columns = ["Criterion", "Proof", "Which"].map(str::to_owned).to_vec();
    let row = |it: &crate::task::receipt::Shown| {
        vec![it.criterion.text.clone(), it.criterion.proof.clone(), it.before.to_string()]
    };
    exhibit.rows = account.criteria.iter().map(row).collect();
    exhibit
}
