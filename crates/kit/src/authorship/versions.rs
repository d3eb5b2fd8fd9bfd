//! What a path holds at one time, and how two changes to it combine.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::{Metadata, Permissions};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use workhorse_files::MIB;

use crate::git::{
    Blobs, Mode, Reason, Repo, RepoPath, Result, Sha, Text, is_env_file, merged, with_conflicts,
};

/// Of a larger file there is no copy.
const LARGEST: u64 = 32 * MIB;
/// One snapshot copies no more than this, so that an untracked data set holds no run up.
const MOST_COPIED: u64 = 256 * MIB;
/// Two writes this close together can leave a file with the same times.
pub(super) const CLOCK_TICK: Duration = Duration::from_millis(50);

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

/// A snapshot, and what it leaves out.
pub(super) struct Look {
    pub(super) snapshot: Snapshot,
    pub(super) ignored: Vec<RepoPath>,
    /// Other repositories, and new files and folders that no commit may hold, apart from dependencies.
    pub(super) passed_over: Vec<RepoPath>,
}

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
        Ok(self.look()?.snapshot)
    }

    pub(super) fn look(&mut self) -> Result<Look> {
        let (status, ignored) = self.git.status_and_ignored()?;
        let (sifted, mut passed_over) = (self.git.sift_by_name(status.dirty)?, status.nested_repos);
        let mut paths: Vec<_> = sifted.files.into_iter().map(|file| file.path).collect();
        for held in sifted.held {
            match held.reason {
                Reason::EnvFile => paths.push(held.path),
                Reason::Dependencies => {}
                _ => passed_over.push(held.path),
            }
        }
        let is_environment = |path: &&RepoPath| is_env_file(path) && self.git.root().join(path).is_file();
        let paths = paths.into_iter().chain(ignored.iter().filter(is_environment).cloned());

        let mut plain_folder = PathBuf::new();
        let mut found: Vec<_> = paths.map(|path| (self.meta_after(&mut plain_folder, &path), path)).collect();
        let size = |meta: &Option<Metadata>| meta.as_ref().map_or(0, Metadata::len);
        if found.iter().map(|(meta, _)| size(meta)).sum::<u64>() > MOST_COPIED {
            found.sort_by(|one, other| (size(&one.0), &one.1).cmp(&(size(&other.0), &other.1)));
        }
        let mut total = 0;
        let read = |(meta, path): (_, RepoPath)| {
            total += size(&meta);
            self.read_file(&path, meta, total <= MOST_COPIED).map(|version| (path, version))
        };
        let files = found.into_iter().map(read).collect::<Result<_>>()?;
        let snapshot = Snapshot { head: self.git.head()?, branch: self.git.current_branch()?, files };
        Ok(Look { snapshot, ignored, passed_over })
    }

    pub(super) fn on_disk(&mut self, path: &RepoPath) -> Result<Version> {
        self.read_file(path, self.meta(path), true)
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

    /// Both changes to `base`, with git's markers where they meet; `None` unless both sides are text.
    pub(super) fn with_conflicts(
        &self,
        path: &RepoPath,
        [base, users, agents]: [&Version; 3],
    ) -> Result<Option<Version>> {
        let is_file = |text: &Text| text.mode != Mode::Link;
        let [Some(users), Some(agents)] = [users, agents].map(|it| self.text(path, it).filter(is_file))
        else {
            return Ok(None);
        };
        let base = self.text(path, base).map(|text| text.bytes).unwrap_or_default();
        let both = with_conflicts(&base, &users.bytes, &agents.bytes);
        both.map(|bytes| Ok(Version::Copied(users.mode, self.blobs.put(&bytes)?))).transpose()
    }

    /// A version as `reword` makes it, if it is text.
    pub(super) fn reworded(
        &self,
        path: &RepoPath,
        version: &Version,
        reword: &dyn Fn(&str) -> String,
    ) -> Result<Version> {
        let text = self.text(path, version).and_then(|it| Some((it.mode, String::from_utf8(it.bytes).ok()?)));
        text.map_or(Ok(version.clone()), |(mode, text)| {
            Ok(Version::Copied(mode, self.blobs.put(reword(&text).as_bytes())?))
        })
    }

    /// As [`Self::write`], also for a file of this checkout that is too large for a snapshot. It removes the folders
    /// that a deletion leaves empty, and waits for the disk no more than an agent's own write does.
    pub(super) fn carry(&self, path: &RepoPath, version: &Version, root: &Path) -> Result<bool> {
        let (from, to) = (self.git.root().join(path), root.join(path));
        if matches!(version, Version::Uncopied(..)) {
            let is_file = self.meta(path).is_some_and(|meta| meta.is_file());
            let is_free = is_file && self.write(root, path, &Version::Absent)?;
            return Ok(is_free
                && fs_err::create_dir_all(to.parent().unwrap_or(root))
                    .and_then(|()| fs_err::copy(from, to))
                    .is_ok());
        }
        let is_written = self.write_with(root, path, version, workhorse_files::replace_unsynced)?;
        if is_written && *version == Version::Absent {
            let gone = path
                .ancestors()
                .skip(1)
                .take_while(|folder| !self.meta(folder).is_some_and(|it| it.is_dir()));
            gone.for_each(|folder| drop(std::fs::remove_dir(root.join(folder))));
        }
        Ok(is_written)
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
        self.write_with(root, path, version, workhorse_files::replace)
    }

    fn write_with(
        &self,
        root: &Path,
        path: &RepoPath,
        version: &Version,
        replace: fn(&Path, Vec<u8>) -> std::io::Result<()>,
    ) -> Result<bool> {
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
                let is_secret = is_env_file(path) && !file.exists();
                replace(&file, bytes)?;
                let plain = file.metadata()?.mode() & if is_secret { 0o600 } else { 0o666 };
                let runs = if mode == Mode::Executable { (plain & 0o444) >> 2 } else { 0 };
                fs_err::set_permissions(&file, Permissions::from_mode(plain | runs))?;
            }
        }
        Ok(true)
    }

    /// What lies behind a linked folder is no file of this checkout, and may be one that no agent is to see.
    pub(super) fn meta(&self, path: &Path) -> Option<Metadata> {
        self.meta_after(&mut PathBuf::new(), path)
    }

    /// As [`Self::meta`], for one of a series of paths. No link is on the way to `plain_folder`, which follows them.
    fn meta_after(&self, plain_folder: &mut PathBuf, path: &Path) -> Option<Metadata> {
        let (root, folder) = (self.git.root(), path.parent().unwrap_or(path));
        if plain_folder.as_os_str() != folder {
            if folder
                .ancestors()
                .take_while(|it| !plain_folder.starts_with(it))
                .any(|it| root.join(it).is_symlink())
            {
                return None;
            }
            folder.clone_into(plain_folder);
        }
        root.join(path).symlink_metadata().ok()
    }

    fn read_file(&mut self, path: &RepoPath, meta: Option<Metadata>, may_copy: bool) -> Result<Version> {
        let full = self.git.root().join(path);
        let Some(meta) = meta.filter(|meta| !meta.is_dir() || full.join(".git").exists()) else {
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
