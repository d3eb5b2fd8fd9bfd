//! Whether a commit is proved.
//!
//! [`ProveCommit`] and [`ProveCriteria`] are the only sources of a [`Proved`]. A passed status, a join, a merge and
//! a task's branch each take one.
//! Everything runs in a clean checkout of the commit, with no agent.

mod flow;
mod nodes;
mod suspicions;

pub(crate) use flow::{Claim, Criteria, ProveCommit, ProveCriteria, Proved, Tried, Unproved, Verdict};
