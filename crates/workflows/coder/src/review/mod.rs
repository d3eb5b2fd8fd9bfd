//! `review`: judge a story's work and settle the findings.

mod flow;
mod nodes;
pub(crate) mod turns;

pub(crate) use flow::{Review, ReviewEnd};
