//! Assesses a whole repository against one rubric, and turns the findings into backlog items.

mod flow;
mod nodes;
mod partition;
pub(crate) mod turns;

pub(crate) use flow::Surveyor;
pub(crate) use nodes::require_rubric;
