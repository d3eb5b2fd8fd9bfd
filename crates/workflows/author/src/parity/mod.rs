//! Lists the surfaces of a legacy app that its rewrite does not cover yet, one backlog item each.

mod flow;
mod nodes;
pub(crate) mod turns;

pub(crate) use flow::ParitySurveyor;
pub(crate) use nodes::require_inputs;
