//! Making a lane's worktrees, or taking up those that an earlier attempt left.

use std::path::Path;
use std::time::Duration;

use serde_json::json;
use workhorse_engine::prelude::*;
use workhorse_files::replace;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::clean::Commits;
use workhorse_kit::credentials::token_variables;
use workhorse_kit::git::{Hooks, Repo, Sha};
use workhorse_kit::workspace::{Settings, Workspace};

use crate::lanes::worktrees::{Tree, Worktrees};
use crate::shared::branches::STORY_TRAILER;
use crate::shared::paths::LANE_FENCE;
use crate::shared::story::Story;
use crate::shared::text::some_of;

const SET_UP_LIMIT: Duration = Duration::from_mins(30);
/// In a worktree's own git folder, so that it goes when the worktree does.
const SET_UP_MARK: &str = "workhorse-set-up";
/// Git gives up at a `.git` file that it cannot read, whoever runs it.
const FENCE: &str = "This file keeps git from taking a folder below it for part of a repository above it.\n";

/// Sees that each worktree is there, and gives the epic's heads.
#[node(volatile)]
pub(super) fn open_site(at: &Paths, site: &Worktrees, story: &Story) -> Result<Commits> {
    let fence = site.folder.with_file_name(LANE_FENCE);
    replace(&fence, FENCE).context("cannot make the lanes' folder; name another place with `lanes_dir`")?;
    let mut tips = Commits::new();
    for tree in &site.trees {
        let epic_head = site.epic_head(tree)?;
        if tree.holds_book {
            require_committed(at, tree, story)?;
        }
        if !tree.exists() {
            add_worktree(site, tree, &epic_head)?;
        }
        tips.insert(tree.name.clone(), epic_head);
    }

    let paths = site.paths();
    fs_err::create_dir_all(&paths.repo_dir)?;
    if let Some(file) = paths.workspace_file {
        let folders: Vec<_> =
            site.members.iter().map(|(name, _, path)| json!({"name": name, "path": path})).collect();
        replace(&file, workhorse_files::json::to_string(&json!({ "folders": folders }))?)?;
    }
    Ok(tips)
}

/// The lane would build from another text than the operator sees, and its join would be refused.
fn require_committed(at: &Paths, tree: &Tree, story: &Story) -> Result<()> {
    let git = Repo::open(&tree.main)?;
    let folders = git.those_inside(story.folders(at));
    let mut loose = git.uncommitted()?;
    loose.retain(|path| path.is_within(&folders));
    ensure!(loose.is_empty(), "a lane sees only what is committed; commit {}, then resume", some_of(&loose));
    Ok(())
}

fn add_worktree(site: &Worktrees, tree: &Tree, epic_head: &Sha) -> Result<()> {
    let (git, branch) = (Repo::open(&tree.main)?, site.branch().name());
    if let Some(head) = git.branch_head(&branch)? {
        let is_ours = git.is_ancestor(&head, epic_head)?
            || !git.commits_with_trailer(Some(epic_head), &head, STORY_TRAILER, &site.slug)?.is_empty();
        ensure!(
            is_ours,
            "`{branch}` in `{}` holds someone else's commits; rename it, then resume",
            tree.name
        );
    }
    git.discard_half_made(&tree.path)?;
    if tree.path.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        let aside = site.aside("orphaned");
        fs_err::rename(&tree.path, &aside)?;
        warn!(
            "`{}` was no longer a worktree; its files are now in `{}`",
            tree.path.display(),
            aside.display()
        );
    }
    git.add_worktree(&tree.path, Some(&branch), epic_head)?;
    Ok(())
}

/// Runs the `lane_setup` commands in each worktree that is new.
#[node(volatile)]
pub(super) fn set_up_site(site: &Worktrees) -> Result<()> {
    for tree in &site.trees {
        let git = tree.git()?;
        let mark = git.git_dir().join(SET_UP_MARK);
        if mark.exists() {
            continue;
        }
        for (_, main, here) in site.members.iter().filter(|(_, _, here)| here.starts_with(&tree.path)) {
            // The checkout's own settings, so that a fixed command needs no commit.
            let Some(command) = Settings::load(main)?.workspace.lane_setup else { continue };
            run_set_up(site, &command, main, here)?;
            let loose = git.uncommitted()?;
            ensure!(
                loose.is_empty(),
                "`lane_setup` left {} in `{}`, which the story's commit would take in; have git ignore or \
                 restore that, then resume",
                some_of(&loose),
                tree.path.display()
            );
        }
        fs_err::write(mark, "")?;
    }
    Ok(())
}

fn run_set_up(site: &Worktrees, command: &str, main: &Path, here: &Path) -> Result<()> {
    info!(activity = true, "setting up the lane of `{}`", site.slug);
    let checkouts = site.members.iter().map(|(_, main, _)| main);
    let runner = workhorse_kit::runner(&site.paths()).withhold(token_variables(checkouts));
    let output = runner.shell(command, here).env("MAIN_CHECKOUT", main).merged().run(SET_UP_LIMIT)?;
    ensure!(
        output.success(),
        "`lane_setup` {} in `{}`; fix it, then resume:\n{}",
        output.exit,
        here.display(),
        output.tail(2000)
    );
    Ok(())
}

/// Brings the lane up to the epic's heads, and gives the baseline by which all else that it holds is the
/// story's work. Where an earlier attempt conflicts the epic wins, since the story is about to be built again.
#[node]
pub(super) fn catch_up(site: &Worktrees, tips: &Commits) -> Result<Baseline> {
    for (tree, epic_head) in site.trees.iter().filter_map(|tree| Some((tree, tips.get(&tree.name)?))) {
        let git = tree.git()?;
        if git.merging()?.as_ref() != Some(epic_head) {
            let head = site.keep_work(tree)?;
            if head == *epic_head || git.is_ancestor(&head, epic_head)? {
                git.fast_forward(epic_head)?;
                continue;
            }
            git.begin_merge(epic_head)?;
        }
        for path in git.unresolved()? {
            warn!("an earlier attempt at `{}` conflicts in `{path}`; the epic's version is taken", site.slug);
            git.take_from(epic_head, &path)?;
        }
        site.commit(tree, &format!("bring {} up to date", site.slug), Hooks::Skip)?;
    }
    let repos = Workspace::of(&site.paths())?.repos()?;
    let mut baseline = Baseline::take(&repos)?;
    for (repo, epic_head) in repos.iter().filter_map(|repo| Some((repo, tips.get(&repo.name)?))) {
        baseline = baseline.measured_from(repo, epic_head)?;
    }
    Ok(baseline)
}

/// Asked again by every resume.
#[node(volatile)]
pub(super) fn is_lost(site: &Worktrees) -> Result<bool> {
    Ok(!site.trees.iter().all(Tree::exists))
}
