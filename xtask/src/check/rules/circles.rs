//! The top-level modules of a crate import each other in one direction, so each can be read without its users.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use crate::check::finding::Finding;
use crate::check::tree::{Package, Tree};

const CRATES: &[&str] = &["workhorse-cli", "workhorse-engine", "workhorse-remote", "workhorse-runs"];

const REMEDY: &str =
    "move what they share into a module that uses none of them, or have the caller pass it in";

/// Where one top-level module first mentions another.
type Imports<'a> = BTreeMap<(&'a str, &'a str), (&'a Path, usize)>;

pub(super) fn check(tree: &Tree) -> Vec<Finding> {
    let mut findings = Vec::new();
    for package in tree.packages.iter().filter(|package| CRATES.contains(&&*package.name)) {
        let imports = imports(package);
        for (&(user, used), &(file, line)) in &imports {
            if let Some(back) = shortest_way(&imports, used, user) {
                let problem = format!("a circle of imports: {user} → {}", back.join(" → "));
                findings.push(Finding::new(file, line, problem, REMEDY));
            }
        }
    }
    findings
}

/// An item that the crate's root passes on counts as that of the module which defines it.
fn imports(package: &Package) -> Imports<'_> {
    let mut imports = Imports::new();
    for module in &package.library {
        let Some(user) = module.path.first() else { continue };
        for mention in &module.mentions {
            let is_other_module =
                |name: &&String| *name != user && package.library.iter().any(|other| other.is_under(name));
            if let Some(used) = mention.under("crate").and_then(<[_]>::first).filter(is_other_module) {
                imports.entry((user, used)).or_insert((&module.file, mention.line));
            }
        }
    }
    imports
}

/// The modules from `start` to `end`, both included.
fn shortest_way<'a>(imports: &Imports<'a>, start: &'a str, end: &str) -> Option<Vec<&'a str>> {
    let (mut seen, mut open) = (vec![start], VecDeque::from([(start, vec![start])]));
    while let Some((last, way)) = open.pop_front() {
        if last == end {
            return Some(way);
        }
        for &(user, next) in imports.keys() {
            if user == last && !seen.contains(&next) {
                seen.push(next);
                open.push_back((next, [&way[..], &[next]].concat()));
            }
        }
    }
    None
}
