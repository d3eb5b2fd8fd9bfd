//! A story's spec folder, and the names of the files that QA keeps in it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
pub(crate) use workhorse_files::resolved as resolve;
use workhorse_files::{MIB, json, read_text};

pub(crate) const PLAN: &str = "qa-plan.yml";
pub(crate) const QA_CONTEXT: &str = "qa-okf-context.json";
pub(crate) const VERIFICATION_INDEX: &str = "qa-okf-verification-index.json";
pub(crate) const EVIDENCE: &str = "qa-evidence.json";
pub(crate) const LOG: &str = "qa/qa-run.ndjson";
pub(crate) const MANIFEST: &str = "qa/run-manifest.json";

/// The limit on a file that a person or an agent writes.
pub(crate) const WRITTEN_LIMIT: u64 = 4 * MIB;
/// The limit on a file that a tool generates.
pub(crate) const GENERATED_LIMIT: u64 = 256 * MIB;

/// Where one story's plan, QA context and evidence live, and the repository whose root commands run at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SpecDir {
    repo: PathBuf,
    dir: PathBuf,
}

impl SpecDir {
    /// `dir` is absolute, or relative to `repo`. It need not exist yet.
    pub fn new(repo: impl AsRef<Path>, dir: impl AsRef<Path>) -> Self {
        let repo = resolve(repo.as_ref());
        Self { dir: resolve(&repo.join(dir)), repo }
    }

    /// The root of the repository.
    pub fn repo(&self) -> &Path {
        &self.repo
    }

    /// The folder itself.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// `qa/`, which every run wipes.
    pub fn qa(&self) -> PathBuf {
        self.join("qa")
    }

    /// The QA plan.
    pub fn plan(&self) -> PathBuf {
        self.join(PLAN)
    }

    /// The QA context.
    pub fn qa_context(&self) -> PathBuf {
        self.join(QA_CONTEXT)
    }

    /// The evidence file.
    pub fn evidence(&self) -> PathBuf {
        self.join(EVIDENCE)
    }

    /// Deletes `qa/` and the evidence file. A link named `qa` is removed, never followed.
    pub fn wipe(&self) -> io::Result<()> {
        let qa = self.qa();
        let removed = if qa.is_file() { fs_err::remove_file(qa) } else { fs_err::remove_dir_all(qa) };
        gone(removed).and_then(|()| gone(fs_err::remove_file(self.evidence())))
    }

    /// Copies all but the evidence to `dir`, where the plan can run and leave this folder as it is.
    pub fn copy_to(&self, dir: &Path) -> io::Result<Self> {
        let (copy, evidence) = (Self::new(&self.repo, dir), [self.qa(), self.evidence()]);
        let walk = walkdir::WalkDir::new(&self.dir).into_iter();
        for entry in walk.filter_entry(|entry| evidence.iter().all(|path| path != entry.path())) {
            let entry = entry?;
            let to = copy.join(entry.path().strip_prefix(&self.dir).map_err(io::Error::other)?);
            if entry.file_type().is_dir() {
                fs_err::create_dir_all(to)?;
            } else if entry.path().is_file() {
                fs_err::copy(entry.path(), to)?;
            }
        }
        Ok(copy)
    }

    pub(crate) fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.dir.join(name)
    }

    /// Where `path` really leads, as a name relative to the folder, if it stays inside.
    pub(crate) fn name_of(&self, path: impl AsRef<Path>) -> Option<String> {
        Some(resolve(&self.join(path)).strip_prefix(&self.dir).ok()?.to_str()?.to_owned())
    }

    /// As [`Self::name_of`], for a path that must be under `qa/`.
    pub(crate) fn name_in_qa(&self, path: impl AsRef<Path>) -> Option<String> {
        self.name_of(path).filter(|name| name.starts_with("qa/"))
    }

    pub(crate) fn read_json<T: DeserializeOwned>(&self, name: &str) -> Result<T, String> {
        let text = read_text(&self.join(name), GENERATED_LIMIT).map_err(|error| error.to_string())?;
        json::from_str(&text).map_err(|error| format!("`{name}` is malformed: {error}"))
    }

    pub(crate) fn write_json(&self, name: &str, value: &impl serde::Serialize) -> io::Result<()> {
        workhorse_files::replace(&self.join(name), json::to_string(value)?)
    }
}

pub(crate) fn gone(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
