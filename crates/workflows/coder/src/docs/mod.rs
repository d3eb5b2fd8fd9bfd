//! `docs`: keep the feature book true of a story's change.

mod digests;
mod flow;
mod grounding;
pub(crate) mod turns;

pub(crate) use flow::{Docs, DocsEnd};
