//! A worker's folder for one run: `<dir>/<run>/<repo>`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use workhorse_kit::git::Repo;
use workhorse_kit::worker::CHECKOUT_ID;
use workhorse_process::Identity;

use crate::Assignment;

/// Set for everything that an assignment starts, to the folder's path.
const MARKER: &str = "WORKHORSE_CHECKOUT";

/// Held by one assignment at a time.
pub(crate) struct WorkerFolder {
    path: PathBuf,
    repo: PathBuf,
    _lock: fs_err::File,
}

impl WorkerFolder {
    /// Takes the folder, and ends whatever a killed assignment left running in it.
    pub(crate) fn take(assignment: &Assignment) -> Result<Self> {
        crate::saved::check_name(&assignment.run)?;
        let is_name = Path::new(&assignment.repo).file_name().is_some_and(|name| *name == *assignment.repo);
        ensure!(is_name, "`{}` cannot name a repository's folder", assignment.repo);
        fs_err::create_dir_all(&assignment.dir)?;
        let path = fs_err::canonicalize(&assignment.dir)?.join(&assignment.run);
        let lock = fs_err::File::create(path.with_extension("lock"))?;
        ensure!(lock.file().try_lock().is_ok(), "another process still works in `{}`", path.display());

        let folder = Self { repo: path.join(&assignment.repo), path, _lock: lock };
        let (name, value) = folder.marker();
        Identity::marked(name, &value).end();
        Ok(folder)
    }

    pub(crate) fn marker(&self) -> (&'static str, String) {
        (MARKER, self.path.to_string_lossy().into_owned())
    }

    /// The repository, made if it is absent.
    pub(crate) fn repo(&self) -> Result<Repo> {
        Ok(Repo::init(&self.repo)?)
    }

    /// The id of the checkout, if it was restored to the end.
    pub(crate) fn checkout(&self) -> Option<String> {
        fs_err::read_to_string(self.id_file()).ok()
    }

    pub(crate) fn set_checkout(&self, id: &str) -> Result<()> {
        Ok(workhorse_files::replace(&self.id_file(), id)?)
    }

    pub(crate) fn clear(&self) -> Result<()> {
        // First, so that a half-removed checkout is never taken for a whole one.
        if self.id_file().exists() {
            fs_err::remove_file(self.id_file())?;
        }
        if self.path.exists() {
            fs_err::remove_dir_all(&self.path)?;
        }
        Ok(())
    }

    fn id_file(&self) -> PathBuf {
        self.path.join(CHECKOUT_ID)
    }
}
