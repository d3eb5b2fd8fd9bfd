//! The engine, through small workflows that run in the test's own process.

#![allow(clippy::disallowed_methods, reason = "a test runs programs of its own choice")]
#![expect(clippy::unwrap_used, reason = "the bench reports trouble by failing the test")]

mod bench;
mod budgets;
mod changed_calls;
mod checkpoints;
mod failures;
mod gates;
mod graph;
mod journal;
mod lanes;
mod limits;
mod misuse;
mod nodes;
mod prompts;
mod renames;
mod replay;
mod starting;
mod sub_flows;
mod upgrades;
