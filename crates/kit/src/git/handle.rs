//! Libgit2's handle on a repository. To open one costs more than most reads do, so each is used again for a while.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const MOST_IDLE: usize = 8;
/// It keeps the objects that it has read, so it must not live as long as the run.
const LIFE: Duration = Duration::from_secs(2);

static IDLE: Mutex<Vec<(git2::Repository, Opening)>> = Mutex::new(Vec::new());

pub(super) struct Handle(Option<(git2::Repository, Opening)>);

struct Opening {
    git_dir: PathBuf,
    at: Instant,
    stamp: Stamp,
}

/// A handle sees new refs, settings and packs by itself, but not a history that has been deepened or a repository
/// that has been made anew. Either changes the inode or the time of the git folder, or of the one that worktrees share.
type Stamp = [Option<(u64, i64, i64)>; 2];

impl Handle {
    pub(super) fn open(git_dir: &Path) -> Self {
        let found = {
            let mut idle = idle();
            idle.retain(|(_, opening)| opening.at.elapsed() < LIFE);
            idle.iter().position(|(_, opening)| opening.git_dir == git_dir).map(|at| idle.swap_remove(at))
        };
        Self(found.filter(|(db, opening)| stamp(db) == opening.stamp).or_else(|| {
            let db = git2::Repository::open_bare(git_dir).ok()?;
            let opening = Opening { git_dir: git_dir.to_owned(), at: Instant::now(), stamp: stamp(&db) };
            Some((db, opening))
        }))
    }

    /// `None` for a repository that only git itself reads.
    pub(super) fn db(&self) -> Option<&git2::Repository> {
        self.0.as_ref().map(|(db, _)| db)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let mut idle = idle();
        if idle.len() < MOST_IDLE {
            idle.extend(self.0.take());
        }
    }
}

fn stamp(db: &git2::Repository) -> Stamp {
    [db.path(), db.commondir()]
        .map(|dir| dir.metadata().ok().map(|it| (it.ino(), it.ctime(), it.ctime_nsec())))
}

fn idle() -> MutexGuard<'static, Vec<(git2::Repository, Opening)>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}
