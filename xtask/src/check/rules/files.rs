//! No file is left out of its crate or its test binary, and long ones are listed.

use crate::check::finding::Finding;
use crate::check::tree::Tree;

const LONG: usize = 400;

pub(super) fn check(tree: &Tree) -> Vec<Finding> {
    let mut findings = Vec::new();
    for package in &tree.packages {
        for stray in &package.strays {
            let problem = "no `mod` line names this file, so it is never compiled and its tests never run";
            findings.push(Finding::new(stray, 1, problem, "declare it in its parent module, or delete it"));
        }
        for source in &package.sources {
            let lines = source.text.lines().count();
            if lines > LONG {
                let problem = format!("this file has {lines} lines");
                findings
                    .push(Finding::new(&source.file, LONG + 1, problem, "split it by subject").into_note());
            }
        }
    }
    findings
}
