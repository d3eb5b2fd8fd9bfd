//! Changes that `git status` does not show: behind an index flag, or inside a submodule.

use std::collections::BTreeSet;
use std::os::unix::fs::{FileExt, MetadataExt};

use super::{Dirty, Repo, RepoPath, Result};
use crate::known::Known;

/// An index flag that has git pass over a file in the working tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flag {
    AssumeUnchanged,
    SkipWorktree,
}

/// An entry of the index that has such a flag.
#[derive(Clone)]
struct Flagged {
    path: RepoPath,
    flag: Flag,
    id: Vec<u8>,
}

/// The end of the index's checksum, its inode, and when that last changed.
pub(super) type IndexStamp = ([u8; 20], u64, i64, i64);

impl Flagged {
    /// A record is a letter for the flags, a mode, an id and a stage, then a tab and the path.
    fn read(record: &[u8]) -> Option<Self> {
        let (flag, rest) = match record {
            [b'h', b' ', b'1', b'0', rest @ ..] => (Flag::AssumeUnchanged, rest),
            [b'S' | b's', b' ', b'1', b'0', rest @ ..] => (Flag::SkipWorktree, rest),
            _ => return None,
        };
        let mut fields = rest.splitn(2, |&byte| byte == b'\t');
        let id = fields.next()?.split(|&byte| byte == b' ').nth(1)?.to_vec();
        Some(Self { path: RepoPath::from_bytes(fields.next()?), flag, id })
    }
}

impl Repo {
    /// `dirty`, and with it the flagged files outside `except` that differ from the index.
    pub(crate) fn with_flagged(&self, mut dirty: Vec<Dirty>, except: &[RepoPath]) -> Result<Vec<Dirty>> {
        let (mut changed, mut present) = (Vec::new(), Vec::new());
        for Flagged { path, flag, id } in self.flagged()? {
            if path.is_within(except) {
                continue;
            }
            let gone = !self.root.join(&path).is_file();
            let file = Dirty { path, new: false, gone, flag: Some(flag), part: None };
            match (gone, flag) {
                (false, _) => present.push((file, id)),
                (true, Flag::AssumeUnchanged) => changed.push(file),
                // A sparse checkout leaves such files out.
                (true, Flag::SkipWorktree) => {}
            }
        }
        let paths: Vec<_> = present.iter().map(|(file, _)| file.path.clone()).collect();
        let compared = present.into_iter().zip(self.hashes(&[], &paths)?);
        changed.extend(
            compared.filter(|((_, staged), now)| staged != now.as_bytes()).map(|((file, _), _)| file),
        );
        if !changed.is_empty() {
            let paths: BTreeSet<_> = changed.iter().map(|file| file.path.clone()).collect();
            dirty.retain(|file| !paths.contains(&file.path));
            dirty.extend(changed);
            dirty.sort_by(|one, other| one.path.cmp(&other.path));
        }
        Ok(dirty)
    }

    /// Whether the index may have git pass over some file.
    pub(super) fn may_have_flags(&self) -> bool {
        self.is_sparse() || !self.flagged().is_ok_and(|files| files.is_empty())
    }

    /// The index seldom changes between two looks, and to list it costs half as much as a look.
    fn flagged(&self) -> Result<Vec<Flagged>> {
        static FLAGGED: Known<IndexStamp, Vec<Flagged>> = Known::new();
        let list = || {
            let listing = self.git("ls-files").args(["-z", "-v", "--stage"]).run()?;
            Ok(listing.split(|&byte| byte == 0).filter_map(Flagged::read).collect())
        };
        // In a sparse checkout, git takes the flag from each file that it finds on disk.
        match self.index_stamp().filter(|_| !self.is_sparse()) {
            Some(stamp) => FLAGGED.or_find(stamp, list),
            None => list(),
        }
    }

    /// `None` if there is no index, or git is set to write it without a checksum.
    pub(super) fn index_stamp(&self) -> Option<IndexStamp> {
        let (index, mut checksum) = (std::fs::File::open(self.git_dir.join("index")).ok()?, [0; 20]);
        let meta = index.metadata().ok()?;
        index.read_exact_at(&mut checksum, meta.len().checked_sub(20)?).ok()?;
        (checksum != [0; 20]).then(|| (checksum, meta.ino(), meta.ctime(), meta.ctime_nsec()))
    }

    /// Sets the flags that staging has cleared.
    pub(super) fn flag_again(&self, files: &[Dirty]) -> Result<()> {
        for (flag, option) in
            [(Flag::AssumeUnchanged, "--assume-unchanged"), (Flag::SkipWorktree, "--skip-worktree")]
        {
            let paths: Vec<_> = files
                .iter()
                .filter(|file| file.flag == Some(flag) && !file.gone)
                .map(|file| &file.path)
                .collect();
            if !paths.is_empty() {
                self.git("update-index").args([option, "-z", "--stdin"]).listed(paths).run()?;
            }
        }
        Ok(())
    }

    /// The uncommitted files of every submodule that is checked out, however deep, apart from by-products.
    pub(crate) fn dirty_in_submodules(&self) -> Result<Vec<RepoPath>> {
        let mut files = Vec::new();
        for folder in self.submodule_folders()? {
            // One that names the top, or a link to it, would be read without end.
            let is_below = |inner: &Repo| inner.root != self.root && inner.root == self.root.join(&folder);
            if let Some(inner) = Repo::find(&self.root.join(&folder))?.filter(is_below) {
                let inner = Repo { is_confined: self.is_confined, ..inner };
                let within = inner.uncommitted()?.into_iter().chain(inner.dirty_in_submodules()?);
                files.extend(within.map(|path| RepoPath::of(&folder.join(path))));
            }
        }
        Ok(files)
    }

    /// The submodules that have not been initialised, so that their folders are empty.
    pub fn missing_submodules(&self) -> Result<Vec<RepoPath>> {
        let mut folders = self.submodule_folders()?;
        folders.retain(|it| self.root.join(it).read_dir().is_ok_and(|mut files| files.next().is_none()));
        Ok(folders)
    }

    fn submodule_folders(&self) -> Result<Vec<RepoPath>> {
        if !self.root.join(".gitmodules").is_file() {
            return Ok(Vec::new());
        }
        let list =
            self.git("config").args(["-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$"]);
        let settings = list.answer()?.unwrap_or_default();
        Ok(self.those_inside(settings.split('\0').filter_map(|setting| Some(setting.split_once('\n')?.1))))
    }
}
