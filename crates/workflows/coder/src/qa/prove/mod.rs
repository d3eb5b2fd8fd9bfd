//! One attempt at a proof: a plan is written, reviewed and run, and what it left is judged.

mod flow;
mod nodes;
pub(crate) mod turns;

pub(super) use flow::{Outcomes, Proof, Prove};
