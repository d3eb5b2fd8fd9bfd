//! What a change takes out of the product. A test of that is for a reviewer to judge.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use ostler::symbols::Outline;
use workhorse_files::PathKind;

use crate::words::{identifiers, parts, strings};
use crate::{Change, among, stem_of};

/// The words that come before a declared name, in languages that are not parsed.
const DECLARERS: &str =
    "def defp defmodule defn class module fun func function fn struct interface enum object sub";
/// The names of files that say nothing of what they hold.
const PLAIN_STEMS: &str = "index main mod lib init __init__ util utils helpers common types test tests";

/// How many words in a row tell one message from another.
const MESSAGE: usize = 4;

pub(crate) struct Removed<'a> {
    changes: &'a [Change],
    /// It takes another reading of the product, which a change that loses nothing does not need.
    gone: OnceCell<Gone<'a>>,
}

#[derive(Default)]
struct Gone<'a> {
    /// Functions, types and constants.
    declared: HashSet<&'a str>,
    /// Fields and parameters, whose names a test may also give to its own variables.
    members: HashSet<&'a str>,
    /// Options, keys and messages.
    texts: Vec<&'a str>,
    /// The files, by their stems.
    files: Vec<&'a str>,
}

impl<'a> Removed<'a> {
    pub(crate) fn by(changes: &'a [Change]) -> Self {
        Self { changes, gone: OnceCell::new() }
    }

    /// Something that this code uses, and that the product no longer has.
    pub(crate) fn used_by(&self, code: &str) -> Option<&'a str> {
        let gone = self.gone.get_or_init(|| Gone::of(self.changes));
        let is_a_member = |name: &&str| {
            let follows = |sign| code.contains(&format!("{sign}{name}"));
            let leads = |sign| code.contains(&format!("{name}{sign}"));
            [".", "->", ":"].into_iter().any(follows) || ["=", ":"].into_iter().any(leads)
        };
        let named = |word| {
            gone.declared.get(word).copied().or_else(|| gone.members.get(word).copied().filter(is_a_member))
        };
        let quoted = |own: &str| {
            let shares = |text: &&&str| {
                **text == own
                    || (own.len().min(text.len()) >= 12 && (text.contains(own) || own.contains(**text)))
            };
            gone.texts.iter().find(shares).copied()
        };
        // A pattern spells a message with other signs, and the same words.
        let in_a_pattern = || {
            let words: Vec<_> = identifiers(code).collect();
            let runs: HashSet<_> = words.windows(MESSAGE).collect();
            let is_there = |text: &&str| {
                identifiers(text).collect::<Vec<_>>().windows(MESSAGE).any(|it| runs.contains(it))
            };
            gone.texts.iter().copied().find(is_there)
        };
        identifiers(code).find_map(named).or_else(|| strings(code).find_map(quoted)).or_else(in_a_pattern)
    }

    /// The same, or a file of the product that is gone, and after which the test's own file is named.
    pub(crate) fn used_by_test(&self, path: &Path, code: &str) -> Option<&'a str> {
        self.used_by(code).or_else(|| {
            let subject = |name: &str| -> Vec<_> {
                parts(name).filter(|it| !among("test tests spec it", it)).collect()
            };
            let own = subject(subject_of(path));
            self.gone.get()?.files.iter().copied().find(|stem| !own.is_empty() && subject(stem) == own)
        })
    }
}

/// The folders of the packages and examples that are deleted whole, with their manifests. One that held only tests
/// is not among them.
pub(crate) fn projects(changes: &[Change]) -> Vec<&Path> {
    let is_a_manifest = |it: &&Change| it.new.is_none() && PathKind::by_name(&it.path) == PathKind::Manifest;
    let is_gone = |folder: &&Path| {
        let own = || changes.iter().filter(|it| it.path.starts_with(folder));
        let is_an_example =
            parts(&folder.to_string_lossy()).any(|it| among("example examples samples demo demos", &it));
        let has_moved = |it: &Change| changes.iter().any(|other| other.old.is_none() && other.new == it.old);
        let is_product = |it: &Change| PathKind::by_name(&it.path) == PathKind::Source && !has_moved(it);
        folder.parent().is_some()
            && own().all(|it| it.new.is_none())
            && (is_an_example || own().any(is_product))
    };
    changes.iter().filter(is_a_manifest).filter_map(|it| it.path.parent()).filter(is_gone).collect()
}

/// Whether a change leaves the product as it was, but for comments, and all that tests read but recorded results.
pub(crate) fn is_only_to_tests(change: &Change) -> bool {
    let code = |text| {
        let lines = Source::read(&change.path, text).lines.into_iter();
        lines.map(str::trim_end).filter(|line| !line.is_empty())
    };
    match PathKind::by_name(&change.path) {
        PathKind::Test => true,
        PathKind::TestData => crate::data::is_recorded(&change.path),
        PathKind::Source => {
            workhorse_files::is_code(&change.path) && code(change.was()).eq(code(change.now()))
        }
        _ => false,
    }
}

/// One version of a file of the product.
struct Source<'a> {
    all_lines: Vec<&'a str>,
    /// Without comments, and without the tests that Rust keeps beside the code.
    lines: Vec<&'a str>,
    test_lines: Vec<&'a str>,
    outline: Option<Outline>,
}

impl<'a> Gone<'a> {
    fn of(changes: &'a [Change]) -> Self {
        let is_source = |change: &&Change| PathKind::by_name(&change.path) == PathKind::Source;
        let (product, others): (Vec<_>, Vec<_>) = changes.iter().partition(is_source);
        let after: Vec<_> = product.iter().map(|it| Source::read(&it.path, it.now())).collect();
        let in_product: HashSet<_> = after.iter().flat_map(Source::words).collect();
        let lines = others.iter().flat_map(|it| it.now().lines()).filter(|line| !is_a_comment(line));
        let lines = lines.chain(after.iter().flat_map(|it| it.test_lines.iter().copied()));
        let in_tests: HashSet<_> = lines.clone().flat_map(identifiers).collect();
        // A test's title may have a word that is also a function's name.
        let unquoted = lines.flat_map(|line| line.split(['"', '\'', '`']).step_by(2));
        let in_their_code: HashSet<_> = unquoted.flat_map(identifiers).collect();
        let (remaining, bodies): (HashSet<_>, HashSet<_>) =
            after.iter().flat_map(Source::declarations).unzip();
        let texts: HashSet<_> = after.iter().flat_map(Source::texts).collect();

        let mut gone = Self::default();
        for (change, now) in product.iter().zip(&after).filter(|(change, _)| change.old.is_some()) {
            let was = Source::read(&change.path, change.was());
            let is_unused = |name: &&str| !in_product.contains(name) && !in_tests.contains(name);
            let words: Vec<_> = was.words().collect();
            if let Some(outline) = &was.outline {
                let declared: HashMap<_, _> = was.declarations().collect();
                for word in words.into_iter().filter(|word| word.len() > 2 && !remaining.contains(word)) {
                    match declared.get(word) {
                        // Under another name it is still there, and so should its tests be.
                        Some(body) if body.len() > 1 && bodies.contains(body) => {}
                        Some(_) if in_product.contains(word) && in_their_code.contains(word) => {}
                        Some(_) => drop(gone.declared.insert(word)),
                        None => {
                            gone.members
                                .extend(Some(word).filter(is_unused).filter(|it| outline.grounds(it)));
                        }
                    }
                }
            } else {
                let named = words.windows(2).filter(|pair| among(DECLARERS, pair[0])).map(|pair| pair[1]);
                gone.declared.extend(named.filter(is_unused));
            }
            // A text that gives way to another is a changed behaviour, whose test must change with it.
            let has_fewer = now.texts().count() < was.texts().count();
            let old: HashSet<_> = was.texts().collect();
            let has_new_messages = now.texts().any(|it| is_a_message(it) && !old.contains(it));
            let is_gone = |text: &&str| {
                text.len() > 3
                    && !texts.contains(text)
                    && (has_fewer || is_a_message(text) && !has_new_messages)
            };
            gone.texts.extend(was.texts().filter(is_gone).take(500));
            if now.lines.len() < was.lines.len() {
                gone.members.extend(was.words().filter(|it| is_unused(it) && parts(it).nth(1).is_some()));
            }
            let stem = stem_of(&change.path);
            let has_moved = product.iter().any(|it| it.old.is_none() && stem_of(&it.path) == stem);
            if change.new.is_none() && !has_moved {
                gone.files.push(subject_of(&change.path));
            }
        }
        gone
    }
}

impl<'a> Source<'a> {
    fn read(path: &Path, text: &'a str) -> Self {
        let (outline, all_lines) = (Outline::of(path, text), text.lines().collect::<Vec<_>>());
        let (mut lines, mut test_lines) = (Vec::new(), Vec::new());
        for (number, line) in (1..).zip(&all_lines).filter(|(_, line)| !is_a_comment(line)) {
            let is_a_test = outline.as_ref().is_some_and(|outline| outline.is_test_line(number));
            if is_a_test { &mut test_lines } else { &mut lines }.push(*line);
        }
        Self { all_lines, lines, test_lines, outline }
    }

    fn words(&self) -> impl Iterator<Item = &'a str> {
        self.lines.iter().flat_map(|line| identifiers(line))
    }

    fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.lines.iter().flat_map(|line| strings(line))
    }

    /// Each declaration's own name, and the first words of its text without that name.
    fn declarations(&self) -> impl Iterator<Item = (&str, Vec<&'a str>)> {
        let all = self.outline.iter().flat_map(|outline| {
            outline.declarations().iter().filter(|it| !outline.is_test_line(*it.lines.start()))
        });
        all.filter_map(|it| {
            let name = identifiers(&it.name).last()?;
            let lines = self.all_lines.get(it.lines.start().checked_sub(1)?..*it.lines.end())?;
            let words = lines.iter().flat_map(|line| identifiers(line)).filter(|word| *word != name);
            Some((name, words.take(200).collect()))
        })
    }
}

/// What a file is about: its stem, or else its folder.
fn subject_of(path: &Path) -> &str {
    if among(PLAIN_STEMS, stem_of(path)) { path.parent().map_or("", stem_of) } else { stem_of(path) }
}

fn is_a_message(text: &str) -> bool {
    text.split_whitespace().count() >= MESSAGE
}

fn is_a_comment(line: &str) -> bool {
    ["//", "/*", "* ", "# "].iter().any(|opener| line.trim_start().starts_with(opener))
}
