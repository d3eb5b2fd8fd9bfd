//! `--worktree`: a checkout of the run's own, so that the operator's stays as it is.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use workhorse_files::{MIB, json, read_text_if_present};
use workhorse_kit::git::{self, Keepers, Repo, Unsaved};

use super::{Args, Target};
use crate::App;
use crate::config::Source;
use crate::environment::Environment;

const FILE: &str = "worktree.json";
/// A stored run without this file has a worktree's folder as the repository's name, in its journal and its plans.
const NAMED_BY_REPO: &str = "named-by-repo";

/// A run's worktree. Its record in the run directory is what makes the folder and branch the run's own.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Worktree {
    /// The checkout that it was cut from.
    origin: PathBuf,
    pub(super) path: PathBuf,
    pub(super) branch: String,
    base: String,
    #[serde(skip)]
    is_new: bool,
}

impl Worktree {
    /// Makes or finds the worktree that the run is to work in, if any, and points `target` at it.
    pub(super) fn enter(
        app: &App,
        env: &Environment,
        args: &Args,
        target: &mut Target,
    ) -> Result<Option<Self>> {
        let record = read_text_if_present(&target.dir.join(FILE), MIB)?;
        let recorded: Option<Self> = record.and_then(|text| json::from_str(&text).ok());
        let (tree, repo_dir) = if target.resumes.is_some() {
            if !target.dir.join(NAMED_BY_REPO).exists() && (recorded.is_some() || in_linked_worktree(target))
            {
                git::name_worktrees_by_their_own_folders();
            }
            ensure!(
                recorded.is_some() || !args.worktree,
                "this run is unfinished, and has no worktree; leave out --worktree, or start over with --no-cache"
            );
            let Some(tree) = recorded else { return Ok(None) };
            (tree, target.repo_dir.clone())
        } else if args.worktree {
            let repo = Repo::open(&target.repo_dir)?;
            let tree = Self::plan(app, env, args, &target.id, &repo)?;
            let is_ours =
                recorded.is_some_and(|ours| (&ours.path, &ours.branch) == (&tree.path, &tree.branch));
            let is_new = !tree.path.exists() && !repo.has_branch(&tree.branch)?;
            ensure!(
                is_ours || is_new,
                "the branch `{}` or the folder `{}` exists already; name another with --worktree-branch",
                tree.branch,
                tree.path.display()
            );
            let below_root = target.repo_dir.strip_prefix(repo.root()).unwrap_or(Path::new(""));
            let repo_dir = tree.path.join(below_root).components().collect();
            (Self { is_new, ..tree }, repo_dir)
        } else {
            return Ok(None);
        };

        Repo::open(&tree.origin)?.add_worktree(&tree.path, Some(&tree.branch), &tree.base)?;
        target.params.insert("repo_dir".into(), repo_dir.to_string_lossy().into());
        target.repo_dir = repo_dir;
        Ok(Some(tree))
    }

    fn plan(app: &App, env: &Environment, args: &Args, run_id: &str, repo: &Repo) -> Result<Self> {
        let branch =
            args.worktree_branch.clone().unwrap_or_else(|| format!("run/{}-{run_id}", app.registry.name()));
        let configured = Source::find(env, args.agent.config.as_deref()).read()?.worktree_dir;
        let folder = repo.root().join(configured.map_or("..".into(), |folder| env.with_home(&folder)));
        let name = repo.root().file_name().unwrap_or_default().to_string_lossy();
        Ok(Self {
            origin: repo.root().to_owned(),
            path: env.absolute(folder).join(format!("{name}-{}", branch.replace('/', "-"))),
            branch,
            base: args.worktree_base.clone().unwrap_or_else(|| "HEAD".into()),
            is_new: false,
        })
    }

    pub(super) fn record(&self, run_dir: &Path) -> Result<()> {
        Ok(workhorse_runs::private::write(&run_dir.join(FILE), &json::to_string(self)?)?)
    }

    /// Takes back what [`enter`](Self::enter) made for a run that was then refused.
    pub(super) fn undo(&self) -> Result<()> {
        if self.is_new {
            let origin = Repo::open(&self.origin)?;
            origin.remove_worktree(&self.path)?;
            origin.delete_branch(&self.branch)?;
        }
        Ok(())
    }

    /// Removes the worktree of a run that is done, unless work would be lost from view. Says which.
    pub(super) fn leave(&self) -> Result<String> {
        let origin = Repo::open(&self.origin)?;
        let merged_into = [self.base.as_str(), "HEAD"];
        let merged = Keepers::new(&merged_into);
        let mut merged_or_pushed = merged;
        merged_or_pushed.remotes = true;
        if let Some(unsaved) = origin.unsaved_in(&self.path, &self.branch, merged_or_pushed)? {
            let why = match unsaved {
                Unsaved::Commits(name) => {
                    format!("merge or push `{name}`, then remove it with `git worktree remove`")
                }
                other => other.to_string(),
            };
            return Ok(format!("the worktree {} is kept: {why}", self.path.display()));
        }
        origin.remove_worktree(&self.path)?;
        if origin.branch_head(&self.branch)?.map_or(Ok(true), |head| origin.is_kept(&head, merged))? {
            origin.delete_branch(&self.branch)?;
            return Ok("the worktree and its branch held no unmerged work, and are removed".into());
        }
        Ok(format!("the worktree is removed; its work is pushed, and on the branch `{}`", self.branch))
    }
}

/// Notes that a new run knows a linked worktree by its repository's name.
pub(super) fn record_naming(target: &Target) -> Result<()> {
    if target.resumes.is_none() && in_linked_worktree(target) {
        workhorse_files::replace(&target.dir.join(NAMED_BY_REPO), "")?;
    }
    Ok(())
}

fn in_linked_worktree(target: &Target) -> bool {
    target.repo_dir.ancestors().any(|folder| folder.join(".git").is_file())
}
