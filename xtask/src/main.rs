//! Development tasks, run as `cargo xtask <task>`. Each task is a module with its `Args` and a `run`.

#![allow(clippy::disallowed_methods, reason = "a development task runs tools of its own choice")]
#![expect(clippy::print_stderr, reason = "a task talks to the developer who started it")]

mod bench;
mod check;
mod commands;
mod demo;
mod dist;
mod lint_ci;
mod manual;
mod new_workflow;
mod shell;
mod test_install;
mod test_real;
mod tools;

use std::process::ExitCode;

use clap::Parser;

/// Development tasks of the workhorse repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure a release build beside its Python peers, or one part of the product, against its targets.
    Bench(bench::Args),
    /// Run the five checks below.
    Check,
    /// No library reads the environment, but `cli` and `kit::credentials`.
    CheckNoEnv,
    /// No workflow or prompt spells a path of the book.
    CheckDocPaths,
    /// No workflow parses a document.
    CheckParsers,
    /// Every prompt has a turn and a snapshot, and names no skill and no stack.
    CheckPrompts,
    /// Crates and modules import in one direction, and no file is left out.
    CheckLayout,
    /// Run a workflow on a small sample repository, with a scripted agent.
    Demo(demo::Args),
    /// Build an archive or a wheel of the commands, with their completions, man pages and licences.
    Dist(dist::Args),
    /// Install every outside program that the tests need, which each task otherwise does for itself.
    InstallTools,
    /// Check the files in .github/workflows with actionlint.
    LintCi,
    /// Write a working workflow to start from.
    NewWorkflow(new_workflow::Args),
    /// Write the command and param references, and each workflow's graph.
    Reference(manual::reference::Args),
    /// Rewrite docs/serve.png, the served page in Chromium after a scripted night.
    Screenshot,
    /// Crash each workflow's demo at every journal write and check that it resumes, and run a long survey.
    Soak,
    /// Install the commands in each way that users do, and run their demos outside the checkout.
    TestInstall(test_install::Args),
    /// Install outside programs and run the tests that need them, with loopback as their only network.
    TestReal(test_real::Args),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Bench(args) => bench::run(&args),
        Task::Check => check::run(&check::ALL),
        Task::CheckNoEnv => check::run(&[check::NO_ENV]),
        Task::CheckDocPaths => check::run(&[check::DOC_PATHS]),
        Task::CheckParsers => check::run(&[check::PARSERS]),
        Task::CheckPrompts => check::run(&[check::PROMPTS]),
        Task::CheckLayout => check::run(&[check::LAYOUT]),
        Task::Demo(args) => demo::run(&args),
        Task::Dist(args) => dist::run(&args),
        Task::InstallTools => tools::install_for_tests(),
        Task::LintCi => lint_ci::run(),
        Task::NewWorkflow(args) => new_workflow::run(&args),
        Task::Reference(args) => manual::reference::run(&args),
        Task::Screenshot => test_real::screenshot(),
        Task::Soak => test_real::soak(),
        Task::TestInstall(args) => test_install::run(&args),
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
