//! The workflow in this process, over real git repositories, with a function for an agent.

#![expect(clippy::unwrap_used, reason = "a broken stage fails its test")]

mod agent;
mod backlog;
mod closing;
mod epics;
mod parity;
mod stage;
mod stories;
mod story_mode;
mod surveyor;
