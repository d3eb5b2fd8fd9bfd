use std::collections::BTreeMap;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::book;
use workhorse_kit::commit::Scope;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::forge::{Merged, NewPull, Readiness};
use workhorse_kit::git::{Merge, MergedBy, RepoPath, Sha, Synced};
use workhorse_kit::workspace::{NamedRepo, Workspace};

use crate::proof::{Claim, Proved};
use crate::shared::branch_fix::Before;
use crate::shared::branches::{Branch, Home, Homes, Start, docs_repo, named_repo, on_origin};
use crate::shared::paths::{self, bare_slug, epic_branch};
use crate::shared::pulls::{self, Hosted, Proposed};
use crate::shared::queue;
use crate::shared::receipt::for_pull_request;
use crate::shared::remarks::list_remarks;
use crate::shared::span::Span;
use crate::shared::story::Story;

/// Checks the epic's branch out again in each repository that has work on it and that somebody has switched
/// meanwhile. The epic would otherwise be closed without that work.
#[node]
pub(super) fn return_to_branch(at: &Paths, epic: &str, homes: &Homes) -> Result<()> {
    let branch = Branch::Epic(epic.into());
    let (name, (key, value)) = (branch.name(), branch.mark());
    for NamedRepo { name: repo, git } in Workspace::of(at)?.repos()? {
        if let Some(head) = git.branch_head(&name)?
            && git.current_branch()?.as_ref() != Some(&name)
            && !git.is_merged(&name, &Home::of(homes, &repo)?.base, MergedBy::AncestryOrContent)?
            && !git.commits_with_trailer(None, &head, key, value)?.is_empty()
        {
            git.switch(&name)
                .with_context(|| format!("`{repo}` has left `{name}`, which holds work to ship"))?;
        }
    }
    Ok(())
}

/// Takes the epic off the queue on its own branch, so that the removal lands with the merge.
#[node]
pub(super) fn prune_queue(at: &Paths, epic: &str, baseline: &Baseline) -> Result<()> {
    let (repo, branch) = (docs_repo(&Workspace::of(at)?)?, Branch::Epic(epic.into()));
    let message = branch.marked(Message::new(Kind::Chore, &repo.name, "prune completed epic from queue"));
    let files = queue::unqueue(&paths::book(at)?, epic)?;
    Scope::own_within(baseline, files).commit_styled(&repo, &message)?;
    Ok(())
}

/// `was_open` says that the repository has had a pull request in this run, and so may not be offline.
#[node(stub = Proposed::NothingNew)]
pub(super) fn propose_epic(
    at: &Paths,
    repo: &str,
    epic: &str,
    base: &str,
    was_open: bool,
) -> Result<Proposed> {
    if was_open {
        Hosted::require(at, repo)?;
    }
    let book = paths::book(at)?;
    let found = book.epic(epic)?.with_context(|| format!("there is no epic `{epic}`"))?;
    let heading = if found.title.is_empty() { bare_slug(epic) } else { &found.title };
    let stories: Vec<_> = found.entries.iter().map(|it| format!("- `{}` {}", it.slug, it.title)).collect();
    let mut parts = vec![format!("The stories of the epic `{epic}`:"), stories.join("\n")];
    let (workspace, passed) =
        (Workspace::of(at)?, book.stories(&found).into_iter().filter(book::Story::is_done));
    let passed: Vec<_> =
        passed.map(|entry| Story::of_entry(at, &book, &workspace, entry)).collect::<Result<_>>()?;
    parts.extend(list_remarks(repo, base).run(at)?.for_pull_request());
    parts.extend(for_pull_request(at, &passed));
    let body = parts.join("\n\n");
    let title = Message::new(Kind::Feat, repo, heading).styled(&named_repo(at, repo)?.git, &[])?.subject();
    pulls::propose(at, repo, &NewPull::new(&epic_branch(epic), base, &title).with_body(&body))
}

/// Whether the branch conflicts with its base as that was last fetched.
#[node]
pub(super) fn has_conflicts(at: &Paths, repo: &str, base: &str) -> Result<bool> {
    Ok(named_repo(at, repo)?.git.conflicts("HEAD", &on_origin(base))?.is_some())
}

/// What merging these heads into their bases would claim. Any other repository counts as it is committed.
#[node(stub = Claim::default())]
pub(super) fn claim_branch_heads(
    at: &Paths,
    epic: &str,
    heads: &BTreeMap<String, (String, Sha)>,
    manifest: &str,
) -> Result<Claim> {
    let mut span = Span::default();
    for NamedRepo { name, git } in Workspace::of(at)?.repos()? {
        let (base, work) = match heads.get(&name) {
            Some((base, head)) => {
                if git.resolve(head)?.is_none() {
                    Hosted::require(at, &name)?.fetch(&epic_branch(epic))?;
                }
                (git.merge_base(head, &on_origin(base))?, Some(git.require(head)?))
            }
            None => (git.head()?, git.head()?),
        };
        span.base.extend(base.map(|base| (name.clone(), base)));
        span.work.extend(work.map(|work| (name, work)));
    }
    Ok(Claim { span, work: None, plan: None, epic: epic.into(), manifest: manifest.into() })
}

/// A pull request at one moment.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Look {
    head: Option<Sha>,
    pub(super) readiness: Readiness,
    /// Changes are requested, in words that have had no reply, and the run can respond to them.
    #[serde(default)]
    pub(super) awaits_response: bool,
}

impl Look {
    /// Whether the run has something to do about it.
    pub(super) fn lets_go_on(&self) -> bool {
        matches!(self.readiness, Readiness::Merged | Readiness::Ready | Readiness::Behind)
    }
}

#[node(stub = Look { head: None, readiness: Readiness::Ready, awaits_response: false })]
pub(super) fn look_at_pull(at: &Paths, repo: &str, number: u64) -> Result<Look> {
    let forge = Hosted::require(at, repo)?.forge;
    let pull = forge.pull(number)?;
    let readiness = forge.readiness(&pull)?;
    // A response is built in a copy of one repository.
    let is_alone = at.docs_path.is_none() && at.workspace_file.is_none();
    let awaits_response =
        is_alone && matches!(readiness, Readiness::ChangesRequested(_)) && !forge.points(number)?.is_empty();
    Ok(Look { readiness, head: Some(pull.head), awaits_response })
}

#[node(stub = Merged::Yes)]
pub(super) fn merge_proved(at: &Paths, repo: &str, number: u64, proved: &Proved) -> Result<Merged> {
    let head = proved.commits().get(repo).with_context(|| format!("no commit of `{repo}` is proved"))?;
    Ok(Hosted::require(at, repo)?.forge.merge(number, head)?)
}

/// A merge of the base that git cannot make alone.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Conflict {
    pub(super) before: Before,
    pub(super) paths: Vec<RepoPath>,
    pub(super) base_head: Sha,
}

/// Merges the base into the branch. On a conflict nothing has changed.
#[node(stub = None)]
pub(super) fn merge_base(at: &Paths, repo: &str, branch: &str, base: &str) -> Result<Option<Conflict>> {
    let hosted = Hosted::require(at, repo)?;
    let before = Before::take(at, &hosted, branch)?;
    let base_head =
        hosted.fetch(base)?.with_context(|| format!("`{repo}` has no branch `{base}` on its host"))?;
    Ok(match hosted.repo.git.merge(&format!("origin/{base}"))? {
        Merge::Merged(_) => None,
        Merge::Conflict(paths) => Some(Conflict { before, paths, base_head }),
    })
}

/// What is wrong with the turn's merge, if anything.
#[node(stub = None)]
pub(super) fn check_merge(at: &Paths, repo: &str, conflict: &Conflict) -> Result<Option<String>> {
    let repo = named_repo(at, repo)?;
    conflict.before.check(&repo)?;
    if !repo.git.is_ancestor(&conflict.base_head, "HEAD")? {
        return Ok(Some("no merge is committed".into()));
    }
    let is_marked = |rev: &str, path: &RepoPath| -> Result<bool> {
        let text = repo.git.file_at(rev, path)?.unwrap_or_default();
        Ok(text.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"<<<<<<< ")))
    };
    for path in &conflict.paths {
        if is_marked("HEAD", path)? && !is_marked(&conflict.base_head, path)? {
            return Ok(Some(format!("`{path}` is committed with its conflict markers, and not pushed")));
        }
    }
    Ok(None)
}

/// Commits what was edited after the merge, so that what is pushed is what the agent tested and the guard saw.
#[node]
pub(super) fn commit_rest(at: &Paths, repo: &str, conflict: &Conflict) -> Result<()> {
    let repo = named_repo(at, repo)?;
    conflict.before.check(&repo)?;
    let message = Message::new(Kind::Fix, &repo.name, "make both sides of the merge work together");
    Scope::own(&conflict.before.baseline).commit_styled(&repo, &message)?;
    Ok(())
}

/// Moves the local base to the host's and gives the new starting point; or, if it has commits that the host's lacks, how many.
#[node(stub = Ok(Start::Branch(base.to_owned())))]
pub(super) fn sync_base(at: &Paths, repo: &str, base: &str) -> Result<Result<Start, usize>> {
    Ok(match Hosted::require(at, repo)?.forge.sync_base(base)? {
        Synced::Moved(_) => Ok(Start::Branch(base.into())),
        Synced::HeldElsewhere(head) => Ok(Start::Commit(head)),
        Synced::Diverged { unpushed } => Err(unpushed),
    })
}

#[node]
pub(super) fn go_home(at: &Paths, repo: &str, home: &Home) -> Result<()> {
    home.start.check_out(&named_repo(at, repo)?.git)
}
