//! A task's own copies of the repository. They are detached, so its branch is free to be checked out.

use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_files::{read_text_if_present, remove, replace};
use workhorse_kit::baseline::Baseline;
use workhorse_kit::clean::set_up_worktree;
use workhorse_kit::git::{Repo, Sha};
use workhorse_kit::workspace::Workspace;

use crate::shared::branches::docs_repo;
use crate::task::job::{Job, Tree};

/// In the run's folder: a link to each worktree, by which `prune` finds it.
const LINKS: &str = "worktrees";
/// These two are in a worktree's own git folder, so that they go with it. One without the first was left half made.
const MADE_MARK: &str = "workhorse-made";
const SET_UP_MARK: &str = "workhorse-set-up";

/// Sees that the worktree is there. A new one holds `commit`, or the work as it was last committed.
#[node(volatile)]
pub(crate) fn open_worktree(at: &Paths, job: &Job, tree: Tree, commit: &Sha) -> Result<()> {
    let (git, root) = (Repo::open(&at.repo_dir)?, job.root(tree));
    if root.join(".git").is_file() && Repo::open(&root).is_ok_and(|it| it.git_dir().join(MADE_MARK).exists())
    {
        return Ok(());
    }
    let saved = match tree {
        Tree::Work => read_text_if_present(&saved_file(at, job), 1024)?,
        Tree::Before => None,
    };
    if saved.is_some() {
        warn!(
            "the worktree `{}` is gone, and is made again from the last commit of its work",
            root.display()
        );
    }
    let link = link(at, job, tree);
    remove(&link)?;
    fs_err::create_dir_all(at.run_dir.join(LINKS))?;
    fs_err::os::unix::fs::symlink(&root, link)?;
    remove(&root)?;
    let made = git.add_worktree(&root, None, saved.as_deref().unwrap_or(commit))?;
    Ok(replace(&made.git_dir().join(MADE_MARK), "")?)
}

/// Installs the repository's dependencies in a worktree that is new.
#[node(volatile)]
pub(crate) fn set_up(at: &Paths, job: &Job, tree: Tree) -> Result<()> {
    let mark = Repo::open(&job.root(tree))?.git_dir().join(SET_UP_MARK);
    if !mark.exists() {
        let mut there = job.paths(tree);
        there.run_dir.clone_from(&at.run_dir);
        set_up_worktree(&there, &Repo::open(&at.repo_dir)?)?;
        fs_err::write(mark, "")?;
    }
    Ok(())
}

/// What the set-up left is no part of the work, and all else since `base` is.
#[node]
pub(super) fn take_baseline(at: &Paths, base: &Sha) -> Result<Baseline> {
    let repo = docs_repo(&Workspace::of(at)?)?;
    Ok(Baseline::take(std::slice::from_ref(&repo))?.measured_from(&repo, base)?)
}

/// Notes the commit from which a worktree that is lost is made again.
pub(crate) fn note_saved(at: &Paths, job: &Job, commit: &Sha) -> Result<()> {
    Ok(replace(&saved_file(at, job), commit.as_bytes())?)
}

/// The work must be on its branch.
#[node]
pub(super) fn remove_worktrees(at: &Paths, job: &Job) -> Result<()> {
    let git = Repo::open(&at.repo_dir)?;
    for tree in [Tree::Work, Tree::Before] {
        git.discard_worktree(&job.root(tree))?;
        remove(&link(at, job, tree))?;
    }
    remove(&saved_file(at, job))?;
    Ok(remove(&job.folder)?)
}

fn link(at: &Paths, job: &Job, tree: Tree) -> PathBuf {
    at.run_dir.join(LINKS).join(format!("{}.{}", job.key(), tree.name()))
}

fn saved_file(at: &Paths, job: &Job) -> PathBuf {
    at.run_dir.join("saved").join(job.key())
}
