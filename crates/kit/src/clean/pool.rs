//! Where clean checkouts are kept: in the user's cache, one pool for each set of repositories.
//!
//! They cannot lie in the repository, where tools would find its dependencies and settings above them.

use std::fs::TryLockError;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

use crate::git::Result;
use crate::workspace::NamedRepo;

const CACHE_VARIABLE: &str = "WORKHORSE_CACHE_DIR";
/// A link into the git folder of the pool's first repository. The pool goes when that does.
const OWNER: &str = "owner";

/// One checkout's folder. Lanes and other runs take others while this is held.
#[derive(Debug)]
pub(super) struct Slot {
    pool: PathBuf,
    dir: PathBuf,
    lock: fs_err::File,
}

impl Slot {
    /// One of those that all the working trees of these repositories share.
    pub(super) fn take(repos: &[NamedRepo]) -> Result<Self> {
        Self::take_of(&repos.iter().map(|repo| repo.git.common_dir()).collect::<Result<Vec<_>>>()?)
    }

    /// The one for these very working trees, which only one run uses at a time.
    pub(super) fn take_own(repos: &[NamedRepo]) -> Result<Self> {
        Self::take_of(&repos.iter().map(|repo| repo.git.git_dir().join("HEAD")).collect::<Vec<_>>())
    }

    fn take_of(owners: &[PathBuf]) -> Result<Self> {
        let pool = pool_of(owners).map_err(|error| {
            io::Error::other(format!(
                "cannot make a clean checkout: {error}; set {CACHE_VARIABLE} to a folder of yours"
            ))
        })?;
        for n in 0_u32.. {
            let lock = fs_err::File::create(pool.join(format!("{n}.lock")))?;
            match lock.file().try_lock() {
                Ok(()) => return Ok(Self { dir: pool.join(n.to_string()), pool, lock }),
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
        Err(io::Error::other("every clean checkout is in use").into())
    }

    pub(super) fn dir(&self) -> &Path {
        &self.dir
    }

    pub(super) fn results_dir(&self) -> PathBuf {
        self.pool.join("results")
    }
}

/// Closing the file is not enough: a child that another thread is just starting shares it for a moment.
impl Drop for Slot {
    fn drop(&mut self) {
        let _ = self.lock.file().unlock();
    }
}

/// The folder of all that we keep for this user and can make again.
pub fn cache_dir() -> io::Result<PathBuf> {
    // allow(check-no-env): it only places a cache, so a change on a resume alters no result
    Ok(match std::env::var_os(CACHE_VARIABLE).filter(|dir| !dir.is_empty()) {
        Some(dir) => PathBuf::from(dir),
        None => etcetera::choose_base_strategy().map_err(io::Error::other)?.cache_dir().join("workhorse"),
    })
}

fn pool_of(owners: &[PathBuf]) -> io::Result<PathBuf> {
    let mut digest = Sha256::new();
    for owner in owners {
        digest.update([owner.as_os_str().as_bytes(), b"\0"].concat());
    }
    let pools = cache_dir()?.join("checkouts");
    let pool = pools.join(&hex::encode(digest.finalize())[..16]);
    if !pool.join(OWNER).is_symlink() {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&pool)?;
        // Another lane may have got there first.
        let _ = owners.first().map(|owner| std::os::unix::fs::symlink(owner, pool.join(OWNER)));
        remove_abandoned(&pools)?;
    }
    fs_err::canonicalize(pool)
}

fn remove_abandoned(pools: &Path) -> io::Result<()> {
    for pool in fs_err::read_dir(pools)?.flatten().map(|entry| entry.path()) {
        let owner = pool.join(OWNER);
        if owner.is_symlink() && matches!(owner.try_exists(), Ok(false)) {
            // Another process may be removing it too, and what is left is only a cache.
            let _ = std::fs::remove_dir_all(pool);
        }
    }
    Ok(())
}
