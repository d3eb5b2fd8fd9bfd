//! Putting a workspace's repos on disk before a run. A restart is usually a resume, so whatever might
//! be work in progress is kept.

use std::fmt;
use std::path::{Component, Path};

use url::{ParseError, Url};

use super::{Error, Folder};
use crate::credentials::Token;
use crate::git::{self, CloneOptions, Remote, Repo, Synced};

/// Where and how folders are checked out.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Checkout<'a> {
    /// Each folder goes to `<root>/<name>`.
    pub root: &'a Path,
    /// As a clone or as a worktree.
    pub mode: SourceMode,
    /// With none, git's own credentials apply.
    pub token: Option<&'a Token>,
}

/// How a folder is made from its URL.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SourceMode {
    /// A clone of the one branch.
    #[default]
    Clone,
    /// A worktree of a local repo. It is detached, so that concurrent runs do not fight over a branch.
    Worktree,
}

/// What became of one folder. It displays as a phrase to follow the folder's name.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Prepared {
    /// It was absent and is now there.
    Created,
    /// It is a clone, now at the remote's head.
    Updated,
    /// It has no URL, or is a worktree that exists.
    Untouched,
    /// It was only fetched, because it has uncommitted work.
    KeptUncommitted,
    /// It was only fetched, because it has commits that the remote branch lacks.
    KeptUnpushed,
    /// It was only fetched, because it is on this other branch, where a resumed run expects it.
    KeptOnBranch(String),
}

impl<'a> Checkout<'a> {
    /// One into folders under `root`.
    pub fn new(root: &'a Path, mode: SourceMode, token: Option<&'a Token>) -> Self {
        Self { root, mode, token }
    }

    /// Checks out one folder. Repeating it loses nothing.
    pub fn prepare(&self, folder: &Folder) -> Result<Prepared, Error> {
        let Some(url) = folder.url.as_deref() else { return Ok(Prepared::Untouched) };
        let refuse = |reason| Err(Error::Checkout { name: folder.name.clone(), reason });
        let name = Path::new(&folder.name);
        if folder.name.is_empty() || !name.components().all(|part| matches!(part, Component::Normal(_))) {
            return refuse("its name must be a folder's, with no `..` and no leading `/`");
        }
        if holds_password(url) {
            return refuse("its URL holds a password, which git would store; pass the token in a variable");
        }

        let (dir, remote) = (self.root.join(name), Remote { url, token: self.token });
        match (self.mode, dir.join(".git").exists()) {
            (SourceMode::Clone, true) => return Ok(refresh(&Repo::open(&dir)?, remote, &folder.branch)?),
            (SourceMode::Worktree, true) => return Ok(Prepared::Untouched),
            (SourceMode::Clone, false) => {
                let options = CloneOptions { branch: Some(&folder.branch), ..CloneOptions::default() };
                Repo::clone_from(remote, &dir, options)?;
            }
            (SourceMode::Worktree, false) => {
                let Some(source) = git::local_path(url).filter(|source| source.is_dir()) else {
                    return refuse("a worktree needs a repo on this machine as its URL; use the clone mode");
                };
                let source = Repo::trusted(&source)?;
                let on_origin = source.resolve(&format!("origin/{}", folder.branch))?;
                let at = source.resolve(&folder.branch)?.or(on_origin);
                source.add_worktree(&dir, None, at.as_deref().unwrap_or(&folder.branch))?;
            }
        }
        Ok(Prepared::Created)
    }
}

fn refresh(clone: &Repo, remote: Remote, branch: &str) -> git::Result<Prepared> {
    clone.set_origin(remote.url)?;
    let head = clone.fetch_existing(remote, branch)?;
    if !clone.is_clean()? {
        return Ok(Prepared::KeptUncommitted);
    }
    if let Some(other) = clone.current_branch()?.filter(|current| current != branch) {
        return Ok(Prepared::KeptOnBranch(other));
    }
    if !clone.is_ancestor("HEAD", &head)?
        || matches!(clone.sync_base(remote, branch)?, Synced::Diverged { .. })
    {
        return Ok(Prepared::KeptUnpushed);
    }
    clone.switch(branch)?;
    Ok(Prepared::Updated)
}

/// A URL that cannot be parsed is taken to hold one if it names a user.
fn holds_password(url: &str) -> bool {
    match Url::parse(url) {
        Ok(url) => url.password().is_some(),
        Err(ParseError::RelativeUrlWithoutBase) => false,
        Err(_) => url.contains('@'),
    }
}

impl fmt::Display for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Created => f.write_str("checked out"),
            Self::Updated => f.write_str("brought up to date"),
            Self::Untouched => f.write_str("left as it is"),
            Self::KeptUncommitted => f.write_str("fetched but not moved: it has uncommitted work"),
            Self::KeptUnpushed => f.write_str("fetched but not moved: it has unpushed commits"),
            Self::KeptOnBranch(branch) => write!(f, "fetched but not moved: it is on `{branch}`"),
        }
    }
}
