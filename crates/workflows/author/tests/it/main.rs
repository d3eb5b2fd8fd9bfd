//! The workflow in this process, over real git repositories, with a function for an agent.

#![allow(clippy::disallowed_methods, reason = "a test runs programs of its own choice")]
#![expect(clippy::unwrap_used, reason = "a broken stage fails its test")]

mod agent;
mod backlog;
mod closing;
mod epics;
mod parity;
mod shortcuts;
mod stage;
mod stories;
mod story_mode;
mod surveyor;
mod whole;
