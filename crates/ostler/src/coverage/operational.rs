//! The ways to build and run a project that its own files declare. They guide the work on runbooks.

use std::path::Path;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use workhorse_files::{json, read_text, without_bom, yaml};

use crate::markdown::SIZE_LIMIT;

/// A target, recipe, service or script.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Operational {
    /// What declares it.
    pub kind: OperationalKind,
    /// What it is called there.
    pub name: String,
    /// `<path>:<name>`.
    pub evidence: String,
}

/// What declares an [`Operational`] unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum OperationalKind {
    /// A makefile.
    MakeTarget,
    /// A justfile.
    JustRecipe,
    /// A Compose file.
    ComposeService,
    /// `package.json`.
    PackageScript,
    /// `pyproject.toml`.
    ConsoleScript,
    /// A `__main__.py`.
    EntryPoint,
}

/// The units in `file`, whose path from the root is `path`. They are only hints, so a file that
/// cannot be read or parsed has none.
pub(super) fn in_file(file: &Path, path: &str) -> Vec<Operational> {
    let text = || read_text(file, SIZE_LIMIT).map(|text| without_bom(&text).to_owned()).unwrap_or_default();
    let is_yaml = file.extension().is_some_and(|suffix| suffix == "yml" || suffix == "yaml");
    let (kind, names) = match crate::paths::file_name(file).to_lowercase().as_str() {
        "makefile" | "gnumakefile" => (OperationalKind::MakeTarget, make_targets(&text())),
        "justfile" | ".justfile" => (OperationalKind::JustRecipe, just_recipes(&text())),
        "package.json" => (OperationalKind::PackageScript, keys(json::from_str(&text()).ok(), &["/scripts"])),
        "pyproject.toml" => {
            let tables = ["/project/scripts", "/tool/poetry/scripts"];
            (OperationalKind::ConsoleScript, keys(toml::from_str(&text()).ok(), &tables))
        }
        "__main__.py" => {
            (OperationalKind::EntryPoint, vec![crate::paths::file_name(file.parent().unwrap_or(file))])
        }
        name if is_yaml && (name.starts_with("docker-compose") || name.starts_with("compose")) => {
            (OperationalKind::ComposeService, keys(yaml::from_str(&text()).ok(), &["/services"]))
        }
        _ => return Vec::new(),
    };
    let distinct = names.into_iter().collect::<IndexSet<_>>().into_iter();
    distinct.map(|name| Operational { kind, evidence: format!("{path}:{name}"), name }).collect()
}

fn keys(document: Option<Value>, pointers: &[&str]) -> Vec<String> {
    let document = document.unwrap_or_default();
    let tables = pointers.iter().filter_map(|pointer| document.pointer(pointer)?.as_object());
    tables.flat_map(|table| table.keys().cloned()).collect()
}

fn make_targets(text: &str) -> Vec<String> {
    let heads = rule_heads(text).filter(|head| !head.contains('='));
    heads.flat_map(str::split_whitespace).filter(|name| is_plain(name)).map(str::to_owned).collect()
}

fn just_recipes(text: &str) -> Vec<String> {
    let names = rule_heads(text).filter_map(|head| head.trim_start_matches('@').split_whitespace().next());
    names.filter(|name| is_plain(name)).map(str::to_owned).collect()
}

/// What precedes the colon of each unindented line that is no assignment.
fn rule_heads(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| !line.starts_with([' ', '\t', '#']));
    let rules = lines.filter_map(|line| line.split_once(':'));
    rules.filter(|(_, rest)| !rest.trim_start_matches(':').starts_with('=')).map(|(head, _)| head)
}

fn is_plain(name: &str) -> bool {
    !name.starts_with('.') && name.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c))
}
