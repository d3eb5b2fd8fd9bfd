//! Every file and public declaration of a source tree.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;
use workhorse_files::{read_text, resolved};

use super::operational::{self, Operational};
use crate::graph::CodeRef;
use crate::markdown::SIZE_LIMIT;
use crate::paths::inside;
use crate::symbols::{Language, has_generated_header, is_generated_path, is_test_path};
use crate::{Error, Paths, Result};

const TOOL_FOLDERS: [&str; 6] = [".agents", ".git", ".next", ".react-router", ".venv", "__pycache__"];
/// Output of a build, except below `src`, where these are ordinary names for modules.
const OUTPUT_FOLDERS: [&str; 3] = ["build", "coverage", "dist"];
/// The programming languages that have no grammar here, each with its suffixes.
#[rustfmt::skip]
const OTHER_LANGUAGES: [(&str, &[&str]); 29] = [
    ("Astro", &["astro"]), ("C", &["c"]), ("C or C++ header", &["h", "hh", "hpp"]), ("C++", &["cc", "cpp", "cxx"]),
    ("C#", &["cs", "razor", "cshtml"]), ("Clojure", &["clj", "cljs", "cljc"]), ("Dart", &["dart"]),
    ("Elixir", &["ex", "exs"]), ("Elm", &["elm"]), ("Erlang", &["erl"]), ("F#", &["fs"]), ("Fortran", &["f90"]),
    ("Groovy", &["groovy"]), ("Haskell", &["hs"]), ("Julia", &["jl"]), ("Kotlin", &["kt"]), ("Lua", &["lua"]),
    ("Objective-C", &["m", "mm"]), ("OCaml", &["ml"]), ("Perl", &["pl", "pm"]), ("R", &["r", "R"]),
    ("Ruby", &["rb", "erb"]), ("Scala", &["scala"]), ("Solidity", &["sol"]), ("Svelte", &["svelte"]),
    ("Swift", &["swift"]), ("Visual Basic", &["vb"]), ("Vue", &["vue"]), ("Zig", &["zig"]),
];

/// What a book must account for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Inventory {
    /// The version of this format.
    #[serde(default)]
    pub version: u32,
    /// The folder that was read, from the root.
    #[serde(default)]
    pub source_root: String,
    /// The root.
    #[serde(default)]
    pub repo_root: String,
    /// The paths and globs that were left out, from the source folder.
    #[serde(default)]
    pub excludes: Vec<String>,
    /// Each file, followed by its public declarations.
    pub units: Vec<Unit>,
    /// The ways to build and run the project. They are outside the count.
    #[serde(default)]
    pub operational: Vec<Operational>,
    /// What could not be read. With any, the inventory proves nothing.
    #[serde(default)]
    pub errors: Vec<String>,
    /// The source that no grammar reads, so that each file is one unit. A line for each language.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_file: Vec<String>,
    /// The source that is outside the count, as it lies behind a link. A line each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncounted: Vec<String>,
}

/// A source file, or one of its public declarations.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit {
    /// Which of the two.
    pub kind: UnitKind,
    /// The file, from the root.
    pub path: String,
    /// The declaration's name; `""` for a file.
    #[serde(default)]
    pub symbol: String,
    /// The `code:` reference that cites it.
    pub code: String,
}

/// What a [`Unit`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum UnitKind {
    /// A file.
    Module,
    /// A public declaration.
    Symbol,
}

impl Inventory {
    /// Reads the folder `source`, given from the root, without its tests and generated files.
    /// Only an exclude that is no glob is an `Err`; see [`errors`](Self::errors) for the rest.
    pub fn scan(paths: &Paths, source: &str, excludes: &[String]) -> Result<Self> {
        let as_given = || paths.root().join(source).components().collect::<PathBuf>();
        let folder = inside(paths.root(), source).unwrap_or_else(as_given);
        let left_out = Self::matcher(excludes)?;
        let mut inventory = Self {
            version: 1,
            source_root: source.to_owned(),
            repo_root: paths.root().display().to_string(),
            excludes: excludes.to_vec(),
            ..Self::default()
        };
        if folder != paths.root() {
            for file in WalkDir::new(paths.root()).max_depth(1).sort_by_file_name().into_iter().flatten() {
                inventory.operational.extend(operational::in_file(file.path(), &paths.relative(file.path())));
            }
        }

        let (mut other_suffixes, mut unread) = (BTreeSet::new(), BTreeMap::new());
        let entries = WalkDir::new(&folder).min_depth(1).sort_by_file_name().into_iter();
        let entries = entries.filter_entry(|entry| {
            let inner = entry.path().strip_prefix(&folder).unwrap_or(entry.path());
            let is_dir = entry.file_type().is_dir();
            let is_output = is_dir && is_tool_or_output(Path::new(&paths.relative(entry.path())));
            // A folder is judged by what a file in it would be.
            let file = if is_dir { inner.join("file") } else { inner.to_owned() };
            !(is_output
                || left_out.is_match(inner)
                || is_test_path(&file)
                || is_generated_path(&folder, &file))
        });
        for entry in entries {
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    let (file, path) = (entry.path(), paths.relative(entry.path()));
                    inventory.operational.extend(operational::in_file(file, &path));
                    if let Some(language) = Language::of(file) {
                        inventory.add(file, &path, language);
                        continue;
                    }
                    if let Some(language) = other_language(file).filter(|_| !is_generated(file)) {
                        inventory.units.push(Unit::new(&path, None));
                        unread.entry(language).or_insert((0, path)).0 += 1;
                    }
                    other_suffixes.extend(file.extension().map(|it| format!(".{}", it.display())));
                }
                Ok(entry) if leads_to_other_source(entry.path(), &folder) => {
                    let link = paths.relative(entry.path());
                    inventory.uncounted.push(format!("`{link}`, a link that leads out of the source folder"));
                }
                Ok(_) => {}
                Err(error) => inventory.errors.push(error.to_string()),
            }
        }
        let files = |(language, (count, first))| format!("{count} {language} file(s), such as `{first}`");
        inventory.by_file.extend(unread.into_iter().map(files));
        if inventory.units.is_empty() && inventory.errors.is_empty() {
            inventory.errors.push(no_source(source, other_suffixes));
        }
        Ok(inventory)
    }

    /// Reads an inventory that was saved as JSON.
    pub fn read(path: &Path) -> Result<Self> {
        super::read_json(path)?.ok_or_else(|| Error::not_found("inventory", &path.display().to_string()))
    }

    /// Refuses excludes that [`scan`](Self::scan) could not use.
    pub fn check_excludes(excludes: &[String]) -> Result<()> {
        Self::matcher(excludes).map(drop)
    }

    fn matcher(excludes: &[String]) -> Result<GlobSet> {
        let refuse = |error: globset::Error| Error::Refused(format!("an exclude cannot be used: {error}"));
        let mut set = GlobSetBuilder::new();
        for pattern in excludes.iter().map(|it| it.trim_start_matches("./").trim_end_matches('/')) {
            set.add(Glob::new(pattern).map_err(refuse)?);
            // A route folder such as `[id]` is a path that looks like a glob.
            set.add(Glob::new(&globset::escape(pattern)).map_err(refuse)?);
        }
        set.build().map_err(refuse)
    }

    fn add(&mut self, file: &Path, path: &str, language: Language) {
        let source = match read_text(file, SIZE_LIMIT) {
            Ok(source) if has_generated_header(source.as_bytes()) => return,
            Ok(source) => source,
            Err(error) => return self.errors.push(error.to_string()),
        };
        let outline = language.outline(&source);
        for symbol in std::iter::once(None).chain(outline.public_symbols().into_iter().map(Some)) {
            self.units.push(Unit::new(path, symbol));
        }
    }
}

impl Unit {
    fn new(path: &str, symbol: Option<&str>) -> Self {
        Self {
            kind: if symbol.is_some() { UnitKind::Symbol } else { UnitKind::Module },
            path: path.to_owned(),
            symbol: symbol.unwrap_or_default().to_owned(),
            code: CodeRef { path: path.to_owned(), symbol: symbol.map(str::to_owned) }.to_string(),
        }
    }
}

fn is_generated(file: &Path) -> bool {
    read_text(file, SIZE_LIMIT).is_ok_and(|source| has_generated_header(source.as_bytes()))
}

fn other_language(file: &Path) -> Option<&'static str> {
    let suffix = file.extension()?.to_str()?;
    OTHER_LANGUAGES.iter().find(|(_, suffixes)| suffixes.contains(&suffix)).map(|(language, _)| *language)
}

/// Whether this is a link to a folder or a source file that the walk of `folder` does not come to.
fn leads_to_other_source(link: &Path, folder: &Path) -> bool {
    link.is_symlink()
        && (link.is_dir() || Language::of(link).is_some())
        && !resolved(link).starts_with(resolved(folder))
}

fn is_tool_or_output(folder: &Path) -> bool {
    let is_one_of = |names: &[&str]| names.iter().any(|name| folder.ends_with(name));
    is_one_of(&TOOL_FOLDERS) || is_one_of(&OUTPUT_FOLDERS) && !folder.iter().any(|name| name == "src")
}

fn no_source(source: &str, suffixes: BTreeSet<String>) -> String {
    let found = match Vec::from_iter(suffixes).join(" ") {
        list if list.is_empty() => String::new(),
        list => format!(" (it has {list})"),
    };
    format!("`{source}` holds no source code outside its tests, generated files and excludes{found}")
}
