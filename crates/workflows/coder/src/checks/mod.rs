//! What code must pass after any turn has edited it: the test guard, and then the services' lint and tests.

mod flow;
mod nodes;
mod question;
mod running;
pub(crate) mod turns;
mod unfinished;

pub(crate) use flow::{Builder, Checked, Checks, On};
