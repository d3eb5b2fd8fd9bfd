//! Every location that the workflow uses.

use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_files::json;
use workhorse_kit::book::{self, Book};

/// The workflow's own files. Git ignores the folder, so no commit can include them.
const SCRATCH: &str = ".agents/okf-build";

/// What a run works on. Every path but `root` is given from the docs root.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Scope {
    /// Empty for the whole features tree.
    pub(crate) service: String,
    /// The docs root, from the repository if it is inside it.
    pub(crate) root: PathBuf,
    pub(crate) features_root: String,
    pub(crate) specs_root: String,
    /// The service's folder of pages.
    pub(crate) book: String,
    pub(crate) screenshots: String,
    pub(crate) waivers: String,
    pub(crate) source: String,
}

/// Whose worklist.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum List {
    Build,
    Walk,
}

impl Scope {
    /// Refuses a book of another format, and a source that is no folder inside the docs root.
    pub(crate) fn of(at: &Paths, service: &str, source_path: &str) -> Result<Self> {
        let (book, service) = (open_book(at)?, service.trim());
        let paths = book.paths();
        let pages = paths.feature_book(service)?;
        let source = match source_path.trim() {
            "" if paths.root().join(service).is_dir() => service,
            given => given,
        };
        let folder = fs_err::canonicalize(paths.root().join(source)).ok();
        let Some(folder) = folder.filter(|folder| folder.is_dir() && folder.starts_with(paths.root())) else {
            bail!(
                "`source_path` must be a folder inside `{}`, and `{source}` is not",
                paths.root().display()
            );
        };
        Ok(Self {
            service: service.to_owned(),
            root: at.portable(paths.root()),
            features_root: paths.relative(paths.features_root()),
            specs_root: paths.relative(paths.specs_root()),
            screenshots: paths.relative(book::paths::screenshots_dir_under(&pages)),
            waivers: paths.relative(book::paths::waivers_path_under(&pages)),
            book: paths.relative(pages),
            source: if folder == paths.root() { ".".into() } else { paths.relative(folder) },
        })
    }

    /// A path from the docs root, in full.
    pub(crate) fn locate(&self, at: &Paths, path: impl AsRef<Path>) -> PathBuf {
        at.repo_dir.join(&self.root).join(path).components().collect()
    }

    /// Whether a path from the docs root lies in this run's book.
    pub(crate) fn holds(&self, path: &str) -> bool {
        Path::new(path).starts_with(&self.book)
    }

    /// Writes a JSON file, given from the docs root.
    pub(crate) fn save(&self, at: &Paths, path: &str, value: &impl Serialize) -> Result<()> {
        Ok(workhorse_files::replace(&self.locate(at, path), json::to_string(value)?)?)
    }

    /// Makes the folder of the workflow's own files.
    pub(crate) fn make_scratch(&self, at: &Paths) -> Result<()> {
        Ok(workhorse_files::replace(&self.locate(at, SCRATCH).join(".gitignore"), "*\n")?)
    }

    pub(crate) fn worklist(&self, list: List) -> String {
        let name = if self.service.is_empty() { "all" } else { &self.service };
        match list {
            List::Build => format!("{SCRATCH}/{name}.worklist.json"),
            List::Walk => format!("{SCRATCH}/{name}.walkthrough.json"),
        }
    }

    /// The errors that the latest check found.
    pub(crate) fn findings(&self, list: List) -> String {
        self.worklist(list) + ".findings.json"
    }

    /// What second readers have approved.
    pub(crate) fn approvals(&self) -> String {
        self.worklist(List::Build) + ".approved.json"
    }

    pub(crate) fn inventory(&self) -> String {
        self.worklist(List::Build) + ".source.json"
    }

    /// The units that the latest scan found uncovered.
    pub(crate) fn missing(&self) -> String {
        self.inventory() + ".missing.json"
    }

    pub(crate) fn coverage(&self) -> String {
        format!("{}/coverage.json", self.book)
    }

    /// What says that the book awaits a reader.
    pub(crate) fn reading(&self) -> String {
        format!("{}/{}", self.book, book::coverage::Reading::FILE)
    }

    /// The screens that the workflow's own browser has seen.
    pub(crate) fn screens_seen(&self) -> String {
        format!("{}/screens-seen.json", self.book)
    }

    /// A log or record of the walkthrough's processes.
    pub(crate) fn walk_file(&self, name: &str) -> String {
        format!("{SCRATCH}/walkthrough/{}/{name}", self.service)
    }
}

pub(crate) fn open_book(at: &Paths) -> Result<Book> {
    Ok(Book::at(book::paths::of(at)?)?)
}
