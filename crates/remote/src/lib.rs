//! Handing a run from machine to machine through a ref on a git remote.
//!
//! A [`NewRun`] is saved before it has begun. A worker's [`Assignment`] is to claim the saved run, drive it until
//! it ends or must wait, and save it at every step. Only the module `temporal`, behind the feature of that name,
//! knows who hands the assignments out.
//!
//! This crate serves `workhorse-cli` alone, and may change in any release.

mod assignment;
mod drive;
mod idle;
mod lease;
mod new_run;
mod note;
mod portable;
mod run_files;
mod saved;
#[cfg(feature = "temporal")]
pub mod temporal;
mod worker_folder;
mod worker_pipe;

use std::path::Path;

pub use self::assignment::Assignment;
pub use self::idle::{Idle, IdleDetector};
pub use self::lease::{Lease, SaveError};
pub use self::new_run::{Checked, NewRun};
pub use self::note::{Job, SavedStatus};
pub use self::saved::remote_url;
pub use self::worker_pipe::WorkerPipe;

/// The variable that holds Temporal's API key. An agent that had it could steer the queue.
pub const API_KEY: &str = "TEMPORAL_API_KEY";

/// What this crate needs to know of the process that it runs in.
pub trait Machine {
    /// The working directory that the process was started in.
    fn launch_dir(&self) -> &Path;

    /// A variable's value, unless it is blank.
    fn variable(&self, name: &str) -> Option<String>;

    /// The secrets among the variables.
    fn secrets(&self) -> &[workhorse_process::Secret];
}

/// An id that nothing else has.
fn unique() -> String {
    format!("{:016x}", fastrand::u64(..))
}
