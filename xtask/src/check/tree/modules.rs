//! Finds a package's modules by following its `mod` lines, as the compiler does.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use syn::{Item, ItemMod};

use super::names::{self, Mention};
use super::syntax::{self, Syntax};
use super::{Package, Source, Tree};

/// A module outside test code. An inline one shares its parent's file.
pub(in crate::check) struct Module {
    /// Its path from the crate's root, which is itself empty.
    pub(in crate::check) path: Vec<String>,
    pub(in crate::check) file: PathBuf,
    pub(in crate::check) syntax: Syntax,
    /// What its paths refer to, seen through imports.
    pub(in crate::check) mentions: Vec<Mention>,
}

impl Module {
    /// Whether this is the top-level module of that name, or one inside it.
    pub(in crate::check) fn is_under(&self, top: &str) -> bool {
        self.path.first().is_some_and(|first| first == top)
    }
}

pub(super) fn load(tree: &Tree, package: &mut Package) -> Result<()> {
    let mut loader = Loader { tree, modules: Vec::new(), sources: Vec::new(), folders: BTreeSet::new() };
    for root in ["src", "tests"].iter().flat_map(|folder| tree.files(package.dir.join(folder), 3)) {
        let parts: Vec<_> =
            root.strip_prefix(&package.dir)?.iter().filter_map(|part| part.to_str()).collect();
        let target = match parts[..] {
            _ if !is_rust(&root) => continue,
            ["src", "lib.rs"] => Some(&mut package.library),
            ["src", "main.rs"] | ["src", "bin", _] | ["src", "bin", _, "main.rs"] => {
                Some(&mut package.executables)
            }
            ["tests", _] | ["tests", _, "main.rs"] => None,
            _ => continue,
        };
        loader.file(
            &root,
            &Place { path: Vec::new(), folder: root.with_file_name(""), test: target.is_none() },
        )?;
        if let Some(target) = target {
            names::resolve(&mut loader.modules);
            target.append(&mut loader.modules);
        }
    }
    package.strays = loader.strays();
    package.sources = loader.sources;
    Ok(())
}

struct Loader<'a> {
    tree: &'a Tree,
    modules: Vec<Module>,
    sources: Vec<Source>,
    /// The folders in which some module keeps its children.
    folders: BTreeSet<PathBuf>,
}

/// Where a module stands.
struct Place {
    path: Vec<String>,
    folder: PathBuf,
    test: bool,
}

impl Loader<'_> {
    fn file(&mut self, file: &Path, place: &Place) -> Result<()> {
        let source = self.tree.read(file)?;
        let parsed = syn::parse_file(&source.text)
            .map_err(|error| anyhow!("{}:{}: {error}", file.display(), error.span().start().line))?;
        self.sources.push(source);
        self.items(file, &parsed.items, place)
    }

    fn items(&mut self, file: &Path, items: &[Item], place: &Place) -> Result<()> {
        self.folders.insert(place.folder.clone());
        if !place.test {
            let syntax = Syntax::of(items);
            self.modules.push(Module {
                path: place.path.clone(),
                file: file.into(),
                syntax,
                mentions: Vec::new(),
            });
        }
        items.iter().try_for_each(|item| match item {
            Item::Mod(child) => self.child(file, child, place),
            _ => Ok(()),
        })
    }

    fn child(&mut self, file: &Path, child: &ItemMod, parent: &Place) -> Result<()> {
        let name = syntax::name(&child.ident);
        let place = Place {
            folder: parent.folder.join(&name),
            test: parent.test || syntax::is_test(&child.attrs),
            path: [&parent.path[..], &[name]].concat(),
        };
        if let Some((_, items)) = &child.content {
            return self.items(file, items, &place);
        }
        let candidates = match syntax::path_attribute(&child.attrs) {
            Some(path) => vec![file.with_file_name(path)],
            None => vec![place.folder.with_extension("rs"), place.folder.join("mod.rs")],
        };
        // A missing file is for the compiler to report.
        candidates.iter().find(|file| self.tree.has(file)).map_or(Ok(()), |file| self.file(file, &place))
    }

    /// A folder with no `mod.rs`, such as one of fixtures, holds data and is passed over.
    fn strays(&self) -> Vec<PathBuf> {
        let is_module_of = |folder: &Path, file: &Path| {
            is_rust(file) && (file.parent() == Some(folder) || file.ends_with("mod.rs"))
        };
        let beside_modules = self.folders.iter().flat_map(|folder| {
            self.tree.files(folder, 2).into_iter().filter(move |file| is_module_of(folder, file))
        });
        beside_modules.filter(|file| self.sources.iter().all(|source| source.file != *file)).collect()
    }
}

fn is_rust(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "rs")
}
