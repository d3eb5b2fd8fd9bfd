//! The handle through which a book is read and edited.

use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::refuse;
use crate::markdown::{Document, Edit, SIZE_LIMIT, Unreadable};
use crate::{Error, Paths, Result};

/// One repository's book, known to be in the supported format.
///
/// It keeps nothing but locations: every call reads the files it needs, and no others, as they are now.
/// Every edit holds the book's lock from its first read to its last write.
#[derive(Debug, Clone)]
pub struct Book {
    pub(crate) paths: Paths,
    pub(crate) reads_plain_lists: bool,
}

/// What an edit did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Written {
    /// The id it allocated, or `""`.
    pub id: String,
    /// The folder of a new epic, or `""`.
    pub name: String,
    /// One line for people.
    pub message: String,
}

impl From<String> for Written {
    fn from(message: String) -> Self {
        Self { message, ..Self::default() }
    }
}

impl Book {
    /// Opens the book at or above `start`. A repository in the ostler 4.0 format is refused.
    pub fn open(start: impl AsRef<Path>) -> Result<Self> {
        Self::at(Paths::discover(start)?)
    }

    /// As [`Book::open`], for locations that a caller has overridden.
    pub fn at(paths: Paths) -> Result<Self> {
        let book = Self { paths, reads_plain_lists: false };
        book.refuse_other_formats()?;
        Ok(book)
    }

    /// Where its files are.
    pub fn paths(&self) -> &Paths {
        &self.paths
    }

    /// Parses a file, given from the root or in full. `None` if it does not exist.
    pub fn document(&self, path: impl AsRef<Path>) -> Result<Option<Document>> {
        let path = self.paths.root().join(path);
        match Document::read(&path) {
            Ok(document) => Ok(Some(document)),
            Err(Unreadable::Io(error))
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            Err(why) => Err(self.unreadable(&path, &why)),
        }
    }

    /// The file as it is, or `blank` if it is missing or holds nothing.
    pub(crate) fn document_or(&self, path: &Path, blank: &str) -> Result<Document> {
        match self.document(path)?.filter(|document| !document.text().trim().is_empty()) {
            Some(document) => Ok(document),
            None => self.parse(path, blank),
        }
    }

    /// Parses text that is about to be saved at `path`.
    pub(crate) fn parse(&self, path: &Path, text: impl Into<String>) -> Result<Document> {
        Document::parse(text).map_err(|why| self.unreadable(path, &why))
    }

    /// Applies `edits`, provided that the result reads as `intended`: text that would land inside an
    /// unclosed code fence, or read back as something else, is refused rather than lost.
    pub(crate) fn checked_edit(
        &self,
        path: &Path,
        document: &Document,
        edits: impl IntoIterator<Item = Edit>,
        intended: impl FnOnce(&Document) -> bool,
    ) -> Result<String> {
        let text = document.edited(edits);
        if text.len() as u64 > SIZE_LIMIT || !intended(&self.parse(path, text.as_str())?) {
            refuse!(
                "`{}` is unchanged, as it would not read back with this edit; look for an unclosed code fence \
                 or invalid front matter in it, or for markup in the name",
                self.paths.relative(path)
            );
        }
        Ok(text)
    }

    pub(crate) fn unreadable(&self, path: &Path, why: &dyn std::fmt::Display) -> Error {
        let why = why.to_string().replace(&format!("`{}`", path.display()), "it");
        Error::Unreadable { path: self.paths.relative(path), why }
    }

    /// Waits until no other thread or process is editing this book.
    pub(crate) fn lock(&self) -> Result<Lock> {
        // The root folder itself is locked, so there is no lock file to commit or to go stale.
        let root = fs_err::File::open(self.paths.root())?;
        root.file().lock()?;
        Ok(Lock(root))
    }
}

/// The right to edit a book; the only way to write one of its files.
pub(crate) struct Lock(fs_err::File);

impl Lock {
    #[expect(clippy::unused_self, reason = "holding the lock is the precondition")]
    pub(crate) fn write(&self, path: &Path, text: &str) -> Result<()> {
        Ok(workhorse_files::replace(path, text)?)
    }

    pub(crate) fn write_json(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        self.write(path, &workhorse_files::json::to_string(value).map_err(std::io::Error::from)?)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A child forked meanwhile shares the descriptor, so closing it is not enough.
        drop(self.0.file().unlock());
    }
}
