//! `genesis`: make a directory ready for the workflows.

mod flow;
mod nodes;
mod readiness;
mod target;
pub(crate) mod turns;

pub(crate) use flow::Genesis;
