//! The work with parts of it taken away, in the clean checkout. A proof that still holds does not rest on them.

use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_kit::book::symbols::Outline;
use workhorse_kit::git::RepoPath;
use workhorse_kit::workspace::{NamedRepo, PathKind};

use crate::shared::paths;
use crate::shared::span::Span;
use crate::shared::suites::Suites;

/// No language takes this for a program.
const NO_PROGRAM: &str = ")]} this file must not run";
/// Where a file can stay well formed and still not run, it does, so that a proof which parses it is found out too.
const STOPS: [(&str, &str); 6] = [
    ("py", "raise SystemExit('this file must not run')"),
    ("sh bash zsh", "exit 97"),
    ("js mjs cjs jsx", "throw new Error('this file must not run');"),
    ("rb", "abort('this file must not run')"),
    ("php", "<?php exit(97); ?>"),
    (
        "rs go ts tsx mts cts java kt kts scala groovy clj ex exs erl cs fs c cc cpp cxx h hpp m swift dart lua pl pm zig hs ml r jl",
        NO_PROGRAM,
    ),
];

/// The files that some work changes, by what they are to a proof.
pub(super) struct Variants<'a> {
    suites: &'a Suites<'a>,
    span: &'a Span,
    pub(super) files: Vec<Changed<'a>>,
}

pub(super) struct Changed<'a> {
    pub(super) repo: &'a NamedRepo,
    pub(super) path: RepoPath,
    pub(super) role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A test or its data.
    Test,
    /// A part of the product that runs.
    Code,
    /// A page of the feature book, or QA's notes.
    Book,
    /// Settings, prose, assets, and code that was deleted.
    Other,
}

impl<'a> Variants<'a> {
    /// The checkout must show the work. The plan's documents and the stack `manifest` are in every variant.
    pub(super) fn of(suites: &'a Suites<'a>, span: &'a Span, manifest: &str) -> Result<Self> {
        let book = paths::book(suites.at)?;
        let always = [&paths::planning(&book)[..], &[book.paths().root().join(manifest)]].concat();
        let mut files = Vec::new();
        for repo in &suites.repos {
            let (root, documents) = (repo.git.root(), repo.git.those_inside(paths::documents(&book)));
            for path in span.changed(repo, &always)? {
                let role = match PathKind::of(root, &path) {
                    _ if path.is_within(&documents) => Role::Book,
                    PathKind::Test | PathKind::TestData => Role::Test,
                    PathKind::Source | PathKind::Generated
                        if runs(&suites.checkout.place(&root.join(&path))) =>
                    {
                        Role::Code
                    }
                    _ => Role::Other,
                };
                files.push(Changed { repo, path, role });
            }
        }
        Ok(Self { suites, span, files })
    }

    pub(super) fn with(&self, role: Role) -> impl Iterator<Item = &Changed<'a>> {
        self.files.iter().filter(move |file| file.role == role)
    }

    /// The work as it is.
    pub(super) fn whole(&self) -> Result<()> {
        Ok(self.suites.checkout.show(&self.span.work)?)
    }

    /// The base with the work's tests on it, also those that share a file with the code.
    pub(super) fn before(&self) -> Result<()> {
        self.undo(|role| role != Role::Test)
    }

    /// The work without its changes to code.
    pub(super) fn without_code(&self) -> Result<()> {
        self.undo(|role| role == Role::Code)
    }

    /// The work, with code that keeps its text and cannot run.
    pub(super) fn disabled(&self, files: &[PathBuf]) -> Result<()> {
        self.rewrite(files, disabled)
    }

    /// The work, with these texts in place of its own.
    pub(super) fn replaced(&self, files: &[(PathBuf, String)]) -> Result<()> {
        self.whole()?;
        self.put(files)
    }

    /// The base with the work's tests on it, and these texts in place of the work's code.
    pub(super) fn before_with(&self, code: &[(PathBuf, String)]) -> Result<()> {
        self.undo(|role| role == Role::Other)?;
        self.put(code)
    }

    fn put(&self, files: &[(PathBuf, String)]) -> Result<()> {
        let replace =
            |(file, text): &(PathBuf, String)| self.suites.checkout.edit(file, |_| Some(text.clone().into()));
        files.iter().try_for_each(|it| Ok(replace(it).map(drop)?))
    }

    /// The work, with nothing in these files.
    pub(super) fn emptied(&self, files: &[PathBuf]) -> Result<()> {
        self.rewrite(files, |_, _| Some(Vec::new()))
    }

    /// The changed code.
    pub(super) fn changed_code(&self) -> Vec<PathBuf> {
        self.with(Role::Code).map(Changed::file).collect()
    }

    /// Every file of the work that is no planning document, and those of them that are the product's code.
    pub(super) fn all_files(&self, manifest: &str) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
        self.whole()?;
        let book = paths::book(self.suites.at)?;
        let always = [&paths::planning(&book)[..], &[book.paths().root().join(manifest)]].concat();
        let (mut all, mut code) = (Vec::new(), Vec::new());
        let whole = Span { base: workhorse_kit::clean::Commits::new(), work: self.span.work.clone() };
        for repo in &self.suites.repos {
            for path in whole.changed(repo, &always)? {
                let (file, kind) = (repo.git.root().join(&path), PathKind::of(repo.git.root(), &path));
                if matches!(kind, PathKind::Source | PathKind::Generated)
                    && runs(&self.suites.checkout.place(&file))
                {
                    code.push(file.clone());
                }
                all.push(file);
            }
        }
        Ok((all, code))
    }

    /// A changed file's text on the base and in the work; empty where it is absent or no text.
    pub(super) fn texts(&self, file: &Changed) -> Result<[String; 2]> {
        let text = |commits: &workhorse_kit::clean::Commits| -> Result<String> {
            let bytes =
                commits.get(&file.repo.name).map(|it| file.repo.git.file_at(it, &file.path)).transpose()?;
            Ok(bytes.flatten().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default())
        };
        Ok([text(&self.span.base)?, text(&self.span.work)?])
    }

    /// A file of code as it was, with its tests as they are now; none if the work did not change those.
    pub(super) fn with_new_tests(&self, file: &Changed) -> Result<Option<String>> {
        let [old, new] = self.texts(file)?;
        let ((code, old_tests), (_, tests)) = (split_tests(&file.path, &old), split_tests(&file.path, &new));
        Ok((!tests.is_empty() && tests != old_tests).then(|| format!("{code}\n{tests}")))
    }

    fn undo(&self, is_undone: impl Fn(Role) -> bool) -> Result<()> {
        self.whole()?;
        let checkout = &self.suites.checkout;
        for repo in &self.suites.repos {
            let undone = self.files.iter().filter(|file| file.repo == repo && is_undone(file.role));
            let paths: Vec<_> = undone.map(|file| file.path.clone()).collect();
            checkout.take_from(&repo.name, self.span.base.get(&repo.name), &paths)?;
        }
        for file in self.with(Role::Code) {
            if let Some(text) = self.with_new_tests(file)? {
                checkout.edit(&file.file(), |_| Some(text.into_bytes()))?;
            }
        }
        Ok(())
    }

    fn rewrite(&self, files: &[PathBuf], edit: impl Fn(&Path, &[u8]) -> Option<Vec<u8>>) -> Result<()> {
        self.whole()?;
        files
            .iter()
            .try_for_each(|file| Ok(self.suites.checkout.edit(file, |text| edit(file, text)).map(drop)?))
    }
}

impl Changed<'_> {
    /// Its place in the user's tree.
    pub(super) fn file(&self) -> PathBuf {
        self.repo.git.root().join(&self.path)
    }
}

fn runs(file: &Path) -> bool {
    let mut start = [0; 2];
    let mut read = || std::io::Read::read_exact(&mut fs_err::File::open(file)?, &mut start);
    file.is_file() && (stop_for(file).is_some() || (read().is_ok() && start == *b"#!"))
}

fn stop_for(file: &Path) -> Option<&'static str> {
    let extension = file.extension()?;
    STOPS
        .iter()
        .find(|(known, _)| known.split(' ').any(|it| extension.eq_ignore_ascii_case(it)))
        .map(|it| it.1)
}

/// The text with one more line, at the top but for a `#!` line.
#[expect(clippy::unnecessary_wraps, reason = "it is one of the edits that `rewrite` takes")]
fn disabled(file: &Path, text: &[u8]) -> Option<Vec<u8>> {
    let first = text.split_inclusive(|&byte| byte == b'\n').next().filter(|line| line.starts_with(b"#!/"));
    let (head, rest) = text.split_at(first.map_or(0, <[u8]>::len));
    Some([head, stop_for(file).unwrap_or(NO_PROGRAM).as_bytes(), b"\n", rest].concat())
}

/// The lines of a source file that are the product's, and those that are its tests.
fn split_tests(path: &Path, source: &str) -> (String, String) {
    let (outline, mut parts) = (Outline::of(path, source), (String::new(), String::new()));
    for (number, line) in (1..).zip(source.split_inclusive('\n')) {
        let is_test = outline.as_ref().is_some_and(|outline| outline.is_test_line(number));
        if is_test { &mut parts.1 } else { &mut parts.0 }.push_str(line);
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_keeps_its_first_line_and_all_its_text() {
        let text = disabled("tool".as_ref(), b"#!/bin/sh\necho hi\n").unwrap();
        assert_eq!(String::from_utf8(text).unwrap(), format!("#!/bin/sh\n{NO_PROGRAM}\necho hi\n"));
    }

    #[test]
    fn tests_beside_the_code_are_told_from_it() {
        let source = "fn one() {}\n#[cfg(test)]\nmod tests {\n    fn it() {}\n}\nfn two() {}\n";
        let (code, tests) = split_tests("lib.rs".as_ref(), source);
        assert_eq!(code, "fn one() {}\nfn two() {}\n");
        assert_eq!(tests, "#[cfg(test)]\nmod tests {\n    fn it() {}\n}\n");
    }
}
