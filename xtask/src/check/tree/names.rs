//! Works out what each path in a crate refers to, through aliases, globs and re-exports.
//!
//! This errs on the side of seeing too much: an import inside a function counts for its whole module, and a glob
//! from another crate may have brought in any name.

use super::modules::Module;
use super::syntax::Written;

/// One thing that a path in the source may refer to.
pub(in crate::check) struct Mention {
    /// Its full path, which starts with `crate` or with another crate's name.
    pub(in crate::check) target: Vec<String>,
    pub(in crate::check) line: usize,
}

impl Mention {
    /// What follows `prefix`, written as `std::env`, in the target.
    pub(in crate::check) fn under(&self, prefix: &str) -> Option<&[String]> {
        prefix.split("::").try_fold(&self.target[..], |rest, wanted| {
            rest.split_first().filter(|(first, _)| *first == wanted).map(|(_, rest)| rest)
        })
    }
}

/// Fills in the mentions of all the modules of one crate.
pub(super) fn resolve(modules: &mut [Module]) {
    let mut resolver = Resolver { modules, pending: Vec::new() };
    let all: Vec<_> = modules.iter().map(|module| resolver.mentions(module)).collect();
    for (module, mentions) in modules.iter_mut().zip(all) {
        module.mentions = mentions;
    }
}

type FullPath = Vec<String>;

struct Resolver<'a> {
    modules: &'a [Module],
    /// The names being looked up, since imports may form a circle.
    pending: Vec<(&'a [String], String)>,
}

impl<'a> Resolver<'a> {
    fn mentions(&mut self, module: &'a Module) -> Vec<Mention> {
        let imports = module.syntax.imports.iter().map(|(_, path)| (path, true));
        let mut mentions = Vec::new();
        for (Written { segments, line }, imported) in
            imports.chain(module.syntax.paths.iter().map(|p| (p, false)))
        {
            for target in self.path(module, segments) {
                // Outside an import, a path that ends at a module is a variable of the same name.
                if imported || self.module(&target).is_none() {
                    mentions.push(Mention { target, line: *line });
                }
            }
        }
        mentions
    }

    fn path(&mut self, module: &'a Module, segments: &[String]) -> Vec<FullPath> {
        let Some((first, rest)) = segments.split_first() else { return Vec::new() };
        let here = full_path(module);
        let start = match first.as_str() {
            "crate" | "self" | "super" => self.step(if first == "crate" { &here[..1] } else { &here }, first),
            name if binds(module, name) => self.step(&here, name),
            name => [self.lookup(module, name), vec![vec![name.into()]]].concat(),
        };
        rest.iter().fold(start, |paths, name| paths.iter().flat_map(|path| self.step(path, name)).collect())
    }

    /// What `base::name` refers to.
    fn step(&mut self, base: &[String], name: &str) -> Vec<FullPath> {
        match name {
            "crate" | "self" => vec![base.to_vec()],
            "super" => vec![base[..base.len().saturating_sub(1)].to_vec()],
            _ => {
                let found = self.module(base).map(|module| self.lookup(module, name));
                found.filter(|paths| !paths.is_empty()).unwrap_or_else(|| vec![joined(base, name)])
            }
        }
    }

    /// What a name means inside a module: its items and imports, else whatever its globs bring.
    fn lookup(&mut self, module: &'a Module, name: &str) -> Vec<FullPath> {
        let key = (&module.path[..], name.to_owned());
        if self.pending.contains(&key) {
            // As in `use anyhow::anyhow`: the inner name is a crate's.
            return binds(module, name).then(|| vec![name.into()]).into_iter().collect();
        }
        self.pending.push(key);
        let mut found = self.imported(module, name);
        if module.syntax.items.iter().any(|item| item == name) {
            found.push(joined(&full_path(module), name));
        }
        if found.is_empty() {
            for source in self.imported(module, "*") {
                match self.module(&source) {
                    Some(source) => found.extend(self.lookup(source, name)),
                    // In `use regex::*`, the name `regex` is the crate's own.
                    None if source.first().is_some_and(|first| first == name) => {}
                    None => found.push(joined(&source, name)),
                }
            }
        }
        self.pending.pop();
        found
    }

    fn imported(&mut self, module: &'a Module, name: &str) -> Vec<FullPath> {
        let imports = module.syntax.imports.iter().filter(|(bound, _)| bound == name);
        imports.flat_map(|(_, path)| self.path(module, &path.segments)).collect()
    }

    fn module(&self, full: &[String]) -> Option<&'a Module> {
        let (_, path) = full.split_first().filter(|(root, _)| *root == "crate")?;
        self.modules.iter().find(|module| module.path == path)
    }
}

fn binds(module: &Module, name: &str) -> bool {
    module
        .syntax
        .items
        .iter()
        .chain(module.syntax.imports.iter().map(|(bound, _)| bound))
        .any(|own| own == name)
}

fn full_path(module: &Module) -> FullPath {
    [&["crate".into()], &module.path[..]].concat()
}

fn joined(base: &[String], name: &str) -> FullPath {
    [base, &[name.into()]].concat()
}
