//! One run at a time in a checkout.

use std::fs::TryLockError;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use workhorse_engine::Paths;

use crate::git::{Error, Repo, Result};

const LOCK: &str = "workhorse-run.lock";
/// The start of the name of a scratch index's folder.
const SCRATCH: &str = "workhorse-index-";

/// A run's claim on its checkouts. It ends when this is dropped, or with the process.
pub struct Hold(Vec<fs_err::File>);

impl Hold {
    /// Refuses if another run has one of them. The same run is left for the engine to refuse.
    pub fn take(at: &Paths) -> Result<Self> {
        let locks = super::repos(at).into_iter().map(|repo| lock(&repo.git, &at.run_dir));
        locks.filter_map(Result::transpose).collect::<Result<_>>().map(Self)
    }
}

/// Closing a file is not enough: a child that another thread is just starting shares it for a moment.
impl Drop for Hold {
    fn drop(&mut self) {
        self.0.iter().for_each(|lock| drop(lock.file().unlock()));
    }
}

fn lock(repo: &Repo, run_dir: &Path) -> Result<Option<fs_err::File>> {
    let (path, run) = (repo.git_dir().join(LOCK), run_dir.to_string_lossy());
    let mut file = fs_err::OpenOptions::new().create(true).append(true).open(&path)?;
    // A dead holder's child has it for an instant, between fork and exec.
    for _ in 0..10 {
        match file.file().try_lock() {
            Ok(()) => {
                file.set_len(0)?;
                file.write_all(run.as_bytes())?;
                remove_stale_scratch(repo)?;
                return Ok(Some(file));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(30)),
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
    }
    let holder = fs_err::read_to_string(&path)?;
    if holder == run {
        return Ok(None);
    }
    Err(Error::UsersWork(format!(
        "the run `{holder}` is at work in `{}`; wait for it, stop it with `control stop`, or give this one a \
         checkout of its own with --worktree",
        repo.root().display()
    )))
}

/// Those that a killed run left. A young one may be another command's.
fn remove_stale_scratch(repo: &Repo) -> Result<()> {
    for entry in fs_err::read_dir(repo.git_dir())?.flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(SCRATCH) && age() > Some(Duration::from_hours(1)) {
            workhorse_files::remove(&entry.path())?;
        }
    }
    Ok(())
}
