//! A finished epic's way to its base: pull requests, CI and merges.

mod flow;
mod nodes;
pub(crate) mod turns;

pub(crate) use flow::{Delivery, Ship};
