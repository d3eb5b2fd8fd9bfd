//! One story in one lane, from its new worktrees to their removal.

mod close;
mod flow;
mod open;

pub(super) use flow::{Lane, LaneEnd};
