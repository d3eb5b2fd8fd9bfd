//! `fix_ci`: get a branch's pull requests green.

mod flow;
mod nodes;
pub(crate) mod turns;

pub(crate) use flow::{CiStatus, FixCi, Judged, NOT_RUN_AGAIN, POLL_SECONDS, WAIT_SECONDS, check_pace};
