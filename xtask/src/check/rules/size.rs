//! `cli` stays small: a job that is not the command line's own belongs in another crate.

use crate::check::finding::Finding;
use crate::check::tree::Tree;

/// For all that is in `src`, with tests and files of any kind.
const LIMIT: usize = 6000;

pub(super) fn check(tree: &Tree) -> Vec<Finding> {
    let Some(cli) = tree.packages.iter().find(|package| package.name == "workhorse-cli") else {
        return Vec::new();
    };
    let lines = tree.lines_under(&cli.dir.join("src"));
    let problem = format!("`cli` has {lines} lines in src, and must stay under {LIMIT}");
    let remedy = "move a job to the crate that owns it, such as `runs` for whatever reads a run";
    (lines >= LIMIT).then(|| Finding::new(&cli.manifest.file, 1, problem, remedy)).into_iter().collect()
}
