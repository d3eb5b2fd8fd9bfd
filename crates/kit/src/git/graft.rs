//! HEAD's tree with some changed files, made at a cost that does not grow with the rest of the tree.

use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Index, IndexEntry, IndexTime, Oid};

use super::commit::{Scratch, stage};
use super::{Dirty, Repo, Result, Sha};

impl Repo {
    /// The tree that a commit of the changes to `files` would have.
    pub(crate) fn tree_with(&self, files: &[Dirty]) -> Result<Sha> {
        let head = self.tree_of(self.head()?.as_ref())?;
        if files.is_empty() {
            return Ok(head);
        }
        // Git decides each case that this cannot, such as a file in a folder's place, and words any refusal.
        self.grafted(&head, files).map_or_else(|| Scratch::new(self, files)?.tree(), Ok)
    }

    /// Git stages the files, with its filters and settings, in an index that holds nothing else.
    fn grafted(&self, head: &Sha, files: &[Dirty]) -> Option<Sha> {
        let store = self.stored();
        // Git takes the attributes of a folder that is not checked out from the index.
        let db = store.db_to_write().filter(|_| !self.is_sparse())?;
        let head = db.find_tree(Oid::from_str(head).ok()?).ok()?;
        let scratch = Scratch::empty(self).ok()?;
        let mut index = Index::open(&scratch.index).ok()?;
        // A file's former entry decides its mode on some disks, and whether its line endings are converted.
        let former: Vec<_> =
            files.iter().filter_map(|it| Some((&it.path, head.get_path(&it.path).ok()?))).collect();
        for (path, entry) in &former {
            index.add(&unread(path.as_bytes(), entry)?).ok()?;
        }
        index.write().ok()?;
        stage(files, |action| scratch.git(action)).ok()?;
        index.read(true).ok()?;

        let (mut removals, mut additions) = (TreeUpdateBuilder::new(), TreeUpdateBuilder::new());
        for (path, _) in former.iter().filter(|(path, _)| index.get_path(path, 0).is_none()) {
            removals.remove(path.as_bytes());
        }
        for entry in index.iter() {
            let modes = [FileMode::Blob, FileMode::BlobExecutable, FileMode::Link, FileMode::Commit];
            additions.upsert(
                entry.path,
                entry.id,
                modes.into_iter().find(|it| u32::from(*it) == entry.mode)?,
            );
        }
        let without = db.find_tree(removals.create_updated(db, &head).ok()?).ok()?;
        additions.create_updated(db, &without).ok().map(Sha::new)
    }
}

/// An entry that matches no file's size and times, so that git reads the file.
fn unread(path: &[u8], entry: &git2::TreeEntry) -> Option<IndexEntry> {
    let never = IndexTime::new(0, 0);
    Some(IndexEntry {
        ctime: never,
        mtime: never,
        dev: 0,
        ino: 0,
        mode: entry.filemode().try_into().ok().filter(|_| entry.kind() != Some(git2::ObjectType::Tree))?,
        uid: 0,
        gid: 0,
        file_size: 0,
        id: entry.id(),
        flags: 0,
        flags_extended: 0,
        path: path.to_vec(),
    })
}
