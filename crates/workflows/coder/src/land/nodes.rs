use std::collections::BTreeMap;

use workhorse_engine::prelude::*;
use workhorse_kit::commit::Scope;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::qa::receipt::Receipt;
use workhorse_kit::workspace::{NamedRepo, Workspace};

use super::flow::{Made, Subject};
use crate::hook::{Objection, objection_in};
use crate::proof::Proved;
use crate::shared::branches::{Branch, docs_repo, signed};
use crate::shared::paths;
use crate::shared::plan::Plan;
use crate::shared::receipt::{discard_forgeries, mismatches};
use crate::shared::refuted::Refuted;
use crate::shared::span::{Span, base_of};
use crate::shared::story::Story;
use crate::shared::text::bullets;
use crate::shared::work::Work;

/// The branch that each repository has checked out, by its name.
type Branches = BTreeMap<String, Option<String>>;

/// Commits that the hooks have seen, and that no branch holds yet.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub(super) span: Span,
    /// The epic whose stories they must not break.
    pub(super) epic: String,
    pub(super) branches: Branches,
    pub(super) commits: Vec<Made>,
}

/// Why there is no candidate.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Unmade {
    Refuted(Refuted),
    Hook(Objection),
}

/// Checks and commits in one step, so that a resume after a refused commit checks again.
#[node(stub = Ok(Candidate::default()))]
pub(super) fn make_candidate(
    at: &Paths,
    work: &Work,
    branch: Option<Branch>,
    subject: &Subject,
) -> Result<Result<Candidate, Unmade>> {
    Ok(match objection_in(at, commit_all(at, work, branch.as_ref(), subject))? {
        Ok(made) => made.map_err(Unmade::Refuted),
        Err(objection) => Err(Unmade::Hook(objection)),
    })
}

fn commit_all(
    at: &Paths,
    work: &Work,
    branch: Option<&Branch>,
    subject: &Subject,
) -> Result<Result<Candidate, Refuted>> {
    let (Work { story, baseline, .. }, spec) = (work, work.story.spec(at));
    let mut qa_plan = Vec::new();
    discard_forgeries(at, baseline)?;
    if let Subject::Story(plan) = subject {
        let changed = mismatches(at, story, &spec, &plan.receipt)?;
        if !changed.is_empty() {
            return Ok(Err(Refuted::Plan(format!(
                "This has changed since the audit:\n\n{}",
                bullets(changed)
            ))));
        }
        // A receipt is about a commit, so it follows it.
        Receipt::withdraw(&spec)?;
        // A plan that a person wrote before the run is no own change, and yet the receipt is nothing without it.
        qa_plan.extend(plan.receipt.plan.keys().map(|name| spec.dir().join(name)));
    }

    let (planning, mut held) = (paths::planning(&paths::book(at)?), Vec::new());
    let (workspace, plan) = (Workspace::of(at)?, Plan::read(at, story)?);
    let (repos, docs) = (workspace.repos()?, docs_repo(&workspace)?);
    let mut candidate = Candidate { epic: epic_of(at, story, branch)?, ..Candidate::default() };
    candidate.span.base = base_of(&repos, baseline, &story.slug)?;
    for repo in &repos {
        let message = message(subject, story, repo, *repo == docs && !plan.names(&repo.name));
        let message = signed(message, branch, &story.slug);
        let committed = match branch {
            Some(branch) => branch.commit_with(repo, baseline, &qa_plan, &message)?,
            None => Scope::own(baseline).commit_styled(repo, &message)?,
        };
        let own_documents = repo.git.those_inside(&planning);
        held.extend(
            committed.held_back.into_iter().filter(|it| it.is_work() && !it.path.is_within(&own_documents)),
        );
        candidate.span.work.extend(repo.git.head()?.map(|head| (repo.name.clone(), head)));
        candidate.branches.insert(repo.name.clone(), repo.git.current_branch()?);
        if let Some(sha) = committed.commit.sha() {
            repo.git.withdraw(sha)?;
            let (repo, commit) = (repo.name.clone(), sha.short().to_owned());
            candidate.commits.push(Made { repo, commit, subject: committed.subject });
        }
    }

    if !held.is_empty() {
        return Ok(Err(Refuted::Code(format!("This work cannot be committed:\n\n{}", bullets(held)))));
    }
    let changed =
        repos.iter().map(|repo| candidate.span.changed(repo, &planning)).collect::<Result<Vec<_>>>()?;
    if changed.iter().all(Vec::is_empty) {
        return Ok(Err(Refuted::Code("The work has changed nothing outside its own documents.".into())));
    }
    Ok(Ok(candidate))
}

/// Moves each branch to its proved commit, and says so. If one is no longer where the commit was made, it stays.
#[node(stub = true)]
pub(super) fn advance_branches(at: &Paths, proved: &Proved, branches: &Branches) -> Result<bool> {
    for repo in Workspace::of(at)?.repos()? {
        if let Some(commit) = proved.commits().get(&repo.name)
            && (branches.get(&repo.name) != Some(&repo.git.current_branch()?) || !repo.git.advance(commit)?)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn message(subject: &Subject, story: &Story, repo: &NamedRepo, is_paperwork: bool) -> Message {
    let kind = |usual| if is_paperwork { Kind::Docs } else { usual };
    match subject {
        Subject::Story(_) => Message::new(kind(Kind::Feat), &repo.name, &story.heading),
        // An item's text can be a paragraph. It is the subject only if it fits there whole, and else the body.
        Subject::Fix(text) => {
            Some(Message::new(kind(Kind::Fix), &repo.name, text)).filter(Message::fits).unwrap_or_else(|| {
                Message::new(kind(Kind::Fix), &repo.name, &format!("settle {}", story.slug)).body(text)
            })
        }
    }
}

/// A fix belongs to no epic of the queue, so it answers to that of the branch which it goes on.
fn epic_of(at: &Paths, story: &Story, branch: Option<&Branch>) -> Result<String> {
    Ok(match branch {
        Some(Branch::Epic(epic) | Branch::Lane { epic, .. }) => epic.clone(),
        Some(Branch::Story(slug)) if *slug != story.slug => {
            paths::book(at)?.story(slug, None).map(|story| story.epic).unwrap_or_default()
        }
        Some(Branch::Story(_)) | None => story.epic.clone(),
    })
}
