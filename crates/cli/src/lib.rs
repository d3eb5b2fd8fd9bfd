//! The command line of a workflow: arguments, environment, config, signals, terminal and telemetry.
//!
//! A command is a workflow and a `main` of one expression:
//!
//! ```no_run
//! use workhorse_engine::{PromptDir, prelude::*};
//!
//! // This workflow takes no turns, so it has no prompts.
//! static PROMPTS: PromptDir = PromptDir::new("", &[]);
//!
//! fn main() -> std::process::ExitCode {
//!     workhorse_cli::main(Registry::new::<Double>("double", &PROMPTS))
//! }
//!
//! #[flow]
//! #[derive(JsonSchema)]
//! struct Double {
//!     /// Given as `--param number=21`.
//!     number: u32,
//! }
//!
//! #[flow(output = u64)]
//! impl Double {
//!     async fn start(&mut self, _: &mut Cx) -> Next<Self> {
//!         done(2 * u64::from(self.number))
//!     }
//! }
//! ```
//!
//! Use [`App`] to ship a tool for the agent in the same executable.

mod commands;
mod config;
mod console;
mod control;
mod environment;
mod ledger;
mod logging;
mod machine;
mod run;
mod spelling;

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::ExitCode;

use workhorse_engine::params::Params;
use workhorse_engine::{Invocation, Registry};

use crate::environment::Environment;
use crate::run::FlowCommand;

/// Runs the command line of a workflow.
pub fn main(registry: Registry) -> ExitCode {
    App::new(registry).main()
}

/// A workflow, and the tools that its command carries.
///
/// ```
/// use std::ffi::OsString;
/// use std::process::ExitCode;
///
/// use workhorse_cli::App;
/// use workhorse_engine::Registry;
///
/// /// The workflow's command, in whose runs `count a b c` prints 3.
/// fn command(workflow: Registry) -> App {
///     App::new(workflow).tool("count", count)
/// }
///
/// fn count(args: Vec<OsString>) -> ExitCode {
///     println!("{}", args.len());
///     ExitCode::SUCCESS
/// }
/// ```
pub struct App {
    registry: Registry,
    tools: Vec<Tool>,
    flow_commands: Vec<FlowCommand>,
    sealed: Option<&'static str>,
    copy: Option<workhorse_kit::authorship::Needs>,
}

struct Tool {
    name: &'static str,
    run: Box<dyn Fn(Vec<OsString>) -> ExitCode>,
}

impl App {
    /// A command with no tools.
    pub fn new(registry: Registry) -> Self {
        Self { registry, tools: Vec::new(), flow_commands: Vec::new(), sealed: None, copy: None }
    }

    /// Makes a flow a subcommand with the arguments `A` and the usual options of a run. `params` turns those
    /// arguments into the flow's params. Its `run_dir` does not exist, and lies beside the other runs.
    #[doc(hidden)]
    pub fn flow_command<A: clap::Args + 'static>(
        mut self,
        flow: &'static str,
        params: fn(A, &Invocation) -> anyhow::Result<Params>,
    ) -> Self {
        self.flow_commands.push(FlowCommand::new(flow, params));
        self
    }

    /// Adds a program that lives in this executable. It is a subcommand, and during a run the agent and
    /// the nodes' commands find it first on their `PATH`. `run` gets the arguments after the tool's name.
    pub fn tool(mut self, name: &'static str, run: impl Fn(Vec<OsString>) -> ExitCode + 'static) -> Self {
        self.tools.push(Tool { name, run: Box::new(run) });
        self
    }

    /// Names the files that only the workflow writes. The sandbox keeps the repository's tracked ones read-only.
    #[doc(hidden)]
    pub fn sealing(self, file_name: &'static str) -> Self {
        Self { sealed: Some(file_name), ..self }
    }

    /// Has agents take their turns in a copy of the user's checkout, in which they run no code.
    #[doc(hidden)]
    pub fn writing_in_a_copy(self) -> Self {
        Self { copy: Some(workhorse_kit::authorship::Needs::Files), ..self }
    }

    /// Has agents take their turns in a copy of the user's checkout, with its dependencies set up.
    #[doc(hidden)]
    pub fn building_in_a_copy(self) -> Self {
        Self { copy: Some(workhorse_kit::authorship::Needs::Dependencies), ..self }
    }

    /// Does what this process's arguments ask for.
    pub fn main(self) -> ExitCode {
        console::report_panics();
        let args: Vec<OsString> = std::env::args_os().collect();
        let work = || {
            self.run_tool(&args).unwrap_or_else(|| {
                let done = Environment::read(args.clone()).and_then(|env| commands::dispatch(&self, &env));
                done.unwrap_or_else(|error| console::report_error(&error))
            })
        };
        let code = catch_unwind(AssertUnwindSafe(work)).unwrap_or(ExitCode::FAILURE);
        console::flush();
        code
    }

    /// The command's name.
    fn name(&self) -> String {
        format!("workhorse-{}", self.registry.name())
    }

    /// Runs the tool that this process was called as, or that its first argument names.
    fn run_tool(&self, args: &[OsString]) -> Option<ExitCode> {
        let words =
            [args.first().and_then(|program| Path::new(program).file_name()), args.get(1).map(|a| &**a)];
        words.into_iter().enumerate().find_map(|(index, word)| {
            let tool = self.tools.iter().find(|tool| word.is_some_and(|word| word == tool.name))?;
            Some((tool.run)(args.iter().skip(index + 1).cloned().collect()))
        })
    }
}
