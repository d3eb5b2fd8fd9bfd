//! The `research` workflow: it takes a program up its ladder of gates, each an experiment with numeric
//! pass marks that one turn builds, code measures and another turn judges.

mod commands;
mod nodes;
mod paths;
mod program;
mod questions;
mod turns;
mod workflow;
mod writing;

use workhorse_engine::Registry;

/// All that the `workhorse-research` command can run.
pub fn registry() -> Registry {
    Registry::new::<workflow::Research>("research", &workhorse_prompts::RESEARCH)
        .about("Runs a research program, gate by gate, to a verdict")
        .partials(&workhorse_prompts::PARTIALS)
        .checks(nodes::setup::examine)
        .command(commands::NEW_PROGRAM)
        .command(commands::VERIFY)
}

#[cfg(test)]
mod prompt_tests;
