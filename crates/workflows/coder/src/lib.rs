//! The workflow that turns stories into reviewed, documented, QA-proven commits.
//!
//! Four rules hold in every flow. Every loop has a budget, and only a spent loop of advice on a plan lets
//! the work go on. The workflow alone owns git and a story's status. Nobody's work is destroyed or committed
//! by accident. Every step with an effect can be repeated.

mod build;
mod checks;
mod commands;
mod dev;
mod docs;
mod dream;
mod fix;
mod fix_ci;
mod genesis;
mod hook;
mod land;
mod lanes;
mod nodes;
mod proof;
mod qa;
mod review;
mod shared;
mod ship;
mod start;
mod task;
mod turns;
mod workflow;

use workhorse_engine::Registry;
use workhorse_kit::doctor;

pub use crate::task::{RespondArgs, TaskArgs};

/// All that the `workhorse-coder` command can run.
pub fn registry() -> Registry {
    Registry::new::<workflow::Coder>("coder", &workhorse_prompts::CODER)
        .about_paths(workhorse_kit::PATHS_HELP)
        .about("Turns stories into reviewed, documented, QA-proven commits")
        .partials(&workhorse_prompts::PARTIALS)
        .param_from_variable("docs_path", "CODER_DOCS_PATH")
        .param_from_variable("workspace_file", "CODER_WORKSPACE")
        .local_only(
            "lanes",
            "a submitted run has one lane, since a lane's worktree cannot move to another worker; \
             submit a run for each epic, or use `run`",
        )
        .works_apart("task")
        .works_apart("respond")
        .checks(doctor::git_identity)
        .checks(doctor::github_token)
        .checks(doctor::browser)
        .checks(doctor::book)
        .checks(commands::doctor::queue)
        .checks(commands::doctor::checks)
        .flow::<task::Tasks>("task")
        .flow::<task::Respond>("respond")
        .flow::<dev::Dev>("dev")
        .flow::<review::Review>("review")
        .flow::<docs::Docs>("docs")
        .flow::<qa::Qa>("qa")
        .flow::<fix::Fix>("fix")
        .flow::<fix_ci::FixCi>("fix_ci")
        .flow::<genesis::Genesis>("genesis")
        .flow::<dream::Dream>("dream")
        .command(commands::init::COMMAND)
        .command(commands::checkout::COMMAND)
        .command(commands::verify::COMMAND)
}

#[cfg(test)]
mod prompt_tests;

/// The name of a story's receipt.
pub const RECEIPT: &str = workhorse_kit::qa::receipt::FILE;
