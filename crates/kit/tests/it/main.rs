//! The kit against real git repositories.

#![allow(clippy::disallowed_methods, reason = "a test runs programs of its own choice")]
#![expect(clippy::unwrap_used, reason = "the fixtures report trouble by failing the test")]

mod agents_copy;
mod authorship;
mod baseline;
mod branches;
mod checkout;
mod clean;
mod commits;
mod fence;
mod fixture;
mod formats;
#[cfg(feature = "symbols")]
mod guard;
mod held_back;
mod hooks;
mod looks;
mod loops;
mod messages;
mod project;
mod remarks;
mod remotes;
mod resolving;
mod stored_names;
mod suite;
mod worklist;
mod workspace;
mod worktrees;
