//! The end of a lane. Its worktrees go only when the epic has all that they hold.

use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_kit::git::{Keepers, Repo};

use crate::lanes::worktrees::Worktrees;
use crate::shared::paths::{LANE_FENCE, QA_DIR, STACK_LOCK};
use crate::shared::story::Story;

/// Commits the lane's work on its branch, where the story's next lane finds it.
#[node]
pub(super) fn keep_site(site: &Worktrees) -> Result<()> {
    for tree in site.trees.iter().filter(|tree| tree.exists()) {
        site.keep_work(tree)?;
    }
    info!("the work on `{}` so far is kept on `{}`", site.slug, site.branch().name());
    Ok(())
}

/// Removes the worktrees and branches of a lane that has joined.
#[node]
pub(super) fn close_site(at: &Paths, site: &Worktrees, story: &Story) -> Result<()> {
    for tree in &site.trees {
        let (main, epic_head) = (Repo::open(&tree.main)?, site.epic_head(tree)?);
        if let Some(why) = main.unsaved_in(&tree.path, &site.branch().name(), Keepers::new(&[&epic_head]))? {
            warn!("`{}` is kept, since it holds work that the epic lacks: {why}", tree.path.display());
            return Ok(());
        }
        if tree.holds_book {
            let spec = main.relative(at.absolute(&story.spec_dir))?;
            let (from, to) = (tree.path.join(&spec), tree.main.join(&spec));
            copy_files(&from, &to, &to.join(QA_DIR))?;
        }
    }

    // Half a worktree, left by a crash, would read as uncommitted deletions.
    let doomed = site.folder.with_file_name(format!("{}.removed", site.slug));
    if site.folder.exists() && !doomed.exists() {
        fs_err::rename(&site.folder, &doomed)?;
    }
    if let Some(Err(error)) = doomed.exists().then(|| fs_err::remove_dir_all(&doomed)) {
        warn!("a lane's folder is left behind: {error}");
    }
    for tree in &site.trees {
        let git = Repo::open(&tree.main)?;
        git.remove_worktree(&tree.path)?;
        git.delete_branch(&site.branch().name())?;
    }

    let lanes = site.folder.parent().context("a lane has no parent folder")?;
    let is_ours =
        |entry: std::fs::DirEntry| [LANE_FENCE, STACK_LOCK].iter().any(|it| entry.file_name() == *it);
    if lanes.read_dir().is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(is_ours))) {
        fs_err::remove_dir_all(lanes)?;
    }
    Ok(())
}

/// Saves what git ignores in a story's spec folder, which may be all of its evidence. Only in the
/// `evidence` folder is a file replaced, since there it is from an earlier run.
fn copy_files(from: &Path, to: &Path, evidence: &Path) -> Result<()> {
    if !from.is_dir() {
        return Ok(());
    }
    for entry in fs_err::read_dir(from)? {
        let entry = entry?;
        let (kind, target) = (entry.file_type()?, to.join(entry.file_name()));
        if kind.is_dir() {
            copy_files(&entry.path(), &target, evidence)?;
        } else if kind.is_file() && (target.starts_with(evidence) || !target.exists()) {
            fs_err::create_dir_all(to)?;
            fs_err::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
