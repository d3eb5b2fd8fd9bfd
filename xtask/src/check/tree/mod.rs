//! The repository as the checks see it: packages, their modules, and prompts. Paths are relative to its top.

mod modules;
mod names;
mod syntax;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

pub(super) use self::modules::Module;
pub(super) use self::names::Mention;
pub(super) use self::syntax::Literal;

pub(super) struct Tree {
    root: PathBuf,
    pub(super) packages: Vec<Package>,
    pub(super) prompts: Vec<Prompt>,
}

pub(super) struct Package {
    pub(super) name: String,
    pub(super) dir: PathBuf,
    pub(super) manifest: Source,
    /// The packages it needs outside its tests, each with its line in the manifest.
    pub(super) dependencies: Vec<(String, usize)>,
    /// The modules of its library, less test code.
    pub(super) library: Vec<Module>,
    /// The modules of its executables, less test code.
    pub(super) executables: Vec<Module>,
    /// Every Rust file that some target compiles, tests included.
    pub(super) sources: Vec<Source>,
    /// Rust files that lie among modules and that no `mod` line names.
    pub(super) strays: Vec<PathBuf>,
}

pub(super) struct Source {
    pub(super) file: PathBuf,
    pub(super) text: String,
}

pub(super) struct Prompt {
    /// Its folder under `prompts/`: a workflow's name, or `partials`.
    pub(super) owner: String,
    /// Its path in that folder, without `.md`.
    pub(super) name: String,
    pub(super) source: Source,
}

impl Tree {
    pub(super) fn load(root: &Path) -> Result<Self> {
        let mut tree = Self { root: root.into(), packages: Vec::new(), prompts: Vec::new() };
        for manifest in tree.files("", 4).into_iter().filter(|file| is_member(file)) {
            let package = tree.load_package(&manifest)?;
            tree.packages.push(package);
        }
        for file in tree.files("prompts", usize::MAX) {
            let path = file.to_string_lossy();
            let inner = path.strip_prefix("prompts/").and_then(|path| path.strip_suffix(".md"));
            if let Some((owner, name)) = inner.and_then(|path| path.split_once('/')) {
                tree.prompts.push(Prompt {
                    owner: owner.into(),
                    name: name.into(),
                    source: tree.read(&file)?,
                });
            }
        }
        Ok(tree)
    }

    fn load_package(&self, manifest: &Path) -> Result<Package> {
        let manifest = self.read(manifest)?;
        let at = || manifest.file.display().to_string();
        let table: toml::Table = manifest.text.parse().with_context(at)?;
        let name = table.get("package").and_then(|package| package.get("name")?.as_str());
        let mut package = Package {
            name: name.with_context(|| format!("{} names no package", at()))?.into(),
            dir: manifest.file.with_file_name(""),
            dependencies: dependencies(&table, &manifest.text),
            manifest,
            library: Vec::new(),
            executables: Vec::new(),
            sources: Vec::new(),
            strays: Vec::new(),
        };
        modules::load(self, &mut package)?;
        Ok(package)
    }

    /// The workflow crates, each with its workflow's name.
    pub(super) fn workflows(&self) -> impl Iterator<Item = (&str, &Package)> {
        self.packages.iter().filter_map(|package| Some((package.workflow()?, package)))
    }

    /// Every file that may hold an exemption. Xtask's are left out, since they speak of exemptions.
    pub(super) fn texts(&self) -> BTreeMap<&Path, &str> {
        let packages = self.packages.iter().filter(|package| package.name != "xtask");
        let code = packages.flat_map(|package| package.sources.iter().chain([&package.manifest]));
        let all = code.chain(self.prompts.iter().map(|prompt| &prompt.source));
        all.map(|source| (source.file.as_path(), source.text.as_str())).collect()
    }

    pub(super) fn has(&self, file: &Path) -> bool {
        self.root.join(file).is_file()
    }

    /// How many lines the files in a folder have together, at any depth.
    pub(super) fn lines_under(&self, folder: &Path) -> usize {
        let texts = self.files(folder, usize::MAX).into_iter().flat_map(|file| self.read(&file));
        texts.map(|source| source.text.lines().count()).sum()
    }

    fn read(&self, file: &Path) -> Result<Source> {
        Ok(Source { file: file.into(), text: fs_err::read_to_string(self.root.join(file))? })
    }

    /// The files in a folder, down to a depth, in order; none if it does not exist.
    fn files(&self, folder: impl AsRef<Path>, depth: usize) -> Vec<PathBuf> {
        WalkDir::new(self.root.join(folder))
            .max_depth(depth)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.path() != self.root.join("target"))
            .flatten()
            .filter(|entry| entry.file_type().is_file())
            .filter_map(|entry| Some(entry.path().strip_prefix(&self.root).ok()?.to_owned()))
            .collect()
    }
}

impl Package {
    /// The name of the workflow that this is the library of.
    pub(super) fn workflow(&self) -> Option<&str> {
        self.dir.strip_prefix("crates/workflows").ok()?.to_str()
    }

    /// Whether it is part of the product, unlike the tests and xtask.
    pub(super) fn is_shipped(&self) -> bool {
        self.dir.starts_with("crates") || self.dir.starts_with("prompts")
    }
}

impl Prompt {
    pub(super) fn is_partial(&self) -> bool {
        self.owner == "partials" || self.name.split('/').any(|part| part.starts_with('_'))
    }
}

fn is_member(file: &Path) -> bool {
    let parts: Vec<_> = file.iter().filter_map(|part| part.to_str()).collect();
    matches!(
        parts[..],
        [_, "Cargo.toml"] | ["crates", _, "Cargo.toml"] | ["crates", "workflows", _, "Cargo.toml"]
    )
}

fn dependencies(manifest: &toml::Table, text: &str) -> Vec<(String, usize)> {
    let targets =
        manifest.get("target").and_then(toml::Value::as_table).into_iter().flat_map(toml::Table::values);
    let scopes = std::iter::once(manifest).chain(targets.filter_map(toml::Value::as_table));
    let entries = scopes.filter_map(|scope| scope.get("dependencies")?.as_table()).flatten();
    let line_of = |key: &str| {
        let declares = |line: &str| line.split([' ', '.', '=', ']']).next() == Some(key);
        let index = text.lines().position(|line| declares(line.trim_start_matches("[dependencies.")));
        index.unwrap_or(0) + 1
    };
    entries
        .map(|(key, entry)| {
            (entry.get("package").and_then(toml::Value::as_str).unwrap_or(key).into(), line_of(key))
        })
        .collect()
}
