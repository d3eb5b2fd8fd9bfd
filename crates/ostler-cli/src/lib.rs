//! The `ostler` command, as a library so that a workflow's own executable can answer to it.
//!
//! Each group of commands is a module with a clap type whose `run` takes the `Context` and returns an
//! `Outcome`. A new group is such a module, a variant of `Command` and an arm of its `run`.

mod artifact;
#[cfg(feature = "browser")]
mod browse;
mod check;
mod context;
mod coverage;
mod create;
mod edit;
mod graph;
mod list;
mod path;
mod plan;
mod qa;
mod rows;
mod trace;
#[cfg(feature = "browser")]
mod vet;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::context::{Context, Globals, Outcome};

/// Runs one command. `args` does not include the program's name.
///
/// The exit code is 0 for success; 1 for a refusal, something not found or a failed check; and 2 for bad
/// usage or a book that cannot be used.
pub fn run(args: impl IntoIterator<Item = OsString>) -> ExitCode {
    match Cli::try_parse_from(std::iter::once("ostler".into()).chain(args)) {
        Ok(Cli { globals, command }) => {
            let cx = Context::new(globals);
            cx.exit_code(command.run(&cx))
        }
        Err(usage) => {
            drop(usage.print());
            ExitCode::from(if usage.use_stderr() { 2 } else { 0 })
        }
    }
}

/// Reads, checks and edits a repository's book: its backlog, epics, stories and feature pages.
#[derive(Parser)]
#[command(name = "ostler", bin_name = "ostler", version)]
struct Cli {
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Doctor(check::Doctor),
    Fmt(check::Fmt),
    Coverage(coverage::Coverage),
    #[cfg(feature = "browser")]
    Browse(browse::Browse),
    #[cfg(feature = "browser")]
    Vet(vet::Vet),
    #[command(flatten)]
    List(list::List),
    Trace(trace::Trace),
    #[command(subcommand)]
    Path(path::Path),
    #[command(flatten)]
    Create(create::Create),
    #[command(flatten)]
    Plan(plan::Plan),
    #[command(flatten)]
    Graph(graph::Graph),
    #[command(subcommand)]
    Edit(edit::Edit),
    #[command(subcommand)]
    Artifact(artifact::Artifact),
    #[command(subcommand)]
    Qa(qa::Qa),
}

impl Command {
    fn run(self, cx: &Context) -> Outcome {
        match self {
            Self::Doctor(command) => command.run(cx),
            Self::Fmt(command) => command.run(cx),
            Self::Coverage(command) => command.run(cx),
            #[cfg(feature = "browser")]
            Self::Browse(command) => command.run(cx),
            #[cfg(feature = "browser")]
            Self::Vet(command) => command.run(cx),
            Self::List(command) => command.run(cx),
            Self::Trace(command) => command.run(cx),
            Self::Path(command) => command.run(cx),
            Self::Create(command) => command.run(cx),
            Self::Plan(command) => command.run(cx),
            Self::Graph(command) => command.run(cx),
            Self::Edit(command) => command.run(cx),
            Self::Artifact(command) => command.run(cx),
            Self::Qa(command) => command.run(cx),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_commands_or_flags_clash() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
