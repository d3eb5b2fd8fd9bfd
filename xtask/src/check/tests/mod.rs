//! Each check against small trees with planted violations.
//!
//! A line that must draw a finding ends in `!! <part of the message>`, in a comment. No other line may draw one.

mod doc_paths;
mod exemptions;
mod layout;
mod no_env;
mod parsers;
mod prompts;

use std::path::Path;

use super::Check;
use super::tree::Tree;
use crate::shell::write;

/// Lays out `files`, each after a line `=== <path>`, and asserts that the check finds what they mark.
///
/// A crate under `crates/` that is given no manifest gets a bare one.
#[track_caller]
fn expect(check: Check, files: &str) {
    let root = tempfile::tempdir().unwrap();
    let mut marks = Vec::new();
    for section in files.split("\n=== ").skip(1) {
        let (file, text) = section.split_once('\n').unwrap_or((section, ""));
        let mut content = Vec::new();
        for (line, number) in text.lines().zip(1..) {
            let mut parts = line.split("!! ");
            content.extend(parts.next());
            marks.extend(parts.map(|message| (format!("{file}:{number}: "), message.trim())));
        }
        write(&root.path().join(file), &content.join("\n")).unwrap();
        if let Some((dir, _)) = file.split_once("/src/") {
            add_manifest(root.path(), dir);
        }
    }

    let mut found: Vec<_> =
        check.findings(&Tree::load(root.path()).unwrap()).iter().map(ToString::to_string).collect();
    let all = found.join("\n");
    for (place, message) in marks {
        let index = found.iter().position(|finding| finding.starts_with(&place) && finding.contains(message));
        found.remove(index.unwrap_or_else(|| panic!("missed {place}{message}\nand found:\n{all}")));
    }
    assert!(found.is_empty(), "found too much:\n{}", found.join("\n"));
}

fn add_manifest(root: &Path, dir: &str) {
    let manifest = root.join(dir).join("Cargo.toml");
    if !manifest.exists() {
        let name = dir.replace("crates/", "workhorse-").replace("workflows/", "workflow-");
        write(&manifest, &format!("package.name = {name:?}")).unwrap();
    }
}
