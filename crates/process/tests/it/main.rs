//! Real processes, started and ended through the public API.

#![allow(clippy::disallowed_methods, reason = "a test runs programs of its own choice")]

mod redact;
mod run;
mod runner;
mod tree;
