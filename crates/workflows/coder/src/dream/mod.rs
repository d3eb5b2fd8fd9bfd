//! `dream`: learn from a finished run.

mod digest;
mod flow;
mod ledger;
pub(crate) mod turns;

pub(crate) use flow::Dream;
