//! The rules, one to a module.

mod circles;
mod crates;
pub(super) mod doc_paths;
mod files;
mod git;
mod machines;
pub(super) mod no_env;
pub(super) mod parsers;
mod portability;
pub(super) mod prompts;
mod size;

use regex::Regex;

use super::finding::Finding;
use super::tree::{Source, Tree};

/// The layout shows the graph: between crates, between modules, between a workflow's machines, and in files.
/// It also shows what depends on the system, and on git.
pub(super) fn layout(tree: &Tree) -> Vec<Finding> {
    [
        crates::check,
        circles::check,
        size::check,
        machines::check,
        files::check,
        git::check,
        portability::check,
    ]
    .iter()
    .flat_map(|check| check(tree))
    .collect()
}

fn regex(pattern: &'static str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant")
}

/// Each match of a pattern in a file, with its line.
fn matches<'a>(pattern: &'a Regex, source: &'a Source) -> impl Iterator<Item = (&'a str, usize)> {
    source
        .text
        .lines()
        .zip(1..)
        .flat_map(|(text, line)| pattern.find_iter(text).map(move |m| (m.as_str(), line)))
}
