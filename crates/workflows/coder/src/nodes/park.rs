//! Moving a story's uncommitted work to a branch of its own, and back. Each step is journaled before the next,
//! so the work is always in one of the two places.

use std::collections::BTreeMap;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::book::{Need, Selection};
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::git::{RepoPath, Sha};
use workhorse_kit::workspace::{NamedRepo, Workspace};

use crate::nodes::select::next_epic;
use crate::shared::branches::STORY_TRAILER;
use crate::shared::paths;
use crate::shared::text::some_of;

const FOLDER: &str = "parked";

/// The branch that holds a parked story's work.
pub(crate) fn kept_on(slug: &str) -> String {
    format!("{FOLDER}/{slug}")
}

/// Whether anything could be built while `story` waits, or with none, while all of `epic` does.
#[node]
pub(crate) fn has_other_work(
    at: &Paths,
    epic: &str,
    story: Option<String>,
    only: Option<String>,
    seen: &[String],
) -> Result<bool> {
    if let Some(slug) = story {
        // A story that cannot be read is reported when its turn comes.
        let next = paths::book(at)?.next_story(epic, Need::Build, &[slug]);
        if next.is_ok_and(|next| matches!(next.selection, Selection::Ready(_))) {
            return Ok(true);
        }
    }
    Ok(next_epic(only, &[seen, &[epic.to_owned()]].concat()).run(at)?.is_some())
}

/// Copies the story's work to its branch, or says why it cannot be told from everything else.
#[node(stub = None)]
pub(crate) fn keep_work(at: &Paths, slug: &str, baseline: &Baseline) -> Result<Option<String>> {
    let repos = Workspace::of(at)?.repos()?;
    for repo in &repos {
        if let Some(why) = obstacle(repo, slug, baseline)? {
            return Ok(Some(why));
        }
    }
    for repo in &repos {
        let paths = baseline.restorable(repo)?;
        if !paths.is_empty() {
            let message = Message::new(Kind::Chore, &repo.name, &format!("keep unchecked work of {slug}"));
            repo.git.commit_aside(
                &kept_on(slug),
                &paths,
                &message.trailer(STORY_TRAILER, slug).to_string(),
            )?;
        }
    }
    Ok(None)
}

fn obstacle(repo: &NamedRepo, slug: &str, baseline: &Baseline) -> Result<Option<String>> {
    let (git, branch, own) = (&repo.git, kept_on(slug), baseline.restorable(repo)?);
    let mut shared = baseline.uncommitted(std::slice::from_ref(repo))?.in_repo(&repo.name).to_vec();
    shared.retain(|path| !own.contains(path));
    let held: Vec<_> = baseline.held_back(repo)?.into_iter().map(|held| held.path).collect();
    let is_anothers = git.has_branch(FOLDER)?
        || git.branch_owner(&branch)?.is_some()
        || (git.has_branch(&branch)? && kept(repo, slug)?.is_none());
    Ok(if !shared.is_empty() {
        Some(format!("your own unfinished work is in {} too", some_of(&shared)))
    } else if !held.is_empty() {
        Some(format!("no commit may hold {}", some_of(&held)))
    } else if git.head()?.is_none() || git.head()? != baseline.diff_base(repo)? || git.merging()?.is_some() {
        Some(format!("it is partly committed in `{}`", repo.name))
    } else {
        is_anothers.then(|| format!("the branch `{branch}` cannot be checked out in `{}`", repo.name))
    })
}

/// Takes out of the checkout those of the story's files that its branch holds just as they are.
#[node]
pub(crate) fn clear_work(at: &Paths, slug: &str, baseline: &Baseline) -> Result<()> {
    for repo in Workspace::of(at)?.repos()? {
        let Some(commit) = kept(&repo, slug)? else { continue };
        let mut paths = baseline.restorable(&repo)?;
        let differing = repo.git.differing(&commit, &paths)?;
        paths.retain(|path| !differing.contains(path));
        repo.git.restore(&paths)?;
    }
    Ok(())
}

/// The files of a story that could not be brought back, in each repository that had work of it.
pub(crate) type LeftOut = BTreeMap<String, Vec<RepoPath>>;

/// Brings back what this run or an earlier one has parked of the story.
#[node]
pub(crate) fn take_up_work(at: &Paths, slug: &str) -> Result<LeftOut> {
    let mut left_out = LeftOut::new();
    for repo in Workspace::of(at)?.repos()? {
        if let Some(commit) = kept(&repo, slug)? {
            left_out.insert(repo.name, repo.git.bring_back(&commit)?);
        }
    }
    Ok(left_out)
}

/// Removes the story's branch. One that holds more than was brought back gets another name, and a note.
#[node]
pub(crate) fn release_work(at: &Paths, slug: &str, left_out: &LeftOut) -> Result<Vec<String>> {
    let (branch, mut notes) = (kept_on(slug), Vec::new());
    for repo in Workspace::of(at)?.repos()? {
        let (Some(paths), Some(commit)) = (left_out.get(&repo.name), kept(&repo, slug)?) else { continue };
        if !paths.is_empty() {
            let earlier = format!("{branch}-{}", commit.short());
            repo.git.move_branch(&earlier, None, &commit)?;
            notes.push(format!(
                "{} changed while `{slug}` was parked, so it was built again. Its first attempt is on `{earlier}`.",
                some_of(paths)
            ));
        }
        if repo.git.branch_owner(&branch)?.is_none() {
            repo.git.delete_branch(&branch)?;
        }
    }
    Ok(notes)
}

/// The head of the story's branch, unless that is somebody else's.
fn kept(repo: &NamedRepo, slug: &str) -> Result<Option<Sha>> {
    let Some(head) = repo.git.branch_head(&kept_on(slug))? else { return Ok(None) };
    let signed = repo.git.commits_with_trailer(Some("HEAD"), &head, STORY_TRAILER, slug)?;
    Ok((!signed.is_empty()).then_some(head))
}
