//! `--worktree`: a checkout of the run's own, so that the operator's stays as it is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use workhorse_files::{MIB, json, read_text_if_present};
use workhorse_kit::git::Repo;
use workhorse_process::Exec;

use super::{Args, Target};
use crate::App;
use crate::config::Source;
use crate::environment::Environment;

const FILE: &str = "worktree.json";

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
        let (origin, tree) = (Repo::open(&self.origin)?, Repo::open(&self.path)?);
        let kept = |why: &str| Ok(format!("the worktree {} is kept: {why}", self.path.display()));
        if !tree.is_clean()? {
            return kept("it has uncommitted changes");
        }
        // The workflow may have moved on to a branch of its own.
        let branch_head = origin.branch_head(&self.branch)?;
        let heads =
            [(tree.current_branch()?, tree.head()?), (Some(self.branch.clone()), branch_head.clone())];
        for (name, head) in heads.into_iter().filter_map(|(name, head)| Some((name, head?))) {
            if !self.is_merged(&origin, &head)? && !is_pushed(&origin, &head)? {
                let name = name.unwrap_or_else(|| head.short().to_owned());
                return kept(&format!("merge or push `{name}`, then remove it with `git worktree remove`"));
            }
        }
        origin.remove_worktree(&self.path)?;
        if branch_head.map_or(Ok(true), |head| self.is_merged(&origin, &head))? {
            origin.delete_branch(&self.branch)?;
            return Ok("the worktree and its branch held no unmerged work, and are removed".into());
        }
        Ok(format!("the worktree is removed; its work is pushed, and on the branch `{}`", self.branch))
    }

    fn is_merged(&self, origin: &Repo, commit: &str) -> Result<bool> {
        Ok(origin.is_ancestor(commit, &self.base)? || origin.is_ancestor(commit, "HEAD")?)
    }
}

fn is_pushed(repo: &Repo, commit: &str) -> Result<bool> {
    #[expect(clippy::disallowed_methods, reason = "our own git")]
    let git = Exec::new("git").dir(repo.root()).args([
        "for-each-ref",
        "--count=1",
        "--contains",
        commit,
        "refs/remotes",
    ]);
    let holders = git.run().context("cannot tell whether the worktree's commits are pushed")?;
    Ok(holders.success() && !holders.stdout.text().trim().is_empty())
}
