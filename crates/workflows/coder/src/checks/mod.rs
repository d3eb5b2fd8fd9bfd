//! What code must pass after any turn has edited it: the test guard, and then the services' lint and tests.

mod flow;
mod lost;
mod nodes;
mod question;
mod results;
mod running;
mod start;
mod suites;
mod swept;
pub(crate) mod turns;

pub(crate) use flow::{Checked, Checks, On};
pub(crate) use running::{gate_commands, run_checks};
pub(crate) use start::StartingPoint;
pub(crate) use suites::{Check, Chosen, Suites, checks, compare, is_worse};
