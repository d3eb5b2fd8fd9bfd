//! A story that has passed alone must pass again together with all that the epic has gained.
//!
//! The lane's worktree checks out the epic's head and merges the lane's branch without committing. So the
//! story is exactly the uncommitted change, as it was while it was built, and the merge commit's first
//! parent is the epic.

mod flow;
mod nodes;
pub(crate) mod turns;

pub(super) use flow::{Join, JoinEnd};
