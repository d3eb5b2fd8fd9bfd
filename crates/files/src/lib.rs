//! Bounded reading of YAML, JSON and text, and atomic writing.
//!
//! Every crate reads users' files through here, so a byte-order mark, an oversized file or an
//! alias bomb gets the same treatment everywhere.

pub mod json;
mod text;
pub mod yaml;

pub use text::{read_text, read_text_if_present, replace, replace_unsynced, without_bom};

/// One mebibyte, the unit that size limits are given in.
pub const MIB: u64 = 1024 * 1024;
