//! How the working tree differs from HEAD.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use super::look::Line;
use super::since::MOST_PATHS;
use super::store::{EntryKind, Folder};
use super::unseen::Flag;
use super::{Repo, RepoPath, Result, Text};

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
    /// The index flag that hides the change from git.
    pub(crate) flag: Option<Flag>,
    /// What to commit in place of the file, which holds somebody else's lines too.
    pub(crate) part: Option<Text>,
}

impl Repo {
    /// Reads the status without taking a lock or writing anything.
    pub fn status(&self) -> Result<Status> {
        self.status_of(Vec::new)
    }

    /// The dirty files that lie neither at nor under `except`. What does lie there costs at most one look.
    /// A path that is neither on disk nor in HEAD changes nothing, and may be left out.
    pub(crate) fn dirty_outside(&self, except: &[RepoPath]) -> Result<Vec<Dirty>> {
        // In a sparse checkout, such a path can be a staged addition.
        let may_skip = !except.is_empty() && !self.is_sparse();
        // Git walks the folders that a path excludes, so it is given all the others; failing that, the whole tree.
        let others =
            || may_skip.then(|| self.others(Path::new(""), except).ok()).flatten().unwrap_or_default();
        let mut dirty = self.status_of(others)?.dirty;
        dirty.retain(|file| !file.path.is_within(except));
        Ok(dirty)
    }

    /// Paths that cover what `folder` holds, on disk or in HEAD, and as little of `except` as they can.
    fn others(&self, folder: &Path, except: &[RepoPath]) -> Result<Vec<RepoPath>> {
        let committed = self.entries_in_head(folder)?;
        let mut names: BTreeSet<_> = committed.keys().cloned().collect();
        for entry in fs_err::read_dir(self.root.join(folder))? {
            names.insert(entry?.file_name());
        }
        let mut others = vec![];
        for name in names.iter().filter(|name| *name != ".git") {
            let path = self.relative(folder.join(name))?;
            let full = self.root.join(&path);
            let is_plain_folder = || {
                full.symlink_metadata().is_ok_and(|meta| meta.is_dir())
                    && !full.join(".git").exists()
                    && committed.get(name).is_none_or(|entry| entry.kind == EntryKind::Folder)
            };
            if path.is_within(except) {
                continue;
            }
            if except.iter().any(|inner| inner.starts_with(&path)) && is_plain_folder() {
                others.extend(self.others(&path, except)?);
            } else {
                others.push(path);
            }
        }
        Ok(others)
    }

    fn entries_in_head(&self, folder: &Path) -> Result<Rc<Folder>> {
        let store = self.stored();
        let Some(head) = store.commit_id("HEAD")? else { return Ok(Rc::default()) };
        store
            .entry(&store.tree_of(&head)?, folder)?
            .map_or(Ok(Rc::default()), |entry| store.folder(&entry.id))
    }

    /// It covers at least what `scope` gives, or with no paths the whole tree.
    fn status_of(&self, scope: impl FnOnce() -> Vec<RepoPath>) -> Result<Status> {
        let few = || Some(scope()).filter(|paths| paths.len() <= MOST_PATHS).unwrap_or_default();
        Ok(Self::read_status(&self.look(false, few)?))
    }

    /// The dirty files and what [`Self::ignored`] gives, from one look at the tree.
    pub(crate) fn dirty_and_ignored(&self) -> Result<(Vec<Dirty>, Vec<RepoPath>)> {
        self.status_and_ignored().map(|(status, ignored)| (status.dirty, ignored))
    }

    pub(crate) fn status_and_ignored(&self) -> Result<(Status, Vec<RepoPath>)> {
        let lines = self.look(true, Vec::new)?;
        let mut ignored: Vec<_> =
            lines.iter().filter(|it| it.is_ignored()).map(|it| it.path.clone()).collect();
        ignored.sort();
        Ok((Self::read_status(&lines), ignored))
    }

    fn read_status(lines: &[Line]) -> Status {
        let mut dirty = BTreeMap::<&RepoPath, Dirty>::new();
        let mut nested_repos = vec![];
        for Line { state: [index, tree], path, is_folder } in lines.iter().filter(|line| !line.is_ignored()) {
            if *is_folder {
                nested_repos.push(path.clone());
                continue;
            }
            let (new, gone) =
                (matches!(index, b'?' | b'A') || *tree == b'A', *index == b'D' || *tree == b'D');
            let file = Dirty { path: path.clone(), new, gone, flag: None, part: None };
            dirty.entry(path).and_modify(|seen| seen.gone = gone).or_insert(file);
        }
        nested_repos.sort();
        Status { dirty: dirty.into_values().collect(), nested_repos }
    }

    /// Whether nothing is modified, staged, deleted or untracked.
    pub fn is_clean(&self) -> Result<bool> {
        Ok(self.status()? == Status::default())
    }

    /// The tracked files of this name, in any folder.
    #[doc(hidden)]
    pub fn tracked_named(&self, name: &str) -> Result<Vec<RepoPath>> {
        self.git("ls-files").args(["-z", "--", &format!(":(glob)**/{name}")]).path_list()
    }

    /// The files under `folder` that hold `text`, apart from binary and ignored ones.
    #[doc(hidden)]
    pub fn files_holding(&self, text: &str, folder: &RepoPath) -> Result<Vec<RepoPath>> {
        let search = self.git("grep").args(["--untracked", "-z", "-l", "-I", "-F", "-e", text]);
        let found = search.paths(std::slice::from_ref(folder)).answer()?.unwrap_or_default();
        Ok(found.split_terminator('\0').map(|path| RepoPath::of(path.as_ref())).collect())
    }

    /// Whether an ignore rule names a file that HEAD does not have.
    pub(crate) fn ignores(&self, file: &Path) -> bool {
        let Ok(path) = self.relative(file) else { return false };
        let is_named =
            || self.git("check-ignore").args(["--quiet", "--"]).arg(Path::new(".").join(&path)).answer();
        !matches!(self.file_at("HEAD", &path), Ok(Some(_))) && matches!(is_named(), Ok(Some(_)))
    }

    /// The files and folders present that an ignore rule names.
    pub fn ignored(&self) -> Result<Vec<RepoPath>> {
        Ok(self.dirty_and_ignored()?.1)
    }

    /// The dirty files at or under `paths`.
    pub fn dirty_within(&self, paths: &[impl AsRef<Path>]) -> Result<Vec<Dirty>> {
        let paths = self.all_relative(paths)?;
        let mut dirty = self.status_of(|| paths.clone())?.dirty;
        let scope: std::collections::HashSet<_> = paths.into_iter().collect();
        dirty.retain(|file| file.path.ancestors().any(|folder| scope.contains(folder)));
        Ok(dirty)
    }
}
