//! `kit::git` is the only git.

use super::{matches, regex};
use crate::check::finding::Finding;
use crate::check::tree::Tree;

const OWNER: &str = "workhorse-kit";
const REMEDY: &str = "call `workhorse_kit::git`, or have the caller pass in the answer";

pub(super) fn check(tree: &Tree) -> Vec<Finding> {
    let start = regex(r#"\b(Exec::new|Command::new|program)\("git"|\bshell\((format!\()?(r#*)?"git "#);
    let mut findings = Vec::new();
    for package in tree.packages.iter().filter(|package| package.is_shipped()) {
        let is_owner = package.name == OWNER;
        for (_, line) in package.dependencies.iter().filter(|(name, _)| name == "git2" && !is_owner) {
            findings.push(Finding::new(&package.manifest.file, *line, "only the kit may use `git2`", REMEDY));
        }
        let modules = package.library.iter().chain(&package.executables);
        for module in modules.filter(|module| !(is_owner && module.is_under("git"))) {
            let uses = module.mentions.iter().filter(|mention| mention.under("git2").is_some());
            // The module's strings leave out those of its tests.
            let is_shipped = |line: &usize| module.syntax.strings.iter().any(|literal| literal.line == *line);
            let source = package.sources.iter().find(|source| source.file == module.file);
            let starts = source.into_iter().flat_map(|source| matches(&start, source)).map(|(_, line)| line);
            for line in uses.map(|mention| mention.line).chain(starts.filter(is_shipped)) {
                findings.push(Finding::new(&module.file, line, "git is used outside `kit::git`", REMEDY));
            }
        }
    }
    findings
}
