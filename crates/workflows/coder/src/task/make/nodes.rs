//! Committing a builder's work in the task's worktree, and throwing a reviewer's away.

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::commit::Scope;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::forge::harmless;
use workhorse_kit::git::{self, Sha};
use workhorse_kit::guard::{Changes, Kind as GuardKind};
use workhorse_kit::workspace::{Settings, Workspace};

use super::turns::Built;
use crate::shared::branches::docs_repo;
use crate::shared::text::{bullets, fenced, some_of};
use crate::task::job::Job;
use crate::task::one::{Ground, merge_message, note_saved};

const NO_CHANGE: &str = "The working tree has no change that git would commit. Make the change. If the product does all \
    this already, reply `blocked` and say so.";
const NOTHING_FIXED: &str = "You reply that a point is `fixed`, and the working tree has no change that git would commit. \
    Make the change. If the code does it already, the point is `answered`.";
/// How much of the request stands in for a body that the builder has left out.
const REQUEST_AS_BODY: usize = 600;

/// A commit that the hooks have seen, and that no branch holds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub(super) repo: String,
    pub(super) commit: Sha,
    pub(super) subject: String,
    /// How its tests are weaker than those of the candidate before it.
    pub(super) weakened: Vec<String>,
}

/// Makes one commit of all that the builder has done, whatever it has committed itself. With nothing `built`, the
/// start is the candidate. If there can be none, it says why.
#[node(stub = Ok(Candidate { repo: String::new(), commit: job.start.clone(), subject: String::new(), weakened: Vec::new() }))]
pub(super) fn commit_work(
    at: &Paths,
    job: &Job,
    ground: &Ground,
    baseline: &Baseline,
    built: Option<Built>,
    last: Option<Sha>,
) -> Result<Result<Candidate, String>> {
    let (repo, start) = (docs_repo(&Workspace::of(at)?)?, &ground.start);
    repo.git.reset_head(start)?;
    let mut commit = start.clone();
    if let Some(built) = &built {
        let is_marked = |path: &&git::RepoPath| {
            fs_err::read(repo.git.root().join(path))
                .is_ok_and(|text| text.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"<<<<<<< ")))
        };
        let unresolved: Vec<_> = ground.conflicts.iter().filter(is_marked).collect();
        if !unresolved.is_empty() {
            return Ok(Err(format!("These still have conflict markers: {}.", some_of(&unresolved))));
        }
        // The user's own settings are copied into the worktree.
        let scope = Scope::own(baseline).expecting([at.repo_dir.join(Settings::FILE)]);
        let committed = match scope.commit_styled(&repo, &message(job, built)) {
            Err(git::Error::Objection(objection)) => return Ok(Err(refusal(&objection.output))),
            Err(git::Error::Refused { action, message, .. }) if action == "commit" => {
                return Ok(Err(refusal(&message)));
            }
            committed => committed?,
        };
        let held: Vec<_> = committed.held_back.iter().filter(|it| it.is_work()).collect();
        if !held.is_empty() {
            return Ok(Err(format!("This work cannot be committed:\n\n{}", bullets(held))));
        }
        commit = repo.git.require("HEAD")?;
        if !ground.conflicts.is_empty() {
            commit = repo.git.commit_like(&commit, &[start, &job.base], &merge_message(job))?;
            repo.git.reset_head(&commit)?;
        } else if commit == *start && job.review.is_some() {
            return Ok(Err(NOTHING_FIXED.into()));
        } else if commit == *start && job.request.is_some() {
            return Ok(Err(NO_CHANGE.into()));
        }
    }
    note_saved(at, job, &commit)?;
    let mut weakened = Vec::new();
    if let Some(last) = &last {
        let own = repo.git.paths_changed(Some(start), last)?;
        // The work as a whole has changed the product, so a repair may correct its own expected value.
        let mut findings = Changes::between(&repo, last, &commit)?.report().given_unseen_changes().findings;
        findings.retain(|it| matches!(it.kind, GuardKind::Deleted | GuardKind::Marked | GuardKind::Weakened));
        findings.retain(|it| own.iter().any(|path| **path == it.path));
        weakened.extend(
            findings.iter().map(|it| format!("A repair changed a test that had already been run: {it}")),
        );
    }
    let subject = repo.git.subjects(&commit, 1)?.concat();
    Ok(Ok(Candidate { repo: repo.name, commit, subject, weakened }))
}

fn refusal(output: &str) -> String {
    format!("The repository's hooks refuse the commit:\n\n{}", fenced("text", output))
}

fn message(job: &Job, built: &Built) -> Message {
    let request =
        job.request.as_deref().filter(|request| request.len() <= REQUEST_AS_BODY && job.review.is_none());
    let body =
        Some(built.body.as_str()).filter(|body| !body.trim().is_empty()).or(request).unwrap_or_default();
    Message::new(built.kind.unwrap_or(Kind::Chore), "", &harmless(&built.subject)).body(&harmless(body))
}

/// Makes the worktree hold the candidate again.
#[node]
pub(super) fn discard_edits(at: &Paths, baseline: &Baseline, candidate: &Sha) -> Result<()> {
    let repo = docs_repo(&Workspace::of(at)?)?;
    repo.git.reset_head(candidate)?;
    Ok(repo.git.restore(&baseline.restorable(&repo)?)?)
}
