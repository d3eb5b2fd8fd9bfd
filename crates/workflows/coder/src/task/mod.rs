//! `task` and `respond`: a sentence, an issue or a review becomes one proved commit, with no book and no settings.

mod args;
mod flow;
mod host;
mod issues;
mod job;
pub(crate) mod make;
mod one;
mod plan;
mod receipt;
mod respond;
mod summary;

pub use args::TaskArgs;
pub(crate) use flow::Tasks;
pub(crate) use respond::Respond;
pub use respond::RespondArgs;
