//! A whole checkout as one commit, and a ref on a remote through which machines hand it on.
//!
//! A snapshot's tree holds `work/`, the working tree as it was; `refs.json`, the branches and HEAD; and the
//! caller's `note` and `files/`. Its parents are the snapshot before it and the branches' heads, so one push
//! carries everything. Making one runs no hook, and touches no branch, index or file of the checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use git2::{ObjectType, Oid};
use serde::{Deserialize, Serialize};

use super::held::{SEARCH_LIMIT, Sifted};
use super::{Dirty, Error, Remote, Repo, RepoPath, Result, Sha, operand};

const FILE: i32 = 0o100_644;
const FOLDER: i32 = 0o040_000;
const MERGE_HEAD: &str = "MERGE_HEAD";

/// What goes into a snapshot; see [`Repo::snapshot`].
pub struct Contents<'a> {
    /// The snapshot that this one follows.
    pub previous: Option<&'a Sha>,
    /// The branches and HEAD.
    pub refs: &'a Refs,
    /// The working tree, from [`Repo::store_work`]. `None` is HEAD's.
    pub work: Option<&'a Work>,
    /// Files of the caller's, by relative path.
    pub files: &'a BTreeMap<PathBuf, Blob>,
    /// What the caller has to say about it.
    pub note: &'a [u8],
}

/// The branches of a checkout, local and remote-tracking. This is a stored format.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refs {
    /// The commit of each ref, by its full name. A detached HEAD is here as `HEAD`, and the other side of a merge
    /// under way as `MERGE_HEAD`.
    pub direct: BTreeMap<String, Sha>,
    /// The target of each ref that names another, such as `HEAD`.
    pub symbolic: BTreeMap<String, String>,
}

/// The content of a file, stored in the repository.
#[derive(Debug, Clone, Copy)]
pub struct Blob(Oid);

/// A working tree, stored in the repository.
#[derive(Debug)]
pub struct Work {
    tree: Oid,
    /// The changed files that were left out.
    pub withheld: Vec<RepoPath>,
}

/// What came of moving a ref on a remote.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Swap {
    /// It is at the new commit.
    Made,
    /// Somebody else moved it first, and it was left alone.
    Lost,
}

// These serve the command line's relay, and are no part of the kit's promise.
#[doc(hidden)]
impl Repo {
    /// The branches and HEAD as they are now.
    pub fn refs(&self) -> Result<Refs> {
        let db = self.objects()?;
        let mut refs = Refs::default();
        for reference in db.references()?.chain([db.find_reference("HEAD")]) {
            let reference = reference?;
            let name = String::from_utf8_lossy(reference.name_bytes()).into_owned();
            match (reference.target(), reference.symbolic_target_bytes()) {
                _ if !is_carried(&name) => {}
                (Some(commit), _) => drop(refs.direct.insert(name, Sha::new(commit))),
                (None, Some(to)) => drop(refs.symbolic.insert(name, String::from_utf8_lossy(to).into())),
                (None, None) => {}
            }
        }
        refs.direct.extend(self.merging()?.map(|theirs| (MERGE_HEAD.into(), theirs)));
        Ok(refs)
    }

    /// The messages and patches of the commits that `now` has and `before` lacked.
    pub fn news(&self, before: &Refs, now: &Refs) -> Result<String> {
        let known: BTreeSet<&str> = before.direct.values().map(|sha| &**sha).collect();
        let new: Vec<&str> =
            now.direct.values().map(|sha| &**sha).filter(|sha| !known.contains(sha)).collect();
        if new.is_empty() {
            return Ok(String::new());
        }
        // Without `-m` and `--text`, git shows nothing of a merge, a binary file or one marked `-diff`.
        let whole = ["--patch", "-m", "--text", "--no-ext-diff", "--no-textconv"];
        let log = self.git("log").arg("--format=%B").args(whole);
        log.args(new).arg("--not").args(known).arg("--").text()
    }

    /// Stores the content of a file.
    pub fn store(&self, bytes: &[u8]) -> Result<Blob> {
        Ok(Blob(self.objects()?.blob(bytes)?))
    }

    /// Stores the working tree: what git does not ignore, and the files in `even_ignored`. A changed file
    /// that no commit may hold, or whose content `is_secret`, is stored as HEAD has it.
    pub fn store_work(
        &self,
        even_ignored: &BTreeSet<PathBuf>,
        is_secret: impl Fn(&str) -> bool,
    ) -> Result<Option<Work>> {
        let Sifted { files: mut dirty, held } = self.sift(self.status()?.dirty)?;
        for path in even_ignored.iter().filter(|path| self.root.join(path).is_file()) {
            dirty.push(Dirty { path: self.relative(path)?, new: true, gone: false, flag: None, part: None });
        }
        if dirty.is_empty() && held.is_empty() {
            return Ok(None);
        }
        let is_withheld = |file: &mut Dirty| {
            let path = self.root.join(&*file.path);
            path.symlink_metadata().is_ok_and(|meta| meta.is_file() && meta.len() <= SEARCH_LIMIT)
                && fs_err::read(&path).is_ok_and(|bytes| is_secret(&String::from_utf8_lossy(&bytes)))
        };
        let secret = dirty.extract_if(.., is_withheld).map(|file| file.path);
        let withheld = secret.chain(held.into_iter().map(|held| held.path)).collect();
        Ok(Some(Work { tree: Oid::from_str(&self.tree_with(&dirty)?)?, withheld }))
    }

    /// Makes a snapshot.
    pub fn snapshot(&self, contents: &Contents) -> Result<Sha> {
        let Contents { previous, refs, work, files, note } = contents;
        let db = self.objects()?;
        let work = match work {
            Some(work) => work.tree,
            None => Oid::from_str(&self.tree_of(self.head()?.as_ref())?)?,
        };
        let files: Vec<_> = files.iter().map(|(path, blob)| (path.as_path(), blob.0)).collect();
        let mut top = db.treebuilder(None)?;
        top.insert("work", work, FOLDER)?;
        top.insert("files", tree_of_files(&db, &files)?, FOLDER)?;
        top.insert("note", db.blob(note)?, FILE)?;
        top.insert("refs.json", db.blob(&serde_json::to_vec(refs).map_err(std::io::Error::from)?)?, FILE)?;
        let heads: BTreeSet<&str> = refs.direct.values().map(|sha| &**sha).collect();
        commit(&db, top.write()?, previous.map(|sha| &**sha).into_iter().chain(heads))
    }

    /// Makes a snapshot that follows `previous`, and differs from it in the note alone.
    pub fn annotate(&self, previous: &Sha, note: &[u8]) -> Result<Sha> {
        let db = self.objects()?;
        let mut top = db.treebuilder(Some(&db.find_commit(Oid::from_str(previous)?)?.tree()?))?;
        top.insert("note", db.blob(note)?, FILE)?;
        commit(&db, top.write()?, [&**previous])
    }

    /// A snapshot's note.
    pub fn note_of(&self, snapshot: &Sha) -> Result<Vec<u8>> {
        self.file_at(snapshot, "note")?.ok_or_else(|| self.damaged(snapshot))
    }

    /// A snapshot's branches and HEAD.
    pub fn refs_of(&self, snapshot: &Sha) -> Result<Refs> {
        let refs = self.file_at(snapshot, "refs.json")?.and_then(|json| serde_json::from_slice(&json).ok());
        let is_sound = |refs: &Refs| {
            refs.direct.keys().chain(refs.symbolic.keys()).all(|name| is_carried(name))
                && refs.direct.values().all(|sha| Oid::from_str(sha).is_ok())
        };
        refs.filter(is_sound).ok_or_else(|| self.damaged(snapshot))
    }

    /// Hands each of a snapshot's `files` to `take`, with a path that cannot lead out of a folder.
    pub fn files_of(
        &self,
        snapshot: &Sha,
        mut take: impl FnMut(&Path, &[u8]) -> std::io::Result<()>,
    ) -> Result<()> {
        let db = self.objects()?;
        let top = db.find_commit(Oid::from_str(snapshot)?)?.tree()?.get_path("files".as_ref())?.id();
        let mut folders = vec![(PathBuf::new(), top)];
        while let Some((folder, tree)) = folders.pop() {
            for entry in &db.find_tree(tree)? {
                let path = folder.join(OsStr::from_bytes(entry.name_bytes()));
                if !path.components().all(|part| matches!(part, Component::Normal(_))) {
                    return Err(self.damaged(snapshot));
                } else if entry.kind() == Some(ObjectType::Tree) {
                    folders.push((path, entry.id()));
                } else {
                    take(&path, db.find_blob(entry.id())?.content())?;
                }
            }
        }
        Ok(())
    }

    /// Gives a new, empty repository a snapshot's branches and working tree. Nothing is staged afterwards, except
    /// what a merge under way stages by itself.
    pub fn restore_snapshot(&self, snapshot: &Sha) -> Result<()> {
        let (db, mut refs) = (self.objects()?, self.refs_of(snapshot)?);
        let merging = refs.direct.remove(MERGE_HEAD);
        for (name, commit) in &refs.direct {
            db.reference(name, Oid::from_str(commit)?, true, "restored")?;
        }
        for (name, target) in &refs.symbolic {
            db.reference_symbolic(name, target, true, "restored")?;
        }
        let check_out = |tree: &str| self.git("read-tree").args(["--reset", "-u", tree]).run();
        let work = format!("{snapshot}:work");
        let Some(theirs) = merging else {
            check_out(&work)?;
            return self.git("reset").args(["--quiet", "--mixed"]).run().map(drop);
        };
        // The merge is made again for the sake of its index, which knows the conflicts.
        check_out("HEAD")?;
        self.begin_merge(&theirs)?;
        let index = self.git_dir.join("index");
        let merged = fs_err::read(&index)?;
        check_out(&work)?;
        Ok(fs_err::write(index, merged)?)
    }

    /// Points the refs under `prefix` at a snapshot's local branches, so that they can be read and merged.
    pub fn show_branches(&self, snapshot: &Sha, prefix: &str) -> Result<()> {
        let db = self.objects()?;
        for mut stale in db.references_glob(&format!("{prefix}/*"))?.flatten() {
            stale.delete()?;
        }
        for (name, commit) in &self.refs_of(snapshot)?.direct {
            if let Some(branch) = name.strip_prefix("refs/heads/") {
                db.reference(&format!("{prefix}/{branch}"), Oid::from_str(commit)?, true, "fetched")?;
            }
        }
        Ok(())
    }

    /// Fetches a ref, by its full name, to the same name here. `None` if the remote has none.
    pub fn fetch_ref(&self, remote: Remote, name: &str) -> Result<Option<Sha>> {
        let Some(theirs) = self.remote_ref(remote, name)? else { return Ok(None) };
        if self.resolve(name)?.as_ref() != Some(&theirs) {
            let quietly = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
            self.transfer("fetch", remote)?.args(quietly).arg(format!("+{name}:{name}")).run()?;
        }
        self.resolve(name)
    }

    /// Moves a ref on the remote to `new`, but only from `old`; `None` is its absence. It is safe to repeat
    /// after an error, which leaves open whether the ref moved.
    pub fn swap_ref(&self, remote: Remote, name: &str, old: Option<&Sha>, new: &Sha) -> Result<Swap> {
        let lease = format!("--force-with-lease={name}:{}", old.map_or("", |old| old));
        let alone = ["--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"];
        let push = self.transfer("push", remote)?.args(alone).arg(lease).arg(format!("{new}:{name}"));
        if let Err(refusal) = push.run() {
            match self.remote_ref(remote, name) {
                Ok(theirs) if theirs.as_ref() == Some(new) => {}
                Ok(theirs) if theirs.as_ref() != old => return Ok(Swap::Lost),
                _ => return Err(refusal),
            }
        }
        self.objects()?.reference(operand(name)?, Oid::from_str(new)?, true, "pushed")?;
        Ok(Swap::Made)
    }

    /// Snapshots are made in process, and handed between repositories of the usual format.
    fn objects(&self) -> Result<git2::Repository> {
        git2::Repository::open_bare(&self.git_dir).map_err(|error| {
            let remedy = match error.message() {
                said if said.contains("sha256") => {
                    "a repository in the SHA-256 format cannot move; use `run`"
                }
                _ => "submit from a copy that `git clone --ref-format=files` has made, or use `run`",
            };
            Error::Unreadable { dir: self.root.clone(), reason: format!("{}; {remedy}", error.message()) }
        })
    }

    fn damaged(&self, snapshot: &Sha) -> Error {
        self.refusal("fetch", format!("{} is not a snapshot that this program can read", snapshot.short()))
    }
}

fn is_carried(name: &str) -> bool {
    ["HEAD", MERGE_HEAD].contains(&name)
        || name.starts_with("refs/heads/")
        || name.starts_with("refs/remotes/")
}

/// `files` are in path order, so those of one folder are neighbours.
fn tree_of_files(db: &git2::Repository, files: &[(&Path, Oid)]) -> Result<Oid> {
    let mut tree = db.treebuilder(None)?;
    for group in files.chunk_by(|one, other| one.0.iter().next() == other.0.iter().next()) {
        let Some(name) = group[0].0.iter().next() else { continue };
        let inside = group.iter().filter_map(|(path, blob)| Some((path.strip_prefix(name).ok()?, *blob)));
        match inside.collect::<Vec<_>>().as_slice() {
            [(rest, blob)] if rest.as_os_str().is_empty() => tree.insert(name, *blob, FILE)?,
            inside => tree.insert(name, tree_of_files(db, inside)?, FOLDER)?,
        };
    }
    Ok(tree.write()?)
}

fn commit<'a>(db: &git2::Repository, tree: Oid, parents: impl IntoIterator<Item = &'a str>) -> Result<Sha> {
    let parents = parents.into_iter().map(|parent| db.find_commit(Oid::from_str(parent)?));
    let parents = parents.collect::<Result<Vec<_>, _>>()?;
    let us = git2::Signature::now("workhorse", "workhorse@localhost")?;
    let parents: Vec<_> = parents.iter().collect();
    Ok(Sha::new(db.commit(None, &us, &us, "Save a run\n", &db.find_tree(tree)?, &parents)?))
}
