//! What has changed, as QA is handed it. Every path here is relative to a root, which may lie below the top of the
//! repository.

use std::path::PathBuf;

/// The name that stands for the files as they are now, untracked ones included.
pub const WORKTREE: &str = "WORKTREE";

/// Two versions of a folder. `workhorse_kit::git::Comparison` reads them from git.
pub trait Changes {
    /// The folder.
    fn root(&self) -> PathBuf;

    /// What a version is called: a revision, or [`WORKTREE`].
    fn revision(&self, version: Version) -> &str;

    /// The changed files whose path is `wanted`, in path order, with renames detected. Given `only` some
    /// paths, no others count.
    fn files(
        &self,
        only: Option<&[String]>,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<FileDiff>, DiffError>;

    /// A regular file's content in one version, if it is there.
    fn read(&self, version: Version, path: &str) -> Result<Option<Vec<u8>>, DiffError>;

    /// The path and content of each regular file under `folder` that is `wanted`.
    fn read_under(
        &self,
        version: Version,
        folder: &str,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<(String, Vec<u8>)>, DiffError>;

    /// Whether a file is there now, and neither tracked nor ignored.
    fn is_untracked(&self, path: &str) -> Result<bool, DiffError>;

    /// The text files that hold `text` now, apart from ignored ones.
    fn files_that_say(&self, text: &str) -> Result<Vec<String>, DiffError>;
}

/// A change could not be read. That never means that nothing changed.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the changes in `{}`: {why}", root.display())]
pub struct DiffError {
    root: PathBuf,
    why: String,
}

impl DiffError {
    /// Says why the changes in the folder `root` could not be read.
    pub fn new(root: PathBuf, why: &dyn std::error::Error) -> Self {
        Self { root, why: why.to_string() }
    }
}

/// One of the two versions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Version {
    /// Before the change.
    Base,
    /// After it.
    Head,
}

/// One file that differs.
#[derive(Debug)]
pub struct FileDiff {
    /// The file before, unless it is new.
    pub base: Option<Side>,
    /// The file after, unless it was deleted.
    pub head: Option<Side>,
}

/// A file in one version.
#[derive(Debug)]
pub struct Side {
    /// Where it is.
    pub path: String,
    /// What it holds.
    pub bytes: Vec<u8>,
    /// The lines that the other side lacks, from 1.
    pub lines: Vec<u32>,
}

impl Side {
    /// Its text, unless it is binary, or the pointer that Git LFS keeps in a file's place.
    pub(crate) fn text(&self) -> Option<std::borrow::Cow<'_, str>> {
        let is_opaque = self.bytes.iter().take(8000).any(|byte| *byte == 0)
            || self.bytes.starts_with(b"version https://git-lfs.github.com/spec/");
        (!is_opaque).then(|| String::from_utf8_lossy(&self.bytes))
    }
}

impl FileDiff {
    /// Its path now, or its last one.
    pub fn path(&self) -> &str {
        self.head.as_ref().or(self.base.as_ref()).map_or("", |side| &side.path)
    }
}
