//! Turns one service's source into a complete feature book, then checks it against the running app.
//!
//! No writer is asked whether the book is done: it is when `doctor` finds no error in it, every unit
//! of the source is explained or waived, no page is stale, and a second reader has approved what is new.

mod nodes;
mod page;
mod shared;
mod turns;
mod walkthrough;
mod workflow;

use workhorse_engine::Registry;
use workhorse_kit::doctor;

/// All that the `workhorse-okf-builder` command can run.
pub fn registry() -> Registry {
    Registry::new::<workflow::Build>("okf-builder", &workhorse_prompts::OKF_BUILDER)
        .about_paths(workhorse_kit::PATHS_HELP)
        .about("Documents a service from its source until every public symbol is accounted for")
        .partials(&workhorse_prompts::PARTIALS)
        .param_from_variable("docs_path", "CODER_DOCS_PATH")
        .checks(doctor::browser)
        .checks(doctor::book)
        .checks(nodes::coverage::examine)
        .flow::<walkthrough::Walkthrough>("walkthrough-web")
}

#[cfg(test)]
mod prompt_tests;
