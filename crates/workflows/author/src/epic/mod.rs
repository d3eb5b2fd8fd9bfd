//! One epic: its seeds, its split into stories, and then each story.

mod flow;
mod nodes;
pub(crate) mod turns;

pub(crate) use flow::{Epic, Unfinished};
pub(crate) use nodes::check_coverage;
