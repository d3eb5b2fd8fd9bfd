//! The workflow in this process, over real repositories, with a function for the agent.

#![allow(clippy::disallowed_methods, reason = "a test runs programs of its own choice")]
#![expect(clippy::unwrap_used, reason = "a helper that cannot set up its test should fail it")]

mod coverage;
mod reading;
mod repairs;
mod shop;
mod stale;
mod walkthrough;
mod worklist;
