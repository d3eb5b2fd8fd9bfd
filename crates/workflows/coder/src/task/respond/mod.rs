//! `respond`: each point of a pull request's review is fixed, answered or asked back.

mod args;
mod flow;
mod look;
mod plan;
mod round;
mod send;

pub use args::RespondArgs;
pub(crate) use flow::Respond;
