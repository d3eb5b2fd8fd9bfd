//! Which of a checkout's files go to and from the agent's copy.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use workhorse_files::{MIB, PathKind};

use crate::authorship::versions::{Files, Look, Snapshot, Version, Versions};
use crate::git::{RepoPath, Result};

/// An ignored folder with more new files or bytes than this is not copied.
const MOST_IN_ONE: Amount = Amount { files: 500, bytes: 16 * MIB };
const MOST_IN_ALL: Amount = Amount { files: 2000, bytes: 64 * MIB };

#[derive(Clone, Copy)]
struct Amount {
    files: usize,
    bytes: u64,
}

/// How a checkout differs from its commit.
pub(super) struct Contents {
    /// With what git does not show: small ignored files, flagged files and the files of submodules.
    pub(super) snapshot: Snapshot,
    /// Those of its files that git ignores.
    pub(super) ignored: BTreeSet<RepoPath>,
    /// What is too large to copy, and other repositories; with whether git ignores it.
    pub(super) bulky: BTreeMap<RepoPath, bool>,
}

impl Contents {
    /// It leaves out dependencies and build output, of which each checkout has its own. `plan` is never bulky, and
    /// nor is what has grown little by little from the files that are `known`.
    pub(super) fn of(versions: &mut Versions, look: Look, plan: &[RepoPath], known: &Files) -> Result<Self> {
        let (Look { mut snapshot, passed_over, ignored }, git) = (look, versions.git.clone());
        let flagged = git.with_flagged(Vec::new(), &[])?.into_iter().map(|file| file.path);
        let mut files: Vec<_> = flagged.chain(git.dirty_in_submodules()?).collect();
        let (mut bulky, mut unseen, mut left) = (BTreeMap::new(), BTreeSet::new(), MOST_IN_ALL);

        let is_a_tools = |path: &RepoPath| {
            path.ancestors().any(|folder| PathKind::of_folder(git.root(), folder).is_some())
                || path.extension().is_some_and(|end| end == "o" || end == "pyc")
        };
        let ignored = ignored.into_iter().filter(|path| !is_a_tools(path)).map(|path| (path, true));
        for (entry, is_ignored) in ignored.chain(passed_over.into_iter().map(|path| (path, false))) {
            let is_plan = entry.is_within(plan) || plan.iter().any(|path| path.starts_with(&entry));
            let mut taken = Amount { files: 0, bytes: 0 };
            let fits = |path: &RepoPath, bytes: u64| {
                if !is_plan && !known.contains_key(path) {
                    taken = Amount { files: taken.files + 1, bytes: taken.bytes + bytes };
                }
                [left, MOST_IN_ONE].iter().all(|room| taken.files <= room.files && taken.bytes <= room.bytes)
            };
            if let Some(found) = files_of(git.root(), &entry, fits) {
                left = Amount { files: left.files - taken.files, bytes: left.bytes - taken.bytes };
                unseen.extend(found.iter().filter(|_| is_ignored).cloned());
                files.extend(found);
            } else {
                bulky.insert(entry, is_ignored);
            }
        }
        for path in files {
            let version = versions.on_disk(&path)?;
            snapshot.files.insert(path, version);
        }
        Ok(Self { snapshot, ignored: unseen, bulky })
    }
}

/// The paths at which two snapshots of one checkout differ, with what each held in the first.
pub(super) fn differences(
    versions: &Versions,
    before: &Snapshot,
    after: &Snapshot,
) -> Result<Vec<(RepoPath, Version)>> {
    let mut paths: BTreeSet<_> = before.files.keys().chain(after.files.keys()).cloned().collect();
    if let Some(head) = after.head.as_ref().filter(|_| after.head != before.head) {
        paths.extend(versions.git.paths_changed(before.head.as_deref(), head)?);
    }
    let now = versions.of(after, &paths)?;
    Ok(versions.of(before, &paths)?.into_iter().filter(|(path, was)| !was.is(&now[path])).collect())
}

/// The files at or under `entry`. `None` if it holds a repository, or unless each file `fits`, given its size.
fn files_of(
    root: &Path,
    entry: &RepoPath,
    mut fits: impl FnMut(&RepoPath, u64) -> bool,
) -> Option<Vec<RepoPath>> {
    let mut files = Vec::new();
    let mut walk = walkdir::WalkDir::new(root.join(entry)).follow_root_links(false).into_iter();
    while let Some(found) = walk.next() {
        // Another program may be writing there.
        let Ok(found) = found else { continue };
        let (path, kind) = (RepoPath::of(found.path().strip_prefix(root).ok()?), found.file_type());
        if kind.is_dir() && found.path().join(".git").exists() {
            return None;
        } else if kind.is_dir() && found.depth() > 0 && PathKind::of_folder(root, &path).is_some() {
            walk.skip_current_dir();
        } else if kind.is_file() || kind.is_symlink() {
            if !fits(&path, found.metadata().map_or(0, |it| it.len())) {
                return None;
            }
            files.push(path);
        }
    }
    Some(files)
}
