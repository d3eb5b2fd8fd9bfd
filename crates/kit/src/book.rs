//! A workflow's way to the planning documents and the feature book. It is all of `ostler`, so that no
//! workflow joins a book path or scans book text itself.

pub use ostler::*;

/// Where the book's files are. A workflow calls this from its `paths.rs` alone.
pub mod paths {
    pub use ostler::paths::*;

    /// The locations under a run's docs root.
    pub fn of(at: &workhorse_engine::Paths) -> ostler::Result<ostler::Paths> {
        ostler::Paths::discover(crate::workspace::docs_root(&at.repo_dir, at.docs_path.as_deref()))
    }
}
