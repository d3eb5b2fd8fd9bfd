//! The library against real files, most of them copies of the sample books.

#![allow(clippy::disallowed_methods, reason = "a test runs programs of its own choice")]
#![expect(clippy::unwrap_used, reason = "a helper's failure is its test's")]

#[cfg(feature = "symbols")]
mod coverage;
mod criteria;
#[cfg(feature = "symbols")]
mod digests;
mod doctor;
mod filing;
mod fmt;
mod graph;
mod hand_saved;
#[cfg(feature = "symbols")]
mod hand_written;
mod markdown;
mod paths;
mod plan;
mod review;
mod select;
#[cfg(feature = "symbols")]
mod symbols;
mod writers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ostler::Book;
use tempfile::TempDir;

const EPIC: &str = "docs/epics/0001-core-conversions/epic.md";
const MASS: &str = "docs/epics/0001-core-conversions/stories/convert-mass/story.md";
const QUEUE: &str = "docs/epics/index.md";
const BACKLOG: &str = "docs/backlog.md";

/// A throwaway repository.
struct Repo(TempDir);

impl Repo {
    fn empty() -> Self {
        let repo = Self(tempfile::Builder::new().prefix("shop").tempdir().unwrap());
        fs_err::create_dir(repo.path(".git")).unwrap();
        repo
    }

    fn sample(name: &str) -> Self {
        let repo = Self::empty();
        for (file, bytes) in
            files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/books").join(name))
        {
            repo.write(&file, bytes);
        }
        repo
    }

    fn planned() -> Self {
        Self::sample("planned")
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    fn book(&self) -> Book {
        Book::open(self.0.path()).unwrap()
    }

    fn read(&self, file: &str) -> String {
        fs_err::read_to_string(self.path(file)).unwrap()
    }

    fn write(&self, file: &str, content: impl AsRef<[u8]>) -> &Self {
        fs_err::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs_err::write(self.path(file), content).unwrap();
        self
    }

    #[track_caller]
    fn replace(&self, file: &str, old: &str, new: &str) -> &Self {
        let text = self.read(file);
        assert!(text.contains(old), "{file} lacks {old:?}");
        self.write(file, text.replacen(old, new, 1))
    }

    /// Writes a page of the service `web`.
    fn page(&self, name: &str, page_type: &str, body: &str) -> &Self {
        self.write(
            &format!("docs/features/web/{name}.md"),
            format!("---\ntype: {page_type}\n---\n# {name}\n\n{body}"),
        )
    }

    fn set_status(&self, slug: &str, status: &str) {
        let book = self.book();
        book.set_status(&book.story(slug, None).unwrap(), status).unwrap();
    }

    fn files(&self) -> BTreeMap<String, Vec<u8>> {
        files_in(self.0.path())
    }
}

fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let files =
        walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_str().unwrap().to_owned();
    files.map(|file| (name(file.path()), fs_err::read(file.path()).unwrap())).collect()
}

/// The same cases on every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
