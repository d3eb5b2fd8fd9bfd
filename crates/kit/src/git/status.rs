//! How the working tree differs from HEAD.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Repo, RepoPath, Result};

/// Everything that a commit of the whole working tree would change.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// Modified, staged, deleted and untracked files, in path order.
    pub dirty: Vec<Dirty>,
    /// Untracked folders that are repositories of their own. Their files are not this one's.
    pub nested_repos: Vec<RepoPath>,
}

/// A file that differs from HEAD in the index or the working tree.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dirty {
    /// Where it is.
    pub path: RepoPath,
    /// HEAD does not have it.
    pub new: bool,
    /// Committing it would remove it.
    pub gone: bool,
}

impl Repo {
    /// Reads the status without taking a lock or writing anything.
    pub fn status(&self) -> Result<Status> {
        let mut dirty = BTreeMap::<RepoPath, Dirty>::new();
        let mut nested_repos = vec![];
        for entry in self.porcelain(["--untracked-files=all"])?.split(|&byte| byte == 0) {
            let [index, tree, b' ', name @ ..] = entry else { continue };
            let path = RepoPath::from_bytes(name);
            if name.ends_with(b"/") {
                nested_repos.push(path);
                continue;
            }
            let (new, gone) =
                (matches!(index, b'?' | b'A') || *tree == b'A', *index == b'D' || *tree == b'D');
            // After `git rm --cached` a file is listed twice: as deleted, then as untracked.
            dirty.entry(path.clone()).and_modify(|seen| seen.gone = gone).or_insert(Dirty {
                path,
                new,
                gone,
            });
        }
        Ok(Status { dirty: dirty.into_values().collect(), nested_repos })
    }

    /// Whether nothing is modified, staged, deleted or untracked.
    pub fn is_clean(&self) -> Result<bool> {
        Ok(self.status()? == Status::default())
    }

    /// The files and folders present that an ignore rule names.
    pub fn ignored(&self) -> Result<Vec<RepoPath>> {
        let listing = self.porcelain(["--untracked-files=all", "--ignored=matching"])?;
        let entries = listing.split(|&byte| byte == 0);
        Ok(entries.filter_map(|entry| entry.strip_prefix(b"!! ")).map(RepoPath::from_bytes).collect())
    }

    pub(super) fn dirty_within(&self, paths: &[impl AsRef<Path>]) -> Result<Vec<Dirty>> {
        let scope: std::collections::HashSet<_> = self.all_relative(paths)?.into_iter().collect();
        let mut dirty = self.status()?.dirty;
        dirty.retain(|file| file.path.ancestors().any(|folder| scope.contains(folder)));
        Ok(dirty)
    }

    fn porcelain<const N: usize>(&self, options: [&str; N]) -> Result<Vec<u8>> {
        let status = self.git("status").env("GIT_OPTIONAL_LOCKS", "0").args(options);
        status.args(["--porcelain=v1", "-z", "--no-renames", "--ignore-submodules=dirty"]).run()
    }
}
