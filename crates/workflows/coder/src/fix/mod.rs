//! `fix`: work off the small items that turns have filed in the backlog.

pub(crate) mod check;
mod flow;
mod items;
mod nodes;

pub(crate) use flow::Fix;
