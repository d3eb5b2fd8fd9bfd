//! Where a lane works: a worktree of each repository, laid out as the checkouts are.

use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::git::{Hooks, Repo, Sha};
use workhorse_kit::workspace::Workspace;

use crate::shared::branches::{Branch, docs_repo};
use crate::shared::paths::{LANE_WORKSPACE_FILE, lanes_folder};
use crate::shared::story::Story;

/// Its paths are absolute, as those that link a worktree to its repository are.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Worktrees {
    pub(super) slug: String,
    epic: String,
    /// Holds all of this lane, and nothing else.
    pub(super) folder: PathBuf,
    /// The book's is the last, since it says that the story is done.
    pub(super) trees: Vec<Tree>,
    /// The workspace's folders: each one's name, its place in the checkout, and its place here.
    pub(super) members: Vec<(String, PathBuf, PathBuf)>,
    repo_dir: PathBuf,
    docs_root: PathBuf,
    has_workspace_file: bool,
}

/// One repository's worktree.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Tree {
    pub(super) name: String,
    /// The checkout that the run was started in.
    pub(super) main: PathBuf,
    pub(super) path: PathBuf,
    pub(super) holds_book: bool,
}

/// Refuses a workspace that cannot be built in lanes.
pub(crate) fn check_workspace(at: &Paths, lanes_dir: &str) -> Result<()> {
    Worktrees::plan(at, lanes_dir, &Story::stub()).map(drop)
}

impl Worktrees {
    /// Makes nothing yet.
    pub(super) fn plan(at: &Paths, lanes_dir: &str, story: &Story) -> Result<Self> {
        let (workspace, repo_dir) = (Workspace::of(at)?, fs_err::canonicalize(&at.repo_dir)?);
        let (docs, mut repos) = (docs_repo(&workspace)?, workspace.repos()?);
        repos.sort_by_key(|repo| *repo == docs);
        let holder = |path: &Path| repos.iter().find(|repo| path.starts_with(repo.git.root()));
        if let Some(member) = workspace.members().iter().find(|member| holder(&member.path).is_none()) {
            bail!("lanes need every folder in git, and `{}` is not; run with lanes=1", member.name);
        }
        for repo in &repos {
            ensure!(repo.git.head()?.is_some(), "lanes start from a commit, and `{}` has none", repo.name);
            if let Some(outer) = repo.git.root().parent().and_then(holder) {
                bail!(
                    "lanes cannot nest repositories, and `{}` lies in `{}`; run with lanes=1",
                    repo.name,
                    outer.name
                );
            }
        }

        let parent = if lanes_dir.is_empty() { docs.git.root().join("..") } else { repo_dir.join(lanes_dir) };
        let parent = fs_err::canonicalize(parent).context("the param `lanes_dir` must name a folder")?;
        if let Some(repo) = holder(&parent) {
            bail!("worktrees cannot lie in `{}`; set `lanes_dir` to a folder outside it", repo.name);
        }
        let folder = lanes_folder(&parent, docs.git.root()).join(&story.slug);
        let holds_all = |outer: &&Path| {
            holder(outer).is_none() && repos.iter().all(|repo| repo.git.root().starts_with(outer))
        };
        let anchor = repo_dir.ancestors().find(holds_all).context("the workspace has no common folder")?;
        let here = |path: &Path| -> PathBuf {
            folder.components().chain(path.components().skip(anchor.components().count())).collect()
        };

        let trees = repos.iter().map(|repo| Tree {
            name: repo.name.clone(),
            main: repo.git.root().to_owned(),
            path: here(repo.git.root()),
            holds_book: *repo == docs,
        });
        let members = workspace.members().iter().map(|it| (it.name.clone(), it.path.clone(), here(&it.path)));
        Ok(Self {
            slug: story.slug.clone(),
            epic: story.epic.clone(),
            trees: trees.collect(),
            members: members.collect(),
            repo_dir: here(&repo_dir),
            docs_root: here(workspace.docs_root()),
            has_workspace_file: at.workspace_file.is_some(),
            folder: folder.clone(),
        })
    }

    /// The paths for whatever works in the lane.
    pub(super) fn paths(&self) -> Paths {
        let mut paths = Paths::of_repo(&self.repo_dir);
        paths.docs_path = Some(self.docs_root.clone());
        paths.workspace_file = self.has_workspace_file.then(|| self.folder.join(LANE_WORKSPACE_FILE));
        paths
    }

    pub(super) fn branch(&self) -> Branch {
        Branch::Lane { epic: self.epic.clone(), story: self.slug.clone() }
    }

    pub(super) fn epic_branch(&self) -> Branch {
        Branch::Epic(self.epic.clone())
    }

    /// Where the epic stands in a repository. One that no story has changed is still at its own head.
    pub(super) fn epic_head(&self, tree: &Tree) -> Result<Sha> {
        let (git, epic) = (Repo::open(&tree.main)?, self.epic_branch());
        let (name, (key, value)) = (epic.name(), epic.mark());
        let has_work = || -> Result<bool> {
            let Some(head) = git.branch_head(&name)? else { return Ok(false) };
            Ok(!git.commits_with_trailer(Some("HEAD"), &head, key, value)?.is_empty())
        };
        ensure!(
            git.current_branch()?.as_ref() == Some(&name) || !(tree.holds_book || has_work()?),
            "`{}` has left `{name}`, which the lanes build on; check that branch out again, then resume",
            tree.main.display()
        );
        Ok(git.require("HEAD")?)
    }

    /// Puts all that a worktree holds on the lane's branch, unchecked, and gives that branch's head.
    pub(super) fn keep_work(&self, tree: &Tree) -> Result<Sha> {
        self.clear_markers(&tree.git()?)?;
        self.commit(tree, &format!("keep unchecked work of {}", self.slug), Hooks::Skip)
    }

    /// Once committed, a marker would pass for text. So a file that has one gets the epic's version: the
    /// story's is in the lane's history, and what stood there is set aside.
    fn clear_markers(&self, git: &Repo) -> Result<()> {
        let Some(merged) = git.merging()? else { return Ok(()) };
        git.accept_resolutions()?;
        let epic =
            if git.current_branch()? == Some(self.branch().name()) { merged } else { git.require("HEAD")? };
        let aside = self.aside("unresolved");
        for path in git.unresolved()? {
            workhorse_files::replace(&aside.join(&path), fs_err::read(git.root().join(&path))?)?;
            git.take_from(&epic, &path)?;
            warn!(
                "`{path}` was in conflict, and has the epic's version; it is saved under `{}`",
                aside.display()
            );
        }
        Ok(())
    }

    /// A new place, beside the lane, for files that it cannot keep.
    pub(super) fn aside(&self, why: &str) -> PathBuf {
        self.folder.with_file_name(format!("{}.{why}-{}", self.slug, jiff::Timestamp::now().as_millisecond()))
    }

    /// Commits all that a worktree holds, concluding any merge, and leaves it on the lane's branch.
    pub(super) fn commit(&self, tree: &Tree, description: &str, hooks: Hooks) -> Result<Sha> {
        let (git, branch) = (tree.git()?, self.branch().name());
        let has_left = git.current_branch()?.as_ref() != Some(&branch);
        if has_left {
            let was = git.require(&format!("refs/heads/{branch}"))?;
            if git.merging()?.as_ref() != Some(&was) && !git.is_ancestor(&was, "HEAD")? {
                // A join was cut short before its merge began, or that merge was aborted.
                ensure!(
                    git.uncommitted()?.is_empty() && git.is_ancestor("HEAD", &self.epic_head(tree)?)?,
                    "`{}` has left `{branch}` and holds other work; get that onto the branch, then resume",
                    tree.path.display()
                );
                git.switch(&branch)?;
                return Ok(was);
            }
        }
        let message = self.branch().sign(Message::new(Kind::Chore, &tree.name, description), &self.slug);
        git.commit_everything(&message.styled(&git, &[])?.to_string(), hooks)?;
        if has_left {
            git.reset_branch(&branch, "HEAD")?;
        }
        Ok(git.require("HEAD")?)
    }
}

impl Tree {
    /// The worktree itself, and never a repository further up.
    pub(super) fn git(&self) -> Result<Repo> {
        ensure!(self.exists(), "the worktree `{}` is gone", self.path.display());
        Ok(Repo::open(&self.path)?)
    }

    pub(super) fn exists(&self) -> bool {
        self.path.join(".git").is_file()
            && Repo::open(&self.path).is_ok_and(|git| git.root() == self.path && !git.is_half_made())
    }
}
