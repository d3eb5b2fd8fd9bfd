//! The read side of runs: finding them, and one model of each, from which `status`, the report and the
//! served page are made.
//!
//! It reads no environment, prints nothing and never disturbs a live run. This crate serves our own crates
//! alone, and may change in any release.

mod answer;
mod diff;
mod folder;
pub mod paths;
pub mod private;
mod report;
mod status;
mod summary;
pub mod words;

pub use self::answer::OpenGate;
pub use self::diff::{FileDiff, Line};
pub use self::folder::{DRY_RUN, Runs, SUBMISSION, is_submitted, is_unfinished};
pub use self::report::{Report, STYLE};
pub use self::status::{describe, outcome};
pub use self::summary::{Question, Stage, Status, Summary, Work};
