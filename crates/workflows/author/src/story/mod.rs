//! One story: drawn, written, checked and audited.

mod checks;
mod flow;
mod ledger;
mod substance;
pub(crate) mod turns;

pub(crate) use checks::check_story;
pub(crate) use flow::{Parked, Story};
