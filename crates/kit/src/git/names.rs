//! Commit ids and repo-relative paths, in forms that survive a JSON journal.

use std::ffi::OsStr;
use std::fmt::{self, Write};
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, Repo, Result};

/// The full id of a commit. It dereferences to its hex digits, so it serves wherever a revision does.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Sha(String);

impl Sha {
    /// The first seven digits, for people to read.
    pub fn short(&self) -> &str {
        self.0.get(..7).unwrap_or(&self.0)
    }

    pub(crate) fn new(id: impl fmt::Display) -> Self {
        Self(id.to_string())
    }
}

impl Deref for Sha {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Sha {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A path from the top of a working tree. The empty path is the whole tree.
///
/// In JSON it is a plain string. A byte that is not UTF-8 is written as NUL, which no path holds,
/// and two hex digits, so every file name makes the round trip.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String", into = "String")]
pub struct RepoPath(PathBuf);

impl RepoPath {
    /// Whether this is one of `scope`, or lies under one.
    pub fn is_within(&self, scope: &[RepoPath]) -> bool {
        // Most paths differ in their first byte, and to compare whole names takes far longer.
        let may_hold =
            |folder: &Self| folder.as_bytes().first().is_none_or(|it| self.as_bytes().first() == Some(it));
        scope.iter().any(|folder| may_hold(folder) && self.starts_with(folder))
    }

    /// A path that is known to lead from the top.
    pub(crate) fn of(path: &Path) -> Self {
        Self(path.to_owned())
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        Self(OsStr::from_bytes(bytes.strip_suffix(b"/").unwrap_or(bytes)).into())
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        self.0.as_os_str().as_bytes()
    }
}

impl Repo {
    /// Where `path`, absolute or given from the top folder, lies in this working tree. It need not exist.
    pub fn relative(&self, path: impl AsRef<Path>) -> Result<RepoPath> {
        let given = path.as_ref();
        let mut full = PathBuf::new();
        for part in self.root.join(given).components() {
            match part {
                Component::ParentDir => drop(full.pop()),
                other => full.push(other),
            }
            // Links on the way to the tree are followed; those inside it are files like any other.
            if full.is_symlink() && !full.starts_with(&self.root) {
                full = fs_err::canonicalize(&full)?;
            }
        }
        match full.strip_prefix(&self.root) {
            Ok(inside) => Ok(RepoPath(inside.to_owned())),
            Err(_) => Err(Error::Outside { path: given.to_owned(), dir: self.root.clone() }),
        }
    }

    /// Those of `paths` that lie in this working tree, each as [`relative`](Self::relative) gives it.
    pub fn those_inside(&self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Vec<RepoPath> {
        paths.into_iter().filter_map(|path| self.relative(path).ok()).collect()
    }

    pub(crate) fn all_relative(&self, paths: &[impl AsRef<Path>]) -> Result<Vec<RepoPath>> {
        paths.iter().map(|path| self.relative(path)).collect()
    }
}

impl Deref for RepoPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl AsRef<Path> for RepoPath {
    fn as_ref(&self) -> &Path {
        &self.0
    }
}

impl std::borrow::Borrow<Path> for RepoPath {
    fn borrow(&self) -> &Path {
        &self.0
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.display().fmt(f)
    }
}

impl From<RepoPath> for String {
    fn from(path: RepoPath) -> Self {
        let mut text = String::new();
        for chunk in path.as_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            for byte in chunk.invalid() {
                let _ = write!(text, "\0{byte:02x}");
            }
        }
        text
    }
}

impl From<String> for RepoPath {
    fn from(text: String) -> Self {
        Self::from(text.as_str())
    }
}

impl From<&str> for RepoPath {
    fn from(text: &str) -> Self {
        let mut pieces = text.split('\0');
        let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
        for piece in pieces {
            let (hex, rest) = piece.split_at_checked(2).unwrap_or(("", piece));
            bytes.extend(u8::from_str_radix(hex, 16));
            bytes.extend(rest.as_bytes());
        }
        Self::from_bytes(&bytes)
    }
}
