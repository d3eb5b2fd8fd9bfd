//! Bounded reading of YAML, JSON and text, and atomic writing.
//!
//! Every crate reads users' files through here, so a byte-order mark, an oversized file or an
//! alias bomb gets the same treatment everywhere.
//!
//! ```
//! use workhorse_files::{MIB, read_text, replace, yaml};
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("ports.yml");
//!
//! replace(&path, "[80, 443]")?;
//! let ports: Vec<u16> = yaml::from_str(&read_text(&path, MIB)?)?;
//! assert_eq!(ports, [80, 443]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod front;
pub mod json;
mod kind;
mod names;
mod path;
#[doc(hidden)]
pub mod phrase;
mod text;
pub mod yaml;
mod yaml_editor;

pub use front::{FrontMatter, front_matter};
pub use kind::{PathKind, is_code, is_generated_path, is_test_path};
pub use names::nearly;
pub use path::{remove, resolved};
pub use text::{read_text, read_text_if_present, replace, replace_unsynced, without_bom};

/// One mebibyte, the unit that size limits are given in.
pub const MIB: u64 = 1024 * 1024;
