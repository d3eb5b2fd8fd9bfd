//! Removing runs, with their worktrees and snapshots, and never with work that exists nowhere else.
//!
//! It reads no environment and prints nothing. This crate serves `workhorse-cli` alone, and may change in any release.

mod checkout;
mod pruning;
mod removal;

pub use self::pruning::{Age, Pruning};
pub use self::removal::Removal;
