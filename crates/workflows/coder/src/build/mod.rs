//! One story's journey, from its plan to its commit.

mod flow;
mod give_up;
mod nodes;
mod stages;

pub(crate) use flow::BuildEnd;
pub(crate) use stages::{Stages, Terms};
