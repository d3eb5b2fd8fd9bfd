//! Two versions of a folder, in the form in which QA is handed them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use workhorse_qa::diff::{Changes, DiffError, FileDiff, Side, Version, WORKTREE};

use super::patch::changed_lines;
use super::store::{Entry, EntryKind, Store, damaged};
use super::{Error, Repo, RepoPath, Result, Sha};
use crate::known::Known;

/// Only this much of a file is read; no source file comes near it.
const READ_LIMIT: usize = 16 * 1024 * 1024;

/// A folder of a repository at one revision, and at another or as it is now.
pub struct Comparison {
    repo: Repo,
    store: Store,
    /// From the top of the working tree down to the folder.
    prefix: RepoPath,
    revisions: [String; 2],
    /// The trees. The head has none when it is the working tree.
    base: Sha,
    head: Option<Sha>,
}

impl Comparison {
    /// Compares `folder` between two revisions. `head` may be [`WORKTREE`].
    pub fn open(folder: &Path, base: &str, head: &str) -> Result<Self> {
        let repo = Repo::open(folder)?;
        let store = repo.stored();
        let tree = |rev: &str| match store.tree_id(rev)? {
            Some(tree) => Ok(tree),
            None if rev == "HEAD" => repo.empty_tree(),
            None => Err(Error::UnknownRev { rev: rev.to_owned(), dir: repo.root.clone() }),
        };
        let revisions = [base, head].map(str::to_owned);
        let (base, head) = (tree(base)?, (head != WORKTREE).then(|| tree(head)).transpose()?);
        Ok(Self { prefix: repo.relative(fs_err::canonicalize(folder)?)?, repo, store, revisions, base, head })
    }

    fn diffs(&self, only: Option<&[String]>, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<FileDiff>> {
        let only = only.map(|paths| self.repo.those_inside(paths.iter().map(|path| self.prefix.join(path))));
        if only.as_ref().is_some_and(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let mut paths = match only {
            // Each is read on both sides, so git need not be asked which have changed.
            Some(files) if !self.has_folder_among(&files)? => files.into_iter().collect(),
            only => self.changed_within(only)?,
        };
        paths.retain(|path| self.local(path).is_some_and(|path| wanted(&path)));

        let filtered = self.repo.filtered(&paths)?;
        let mut sides = BTreeMap::new();
        for path in &paths {
            let side = |version| self.side(version, path, filtered.contains(path));
            sides.insert(path.clone(), FileDiff { base: side(Version::Base)?, head: side(Version::Head)? });
        }
        self.pair_renames(&mut sides)?;
        let mut files = Vec::new();
        for mut file in sides.into_values() {
            let [old, new] =
                [&file.base, &file.head].map(|side| side.as_ref().map(|it| (&it.path, &it.bytes)));
            if old == new {
                continue;
            }
            let [old, new] = [old, new].map(|side| side.map_or(&[][..], |(_, bytes)| bytes));
            let lines = changed_lines(old, new)?;
            for (side, lines) in [&mut file.base, &mut file.head].into_iter().zip(lines) {
                if let Some(side) = side {
                    side.lines = lines;
                }
            }
            files.push(file);
        }
        files.sort_by(|one, other| one.path().cmp(other.path()));
        Ok(files)
    }

    /// Whether one of `paths` is a folder in either version.
    fn has_folder_among(&self, paths: &[RepoPath]) -> Result<bool> {
        for path in paths {
            if self.head.is_none() && self.repo.root.join(path).is_dir() {
                return Ok(true);
            }
            for tree in [&self.base].into_iter().chain(&self.head) {
                if self.store.entry(tree, path)?.is_some_and(|entry| entry.kind == EntryKind::Folder) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The paths that may differ, at or under `only` these if any are given.
    fn changed_within(&self, only: Option<Vec<RepoPath>>) -> Result<BTreeSet<RepoPath>> {
        let (committed, dirty) = if let Some(head) = &self.head {
            (head.clone(), Vec::new())
        } else {
            let scope = only.as_deref().unwrap_or(std::slice::from_ref(&self.prefix));
            (self.repo.tree_of(self.repo.head()?.as_ref())?, self.repo.dirty_within(scope)?)
        };
        let mut paths: BTreeSet<_> = dirty.into_iter().map(|file| file.path).collect();
        paths.extend(self.repo.paths_changed(Some(&self.base), &committed)?);
        if let Some(only) = only {
            // An index flag may hide one of them from git.
            paths.extend(only.iter().filter(|_| self.head.is_none()).cloned());
            let scope: HashSet<_> = only.into_iter().collect();
            paths.retain(|path| path.ancestors().any(|at| scope.contains(at)));
        }
        Ok(paths)
    }

    /// Gives each added file that git takes for a renamed one the base side of the deleted file.
    fn pair_renames(&self, files: &mut BTreeMap<RepoPath, FileDiff>) -> Result<()> {
        if files.values().all(|file| file.base.is_some()) || files.values().all(|file| file.head.is_some()) {
            return Ok(());
        }
        let present = || {
            self.repo.tree_with(&self.repo.dirty_within(&files.keys().map(|it| &**it).collect::<Vec<_>>())?)
        };
        let head = self.head.clone().map_or_else(present, Ok)?;
        for [from, to] in &self.repo.renames(&self.base, &head)? {
            if files.contains_key(to)
                && let Some(old) = files.remove(from)
                && let Some(new) = files.get_mut(to)
            {
                new.base = old.base;
            }
        }
        Ok(())
    }

    fn side(&self, version: Version, path: &RepoPath, is_filtered: bool) -> Result<Option<Side>> {
        let bytes = match self.tree(version) {
            None => on_disk(&self.repo.root.join(path))?,
            Some(tree) => match self.store.entry(tree, path)?.filter(|entry| entry.kind == EntryKind::File) {
                // What Git LFS holds is not worth a download: its pointer says that it is no source.
                Some(entry) if is_filtered => Some(self.repo.checked_out(&entry.id, path)?),
                Some(entry) => Some(self.store.read(&entry.id)?.ok_or_else(|| damaged(&entry.id))?),
                None => None,
            },
        };
        Ok(bytes.zip(self.local(path)).map(|(mut bytes, path)| {
            bytes.truncate(READ_LIMIT);
            Side { path, bytes, lines: Vec::new() }
        }))
    }

    fn committed_under(
        &self,
        tree: &Sha,
        folder: &str,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        // A story reads its base's book several times.
        static LAST: Known<Vec<Sha>, Vec<Vec<u8>>> = Known::keeping(1);
        let top = self.store.entry(tree, &self.prefix.join(folder))?;
        let mut pending = Vec::from_iter(top.map(|entry| (PathBuf::from(folder), entry)));
        let (mut paths, mut ids) = (Vec::new(), Vec::new());
        while let Some((path, Entry { kind, id, .. })) = pending.pop() {
            if kind == EntryKind::Folder {
                let folder = self.store.folder(&id)?;
                pending.extend(folder.iter().rev().map(|(name, entry)| (path.join(name), entry.clone())));
            } else if let Some(path) = path.to_str().filter(|path| kind == EntryKind::File && wanted(path)) {
                paths.push(path.to_owned());
                ids.push(id);
            }
        }
        let read = || {
            let all = self.store.read_all(&ids)?.into_iter().zip(&ids);
            all.map(|(bytes, id)| bytes.ok_or_else(|| damaged(id))).collect::<Result<_>>()
        };
        Ok(paths.into_iter().zip(LAST.or_find(ids.clone(), read)?).collect())
    }

    fn present_under(&self, folder: &str, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<(String, Vec<u8>)>> {
        let (root, mut files) = (self.root(), Vec::new());
        for file in walkdir::WalkDir::new(root.join(folder)).sort_by_file_name().into_iter().flatten() {
            let path = file.path().strip_prefix(&root).ok().and_then(Path::to_str);
            if let Some(path) = path.filter(|path| wanted(path)) {
                files.extend(on_disk(file.path())?.map(|bytes| (path.to_owned(), bytes)));
            }
        }
        Ok(files)
    }

    fn tree(&self, version: Version) -> Option<&Sha> {
        match version {
            Version::Base => Some(&self.base),
            Version::Head => self.head.as_ref(),
        }
    }

    /// A path as seen from the folder, if it lies in it.
    fn local(&self, path: &RepoPath) -> Option<String> {
        Some(path.strip_prefix(&self.prefix).ok()?.to_string_lossy().into_owned())
    }

    fn told<T>(&self, result: Result<T>) -> Result<T, DiffError> {
        result.map_err(|error| DiffError::new(self.root(), &error))
    }
}

impl Changes for Comparison {
    fn root(&self) -> PathBuf {
        self.repo.root.components().chain(self.prefix.components()).collect()
    }

    fn revision(&self, version: Version) -> &str {
        &self.revisions[usize::from(version == Version::Head)]
    }

    fn files(
        &self,
        only: Option<&[String]>,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<FileDiff>, DiffError> {
        self.told(self.diffs(only, wanted))
    }

    fn read(&self, version: Version, path: &str) -> Result<Option<Vec<u8>>, DiffError> {
        let Ok(path) = self.repo.relative(self.prefix.join(path)) else { return Ok(None) };
        Ok(self.told(self.side(version, &path, false))?.map(|side| side.bytes))
    }

    fn read_under(
        &self,
        version: Version,
        folder: &str,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<(String, Vec<u8>)>, DiffError> {
        self.told(match self.tree(version) {
            Some(tree) => self.committed_under(tree, folder, wanted),
            None => self.present_under(folder, wanted),
        })
    }

    fn is_untracked(&self, path: &str) -> Result<bool, DiffError> {
        let path = self.told(self.repo.relative(self.prefix.join(path)))?;
        let list = self.repo.git("ls-files").args(["-z", "--others", "--exclude-standard"]);
        Ok(!self.told(list.paths(&[path]).run())?.is_empty())
    }

    fn files_that_say(&self, text: &str) -> Result<Vec<String>, DiffError> {
        let found = self.told(self.repo.files_holding(text, &self.prefix))?;
        Ok(found.iter().filter_map(|path| self.local(path)).collect())
    }
}

/// A regular file's content, if there is one.
fn on_disk(file: &Path) -> Result<Option<Vec<u8>>> {
    let Some(meta) = file.symlink_metadata().ok().filter(std::fs::Metadata::is_file) else { return Ok(None) };
    let mut bytes = Vec::with_capacity(usize::try_from(meta.len()).unwrap_or(READ_LIMIT).min(READ_LIMIT));
    fs_err::File::open(file)?.take(READ_LIMIT as u64).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}
