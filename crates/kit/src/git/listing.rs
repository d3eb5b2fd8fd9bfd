//! The files of a tree, and those in which two trees differ.

use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::store::{Entry, EntryKind, Store};
use super::{Repo, RepoPath, Result, Sha, operand};
use crate::known::Known;

/// A tree of a repository, less what lies at or under some paths.
pub(crate) struct Listing<'a> {
    repo: &'a Repo,
    tree: Sha,
    except: Vec<RepoPath>,
}

impl Listing<'_> {
    /// The SHA-256 of `git ls-tree -rz` over them all.
    pub(crate) fn digest(listings: &[Self]) -> Result<String> {
        static DIGESTS: Known<Vec<(Sha, Vec<RepoPath>)>, String> = Known::new();
        DIGESTS.or_find(listings.iter().map(|it| (it.tree.clone(), it.except.clone())).collect(), || {
            let mut digest = Sha256::new();
            for Self { repo, tree, except } in listings {
                digest = repo.digest_files(tree, digest, |path| !path.is_within(except))?;
            }
            Ok(hex::encode(digest.finalize()))
        })
    }
}

impl Repo {
    pub(crate) fn listing(&self, tree: Sha, except: Vec<RepoPath>) -> Listing<'_> {
        Listing { repo: self, tree, except }
    }

    /// Adds to `digest` the record in `git ls-tree -rz` of each file of a commit or a tree that `counts`.
    pub(crate) fn digest_files(
        &self,
        tree: &Sha,
        mut digest: Sha256,
        counts: impl Fn(&RepoPath) -> bool,
    ) -> Result<Sha256> {
        for record in self.git("ls-tree").args(["-r", "-z", tree]).run()?.split_inclusive(|&byte| byte == 0) {
            let name = record.strip_suffix(b"\0").and_then(|it| it.splitn(2, |&byte| byte == b'\t').nth(1));
            if name.is_some_and(|name| counts(&RepoPath::from_bytes(name))) {
                digest.update(record);
            }
        }
        Ok(digest)
    }

    /// The old and the new path of each file that git takes for renamed between two commits or trees.
    pub fn renames(&self, from: &Sha, to: &Sha) -> Result<Vec<[RepoPath; 2]>> {
        let diff = self.git("diff-tree").args(["-r", "-z", "-M", "--name-status", "--diff-filter=R"]);
        let fields = diff.args([&**from, &**to]).path_list()?;
        Ok(fields.as_chunks().0.iter().map(|[_, old, new]| [old.clone(), new.clone()]).collect())
    }

    /// The paths that differ between two revisions; with no `from`, every path of `to`.
    pub fn paths_changed(&self, from: Option<&str>, to: &str) -> Result<Vec<RepoPath>> {
        let store = self.stored();
        if let Some((from, to)) = from.and_then(|from| store.tree_at_hand(from)).zip(store.tree_at_hand(to)) {
            return differing(&store, from, to);
        }
        let diff = self.git("diff-tree").args(["-r", "-z", "--name-only", "--no-renames"]);
        diff.args([&self.or_empty_tree(from)?, operand(to)?, "--"]).path_list()
    }
}

/// In git's order. Only the folders that differ are read.
fn differing(store: &Store, from: Sha, to: Sha) -> Result<Vec<RepoPath>> {
    let is_folder = |entry: &&Entry| entry.kind == EntryKind::Folder;
    let (mut pending, mut paths) = (vec![(PathBuf::new(), [Some(from), Some(to)])], Vec::new());
    while let Some((folder, trees)) = pending.pop() {
        let [old, new] = trees.map(|tree| tree.map(|tree| store.folder(&tree)).transpose());
        let (old, new) = (old?.unwrap_or_default(), new?.unwrap_or_default());
        for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
            let sides = [old.get(name), new.get(name)];
            if sides[0] == sides[1] {
                continue;
            }
            // A file may have taken a folder's place, and then both count.
            if sides.iter().flatten().any(|side| !is_folder(side)) {
                paths.push(RepoPath::of(&folder.join(name)));
            }
            if sides.iter().flatten().any(is_folder) {
                let trees = sides.map(|side| side.filter(is_folder).map(|it| it.id.clone()));
                pending.push((folder.join(name), trees));
            }
        }
    }
    paths.sort_by(|one, other| one.as_bytes().cmp(other.as_bytes()));
    Ok(paths)
}
