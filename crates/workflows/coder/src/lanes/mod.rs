//! `lanes`: build several stories of an epic at once.
//!
//! [`flow`] starts a [`lane`] for each story whose dependencies are done. A lane builds its story in
//! [`worktrees`] of its own, and then has it [`join`] the epic's branch. That branch only ever
//! moves forward, to a commit whose tree has just passed.

mod flow;
pub(crate) mod join;
mod lane;
mod worktrees;

pub(crate) use flow::{Halt, Lanes};
pub(crate) use worktrees::check_workspace;

/// Held while the main checkout's files, or the list of worktrees, are read or changed.
const CHECKOUT_LOCK: &str = "checkout";
