//! Committing, comparing and restoring chosen paths, whatever else is staged.
//!
//! A commit is made from a scratch index that holds HEAD and the chosen files. The real index is
//! locked only for the moment it takes to stage them, never while a hook runs, so a kill during a
//! slow hook leaves no `index.lock` behind.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::command::Git;
use super::{Dirty, Repo, RepoPath, Result, Sha};

/// Keeps a command line well within the system's limit.
pub(super) const PATHS_PER_COMMAND: usize = 1000;

/// What came of a commit that was not refused.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Commit {
    /// This call made it.
    Made(Sha),
    /// There was nothing left to commit and HEAD has this very message: an interrupted call made it.
    Already(Sha),
    /// None of the paths had changed.
    Nothing,
}

impl Commit {
    /// The commit that holds the work, whichever call made it.
    pub fn sha(&self) -> Option<&Sha> {
        match self {
            Self::Made(sha) | Self::Already(sha) => Some(sha),
            Self::Nothing => None,
        }
    }
}

/// Whether the repository's `pre-commit` and `commit-msg` hooks get their say.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hooks {
    /// They run, and may refuse.
    #[default]
    Run,
    /// They are passed over.
    Skip,
}

impl Repo {
    /// Saves the changes at or under `paths` as a commit on `branch`, leaving HEAD, the index and the
    /// working tree alone. No hook runs. What the branch held before stays in its history.
    /// What is [held back](super::HeldBack) from any commit is left out.
    pub fn commit_aside(&self, branch: &str, paths: &[impl AsRef<Path>], message: &str) -> Result<Commit> {
        if let Some(holder) = self.branch_owner(branch)? {
            return Err(
                self.refusal("commit", format!("`{branch}` is checked out in `{}`", holder.display()))
            );
        }
        let (head, old) = (self.head()?, self.branch_head(branch)?);
        let sifted = self.sift(crate::authorship::runs_part(self, self.dirty_within(paths)?)?)?;
        sifted.warn(self);
        let tree = self.tree_with(&sifted.files)?;
        if tree == self.tree_of(head.as_ref())? {
            return self.find_repeat(old.as_deref(), message);
        }
        if let Some(old) = old.clone().filter(|old| self.tree_of(Some(old)).is_ok_and(|has| has == tree)) {
            return Ok(Commit::Already(old));
        }
        let parents = head.iter().chain(&old).flat_map(|parent| ["-p", parent]);
        let made = self.git("commit-tree").arg(&*tree).args(parents).stdin(self.signed(message)?).text()?;
        let unmoved = old.as_deref().unwrap_or_default();
        self.git("update-ref").args([&format!("refs/heads/{branch}"), &made, unmoved]).run()?;
        Ok(Commit::Made(Sha::new(made)))
    }

    /// The patch from `base` (with none, from nothing) to the working tree for what lies at or under
    /// `paths`. Untracked files show as added.
    pub fn diff(&self, base: Option<&str>, paths: &[impl AsRef<Path>]) -> Result<String> {
        if paths.is_empty() {
            return Ok(String::new());
        }
        let tree = self.tree_with(&self.dirty_within(paths)?)?;
        let diff = self.git("diff-tree").args(["-p", "-M", &self.or_empty_tree(base)?, &*tree]);
        Ok(String::from_utf8_lossy(&diff.paths(&self.all_relative(paths)?).run()?).into())
    }

    /// The patch from `base` (with none, from nothing) to the commit `to`, for what lies at or under `paths`.
    pub fn diff_to(&self, base: Option<&str>, to: &Sha, paths: &[RepoPath]) -> Result<String> {
        if paths.is_empty() {
            return Ok(String::new());
        }
        let diff = self.git("diff-tree").args(["-p", "-M", &self.or_empty_tree(base)?, to]);
        Ok(String::from_utf8_lossy(&diff.paths(paths).run()?).into())
    }

    /// The files at or under `paths` that are not, in the working tree, what they are in `commit`.
    pub fn differing(&self, commit: &Sha, paths: &[RepoPath]) -> Result<Vec<RepoPath>> {
        let tree = self.tree_with(&self.dirty_within(paths)?)?;
        let mut files = self.paths_changed(Some(commit), &tree)?;
        files.retain(|file| file.is_within(paths));
        Ok(files)
    }

    /// Throws away the uncommitted changes at or under `paths`; new files are removed. No paths, no change.
    pub fn restore(&self, paths: &[impl AsRef<Path>]) -> Result<()> {
        let mut files = self.dirty_within(paths)?;
        // Git restores only what it knows, so new files are staged first.
        stage(&files, |action| self.git(action))?;
        files.retain(|file| !(file.new && file.gone));
        let source = format!("--source={}", self.tree_of(self.head()?.as_ref())?);
        for paths in files.into_iter().map(|file| file.path).collect::<Vec<_>>().chunks(PATHS_PER_COMMAND) {
            self.git("restore").args([&source, "--staged", "--worktree"]).paths(paths).run()?;
        }
        Ok(())
    }

    pub(crate) fn commit_files(&self, files: &[Dirty], message: &str) -> Result<Commit> {
        if files.is_empty() {
            return self.find_repeat(Some("HEAD"), message);
        }
        self.require_no_operation("commit")?;
        // Staged first, so that the real index agrees with the commit from the moment it exists.
        stage(files, |action| self.git(action))?;
        self.flag_again(files)?;
        let scratch = Scratch::new(self, files)?;
        let tree = scratch.tree()?;
        if tree == self.tree_of(self.head()?.as_ref())? {
            return self.find_repeat(Some("HEAD"), message);
        }

        let signed = self.signed(message)?;
        let commit = || {
            scratch.git("commit").args(["--quiet", "--cleanup=whitespace", "--file=-"]).stdin(&*signed).run()
        };
        if let Err(refusal) = commit() {
            // The git of a killed run lives on, and may have got there first.
            if let Commit::Already(sha) = self.find_repeat(Some("HEAD"), message)?
                && self.tree_of(Some(&sha))? == tree
            {
                return Ok(Commit::Already(sha));
            }
            let restage = || stage(files, |action| scratch.git(action)).and_then(|()| scratch.tree());
            self.satisfy_hook(refusal, |hook| scratch.lend(hook), restage)?;
            let head = self.tree_of(self.head()?.as_ref())?;
            if scratch.tree()? == head {
                // The hook's fixes have undone the whole change.
                self.stage_from(&head, &self.paths_changed(Some(&tree), &head)?)?;
                return Ok(Commit::Nothing);
            }
            commit()?;
        }
        let made = self.require("HEAD")?;
        if self.tree_of(Some(&made))? != tree {
            // A hook reworked and staged files, which only the scratch index has heard of.
            self.stage_from(&made, &self.paths_changed(Some(&tree), &made)?)?;
        }
        // An ordinary commit leaves the index knowing its folders' trees. Until it does, every `git status`
        // reads HEAD's trees anew. This stages nothing, and a failure costs only that time.
        let _ = self.git("write-tree").attempt_once();
        Ok(Commit::Made(made))
    }

    /// A commit or merge of ours must not conclude, or abort, one that somebody has under way.
    pub(super) fn require_no_operation(&self, action: &str) -> Result<()> {
        let marks = [
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
        ];
        // A reftable holds two of these marks in place of files.
        let in_table = self.git_dir.join("reftable").is_dir();
        for (mark, name) in marks {
            if self.git_dir.join(mark).exists()
                || (in_table && mark.ends_with("HEAD") && self.resolve(mark)?.is_some())
            {
                return Err(self
                    .refusal(action, format!("a {name} is under way; finish it, or `git {name} --abort`")));
            }
        }
        Ok(())
    }

    fn find_repeat(&self, rev: Option<&str>, message: &str) -> Result<Commit> {
        let (last, message) = (rev.map(|rev| self.commit_info(rev)).transpose()?.flatten(), tidy(message)?);
        // A `commit-msg` hook may have added trailers.
        let same = last.filter(|last| !message.is_empty() && last.message.starts_with(&message));
        Ok(same.map_or(Commit::Nothing, |last| Commit::Already(last.sha)))
    }

    pub(crate) fn tree_of(&self, commit: Option<&Sha>) -> Result<Sha> {
        commit.map_or_else(|| self.empty_tree(), |commit| self.stored().tree_of(commit))
    }
}

/// An index of our own that holds HEAD and some files as they are in the working tree.
pub(super) struct Scratch<'a> {
    repo: &'a Repo,
    pub(super) index: PathBuf,
    _folder: tempfile::TempDir,
}

impl<'a> Scratch<'a> {
    /// One that holds nothing yet.
    pub(super) fn empty(repo: &'a Repo) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("workhorse-index-").tempdir_in(&repo.git_dir)?;
        Ok(Self { repo, index: folder.path().join("index"), _folder: folder })
    }

    pub(super) fn new(repo: &'a Repo, files: &[Dirty]) -> Result<Self> {
        let scratch = Self::empty(repo)?;
        // Starting from a copy keeps what git knows of unchanged files, so it need not hash them all again.
        let real = repo.git_dir.join("index");
        if let Ok(written) = real.metadata().and_then(|index| index.modified()) {
            fs_err::copy(&real, &scratch.index)?;
            std::fs::File::open(&scratch.index)?.set_modified(written)?;
        }
        scratch.git("read-tree").args(["--reset", "-i", &repo.tree_of(repo.head()?.as_ref())?]).run()?;
        stage(files, |action| scratch.git(action))?;
        Ok(scratch)
    }

    pub(super) fn git(&self, action: &str) -> Git {
        self.lend(self.repo.git(action))
    }

    /// Has a command use this index. Split, it would leave shared files in the git folder, and expire the real one's.
    pub(super) fn lend(&self, command: Git) -> Git {
        command.env("GIT_INDEX_FILE", &self.index).setting("core.splitIndex=false")
    }

    pub(super) fn tree(&self) -> Result<Sha> {
        self.git("write-tree").text().map(Sha::new)
    }
}

/// Removals go first, so that a file can take a folder's place and a folder a file's. A flagged file is
/// removed before it is added, since git would not look at it otherwise.
pub(super) fn stage(files: &[Dirty], git: impl Fn(&str) -> Git) -> Result<()> {
    let gone: Vec<_> = files.iter().filter(|file| file.gone || file.flag.is_some()).collect();
    let present: Vec<_> = files.iter().filter(|file| !file.gone && file.part.is_none()).collect();
    for (group, how) in [(gone, &["--force-remove"][..]), (present, &["--add", "--remove", "--replace"])] {
        if !group.is_empty() {
            let paths = group.iter().map(|file| &file.path);
            git("update-index").args(how).args(["-z", "--stdin"]).listed(paths).run()?;
        }
    }
    let mut parts = files.iter().filter_map(|file| Some((&file.path, file.part.as_ref()?)));
    parts.try_for_each(|(path, text)| super::blobs::stage_text(path, text, &git))
}

/// The message as git will store it.
pub(super) fn tidy(message: &str) -> Result<String> {
    Ok(git2::message_prettify(message.replace('\0', ""), None)?)
}
