//! The checkouts that belong to a run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use workhorse_files::{MIB, json, read_text_if_present};
use workhorse_kit::git::{Keepers, Repo};

/// A working tree that goes with its run.
#[derive(Deserialize)]
pub(crate) struct Checkout {
    /// The checkout that it was cut from.
    origin: PathBuf,
    pub(crate) path: PathBuf,
    /// The branch that was made for it, with where that was cut.
    branch: Option<String>,
    base: Option<String>,
    /// Whether its folder was there when it was found.
    #[serde(skip)]
    pub(crate) is_present: bool,
}

impl Checkout {
    /// Those that lie in the run's directory or have a link in its `worktrees`, and the one that `--worktree` has recorded there.
    pub(crate) fn all_of(run_dir: &Path, repo_dir: &Path) -> Result<Vec<Self>> {
        let record = run_dir.join("worktree.json");
        let recorded = read_text_if_present(&record, MIB)?.map(|text| json::from_str::<Self>(&text));
        let recorded = recorded.transpose().with_context(|| format!("`{}` is damaged", record.display()))?;
        let origin = recorded.as_ref().map_or(repo_dir, |tree| &tree.origin).to_owned();

        let (mut all, links) = (Vec::new(), run_dir.join("worktrees"));
        let mut entries = walkdir::WalkDir::new(run_dir).min_depth(1).into_iter();
        while let Some(entry) = entries.next().transpose()? {
            let is_link = entry.path_is_symlink() && entry.path().parent() == Some(&links);
            if (is_link || entry.file_type().is_dir()) && entry.path().join(".git").exists() {
                let path = if is_link { fs_err::read_link(entry.path())? } else { entry.into_path() };
                all.push(Self { origin: origin.clone(), path, branch: None, base: None, is_present: true });
                if !is_link {
                    entries.skip_current_dir();
                }
            }
        }
        all.extend(recorded.map(|tree| Self { is_present: tree.path.exists(), ..tree }));
        Ok(all)
    }

    /// Why it must stay, if it holds work that exists nowhere else. A commit on a branch outlives it.
    pub(crate) fn objection(&self) -> Option<String> {
        let loss = || {
            let origin = Repo::open(&self.origin)?;
            anyhow::Ok(origin.lost_with(&self.path)?.map(|loss| loss.to_string()))
        };
        let why = self.path.exists().then(|| loss().unwrap_or_else(|error| Some(format!("{error:#}"))))??;
        Some(format!("`{}` may hold work that exists nowhere else: {why}", self.path.display()))
    }

    /// Its branch goes too, if that has no commit of its own.
    pub(crate) fn remove(&self, by_force: bool) -> Result<()> {
        let origin = match Repo::open(&self.origin) {
            Err(_) if by_force || !self.path.exists() => return Ok(()),
            origin => origin?,
        };
        if by_force {
            origin.discard_worktree(&self.path)?;
        } else if self.path.exists() {
            origin.remove_worktree(&self.path)?;
        }
        if let (Some(branch), Some(base)) = (&self.branch, &self.base)
            && let Some(head) = origin.branch_head(branch)?
            && branch != base
            && origin.branch_owner(branch)?.is_none()
            && origin.is_kept(&head, Keepers::new(&[base]))?
        {
            origin.delete_branch(branch)?;
        }
        Ok(())
    }
}
