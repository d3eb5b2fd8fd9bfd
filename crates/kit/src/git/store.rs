//! Refs and objects. They are read in process, which is quick. The `git` program reads what libgit2 cannot: a
//! repository in the reftable or SHA-256 format, and the objects that a partial clone has yet to fetch.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use git2::{ErrorCode, Oid};

use super::handle::Handle;
use super::{Error, Repo, Result, Sha, operand};

/// A repository's refs and objects, open for a series of reads.
pub(super) struct Store {
    repo: Repo,
    handle: Handle,
    /// Each is parsed once, so that looking up every file of a folder does not take quadratic time.
    folders: RefCell<HashMap<Sha, Rc<Folder>>>,
}

pub(super) type Folder = BTreeMap<OsString, Entry>;

/// A name in a committed folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Entry {
    pub(super) kind: EntryKind,
    pub(super) id: Sha,
    pub(super) is_executable: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum EntryKind {
    File,
    Link,
    Folder,
    Submodule,
}

impl Repo {
    /// Ownership was settled when the handle was made, and reads need no working tree.
    pub(super) fn stored(&self) -> Store {
        Store { repo: self.clone(), handle: Handle::open(&self.git_dir), folders: RefCell::default() }
    }
}

impl Store {
    /// `None` for a repository that only git itself reads.
    pub(super) fn db(&self) -> Option<&git2::Repository> {
        self.handle.db()
    }

    /// As [`Self::db`], unless new objects need the permissions that git gives them in a repository of several users.
    pub(super) fn db_to_write(&self) -> Option<&git2::Repository> {
        self.db().filter(|db| db.config().is_ok_and(|it| it.get_entry("core.sharedRepository").is_err()))
    }

    /// Stores a commit with this text.
    pub(super) fn write_commit(&self, text: &str) -> Result<Sha> {
        if let Some(db) = self.db_to_write() {
            return Ok(Sha::new(db.odb()?.write(git2::ObjectType::Commit, text.as_bytes())?));
        }
        self.repo.git("hash-object").args(["-w", "-t", "commit", "--stdin"]).stdin(text).text().map(Sha::new)
    }

    /// The commit that a revision names.
    pub(super) fn commit_id(&self, rev: &str) -> Result<Option<Sha>> {
        let Some(db) = self.db() else { return self.parse(rev, "commit") };
        let commit = found(db.revparse_single(rev).and_then(|object| object.peel_to_commit()))?;
        Ok(commit.map(|commit| Sha::new(commit.id())))
    }

    /// The tree that a revision names: a commit's, or a tree itself.
    pub(super) fn tree_id(&self, rev: &str) -> Result<Option<Sha>> {
        match self.commit_id(rev)? {
            Some(commit) => self.tree_of(&commit).map(Some),
            None => self.parse(rev, "tree"),
        }
    }

    /// As [`Self::tree_id`], if that needs no run of git.
    pub(super) fn tree_at_hand(&self, rev: &str) -> Option<Sha> {
        Some(Sha::new(self.db()?.revparse_single(rev).ok()?.peel_to_tree().ok()?.id()))
    }

    pub(super) fn tree_of(&self, commit: &Sha) -> Result<Sha> {
        Ok(self.commits(std::slice::from_ref(commit))?.pop().ok_or_else(|| damaged(commit))?.0)
    }

    /// The tree and the message of each commit.
    pub(super) fn commits(&self, ids: &[Sha]) -> Result<Vec<(Sha, String)>> {
        let parse = |(id, bytes): (&Sha, Option<Vec<u8>>)| {
            let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
            let tree = text.lines().next().and_then(|line| line.strip_prefix("tree "));
            let message = text.split_once("\n\n").map_or("", |(_, message)| message);
            Ok((Sha::new(tree.ok_or_else(|| damaged(id))?), message.trim_start_matches('\n').to_owned()))
        };
        ids.iter().zip(self.read_all(ids)?).map(parse).collect()
    }

    /// The full name of the ref that a symbolic ref points to.
    pub(super) fn target_of(&self, name: &str) -> Result<Option<String>> {
        let Some(db) = self.db() else {
            return self.repo.git("symbolic-ref").args(["--quiet", name]).answer();
        };
        let Some(reference) = found(db.find_reference(name))? else { return Ok(None) };
        Ok(reference.symbolic_target()?.map(str::to_owned))
    }

    /// What `tree` holds at `path`.
    pub(super) fn entry(&self, tree: &Sha, path: &Path) -> Result<Option<Entry>> {
        let mut at = Entry { kind: EntryKind::Folder, id: tree.clone(), is_executable: false };
        for name in path {
            if at.kind != EntryKind::Folder {
                return Ok(None);
            }
            let Some(inner) = self.folder(&at.id)?.get(name).cloned() else { return Ok(None) };
            at = inner;
        }
        Ok(Some(at))
    }

    pub(super) fn folder(&self, tree: &Sha) -> Result<Rc<Folder>> {
        if let Some(known) = self.folders.borrow().get(tree) {
            return Ok(known.clone());
        }
        let folder = self.read(tree)?.and_then(|bytes| parse_folder(&bytes, tree.len() / 2));
        let folder = Rc::new(folder.ok_or_else(|| damaged(tree))?);
        self.folders.borrow_mut().insert(tree.clone(), folder.clone());
        Ok(folder)
    }

    /// An object's bytes, if the repository has it or can fetch it.
    pub(super) fn read(&self, id: &Sha) -> Result<Option<Vec<u8>>> {
        Ok(self.read_all(std::slice::from_ref(id))?.pop().flatten())
    }

    /// As [`Self::read`] of each, with one run of git at most.
    pub(super) fn read_all(&self, ids: &[Sha]) -> Result<Vec<Option<Vec<u8>>>> {
        let objects = self.db().map(git2::Repository::odb).transpose()?;
        let at_hand = |id: &Sha| Some(objects.as_ref()?.read(Oid::from_str(id).ok()?).ok()?.data().to_vec());
        let mut all: Vec<_> = ids.iter().map(at_hand).collect();
        let absent: Vec<&str> =
            ids.iter().zip(&all).filter(|(_, it)| it.is_none()).map(|(id, _)| &**id).collect();
        if !absent.is_empty() {
            let batch = self.repo.git("cat-file").arg("--batch").stdin(absent.join("\n") + "\n").run()?;
            let mut rest = batch.as_slice();
            for slot in all.iter_mut().filter(|slot| slot.is_none()) {
                *slot = next_in_batch(&mut rest);
            }
        }
        Ok(all)
    }

    fn parse(&self, rev: &str, kind: &str) -> Result<Option<Sha>> {
        let Ok(rev) = operand(rev) else { return Ok(None) };
        let parse = self.repo.git("rev-parse").args(["--verify", "--quiet", &format!("{rev}^{{{kind}}}")]);
        Ok(parse.answer()?.map(Sha::new))
    }
}

/// Each entry is a mode, a space, a name, a NUL and an id of `id_bytes` bytes.
fn parse_folder(mut bytes: &[u8], id_bytes: usize) -> Option<Folder> {
    let mut folder = Folder::new();
    while !bytes.is_empty() {
        let (mode, name) = take_until(&mut bytes, b' ').zip(take_until(&mut bytes, 0))?;
        let mode = u32::from_str_radix(str::from_utf8(mode).ok()?, 8).ok()?;
        let kind = match mode >> 12 {
            0o04 => EntryKind::Folder,
            0o12 => EntryKind::Link,
            0o16 => EntryKind::Submodule,
            _ => EntryKind::File,
        };
        let id = Sha::new(hex::encode(bytes.split_off(..id_bytes)?));
        folder.insert(OsStr::from_bytes(name).into(), Entry { kind, id, is_executable: mode & 0o100 != 0 });
    }
    Some(folder)
}

/// Each answer of `git cat-file --batch` is a line that ends in a size, and that many bytes; or in `missing`.
fn next_in_batch(rest: &mut &[u8]) -> Option<Vec<u8>> {
    let size: usize = str::from_utf8(take_until(rest, b'\n')?).ok()?.rsplit(' ').next()?.parse().ok()?;
    let bytes = rest.split_off(..size)?.to_vec();
    rest.split_off_first();
    Some(bytes)
}

fn take_until<'a>(bytes: &mut &'a [u8], end: u8) -> Option<&'a [u8]> {
    let taken = bytes.split_off(..bytes.iter().position(|&byte| byte == end)?);
    bytes.split_off_first();
    taken
}

pub(super) fn damaged(id: &Sha) -> Error {
    Error::Read(format!("the object {id} is missing or damaged; run `git fsck`"))
}

/// Tells "there is no such thing" from "it could not be read".
fn found<T>(result: Result<T, git2::Error>) -> Result<Option<T>> {
    use ErrorCode::{InvalidSpec, NotFound, Peel, UnbornBranch};
    match result {
        Err(error) if matches!(error.code(), NotFound | InvalidSpec | UnbornBranch | Peel) => Ok(None),
        other => Ok(Some(other?)),
    }
}
