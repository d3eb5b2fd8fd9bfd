use std::path::PathBuf;

use workhorse_engine::exhibit::Exhibit;
use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::git::{Hooks, Repo, RepoPath};
use workhorse_kit::qa::receipt::{self, Receipt, RunReason};
use workhorse_kit::workspace::Workspace;

use crate::lanes::worktrees::Worktrees;
use crate::proof::{Claim, Proved};
use crate::shared::paths;
use crate::shared::receipt::present_code;
use crate::shared::span::Span;
use crate::shared::story::Story;
use crate::shared::work::Work;

/// Leaves each worktree at the epic's head with the lane merged in, uncommitted. Gives the files that conflict.
#[node]
pub(super) fn merge_with_epic(at: &Paths, site: &Worktrees) -> Result<Vec<PathBuf>> {
    let mut conflicts = Vec::new();
    for tree in &site.trees {
        let (git, epic_head) = (tree.git()?, site.epic_head(tree)?);
        let is_begun = git.merging()?.is_some()
            && (git.head()?.as_ref() == Some(&epic_head) || !git.unresolved()?.is_empty());
        if !is_begun {
            let head = site.keep_work(tree)?;
            if git.is_ancestor(&head, &epic_head)? {
                git.fast_forward(&epic_head)?;
                continue;
            }
            git.detach(&epic_head)?;
            git.begin_merge(&head)?;
        }
        let mut unresolved = git.unresolved()?;
        if tree.holds_book && !unresolved.is_empty() {
            unresolved = merge_lists(at, &git, &unresolved)?;
        }
        conflicts.extend(unresolved.iter().map(|path| at.portable(&tree.path.join(path))));
    }
    Ok(conflicts)
}

/// Settles the conflicts in the lists that any story may add to, and gives the rest.
fn merge_lists(at: &Paths, git: &Repo, unresolved: &[RepoPath]) -> Result<Vec<RepoPath>> {
    let lists = paths::lists(&paths::book(at)?);
    let lists: Vec<_> = lists.iter().filter_map(|path| git.relative(path).ok()).collect();
    for path in unresolved.iter().filter(|path| path.is_within(&lists)) {
        git.keep_both_sides(path)?;
    }
    Ok(git.unresolved()?)
}

/// Takes each conflict that has lost its markers as resolved.
#[node]
pub(super) fn accept_resolutions(site: &Worktrees) -> Result<()> {
    site.trees.iter().try_for_each(|tree| Ok(tree.git()?.accept_resolutions()?))
}

/// Concludes the merges on the lane's branch, with the story's receipt renamed for their code. Gives what is
/// to be proved, unless a hook has changed that code.
#[node(stub = Some(Claim::default()))]
pub(super) fn commit_merges(
    at: &Paths,
    site: &Worktrees,
    story: &Story,
    manifest: &str,
) -> Result<Option<Claim>> {
    // HEAD is the epic's head, so the story and its repairs are all that is uncommitted.
    let (repos, spec) = (Workspace::of(at)?.repos()?, story.spec(at));
    let code = present_code(at, &Baseline::default())?;
    // One that cannot be read fails the proof.
    if let Ok(Some(receipt)) = Receipt::read(&spec) {
        Receipt { reason: RunReason::Join, code: code.clone(), ..receipt }.write(&spec)?;
    }
    let mut span = Span::default();
    for tree in &site.trees {
        if tree.holds_book {
            restore_other_receipts(at, &tree.git()?, story)?;
        }
        let head = site.commit(tree, &format!("join {}", site.slug), Hooks::Run)?;
        span.base.extend(
            tree.git()?.merge_base(&head, &site.epic_head(tree)?)?.map(|base| (tree.name.clone(), base)),
        );
        span.work.insert(tree.name.clone(), head);
    }
    let mut baseline = Baseline::default();
    for (repo, base) in repos.iter().filter_map(|repo| Some((repo, span.base.get(&repo.name)?))) {
        baseline = baseline.measured_from(repo, base)?;
    }
    let manifest = manifest.to_owned();
    let work = Some(Work { story: story.clone(), baseline, manifest: manifest.clone() });
    let is_same = span.code_digest(at)? == code.digest;
    Ok(is_same.then(|| Claim { span, work, plan: None, epic: story.epic.clone(), manifest }))
}

/// Nothing in a join proves another story, so its receipt stays as the epic has it.
fn restore_other_receipts(at: &Paths, git: &Repo, story: &Story) -> Result<()> {
    let own = git.relative(at.absolute(&story.spec_dir).join(receipt::FILE))?;
    for path in git.uncommitted()?.iter().filter(|path| path.ends_with(receipt::FILE) && **path != own) {
        git.take_from("HEAD", path)?;
    }
    Ok(())
}

/// Moves the epic to the proved commits, and says so. If it has moved elsewhere since, it stays.
#[node(stub = true)]
pub(super) fn move_epic(at: &Paths, site: &Worktrees, proved: &Proved) -> Result<bool> {
    let (mut moves, mut is_behind) = (Vec::new(), false);
    for (tree, head) in site.trees.iter().filter_map(|tree| Some((tree, proved.commits().get(&tree.name)?))) {
        let (git, epic_head) = (Repo::open(&tree.main)?, site.epic_head(tree)?);
        match git.merge_base(head, &epic_head)? {
            _ if *head == epic_head => {}
            Some(base) if base == epic_head => moves.push((git, head)),
            Some(base) if base == *head => is_behind = true,
            _ => return Ok(false),
        }
    }
    if is_behind && !moves.is_empty() {
        return Ok(false);
    }
    let epic = site.epic_branch().name();
    for (git, head) in moves {
        if git.current_branch()?.as_ref() != Some(&epic) {
            git.create_branch(&epic, "HEAD")?;
        }
        git.fast_forward(head).with_context(|| {
            format!("`{}` has passed, and cannot join; move what is in its way, then resume", site.slug)
        })?;
    }
    Exhibit::moved(at, &site.branch().name(), &epic);
    Ok(true)
}
