//! One story's journey, from its plan to its commit.

mod flow;
mod give_up;
mod nodes;

pub(crate) use flow::{BuildEnd, Stages, Terms};
