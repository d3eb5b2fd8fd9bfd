//! Knowing the starting point before a turn is paid for.

mod flow;
mod nodes;

pub(crate) use flow::StartingPoint;
