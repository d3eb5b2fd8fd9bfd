//! End-to-end tests that need no program but git and a shell.

#![allow(clippy::disallowed_methods, reason = "a test runs programs of its own choice")]

mod author;
mod chain;
mod cli;
mod coder_commits;
mod coder_guard;
mod coder_lanes;
mod coder_qa;
mod coder_receipts;
mod coder_ship;
mod coder_story;
mod doctor;
mod genesis;
mod git_calls;
mod github;
mod harness;
mod init;
mod manual;
mod night;
mod okf_builder;
mod ostler;
mod ostler_qa;
mod research;
mod stored;
mod surroundings;
mod task;
