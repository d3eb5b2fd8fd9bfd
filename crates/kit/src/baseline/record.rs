//! One repository as a baseline found it. This is a stored format.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Origin;
use crate::authorship::{self, Share};
use crate::git::{Repo, RepoPath, Result, Sha, is_cache};

/// A record that is not `complete` lists no new file in a folder with one of these names.
const ONCE_UNLISTED: [&str; 4] = ["__screenshots__", "blob-report", "playwright-report", "test-results"];

/// One repo as it was found.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(super) struct Record {
    /// The commit that was checked out, if there was one.
    pub(super) head: Option<Sha>,
    /// Each modified, staged, deleted or untracked path, and what it held, unless snapshots know it for the user's.
    #[serde(default)]
    pub(super) dirty: BTreeMap<RepoPath, Content>,
    /// What was present but ignored, or held back by its name. It stays inherited if the rule goes, so a `.env`
    /// is never committed by accident.
    #[serde(default)]
    ignored: BTreeSet<RepoPath>,
    /// The git blobs that hold copies of some dirty files.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) copies: BTreeMap<RepoPath, Sha>,
    /// Whether `dirty` covers flagged files and submodules. If not, whose a change there is cannot be told.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) complete: bool,
    /// How often the user had moved the branch in this run when `head` was noted. Later moves take it along.
    #[serde(default, skip_serializing_if = "is_zero")]
    moves: usize,
}

/// What a path holds, as far as git would care.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Content {
    Absent,
    /// The SHA-256 of a file's bytes.
    File(String),
    /// The same, of an executable file.
    Executable(String),
    /// The SHA-256 of where a link points. It is never followed.
    Link(String),
    /// The commit that a submodule has checked out.
    Submodule(Sha),
    /// Size and time of a file that cannot be opened.
    Unreadable(u64, i64),
}

impl Record {
    pub(super) fn take(repo: &Repo) -> Result<Self> {
        let (dirty, ignored) = repo.dirty_and_ignored()?;
        let sifted = repo.sift_by_name(repo.with_flagged(dirty, &[])?)?;
        let mut record = Self::bare(repo)?;
        for path in sifted.files.into_iter().map(|file| file.path).chain(repo.dirty_in_submodules()?) {
            if !matches!(authorship::share(repo, &path)?, Share::User) {
                record.dirty.insert(path.clone(), Content::of(repo, &path)?);
            }
        }
        let is_in_cache = |path: &RepoPath| path.ancestors().any(|folder| is_cache(repo.root(), folder));
        let ignored = ignored.into_iter().filter(|path| !is_in_cache(path));
        record.ignored = ignored.chain(sifted.held.into_iter().map(|held| held.path)).collect();
        Ok(record)
    }

    /// One that inherits only what snapshots know for the user's.
    pub(super) fn bare(repo: &Repo) -> Result<Self> {
        let mut record = Self { complete: true, ..Self::default() };
        record.measure_from(repo, repo.head()?);
        Ok(record)
    }

    pub(super) fn measure_from(&mut self, repo: &Repo, head: Option<Sha>) {
        (self.head, self.moves) = (head, authorship::moves(repo).len());
    }

    /// `head` as the user's commits have moved it, and those of their moves that began at a later commit.
    pub(super) fn moved_head(&self, repo: &Repo) -> (Option<Sha>, Vec<(Sha, Sha)>) {
        let (mut head, mut later) = (self.head.clone(), Vec::new());
        for (from, to) in authorship::moves(repo).into_iter().skip(self.moves).filter(|_| self.complete) {
            if head.as_ref() == Some(&from) {
                head = Some(to);
            } else {
                later.push((from, to));
            }
        }
        (head, later)
    }

    pub(super) fn origin(&self, repo: &Repo, path: &RepoPath) -> Result<Origin> {
        let was_passed_over = |folder: &Path| {
            self.ignored.contains(folder)
                || (!self.complete && ONCE_UNLISTED.iter().any(|name| folder.ends_with(name)))
        };
        let recorded = match self.dirty.get(path) {
            Some(recorded) if *recorded == Content::of(repo, path)? => Origin::Inherited,
            Some(_) => Origin::Mixed,
            None if path.ancestors().any(was_passed_over) && !self.had(repo, path)? => Origin::Inherited,
            None => Origin::Own,
        };
        if recorded == Origin::Inherited || !self.complete {
            return Ok(recorded);
        }
        Ok(match authorship::share(repo, path)? {
            Share::Run => recorded,
            Share::User => Origin::Inherited,
            Share::Both(_) | Share::Tangled | Share::Plan => Origin::Mixed,
        })
    }

    /// A tracked file can lie in an ignored folder.
    fn had(&self, repo: &Repo, path: &RepoPath) -> Result<bool> {
        self.head.as_ref().map_or(Ok(false), |head| Ok(repo.file_at(head, path)?.is_some()))
    }
}

impl Content {
    pub(super) fn of(repo: &Repo, path: &RepoPath) -> Result<Self> {
        let full = repo.root().join(path);
        let meta = match fs_err::symlink_metadata(&full) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Self::Absent);
            }
            other => other?,
        };
        if meta.is_symlink() {
            let target = fs_err::read_link(&full)?;
            return Ok(Self::Link(hex(Sha256::new_with_prefix(target.as_os_str().as_bytes()))));
        }
        if !meta.is_file() {
            let head = if full.join(".git").exists() { Repo::open(&full)?.head()? } else { None };
            return Ok(head.map_or(Self::Absent, Self::Submodule));
        }
        Ok(match hash_file(&full) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                Self::Unreadable(meta.len(), meta.mtime())
            }
            hash if meta.mode() & 0o100 == 0 => Self::File(hash?),
            hash => Self::Executable(hash?),
        })
    }
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_zero(count: &usize) -> bool {
    *count == 0
}

fn hash_file(path: &Path) -> std::io::Result<String> {
    let (mut file, mut digest, mut block) = (fs_err::File::open(path)?, Sha256::new(), vec![0; 64 * 1024]);
    loop {
        match file.read(&mut block)? {
            0 => return Ok(hex(digest)),
            read => digest.update(&block[..read]),
        }
    }
}

pub(super) fn hex(digest: Sha256) -> String {
    hex::encode(digest.finalize())
}
