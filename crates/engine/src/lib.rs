//! Checkpointed state machines that drive a coding agent.

pub mod agent;
pub mod event;
mod store;
