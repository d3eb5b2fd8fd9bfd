//! What becomes of a fix's changes if it is stuck: a side branch.

use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::commit::Scope;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::git::RepoPath;
use workhorse_kit::workspace::{NamedRepo, Workspace};

use crate::shared::branches::{Branch, STORY_TRAILER, docs_repo, signed};
use crate::shared::paths;
use crate::shared::receipt::discard_forgeries;
use crate::shared::story::Story;

/// The files that the fix has changed, apart from its plan.
#[node]
pub(super) fn changed_files(at: &Paths, baseline: &Baseline) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for repo in Workspace::of(at)?.repos()? {
        let changed = without_planning(at, &repo, baseline.own_paths(&repo)?)?;
        files.extend(changed.iter().map(|path| at.portable(&repo.git.root().join(path))));
    }
    Ok(files)
}

/// Where a failed attempt is kept.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Shelved {
    /// The side branch, if the attempt changed anything.
    pub(super) branch: Option<String>,
    /// The files that had uncommitted edits before it. They cannot be put back.
    pub(super) mixed: Vec<String>,
}

/// Saves the changes to the product and its feature pages on a side branch, in each repository.
#[node]
pub(super) fn shelve(at: &Paths, story: &Story, baseline: &Baseline, why: &str) -> Result<Shelved> {
    let (branch, mut shelved) = (shelf(story), Shelved::default());
    for repo in Workspace::of(at)?.repos()? {
        let changed = without_planning(at, &repo, baseline.own_paths(&repo)?)?;
        let message = Message::new(Kind::Fix, &repo.name, &story.slug).marker("[STUCK]").body(why);
        let message = message.trailer(STORY_TRAILER, &story.slug).styled(&repo.git, &changed)?.to_string();
        if !changed.is_empty() && repo.git.commit_aside(&branch, &changed, &message)?.sha().is_some() {
            let restorable = baseline.restorable(&repo)?;
            let mixed = changed.iter().filter(|path| !restorable.contains(path));
            shelved
                .mixed
                .extend(mixed.map(|path| at.portable(&repo.git.root().join(path)).display().to_string()));
            shelved.branch = Some(branch.clone());
        }
    }
    Ok(shelved)
}

/// Undoes what [`shelve`] saved, except in files that held somebody's edits already. A file that is no
/// longer as it was saved stays too: somebody has worked on it while the run was stopped.
#[node]
pub(super) fn restore_product(at: &Paths, story: &Story, baseline: &Baseline) -> Result<()> {
    for repo in Workspace::of(at)?.repos()? {
        let Some(saved) = repo.git.branch_head(&shelf(story))? else { continue };
        let mut paths = without_planning(at, &repo, baseline.restorable(&repo)?)?;
        let edited = repo.git.differing(&saved, &paths)?;
        for path in paths.extract_if(.., |path| edited.contains(path)) {
            warn!("`{path}` has changed since the attempt was saved, so it is left as it is");
        }
        repo.git.restore(&paths)?;
    }
    Ok(())
}

fn shelf(story: &Story) -> String {
    format!("stuck/{}", story.slug)
}

/// Commits the story, its plan and the note in the backlog.
#[node]
pub(super) fn commit_stuck(
    at: &Paths,
    story: &Story,
    baseline: &Baseline,
    branch: Option<Branch>,
    why: &str,
) -> Result<()> {
    discard_forgeries(at, baseline)?;
    let repo = docs_repo(&Workspace::of(at)?)?;
    let message = Message::new(Kind::Docs, &repo.name, &format!("mark {}", story.slug)).marker("stuck");
    let message = signed(message.body(why), branch.as_ref(), &story.slug);
    Scope::own_within(baseline, planning(at, &repo)?).commit_styled(&repo, &message)?;
    Ok(())
}

fn without_planning(at: &Paths, repo: &NamedRepo, mut changed: Vec<RepoPath>) -> Result<Vec<RepoPath>> {
    let planning = planning(at, repo)?;
    changed.retain(|path| !path.is_within(&planning));
    Ok(changed)
}

/// The planning documents that lie in this repository.
fn planning(at: &Paths, repo: &NamedRepo) -> Result<Vec<RepoPath>> {
    Ok(repo.git.those_inside(paths::planning(&paths::book(at)?)))
}
