//! What workhorse workflows share: git, code hosts, workspaces, loops and questions.
//!
//! The functions here are made to be called from workflow nodes. They block, take their paths as
//! arguments, and are safe to repeat after a crash. What they return for the journal names repos and
//! repo-relative paths, never absolute ones, so a run can move to another checkout.
//!
//! A type that may grow is `#[non_exhaustive]`: make one with its `new`, and set the fields that you need.
//! The outcomes that a caller must route, such as a merge's, are closed, so that a match on one is complete.

#[doc(hidden)]
pub mod authorship;
pub mod baseline;
pub mod book;
pub mod clean;
pub mod commit;
pub mod conventional;
pub mod credentials;
pub mod doctor;
pub mod feedback;
pub mod fence;
pub mod findings;
#[cfg(feature = "github")]
pub mod forge;
pub mod gate;
pub mod git;
#[cfg(feature = "symbols")]
pub mod guard;
mod known;
pub mod remarks;
pub mod repair;
pub mod suite;
pub mod undo;
#[doc(hidden)]
pub mod worker;
pub mod worklist;
pub mod workspace;

/// [`forge`], by the names of the first release.
#[cfg(feature = "github")]
pub mod github {
    pub use crate::forge::{Client as GitHub, *};
}

pub use credentials::runner;
#[cfg(feature = "qa")]
pub use workhorse_qa as qa;

/// What a workspace makes of the ambient paths, for `Registry::about_paths`.
pub const PATHS_HELP: &[(&str, &str)] = &[
    ("docs_path", "The root of the planning documents, if that is not the repository."),
    ("workspace_file", "A .code-workspace file, for work that spans several repositories."),
];
