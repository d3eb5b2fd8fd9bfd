//! Issues as tasks. Each becomes a pull request that closes it.

mod flow;
mod lane;
mod nodes;

pub(super) use flow::Issues;
pub(super) use nodes::Source;
