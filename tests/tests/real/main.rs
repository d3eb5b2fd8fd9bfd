//! Tests against outside programs. `cargo xtask test-real` installs those and runs this binary with loopback as
//! its only network. A missing program is a failure, never a skip.

#![allow(clippy::disallowed_methods, reason = "a test runs programs of its own choice")]

mod agents;
mod author;
mod coder_claude;
mod crash;
mod forge;
mod genesis;
mod groom;
mod okf_builder;
mod ostler;
mod proof;
mod qa;
mod report;
mod research;
mod serve;
mod suite;
mod temporal;
mod tools;
