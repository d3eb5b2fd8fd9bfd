//! A throwaway checkout, which leaves no trace in the repository that it is made from.

use std::io;
use std::path::{Path, PathBuf};

use super::{Repo, RepoPath, Result, Sha};

impl Repo {
    /// Checks `commit` out in a new repository at `dir`, which borrows this one's objects. No hook runs,
    /// and no other user can enter it.
    pub fn check_out_apart(&self, commit: &Sha, dir: &Path) -> Result<Self> {
        let dir = std::path::absolute(dir)?;
        super::worktree::make_private(&dir)?;
        self.git("clone")
            .usual_format()
            .args(["--quiet", "--shared", "--no-checkout", "--"])
            .arg(&self.root)
            .arg(&dir)
            .run()?;
        let apart = Self { config: vec!["core.hooksPath=/dev/null".into()], ..Self::open(&dir)? };
        apart.git("checkout").args(["--quiet", "--detach", commit]).run()?;
        Ok(apart)
    }

    /// Makes these paths of a throwaway checkout what they are in this working tree, absent ones included.
    pub fn copy_into(&self, apart: &Self, paths: &[RepoPath]) -> Result<()> {
        // All removals go first, so that a file can take a folder's place and a folder a file's.
        for path in paths {
            if let Some(old) = apart.unlinked(path) {
                remove(&old)?;
            }
        }
        for path in paths {
            if let (Some(from), Some(to)) = (self.unlinked(path), apart.unlinked(path)) {
                copy(&from, &to)?;
            }
        }
        Ok(())
    }

    /// The full path, unless the way to it leads through a link, and so perhaps out of the tree.
    fn unlinked(&self, path: &RepoPath) -> Option<PathBuf> {
        let is_linked = path.ancestors().skip(1).any(|folder| self.root.join(folder).is_symlink());
        (!is_linked).then(|| self.root.join(path))
    }
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs_err::remove_dir_all(path),
        Ok(_) => fs_err::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// Links are copied as links. What is there already stays.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let Ok(found) = from.symlink_metadata() else { return Ok(()) };
    to.parent().map(fs_err::create_dir_all).transpose()?;
    if found.is_dir() {
        for entry in fs_err::read_dir(from)? {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))?;
        }
    } else if to.symlink_metadata().is_ok() {
        return Ok(());
    } else if found.is_symlink() {
        fs_err::os::unix::fs::symlink(fs_err::read_link(from)?, to)?;
    } else if found.is_file() {
        fs_err::copy(from, to)?;
    }
    Ok(())
}
