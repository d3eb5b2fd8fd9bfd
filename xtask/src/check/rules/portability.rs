//! What only Linux has stays in `process::os`, beside the way that macOS does it.

use super::{matches, regex};
use crate::check::finding::Finding;
use crate::check::tree::Tree;

const MODULES: &[&str] = &["std::os::linux", "rustix::fs::inotify", "rustix::event::epoll", "libc::prctl"];
const FOLDERS: &[&str] = &["proc", "sys"];

const REMEDY: &str = "move it into crates/process/src/os, and give it a way that works on macOS";

pub(super) fn check(tree: &Tree) -> Vec<Finding> {
    // Code under `#[cfg(target_os = ..)]` is left alone: on a test, that is how it is kept to Linux.
    let branch = regex(r#"cfg!\(target_os = "linux"\)"#);
    let mut findings = Vec::new();
    for package in tree.packages.iter().filter(|package| package.is_shipped()) {
        let modules = package.library.iter().chain(&package.executables);
        for module in modules.filter(|module| !(package.name == "workhorse-process" && module.is_under("os")))
        {
            let calls = module.mentions.iter().filter_map(|mention| {
                Some((*MODULES.iter().find(|name| mention.under(name).is_some())?, mention.line))
            });
            let paths = module.syntax.strings.iter().filter(|literal| {
                let top = literal.text.strip_prefix('/').and_then(|path| path.split('/').next());
                top.is_some_and(|top| FOLDERS.contains(&top))
            });
            let source = package.sources.iter().find(|source| source.file == module.file);
            let branches = source.into_iter().flat_map(|source| matches(&branch, source));
            for (what, line) in calls.chain(paths.map(|path| (path.text.as_str(), path.line))).chain(branches)
            {
                findings.push(Finding::new(
                    &module.file,
                    line,
                    format!("`{what}` is for Linux only"),
                    REMEDY,
                ));
            }
        }
    }
    findings
}
