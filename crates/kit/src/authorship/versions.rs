//! What a path holds at one time, and how two changes to it combine.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::{Metadata, Permissions};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use workhorse_files::MIB;

use crate::git::{Blobs, Mode, Reason, Repo, RepoPath, Result, Sha, Text, is_env_file, merged};

/// Of a larger file there is no copy.
const LARGEST: u64 = 32 * MIB;
/// One snapshot copies no more than this, so that an untracked data set holds no run up.
const MOST_COPIED: u64 = 256 * MIB;
/// Two writes this close together can leave a file with the same times.
const CLOCK_TICK: Duration = Duration::from_millis(50);

/// What a path holds. This is a stored format.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Version {
    Absent,
    /// A blob of the repository.
    Committed(Mode, Sha),
    /// A blob of the run's store, byte for byte as it was on disk.
    Copied(Mode, Sha),
    /// The size and time of something too large or unreadable, or of a submodule.
    Uncopied(u64, i64, i64),
}

impl Version {
    pub(super) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Committed(mode, id), Self::Copied(other_mode, other_id))
            | (Self::Copied(mode, id), Self::Committed(other_mode, other_id)) => {
                (mode, id) == (other_mode, other_id)
            }
            _ => self == other,
        }
    }
}

/// A checkout at one time. This is a stored format.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Snapshot {
    pub(super) head: Option<Sha>,
    pub(super) branch: Option<String>,
    /// Every other path is as `head` has it.
    pub(super) files: Files,
}

pub(super) type Files = BTreeMap<RepoPath, Version>;

/// What tells that a file has not changed since it was read.
type Stamp = (u64, u64, i64, i64);

/// Reads and writes the versions of one checkout's files.
pub(super) struct Versions {
    pub(super) git: Repo,
    blobs: Blobs,
    read: HashMap<RepoPath, (Stamp, Version)>,
}

impl Versions {
    pub(super) fn new(git: Repo, store: &Path) -> Result<Self> {
        Ok(Self { git, blobs: Blobs::open(store)?, read: HashMap::new() })
    }

    /// The checkout now. It leaves out what tools fill and what git ignores, apart from environment files.
    pub(super) fn snapshot(&mut self) -> Result<Snapshot> {
        let (dirty, ignored) = self.git.dirty_and_ignored()?;
        let sifted = self.git.sift_by_name(dirty)?;
        let held =
            sifted.held.into_iter().filter(|held| held.reason == Reason::EnvFile).map(|held| held.path);
        let ignored =
            ignored.into_iter().filter(|path| is_env_file(path) && self.git.root().join(path).is_file());
        let paths = sifted.files.into_iter().map(|file| file.path).chain(held).chain(ignored);

        let mut sized: Vec<_> = paths.map(|path| (self.meta(&path).map_or(0, |it| it.len()), path)).collect();
        sized.sort();
        let (mut files, mut total) = (Files::new(), 0);
        for (size, path) in sized {
            total += size;
            files.insert(path.clone(), self.read_file(&path, total <= MOST_COPIED)?);
        }
        Ok(Snapshot { head: self.git.head()?, branch: self.git.current_branch()?, files })
    }

    pub(super) fn on_disk(&mut self, path: &RepoPath) -> Result<Version> {
        self.read_file(path, true)
    }

    /// What a snapshot has at each of `paths`.
    pub(super) fn of(&self, snapshot: &Snapshot, paths: &BTreeSet<RepoPath>) -> Result<Files> {
        let mut files = self.committed(snapshot.head.as_ref(), paths)?;
        for (path, version) in &mut files {
            if let Some(dirty) = snapshot.files.get(path) {
                version.clone_from(dirty);
            }
        }
        Ok(files)
    }

    pub(super) fn committed(&self, commit: Option<&Sha>, paths: &BTreeSet<RepoPath>) -> Result<Files> {
        let version =
            |file: Option<_>| file.map_or(Version::Absent, |(mode, id)| Version::Committed(mode, id));
        Ok(paths.iter().cloned().zip(self.git.files_in(commit, paths)?.into_iter().map(version)).collect())
    }

    /// `base` with the changes of both sides; `None` if they meet.
    pub(super) fn merge(
        &self,
        path: &RepoPath,
        [base, one, other]: [&Version; 3],
    ) -> Result<Option<Version>> {
        if base.is(one) || one.is(other) {
            return Ok(Some(other.clone()));
        } else if base.is(other) {
            return Ok(Some(one.clone()));
        }
        let [Some(was), Some(left), Some(right)] = [base, one, other].map(|it| self.text(path, it)) else {
            return Ok(None);
        };
        let mode = if was.mode == left.mode { right.mode } else { left.mode };
        let bytes = match (was.bytes == left.bytes, was.bytes == right.bytes) {
            (true, _) => Some(right.bytes.clone()),
            (_, true) => Some(left.bytes.clone()),
            _ => merged(&was.bytes, &left.bytes, &right.bytes),
        };
        Ok(match bytes.map(|bytes| Text { mode, bytes }) {
            Some(text) if text == right => Some(other.clone()),
            Some(text) if text == left => Some(one.clone()),
            Some(text) => Some(Version::Copied(mode, self.blobs.put(&text.bytes)?)),
            None => None,
        })
    }

    /// `None` if it is no file, or there is no copy of it.
    pub(super) fn text(&self, path: &RepoPath, version: &Version) -> Option<Text> {
        let (mode, bytes) = match version {
            Version::Committed(Mode::Link, id) => (Mode::Link, self.git.blob(id).ok()??),
            Version::Committed(mode, id) => (*mode, self.git.checked_out(id, path).ok()?),
            Version::Copied(mode, id) => (*mode, self.blobs.get(id)?),
            Version::Absent | Version::Uncopied(..) => return None,
        };
        Some(Text { mode, bytes })
    }

    /// Makes `path` under `root` hold a version. Says whether it could: it needs a copy, and nothing in the way.
    pub(super) fn write(&self, root: &Path, path: &RepoPath, version: &Version) -> Result<bool> {
        let (file, text) = (root.join(path), self.text(path, version));
        let is_folder = |at: &Path| root.join(at).symlink_metadata().map(|meta| meta.is_dir()).ok();
        let mut above = path.ancestors().skip(1).filter(|folder| *folder != Path::new(""));
        let is_blocked =
            is_folder(path) == Some(true) || above.any(|folder| is_folder(folder) == Some(false));
        if is_blocked || (text.is_none() && *version != Version::Absent) {
            return Ok(false);
        }
        if file.is_symlink() || text.as_ref().is_none_or(|text| text.mode == Mode::Link) {
            workhorse_files::remove(&file)?;
        }
        match text {
            None => {}
            Some(Text { mode: Mode::Link, bytes }) => {
                fs_err::create_dir_all(file.parent().unwrap_or(root))?;
                fs_err::os::unix::fs::symlink(OsStr::from_bytes(&bytes), &file)?;
            }
            Some(Text { mode, bytes }) => {
                workhorse_files::replace(&file, bytes)?;
                let plain = file.metadata()?.mode() & if is_env_file(path) { 0o600 } else { 0o666 };
                let runs = if mode == Mode::Executable { (plain & 0o444) >> 2 } else { 0 };
                fs_err::set_permissions(&file, Permissions::from_mode(plain | runs))?;
            }
        }
        Ok(true)
    }

    fn meta(&self, path: &RepoPath) -> Option<Metadata> {
        self.git.root().join(path).symlink_metadata().ok()
    }

    fn read_file(&mut self, path: &RepoPath, may_copy: bool) -> Result<Version> {
        let full = self.git.root().join(path);
        let Some(meta) = self.meta(path).filter(|meta| !meta.is_dir() || full.join(".git").exists()) else {
            return Ok(Version::Absent);
        };
        let stamp = (meta.ino(), meta.len(), meta.ctime(), meta.ctime_nsec());
        if let Some((_, version)) = self.read.get(path).filter(|(then, _)| *then == stamp) {
            return Ok(version.clone());
        }
        let is_settled = changed_at(&full).is_some_and(|at| at + CLOCK_TICK < SystemTime::now());
        let read = if meta.is_symlink() {
            fs_err::read_link(&full).map(|to| (Mode::Link, to.into_os_string().into_encoded_bytes()))
        } else if meta.is_file() && meta.len() <= LARGEST && may_copy {
            let mode = if meta.mode() & 0o100 == 0 { Mode::File } else { Mode::Executable };
            fs_err::read(&full).map(|bytes| (mode, bytes))
        } else {
            Err(ErrorKind::FileTooLarge.into())
        };
        let version = match read {
            Ok((mode, bytes)) => Version::Copied(mode, self.blobs.put(&bytes)?),
            Err(_) => Version::Uncopied(meta.len(), meta.mtime(), meta.mtime_nsec()),
        };
        if is_settled {
            self.read.insert(path.clone(), (stamp, version.clone()));
        }
        Ok(version)
    }
}

/// When a path was last written, moved or, to judge by its folder, removed.
pub(super) fn changed_at(path: &Path) -> Option<SystemTime> {
    let meta = path.ancestors().find_map(|at| at.symlink_metadata().ok())?;
    let changed = Duration::new(meta.ctime().try_into().ok()?, meta.ctime_nsec().try_into().ok()?);
    Some(meta.modified().ok()?.max(SystemTime::UNIX_EPOCH + changed))
}
