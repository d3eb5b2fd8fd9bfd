//! Everything that a run keeps on disk.

mod journal;
mod lock;
mod parked;
pub(crate) mod record;
mod state;
pub(crate) mod views;
mod writer;

use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use anyhow::{Context, Result};

pub(crate) use self::journal::{Journal, Segment};
pub(crate) use self::lock::Lock;
use self::record::{Record, RunState};
use self::views::Views;

/// A run directory that this process holds.
pub(crate) struct Store {
    pub(crate) state: RunState,
    pub(crate) views: Views,
    journal: Journal,
    _lock: Lock,
}

impl Store {
    /// Begins a run. Whatever the directory held moves to `.previous/`, and what that held to `.earlier/`.
    pub(crate) fn create(run_dir: &Path, lock: Option<Lock>, state: RunState) -> Result<Self> {
        fs_err::create_dir_all(run_dir.parent().unwrap_or(run_dir))?;
        let made = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(run_dir);
        made.with_context(|| {
            format!("cannot make `{}`; choose another place with --runs-dir", run_dir.display())
        })?;
        fs_err::write(run_dir.join(".gitignore"), "*\n")?;
        let lock = lock.map_or_else(|| Lock::take(run_dir), Ok)?;
        set_aside(run_dir)?;
        Ok(Self {
            journal: Journal::create(run_dir, &state)?,
            views: Views::new(run_dir)?,
            state,
            _lock: lock,
        })
    }

    pub(crate) fn resume(run_dir: &Path, lock: Lock, state: RunState, segment: Segment) -> Result<Self> {
        Ok(Self { journal: Journal::resume(segment)?, views: Views::new(run_dir)?, state, _lock: lock })
    }

    pub(crate) fn reserve_room(&self) -> Result<()> {
        self.journal.reserve_room()
    }

    /// Records something that a resume could not work out again, and waits for the disk.
    pub(crate) fn commit(&mut self, record: Record) -> Result<()> {
        self.write(record, true)
    }

    /// Records something that follows from what is on disk already. The next commit syncs it too.
    pub(crate) fn note(&mut self, record: Record) -> Result<()> {
        self.write(record, false)
    }

    fn write(&mut self, record: Record, sync: bool) -> Result<()> {
        // If a power cut kept the view of a sub-flow's wait but not its record, the view would read as
        // a hand edit of the top flow, and cost that state all its work.
        let waits = matches!(&record, Record::Enter { checkpoint, .. } if checkpoint.waiting_on.is_some());
        self.journal.append(&record)?;
        let seq = self.state.seq;
        self.state.apply(record);
        if sync || waits {
            self.journal.sync(&self.state)?;
        }
        if self.state.seq != seq {
            self.views.checkpoint(&self.state, "");
        }
        Ok(())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.journal.free_reserve();
    }
}

/// For a dry run, whose records are not worth keeping.
pub(crate) fn forget_previous(run_dir: &Path) -> Result<()> {
    Ok(workhorse_files::remove(&run_dir.join(".previous"))?)
}

fn set_aside(run_dir: &Path) -> Result<()> {
    let previous = run_dir.join(".previous");
    // Without a journal here, a crash cut the last move short and `.previous` holds its first half.
    if run_dir.join("journal").exists() && previous.exists() {
        let earlier = run_dir.join(".earlier");
        fs_err::create_dir_all(&earlier)?;
        let taken = fs_err::read_dir(&earlier)?.flatten();
        let last = taken.filter_map(|run| run.file_name().to_str()?.parse::<u64>().ok()).max();
        fs_err::rename(&previous, earlier.join(last.unwrap_or(0).saturating_add(1).to_string()))?;
    }
    let mut names =
        fs_err::read_dir(run_dir)?.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
    names.retain(|name| ![".earlier", ".previous", ".gitignore", "lock"].iter().any(|kept| name == kept));
    // A checkpoint left behind without its journal would read as a hand edit.
    names.sort_by_key(|name| (name != "checkpoint.json", name != "journal"));
    for name in names {
        fs_err::create_dir_all(&previous)?;
        let target = previous.join(&name);
        if target.is_dir() {
            fs_err::remove_dir_all(&target)?;
        }
        fs_err::rename(run_dir.join(name), target)?;
    }
    Ok(())
}

/// Writes a file that others need at once, such as a prompt that an agent is about to read.
pub(crate) fn write_now(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    Ok(writer::replace(path, content)?)
}

/// Opens for writing a file that only its owner can read: prompts and replies quote private code.
pub(crate) fn private_file() -> fs_err::OpenOptions {
    let mut options = std::fs::OpenOptions::new();
    options.write(true).create(true).mode(0o600);
    fs_err::OpenOptions::from_options(options)
}
