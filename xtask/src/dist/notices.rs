//! The licences of others' code in the commands, from cargo's metadata and the crates' own files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::commands;
use crate::shell::{self, Run};

const PREFACE: &str = "\
Third-party licences

The workhorse commands are statically linked with the crates below, some of which bundle C code: libgit2, for
one. After the list comes every licence file that these crates carry, each text once. A few are for parts of a
crate that are not compiled. Rust's standard library is linked too, under MIT OR Apache-2.0.";

/// How the name of a licence file starts, in upper case.
const NAMES: [&str; 6] = ["LICENSE", "LICENCE", "UNLICENSE", "COPYING", "COPYRIGHT", "NOTICE"];

/// The licence is the same for every work, and many of the crates carry it.
const APACHE: &str = "Licensed under the Apache License, Version 2.0. Its text is in this file, under the crates \
    that carry it,\nand at https://www.apache.org/licenses/LICENSE-2.0.";

/// A package, as `cargo metadata` describes it.
#[derive(Deserialize)]
struct Crate {
    name: String,
    version: String,
    /// Ours have none.
    source: Option<String>,
    license: Option<String>,
    license_file: Option<PathBuf>,
    #[serde(default)]
    authors: Vec<String>,
    repository: Option<String>,
    manifest_path: PathBuf,
}

/// The notices for what these workflows' commands link when they are built for `host`.
pub(super) fn of(workflows: &[String], host: &str) -> Result<String> {
    #[derive(Deserialize)]
    struct Metadata {
        packages: Vec<Crate>,
    }

    // The metadata's own graph has the features of the whole workspace, so `tree` says what is linked.
    let mut linked = BTreeSet::new();
    for workflow in workflows {
        let package = &commands::name(workflow);
        let tree =
            ["tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none", "--package", package];
        let tree = shell::cargo().args(tree).read()?;
        linked.extend(tree.lines().filter_map(|line| line.split(" (").next()).map(str::to_owned));
    }
    let metadata = ["metadata", "--locked", "--format-version=1", "--filter-platform", host];
    let Metadata { mut packages } = serde_json::from_str(&shell::cargo().args(metadata).read()?)?;
    packages.retain(|it| it.source.is_some() && linked.contains(&it.title()));
    render(&packages)
}

fn render(crates: &[Crate]) -> Result<String> {
    let mut list = Vec::new();
    // By its words, each text with the places that have it.
    let mut texts = BTreeMap::<String, (Vec<String>, String)>::new();
    for it in crates {
        let facts = [Some(it.title()), it.license.clone(), it.repository.clone()];
        list.push(facts.into_iter().flatten().collect::<Vec<_>>().join(", "));
        for (place, text) in it.licences()? {
            let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
            texts.entry(words).or_insert((Vec::new(), text)).0.push(format!("{}: {place}", it.title()));
        }
    }
    let mut texts: Vec<_> = texts.into_values().collect();
    texts.sort();
    let rule = "=".repeat(80);
    let sections = texts
        .iter()
        .map(|(places, text)| format!("{rule}\n{}\n{rule}\n\n{}", places.join("\n"), text.trim_end()));
    let parts: Vec<_> = [PREFACE.to_owned(), list.join("\n")].into_iter().chain(sections).collect();
    Ok(parts.join("\n\n") + "\n")
}

impl Crate {
    fn title(&self) -> String {
        format!("{} v{}", self.name, self.version)
    }

    /// Each licence file at any depth, by its path in the crate, and its text.
    fn licences(&self) -> Result<Vec<(String, String)>> {
        let folder = self.manifest_path.with_file_name("");
        let mut found = Vec::new();
        for entry in WalkDir::new(&folder).sort_by_file_name() {
            let entry = entry?;
            let file = entry.path().strip_prefix(&folder)?;
            if entry.file_type().is_file() && (is_licence(file) || self.license_file.as_deref() == Some(file))
            {
                let text = String::from_utf8_lossy(&fs_err::read(entry.path())?).replace("\r\n", "\n");
                found.push((file.display().to_string(), text));
            }
        }
        if found.is_empty() {
            found.push(self.declared_terms()?);
        }
        Ok(found)
    }

    /// For a crate that names its licence and leaves the file out.
    fn declared_terms(&self) -> Result<(String, String)> {
        let licence = self.license.as_deref().unwrap_or("no licence");
        if licence == "Apache-2.0" {
            return Ok(("it carries no file; Apache-2.0".into(), APACHE.into()));
        }
        ensure!(
            !licence.contains(" AND ") && licence.split(" OR ").any(|choice| choice == "MIT"),
            "{} has no licence file, and declares {licence}\nhint: add those terms in xtask/src/dist/notices.rs",
            self.title()
        );
        let ours = fs_err::read_to_string(shell::root().join("LICENSE"))?;
        let terms = ours.find("Permission is hereby granted").context("our LICENSE is no longer MIT")?;
        let authors = if self.authors.is_empty() { "its authors".into() } else { self.authors.join(", ") };
        Ok((format!("it carries no file; MIT, copyright {authors}"), ours[terms..].to_owned()))
    }
}

fn is_licence(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
    let is_code = file.extension().is_some_and(|it| ["rs", "c", "h"].iter().any(|code| it == *code));
    !is_code && NAMES.iter().any(|start| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with_files(root: &Path, name: &str, licence: &str, files: &[(&str, &str)]) -> Crate {
        for (file, text) in [("Cargo.toml", "")].iter().chain(files) {
            shell::write(&root.join(name).join(file), text).unwrap();
        }
        let manifest = root.join(name).join("Cargo.toml");
        let package =
            json!({"name": name, "version": "1.0.0", "license": licence, "manifest_path": manifest});
        serde_json::from_value(package).unwrap()
    }

    #[test]
    fn each_text_stands_once_with_every_place_that_has_it() {
        let root = tempfile::tempdir().unwrap();
        let bundling =
            [("LICENCE.md", "Same\r\n  terms\r\n"), ("c/COPYING", "Theirs"), ("src/license.rs", "code")];
        let crates = [
            with_files(root.path(), "a", "ISC", &[("LICENSE", "Same terms")]),
            with_files(root.path(), "b-sys", "ISC", &bundling),
        ];
        let notices = render(&crates).unwrap().replace(&"=".repeat(80), "=");
        assert_eq!(
            notices.strip_prefix(PREFACE).unwrap(),
            "\n\na v1.0.0, ISC\nb-sys v1.0.0, ISC\n\n\
             =\na v1.0.0: LICENSE\nb-sys v1.0.0: LICENCE.md\n=\n\nSame terms\n\n\
             =\nb-sys v1.0.0: c/COPYING\n=\n\nTheirs\n"
        );
    }

    #[test]
    fn an_apache_crate_with_no_file_is_referred_to_the_text() {
        let root = tempfile::tempdir().unwrap();
        assert!(render(&[with_files(root.path(), "bare", "Apache-2.0", &[])]).unwrap().contains(APACHE));
    }

    #[test]
    fn a_crate_with_no_file_gets_the_mit_terms_only_if_they_suffice() {
        let root = tempfile::tempdir().unwrap();
        let bare = |licence| render(&[with_files(root.path(), "bare", licence, &[])]);
        assert!(bare("Apache-2.0 OR MIT").unwrap().contains("=\n\nPermission is hereby granted"));
        for licence in ["MIT-0", "Zlib AND ISC OR MIT"] {
            assert!(bare(licence).unwrap_err().to_string().contains("has no licence file"));
        }
    }
}
