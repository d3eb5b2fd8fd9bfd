//! One story: drawn, written, checked and audited.

mod checks;
mod flow;
mod ledger;
pub(crate) mod turns;

pub(crate) use checks::check_story;
pub(crate) use flow::{Parked, Story};
