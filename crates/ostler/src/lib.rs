//! Reads, checks and edits a repository's book: the markdown files that hold its backlog, epics, stories,
//! specs, knowledge and feature pages.
//!
//! [`Paths`] says where things are, [`Book`] reads and edits them, and [`markdown`] parses any document.
//! Callers never join a book path or scan book text themselves.
//!
//! ```no_run
//! use ostler::{Book, Need, Selection};
//!
//! let book = Book::open(".")?;
//! if let Selection::Ready(story) = book.next_story("checkout", Need::Build, &[])?.selection {
//!     book.set_status(&story, "Reviewed")?;
//! }
//! # Ok::<(), ostler::Error>(())
//! ```

mod book;
mod config;
#[cfg(feature = "symbols")]
pub mod coverage;
#[cfg(feature = "symbols")]
pub mod doctor;
mod error;
mod fmt;
mod format4;
mod freeze;
pub mod graph;
mod ids;
mod knowledge;
mod link;
pub mod markdown;
pub mod paths;
mod plan;
mod rewrite;
mod scaffold;
#[cfg(feature = "symbols")]
pub mod symbols;
mod waivers;

pub use book::{Book, Written};
pub use config::Profile;
pub use error::{Error, Result};
pub use fmt::{Formatted, format_page};
pub use graph::NodeType;
pub use ids::Handles;
pub use knowledge::Knowledge;
pub use paths::Paths;
pub use plan::*;
pub use rewrite::{FileChange, Rewrite, Rewritten};
pub use scaffold::NewFeature;
pub use waivers::Waiver;
