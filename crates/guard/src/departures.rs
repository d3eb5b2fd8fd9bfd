//! The tests whose names a change takes away, to be known again in what a runner prints.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use workhorse_files::PathKind;

use crate::words::{identifiers, lines_not_in, parts, strings};
use crate::{Change, Finding, among, extension_of, name_of, stem_of};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Departures {
    pub(crate) tests: Vec<Departure>,
    /// The words that a file has lost. A case may have been named after one.
    words: BTreeSet<String>,
    /// The old names of files and packages that are gone, renamed or reported, with all of their tests.
    homes: BTreeSet<String>,
    /// The Rust files that changed. The name of a doc test has its line.
    documented: BTreeSet<PathBuf>,
    /// The words that a file of cases has lost. A test that is made for each case may have had one in its title.
    data: BTreeSet<String>,
}

/// A test that was renamed, moved, removed or reported, or whose cases have changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Departure {
    path: PathBuf,
    /// The classes or groups around it, and then its own name.
    titles: Vec<String>,
    /// If not, the test itself must still run.
    is_whole: bool,
}

impl Departures {
    /// Adds what can be told with no parser.
    pub(crate) fn note(&mut self, changes: &[Change], findings: &[Finding]) {
        let reported: HashSet<_> = findings.iter().map(|it| &it.path).collect();
        for change in changes.iter().filter(|change| change.old.is_some()) {
            let (Change { path, new, .. }, kind) = (change, PathKind::by_name(&change.path));
            let lost = lines_not_in(change.was(), change.now());
            let kept: HashSet<_> = identifiers(change.now()).collect();
            let words = lost.iter().flat_map(|line| identifiers(line)).filter(|word| !kept.contains(word));
            let own_name = identifiers(stem_of(path)).filter(|_| new.is_none());
            let words = words.chain(own_name).map(String::from);
            match kind {
                PathKind::TestData => self.data.extend(words),
                _ => self.words.extend(words.filter(|word| word.contains(char::is_alphabetic))),
            }
            self.documented.extend((extension_of(path) == "rs").then(|| path.clone()));
            if kind == PathKind::Manifest {
                let names = lost
                    .iter()
                    .filter(|line| identifiers(line).next().is_some_and(|key| among("module name", key)));
                let names = names.filter_map(|line| line.split_whitespace().last());
                self.homes.extend(names.map(|name| name.trim_matches(['"', '\'']).into()));
            } else if kind == PathKind::Test && !crate::suite::reads(path) {
                self.homes.extend((new.is_none() || reported.contains(path)).then(|| stem_of(path).into()));
                let is_moved = |line: &&str| new.is_none() || lost.contains(&line.trim());
                let lines =
                    change.was().lines().filter(|line| crate::unparsed::declares(line)).filter(is_moved);
                let titles = lines.filter_map(|line| {
                    strings(line)
                        .next()
                        .or_else(|| identifiers(line.split(['(', '<', '{', ':']).next()?).last())
                });
                self.tests.extend(titles.map(|title| Departure::test(path, title, true)));
            }
        }
    }

    /// Whether a test's own text or cases have changed.
    pub(crate) fn has_edited(&self, name: &str) -> bool {
        self.accounts_for(name)
            || self.tests.iter().any(|test| Departure { is_whole: true, ..test.clone() }.is_named_by(name))
    }

    pub(crate) fn accounts_for(&self, name: &str) -> bool {
        let is_doc_test = |path: &PathBuf| {
            name.split_once(" - ")
                .is_some_and(|(file, _)| file.split_whitespace().last().is_some_and(|it| path.ends_with(it)))
        };
        let case = case_of(name);
        let is_numbered =
            |case: &str| identifiers(case).any(|word| word.ends_with(|c: char| c.is_ascii_digit()));
        self.tests.iter().any(|test| test.is_named_by(name))
            || self.homes.iter().any(|home| after(name, home).next().is_some())
            || self.documented.iter().any(is_doc_test)
            || case.is_some_and(|case| {
                identifiers(case).any(|word| self.words.contains(word))
                    || (!self.data.is_empty() && is_numbered(case))
            })
            || case
                .or(name.rsplit_once(" > ").map(|it| it.1))
                .is_some_and(|own| identifiers(own).any(|word| self.data.contains(word)))
    }
}

impl Departure {
    pub(crate) fn test(path: &Path, title: &str, is_whole: bool) -> Self {
        Self {
            path: path.into(),
            titles: title.split(" › ").map(|it| it.replace('\\', "")).collect(),
            is_whole,
        }
    }

    fn is_named_by(&self, name: &str) -> bool {
        let Some((own, groups)) = self.titles.split_last() else { return false };
        let name = &name.replace('\\', "");
        let is_found = if let Some(pieces) = template(own) {
            pieces.iter().all(|piece| name.contains(piece))
        } else {
            after(name, own).any(|rest| {
                let is_a_case = [" with data", "[", "/", "::", " > ", " › ", " [", " (", " #"]
                    .iter()
                    .any(|it| rest.starts_with(it))
                    || (rest.starts_with('(') && rest != "()");
                is_a_case
                    || (self.is_whole && (matches!(rest, "" | "()") || !crate::suite::reads(&self.path)))
            })
        };
        // A runner names an inherited test after the class that inherits it.
        let is_inherited =
            groups.iter().flat_map(|it| parts(it)).any(|it| among("abstract base mixin trait", &it));
        let has_group = |group: &String| match template(group) {
            Some(pieces) => pieces.iter().all(|piece| name.contains(piece)),
            None => name.contains(group) || !group.contains(char::is_lowercase) || is_inherited,
        };
        is_found && groups.iter().all(has_group) && (is_inherited || self.may_be_in(name, own))
    }

    /// Whether a name has this test's file, or none.
    fn may_be_in(&self, name: &str, own: &str) -> bool {
        let extension = extension_of(&self.path);
        let before = name.rsplit_once(own).map_or(name, |(before, _)| before);
        match extension {
            "rs" => true,
            "py" => {
                !before.contains("test_") && !before.contains("_test")
                    || after(name, stem_of(&self.path)).next().is_some()
            }
            _ => {
                !before.contains(&format!(".{extension}"))
                    || after(name, name_of(&self.path)).next().is_some()
            }
        }
    }
}

/// What follows each place where `word` is in `text`, and is not part of a longer name.
fn after<'t>(text: &'t str, word: &'t str) -> impl Iterator<Item = &'t str> {
    let is_of_a_name = |c: char| c.is_alphanumeric() || c == '_';
    let places = text.match_indices(word).map(move |(at, _)| (&text[..at], &text[at + word.len()..]));
    let apart = places
        .filter(move |(before, rest)| !before.ends_with(is_of_a_name) && !rest.starts_with(is_of_a_name));
    apart.filter(|_| !word.is_empty()).map(|(_, rest)| rest)
}

/// The fixed parts of a title that is filled in for each case, as with `%d`, `$sum` or `${sum}`.
fn template(title: &str) -> Option<Vec<&str>> {
    let mut pieces = title.split(['%', '$']);
    let first = pieces.next().filter(|first| first.len() < title.len())?;
    let rest = pieces
        .map(|piece| piece.split_once(if piece.starts_with('{') { '}' } else { ' ' }).map_or("", |it| it.1));
    Some(std::iter::once(first).chain(rest).map(str::trim).collect())
}

/// The part of a name that tells one case of a test from another.
fn case_of(name: &str) -> Option<&str> {
    let subtest = || {
        name.rsplit_once(" Test")
            .or_else(|| name.rsplit_once(".Test"))
            .map_or(name.strip_prefix("Test"), |it| Some(it.1))?
            .split_once('/')
    };
    let found = name.split_once(" with data set ").or_else(|| name.split_once('[')).or_else(subtest);
    found.map(|(_, case)| case)
}
