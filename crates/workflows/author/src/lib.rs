//! Plans a backlog as ordered epics of short stories that `workhorse-coder` can build and check.
//!
//! The main machine hands each epic to `epic`, which hands each story to `story`. `surveyor` and `parity`
//! fill a backlog first; both have `sweep` assess their units.

mod epic;
mod nodes;
mod parity;
mod shared;
mod story;
mod surveyor;
mod sweep;
mod turns;
mod workflow;

use workhorse_engine::Registry;
use workhorse_kit::doctor;

/// All that the `workhorse-author` command can run.
pub fn registry() -> Registry {
    Registry::new::<workflow::Author>("author", &workhorse_prompts::AUTHOR)
        .about("Plans a backlog as epics and stories that workhorse-coder can build")
        .partials(&workhorse_prompts::PARTIALS)
        .local_only("lanes", "a submitted run has one lane; leave out `lanes`, or use `run`")
        .checks(doctor::git_identity)
        .checks(doctor::github_token)
        .checks(doctor::book)
        .checks(nodes::doctor::backlog)
        .flow::<surveyor::Surveyor>("surveyor")
        .flow::<parity::ParitySurveyor>("parity-surveyor")
}

#[cfg(test)]
mod prompt_tests;
