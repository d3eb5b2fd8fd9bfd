//! Telling a flow's own changes from the unfinished work that was there before it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::git::{Dirty, Repo, RepoPath, Result, Sha};
use crate::workspace::NamedRepo;

const BY_PRODUCTS: [&str; 7] = [
    "__pycache__",
    ".pytest_cache",
    ".nyc_output",
    "__screenshots__",
    "blob-report",
    "playwright-report",
    "test-results",
];

/// The state of some repos before a flow touched them, by repo name.
///
/// A path is **inherited** while it is exactly as recorded. Everything else that differs from the recorded
/// HEAD, committed since or not, is an **own change**; run directories and tools' by-products are neither.
/// A repo with no record, as in the default, inherits nothing and is compared with its HEAD.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Baseline(BTreeMap<String, Record>);

/// One repo as it was found.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
struct Record {
    /// The commit that was checked out, if there was one.
    head: Option<Sha>,
    /// Each modified, staged, deleted or untracked path, and what it held.
    #[serde(default)]
    dirty: BTreeMap<RepoPath, Content>,
    /// What was present but ignored. It stays inherited if the rule goes, so a `.env` is never swept up.
    #[serde(default)]
    ignored: BTreeSet<RepoPath>,
    /// The git blobs that hold copies of some dirty files.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    copies: BTreeMap<RepoPath, Sha>,
}

/// What a path holds, as far as git would care.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Content {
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

/// A flow's own changes across repos.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OwnChanges {
    /// The changed paths of each repo that has any, by repo name.
    pub repos: BTreeMap<String, Vec<RepoPath>>,
}

impl OwnChanges {
    /// Whether no repo has any.
    pub fn is_empty(&self) -> bool {
        self.repos.is_empty()
    }

    /// The changed paths of one repo.
    pub fn in_repo(&self, name: &str) -> &[RepoPath] {
        self.repos.get(name).map_or(&[], Vec::as_slice)
    }

    /// A digest of these paths and what they hold now. Staging or committing them does not change it.
    pub fn digest(&self, repos: &[NamedRepo]) -> Result<String> {
        let mut digest = Sha256::new();
        for (name, paths) in &self.repos {
            let Some(repo) = repos.iter().find(|repo| repo.name == *name) else { continue };
            for path in paths {
                let entry = (name, path, Content::of(&repo.git, path)?);
                digest.update(serde_json::to_vec(&entry).map_err(std::io::Error::from)?);
            }
        }
        Ok(hex(digest))
    }
}

/// Whose a dirty file is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// It was clean, or absent, at the baseline.
    Own,
    /// It was dirty already and has changed since.
    Mixed,
    Inherited,
}

impl Baseline {
    /// Records the repos as they are now.
    pub fn take(repos: &[NamedRepo]) -> Result<Self> {
        let records = repos.iter().map(|repo| Ok((repo.name.clone(), Record::take(&repo.git)?)));
        records.collect::<Result<_>>().map(Self)
    }

    /// As [`Self::take`], with a copy of each dirty file that is `wanted`, for [`Self::original`]. The
    /// copies are git objects that no ref leads to, so they are never pushed and git prunes them in time.
    pub fn take_with_copies(repos: &[NamedRepo], wanted: impl Fn(&Path) -> bool) -> Result<Self> {
        let mut baseline = Self::take(repos)?;
        for repo in repos {
            let Some(Record { dirty, copies, .. }) = baseline.0.get_mut(&repo.name) else { continue };
            let files =
                dirty.iter().filter(|(_, held)| matches!(held, Content::File(_) | Content::Executable(_)));
            let paths: Vec<_> = files.map(|(path, _)| path.clone()).filter(|path| wanted(path)).collect();
            *copies = paths.iter().cloned().zip(repo.git.store_blobs(&paths)?).collect();
        }
        Ok(baseline)
    }

    /// What a file held when the baseline was taken. For a dirty one with no copy, what was committed.
    pub fn original(&self, repo: &NamedRepo, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        let record = self.0.get(&repo.name);
        if record.and_then(|record| record.dirty.get(path)) == Some(&Content::Absent) {
            return Ok(None);
        }
        if let Some(copy) = record.and_then(|record| record.copies.get(path))
            && let Some(bytes) = repo.git.blob(copy)?
        {
            return Ok(Some(bytes));
        }
        self.diff_base(repo)?.map_or(Ok(None), |base| repo.git.file_at(&base, path))
    }

    /// The same inherited paths, compared from now on with each repo's present HEAD. For after a change
    /// of branch, whose commits would otherwise count as own changes.
    pub fn at_present_heads(mut self, repos: &[NamedRepo]) -> Result<Self> {
        for repo in repos {
            if let Some(record) = self.0.get_mut(&repo.name) {
                record.head = repo.git.head()?;
            }
        }
        Ok(self)
    }

    /// The same inherited paths, with one repo's own changes measured from the revision `base`.
    pub fn measured_from(mut self, repo: &NamedRepo, base: &str) -> Result<Self> {
        self.0.entry(repo.name.clone()).or_default().head = Some(repo.git.require(base)?);
        Ok(self)
    }

    /// The commit that own changes are measured from; `None` if the repo had no commit.
    pub fn diff_base(&self, repo: &NamedRepo) -> Result<Option<Sha>> {
        self.0.get(&repo.name).map_or_else(|| repo.git.head(), |record| Ok(record.head.clone()))
    }

    /// The own changes of every repo that lie neither at nor under `except`. What lies there is not looked at.
    pub fn own_changes_outside(
        &self,
        repos: &[NamedRepo],
        except: &[impl AsRef<Path>],
    ) -> Result<OwnChanges> {
        per_repo(repos, |repo| self.own_paths_outside(repo, &repo.git.those_inside(except)))
    }

    /// Those own changes that no commit holds yet.
    pub fn uncommitted(&self, repos: &[NamedRepo]) -> Result<OwnChanges> {
        per_repo(repos, |repo| self.dirty_paths(repo, &[Origin::Own, Origin::Mixed]))
    }

    /// The own changes of one repo, in path order.
    pub fn own_paths(&self, repo: &NamedRepo) -> Result<Vec<RepoPath>> {
        self.own_paths_outside(repo, &[])
    }

    /// Those that lie neither at nor under `except`. What lies there is not looked at.
    pub fn own_paths_outside(&self, repo: &NamedRepo, except: &[RepoPath]) -> Result<Vec<RepoPath>> {
        let dirty = repo.git.dirty_outside(except)?;
        let mut own = BTreeSet::from_iter(self.those_of(repo, dirty, &[Origin::Own, Origin::Mixed])?);
        if let (base, Some(head)) = (self.diff_base(repo)?, repo.git.head()?)
            && base.as_ref() != Some(&head)
        {
            for path in repo.git.paths_changed(base.as_deref(), &head)? {
                if !path.is_within(except) && self.origin(repo, &path)? != Origin::Inherited {
                    own.insert(path);
                }
            }
        }
        Ok(own.into_iter().collect())
    }

    /// The dirty paths of one repo that are somebody else's unfinished work.
    pub fn inherited(&self, repo: &NamedRepo) -> Result<Vec<RepoPath>> {
        self.dirty_paths(repo, &[Origin::Inherited])
    }

    /// The uncommitted own changes whose paths were clean at the baseline: [`Repo::restore`] can
    /// throw these away without losing a byte of anybody else's.
    pub fn restorable(&self, repo: &NamedRepo) -> Result<Vec<RepoPath>> {
        self.dirty_paths(repo, &[Origin::Own])
    }

    /// The SHA-256 of `git ls-tree -rz` over the repos, as they would be with the own changes committed,
    /// and how many inherited files make the working trees differ from that. Both pass over what lies at or
    /// under `except`. No name or place of a repo counts, so any clone of those commits gives the same.
    pub fn tree_digest(&self, repos: &[NamedRepo], except: &[impl AsRef<Path>]) -> Result<(String, usize)> {
        let (mut digest, mut inherited) = (Sha256::new(), 0);
        for repo in repos {
            let except = repo.git.those_inside(except);
            let mut own = Vec::new();
            for file in repo.git.dirty_outside(&except)?.into_iter().filter(|file| !is_by_product(file)) {
                match self.origin(repo, &file.path)? {
                    Origin::Inherited => inherited += 1,
                    Origin::Own | Origin::Mixed => own.push(file),
                }
            }
            let entries = repo.git.entries_with(&own)?;
            entries.iter().filter(|(path, _)| !path.is_within(&except)).for_each(|(_, it)| digest.update(it));
        }
        Ok((hex(digest), inherited))
    }

    pub(crate) fn origin(&self, repo: &NamedRepo, path: &RepoPath) -> Result<Origin> {
        let Some(record) = self.0.get(&repo.name) else { return Ok(Origin::Own) };
        Ok(match record.dirty.get(path) {
            Some(recorded) if *recorded == Content::of(&repo.git, path)? => Origin::Inherited,
            Some(_) => Origin::Mixed,
            None if path.ancestors().any(|folder| record.ignored.contains(folder))
                && !record.had(&repo.git, path)? =>
            {
                Origin::Inherited
            }
            None => Origin::Own,
        })
    }

    fn dirty_paths(&self, repo: &NamedRepo, origins: &[Origin]) -> Result<Vec<RepoPath>> {
        self.those_of(repo, repo.git.status()?.dirty, origins)
    }

    fn those_of(&self, repo: &NamedRepo, dirty: Vec<Dirty>, origins: &[Origin]) -> Result<Vec<RepoPath>> {
        let mut paths = vec![];
        for file in dirty {
            if !is_by_product(&file) && origins.contains(&self.origin(repo, &file.path)?) {
                paths.push(file.path);
            }
        }
        Ok(paths)
    }
}

fn per_repo(
    repos: &[NamedRepo],
    paths_of: impl Fn(&NamedRepo) -> Result<Vec<RepoPath>>,
) -> Result<OwnChanges> {
    let mut own = OwnChanges::default();
    for repo in repos {
        own.repos.insert(repo.name.clone(), paths_of(repo)?);
    }
    own.repos.retain(|_, paths| !paths.is_empty());
    Ok(own)
}

impl Record {
    fn take(repo: &Repo) -> Result<Self> {
        let files = repo.status()?.dirty.into_iter().filter(|file| !is_by_product(file));
        let dirty = files.map(|file| Content::of(repo, &file.path).map(|content| (file.path, content)));
        Ok(Self {
            head: repo.head()?,
            dirty: dirty.collect::<Result<_>>()?,
            ignored: repo.ignored()?.into_iter().filter(|path| !in_tool_folder(path)).collect(),
            copies: BTreeMap::new(),
        })
    }

    /// A tracked file can lie in an ignored folder.
    fn had(&self, repo: &Repo, path: &RepoPath) -> Result<bool> {
        self.head.as_ref().map_or(Ok(false), |head| Ok(repo.file_at(head, path)?.is_some()))
    }
}

impl Content {
    fn of(repo: &Repo, path: &RepoPath) -> Result<Self> {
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

/// A file that is already tracked is the repo's, wherever it lies.
pub(crate) fn is_by_product(file: &Dirty) -> bool {
    file.new && in_tool_folder(&file.path)
}

fn in_tool_folder(path: &Path) -> bool {
    path.ancestors()
        .any(|at| at.ends_with(".agents/runs") || BY_PRODUCTS.iter().any(|name| at.ends_with(name)))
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

fn hex(digest: Sha256) -> String {
    crate::git::hex(&digest.finalize())
}
