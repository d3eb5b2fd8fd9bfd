//! Development tasks, run as `cargo xtask <task>`. Each task is a module with its `Args` and a `run`.

#![expect(clippy::print_stderr, reason = "a task talks to the developer who started it")]

mod shell;
mod test_real;
mod tools;

use std::process::ExitCode;

use clap::Parser;

/// Development tasks of the workhorse repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install outside programs and run the tests that need them, with loopback as their only network.
    TestReal(test_real::Args),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::TestReal(args) => test_real::run(&args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
