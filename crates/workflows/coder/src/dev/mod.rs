//! `dev`: plan a story and implement it.

mod flow;
mod nodes;
pub(crate) mod turns;
mod validity;

pub(crate) use flow::{Dev, DevEnd};
