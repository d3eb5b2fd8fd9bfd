//! The two turns of a task, and the proof between them.

pub(crate) mod brief;
mod flow;
mod nodes;
pub(crate) mod turns;

pub(super) use flow::{Made, Make};
