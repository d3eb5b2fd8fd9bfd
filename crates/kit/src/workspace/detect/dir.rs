//! Bounded looks at one folder of a repository. What cannot be read counts as absent.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use workhorse_files::{MIB, PathKind, json, read_text, without_bom};

use super::among;
use crate::git::Repo;

/// Folders whose manifests and tests are not the product's.
const ASIDE: &str = "example examples sample samples demo demos doc docs documentation website site fixture \
    fixtures testdata bench benches benchmark benchmarks fuzz third_party third-party thirdparty 3rdparty \
    external extern vendored template templates playground playgrounds sandbox starters tutorials e2e cypress tmp temp dist coverage";
/// No search reads more names than this, so a huge repository costs no more than a large one.
const MOST_NAMES: usize = 20_000;
const MOST_NAMES_IN_A_FOLDER: usize = 1_000;
const MOST_FILES_OPENED: usize = 200;

/// A folder of a repository.
#[derive(Debug, Clone)]
pub(in crate::workspace) struct Dir {
    root: PathBuf,
    /// From the root, which is empty.
    pub(super) folder: PathBuf,
}

impl Dir {
    pub(in crate::workspace) fn new(root: &Path, folder: impl Into<PathBuf>) -> Self {
        Self { root: root.to_owned(), folder: folder.into() }
    }

    pub(super) fn join(&self, name: impl AsRef<Path>) -> Self {
        let mut folder = self.folder.clone();
        for part in name.as_ref().iter().filter(|part| *part != ".") {
            if part != ".." || !folder.pop() {
                folder.push(part);
            }
        }
        Self::new(&self.root, folder)
    }

    /// This folder, then each above it as far as the root.
    pub(super) fn upwards(&self) -> impl Iterator<Item = Self> {
        self.folder.ancestors().map(|folder| Self::new(&self.root, folder))
    }

    pub(super) fn name(&self) -> &str {
        self.folder.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.root.join(&self.folder).join(name)
    }

    /// A file's path from the root.
    pub(super) fn shown(&self, name: &str) -> String {
        self.folder.join(name).to_string_lossy().into_owned()
    }

    /// A lock file that git ignores does not count, since no clean checkout has it.
    pub(super) fn has(&self, name: &str) -> bool {
        let file = self.path(name);
        let is_ignored = || Repo::find(&self.root).ok().flatten().is_some_and(|repo| repo.ignores(&file));
        file.exists() && !(PathKind::by_name(&file) == PathKind::LockFile && is_ignored())
    }

    /// The first of these files that is there.
    pub(super) fn first<'a>(&self, names: &'a str) -> Option<&'a str> {
        names.split(' ').find(|name| self.path(name).is_file() && self.has(name))
    }

    pub(super) fn text(&self, name: &str) -> String {
        let file = self.path(name);
        let text = file.is_file().then(|| read_text(&file, MIB).ok()).flatten().unwrap_or_default();
        without_bom(&text).to_owned()
    }

    /// The text of these files, without the lines that are comments.
    pub(super) fn code(&self, names: &str) -> String {
        let texts: Vec<_> = names.split(' ').map(|name| self.text(name)).collect();
        let lines = texts.iter().flat_map(|text| text.lines());
        let is_comment = |line: &str| ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
        lines.filter(|line| !is_comment(line)).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn json(&self, name: &str) -> serde_json::Value {
        json::from_str(&self.text(name)).unwrap_or_default()
    }

    /// Each manifest of its own that does not parse, with the reason.
    pub(in crate::workspace) fn broken_manifests(&self) -> impl Iterator<Item = String> {
        ["package.json", "composer.json", "pyproject.toml", "Cargo.toml"].into_iter().filter_map(|name| {
            let text = Some(self.text(name)).filter(|text| !text.is_empty())?;
            let reason = match name.strip_suffix(".json") {
                Some(_) => json::from_str::<serde_json::Value>(&text).err()?.to_string(),
                None => toml::from_str::<toml::Table>(&text).err()?.message().to_owned(),
            };
            Some(format!("`{}` does not parse, so its commands cannot be found: {reason}", self.shown(name)))
        })
    }

    pub(super) fn toml(&self, name: &str) -> serde_json::Value {
        toml::from_str(&self.text(name)).unwrap_or_default()
    }

    /// The names of its files and of its folders, each sorted. A link is never a folder.
    pub(super) fn list(&self) -> (Vec<String>, Vec<String>) {
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for entry in
            fs_err::read_dir(self.path("")).into_iter().flatten().flatten().take(MOST_NAMES_IN_A_FOLDER)
        {
            let is_folder = entry.file_type().is_ok_and(|it| it.is_dir());
            if is_folder { &mut folders } else { &mut files }.extend(entry.file_name().into_string());
        }
        files.sort();
        folders.sort();
        (files, folders)
    }

    /// Its files whose names end in one of these ways.
    pub(super) fn ending(&self, endings: &str) -> Vec<String> {
        let mut files = self.list().0;
        files.retain(|name| endings.split(' ').any(|ending| name.ends_with(ending)));
        files
    }

    /// Whether it holds something other than the product: examples, dependencies, another repository.
    pub(super) fn is_aside(&self) -> bool {
        let name = self.name().to_lowercase();
        name.starts_with(['.', '_']) && name != "__tests__"
            || among(ASIDE, &name)
            || name.split(['-', '_', '.']).any(|word| among("example examples demo fixtures", word))
            || PathKind::of_folder(&self.root, &self.folder).is_some()
    }

    /// This folder and those below it that `enter` accepts, each with its files. Shallow ones come first,
    /// and before them those named for tests.
    pub(super) fn walk(&self, enter: impl Fn(&Self) -> bool) -> impl Iterator<Item = (Self, Vec<String>)> {
        let (mut waiting, mut names) = (VecDeque::from([self.clone()]), 0);
        let start = self.folder.clone();
        std::iter::from_fn(move || {
            loop {
                let dir = waiting.pop_front().filter(|_| names < MOST_NAMES)?;
                let (files, folders) = dir.list();
                // Opening a folder costs about as much as reading ten names.
                names += 10 + files.len() + folders.len();
                if dir.folder != start && files.iter().chain(&folders).any(|name| name == ".git") {
                    continue;
                }
                for below in folders.iter().map(|name| dir.join(name)).filter(&enter) {
                    if below.is_for_tests() { waiting.push_front(below) } else { waiting.push_back(below) }
                }
                return Some((dir, files));
            }
        })
    }

    pub(super) fn is_for_tests(&self) -> bool {
        among("test tests __tests__ spec specs testing", &self.name().to_lowercase())
    }

    /// The files of test code in and below it, from this folder, passing over the folders `except`.
    pub(super) fn tests(&self, except: &[&Path]) -> impl Iterator<Item = String> {
        // A Java package may be called `example` or `demo`.
        let is_package = |dir: &Self| dir.folder.iter().any(|part| part == "java" || part == "kotlin");
        let enter =
            move |dir: &Self| (is_package(dir) || !dir.is_aside()) && !except.contains(&dir.folder.as_path());
        let mut opened = 0;
        let files =
            self.walk(enter).flat_map(|(dir, files)| files.into_iter().map(move |it| dir.folder.join(it)));
        files.filter_map(move |path| {
            let inside = path.strip_prefix(&self.folder).ok()?.to_str()?;
            let is_test = if path.extension().is_some_and(|it| it == "rs") && opened < MOST_FILES_OPENED {
                opened += 1;
                let text = self.text(inside);
                text.contains("#[test]") || text.contains("::test]") || text.contains("#[cfg(test)]")
            } else {
                !inside.ends_with("__init__.py") && PathKind::of(&self.path(""), inside) == PathKind::Test
            };
            is_test.then(|| inside.to_owned())
        })
    }

    pub(in crate::workspace) fn has_tests(&self, except: &[&Path]) -> bool {
        self.tests(except).next().is_some()
    }

    /// Its first test whose name ends in one of these ways.
    pub(super) fn test_ending(&self, endings: &str) -> Option<String> {
        self.tests(&[]).find(|file| endings.split(' ').any(|ending| file.ends_with(ending)))
    }
}
