//! The workflow in this process, over real repositories, with a function for the agent.
#![expect(clippy::unwrap_used, reason = "a helper that cannot set up its test should fail it")]

mod coverage;
mod repairs;
mod shop;
mod walkthrough;
mod worklist;
