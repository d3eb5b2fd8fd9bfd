//! The research workflow over real git repositories, with a function for an agent.

#![allow(clippy::disallowed_methods, reason = "a test runs programs of its own choice")]
#![expect(clippy::unwrap_used, reason = "the lab reports trouble by failing the test")]

mod gates;
mod judging;
mod lab;
mod lead;
mod marks;
mod publishing;
mod scaffold;
mod setup;
mod shortcuts;
mod target;
