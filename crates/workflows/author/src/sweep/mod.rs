//! Assessing every pending unit of a survey, each in a flow of its own.

mod flow;
mod nodes;
pub(crate) mod turns;

pub(crate) use flow::{Assessed, Assessor, Sweep, UnitJob};
