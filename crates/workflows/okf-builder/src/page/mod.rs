//! One item's turn, as a flow that can run beside others.

mod flow;

pub(crate) use flow::Page;
