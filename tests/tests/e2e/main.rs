//! End-to-end tests that need no program but git and a shell.

mod cli;
mod coder_qa;
mod github;
mod harness;
mod ostler;
mod ostler_qa;
mod research;
