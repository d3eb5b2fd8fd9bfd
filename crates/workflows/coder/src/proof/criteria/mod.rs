//! Proving work that is no story, and whose criteria have commands for their proofs.

mod flow;

pub(crate) use flow::{Criteria, ProveCriteria, Tried, Verdict};
