//! `task`: a sentence becomes one proved commit on a branch of its own, with no book and no settings.

mod args;
mod flow;
mod job;
pub(crate) mod make;
mod one;
mod plan;
mod receipt;
mod summary;

pub use args::TaskArgs;
pub(crate) use flow::Tasks;
