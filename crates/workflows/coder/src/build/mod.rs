//! One story's journey, from its plan to its commit.

mod commit;
mod flow;
mod give_up;
mod new_tests;
mod nodes;

pub(crate) use flow::{Build, BuildEnd};
pub(crate) use nodes::Made;
