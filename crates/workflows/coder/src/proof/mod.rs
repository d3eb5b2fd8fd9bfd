//! Whether a commit is proved.
//!
//! [`ProveCommit`] is the only source of a [`Proved`], and a passed status, a join and a merge each take one.
//! Everything runs in a clean checkout of the commit, with no agent. [`Land`] makes a story's commits and moves
//! the branch to them once they are proved.

mod flow;
mod hunks;
mod land;
mod nodes;
mod plans;
mod stamp;
mod trial;
mod variants;

pub(crate) use flow::{Claim, ProveCommit, Proved, Refuted, Unproved};
pub(crate) use land::{Land, Landed, Made, Subject};
pub(crate) use stamp::stamp_passed;
pub(crate) use trial::{Trial, try_proof};
