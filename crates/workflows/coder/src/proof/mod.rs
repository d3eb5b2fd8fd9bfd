//! Whether a commit is proved.
//!
//! [`ProveCommit`] is the only source of a [`Proved`], and a passed status, a join and a merge each take one.
//! Everything runs in a clean checkout of the commit, with no agent.

mod flow;
mod nodes;

pub(crate) use flow::{Claim, ProveCommit, Proved, Unproved};
