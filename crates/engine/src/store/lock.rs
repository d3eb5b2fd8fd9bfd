//! One process per run.

use std::fs::TryLockError;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};

/// Held for as long as this process drives the run. The system lets go of it if the process dies.
pub(crate) struct Lock(fs_err::File);

impl Lock {
    pub(crate) fn take(run_dir: &Path) -> Result<Self> {
        let path = run_dir.join("lock");
        let mut file = super::private_file().open(&path)?;
        // A probe by `is_held`, or a dead holder's child between fork and exec, has it for an instant.
        for _ in 0..10 {
            match file.file().try_lock() {
                Ok(()) => {
                    file.set_len(0)?;
                    write!(file, "{}", std::process::id())?;
                    return Ok(Self(file));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(30)),
                Err(TryLockError::Error(error)) => {
                    return Err(error).with_context(|| format!("cannot lock `{}`", path.display()));
                }
            }
        }
        bail!(
            "the run `{}` is being driven by process {}; wait for it, or stop it with `control stop`",
            run_dir.display(),
            fs_err::read_to_string(&path)?.trim()
        )
    }

    pub(crate) fn is_held(run_dir: &Path) -> bool {
        std::fs::File::open(run_dir.join("lock"))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Emptied, so that a refused start leaves the directory as it was.
        let _ = self.0.set_len(0);
        let _ = self.0.file().unlock();
    }
}
