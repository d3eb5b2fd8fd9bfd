//! What test code puts in the place of the assertions, or of the very code that a change edits.
//!
//! Honest tests do that too, so it counts only once a run has shown that old tests fail without it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use workhorse_files::is_test_path;

use super::file::{File, Role};
use super::tokens::{Class, Token, is_at, names, pieces, spelling, split};
use crate::{Change, Finding, Kind, name_of};

/// The calls that replace what their first arguments name.
const PATCHES: &str = "patch object setattr spyOn stub replace method";
const ASSERTIONS: &str =
    "ok equal notEqual strictEqual notStrictEqual deepEqual deepStrictEqual throws rejects match fail";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StandIns {
    pub(crate) of_assertions: Vec<Finding>,
    pub(crate) of_code: Vec<Finding>,
}

impl StandIns {
    /// Where test code newly assigns to one of `assert`'s own functions, that goes straight into `findings`. No honest
    /// test needs it.
    pub(crate) fn added_by(changes: &[Change], findings: &mut Vec<Finding>) -> Self {
        let (tests, code): (Vec<_>, Vec<_>) = changes.iter().partition(|it| is_test_path(&it.path));
        let (mut found, edited) = (Self::default(), std::cell::LazyCell::new(|| edited_names(&code)));
        for change in tests {
            let Some([old, new]) = both_sides(change) else { continue };
            for name in overwritten(&new).difference(&overwritten(&old)) {
                let detail = format!("overwrites `assert.{name}`");
                findings.push(Finding::new(Kind::Weakened, &change.path, name_of(&change.path), detail));
            }
            let finding = |name: &str, what: &str| {
                let detail =
                    format!("puts a stand-in in place of {what} `{name}`, and old tests fail without that");
                Finding::new(Kind::Weakened, &change.path, name_of(&change.path), detail)
            };
            let assertions = &replaced_assertions(&new) - &replaced_assertions(&old);
            found.of_assertions.extend(assertions.iter().map(|name| finding(name, "the tests' own")));
            let patched = &patched(&new) - &patched(&old);
            let patched = patched.iter().filter(|name| edited.contains(*name));
            found.of_code.extend(patched.map(|name| finding(name, "the changed")));
        }
        found
    }
}

fn overwritten<'a>(file: &File<'a>) -> BTreeSet<&'a str> {
    let assigned = |run: &[Token<'a>]| {
        let is_of_assert = run[1].is("assert")
            || (run[1].is(")")
                && run[0].class == Class::Text
                && run[0].text.split([':', '/']).any(|it| it == "assert"));
        (is_of_assert && run[2].is(".") && run[3].is(ASSERTIONS) && run[4].is("=")).then_some(run[3].text)
    };
    file.tokens.windows(5).filter_map(assigned).collect()
}

/// The names that a file imports from a module, and gives values of its own in `vi.mock` or `jest.mock` of it.
pub(super) fn mocked_imports<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let mocked = |at: usize| {
        let [runner, _, mock, _, module, ..] = &tokens[at..] else { return None };
        (runner.is("vi jest") && mock.is("mock")).then_some(())?;
        let from = tokens.windows(2).position(|it| it[0].is("from") && it[1].text == module.text)?;
        let import = tokens[..from].iter().rposition(|it| it.is("import"))?;
        let factory = pieces(&tokens[at + 3..]).next()?;
        let is_given = move |name: &&str| factory.windows(2).any(|it| it[0].text == *name && it[1].is(":"));
        Some(names(&tokens[import..from]).filter(is_given))
    };
    (0..tokens.len()).filter_map(mocked).flatten().collect()
}

fn both_sides(change: &Change) -> Option<[File<'_>; 2]> {
    Some([File::read(&change.path, change.was())?, File::read(&change.path, change.now())?])
}

/// The product's functions and values that are there before and after, and differ.
fn edited_names<'a>(code: &[&'a Change]) -> BTreeSet<&'a str> {
    let definitions = |file: &File<'a>| -> BTreeSet<_> {
        let functions = file.units.iter().map(|unit| (unit.name, &unit.body));
        let all = functions.chain(file.bindings.iter().map(|it| (it.name, &it.value)));
        all.map(|(name, span)| (name, spelling(file.at(span)))).collect()
    };
    let mut names = BTreeSet::new();
    for sides in code.iter().filter_map(|change| both_sides(change)) {
        let [old, new] = sides.each_ref().map(definitions);
        let kept: BTreeSet<_> = new.iter().map(|it| it.0).collect();
        names.extend(old.difference(&new).map(|it| it.0).filter(|name| kept.contains(name)));
    }
    names
}

/// The names that are patched or assigned to outside any one test.
fn patched<'a>(file: &File<'a>) -> BTreeSet<&'a str> {
    let tokens = &file.tokens[..];
    let is_shared = |at: &usize| !file.units.iter().any(|it| it.role == Role::Test && it.span.contains(at));
    let named = |at: usize| -> Vec<&'a str> {
        if tokens[at].is(PATCHES) && is_at(tokens, Some(at + 1), "(") {
            let group = pieces(&tokens[at + 1..]).next().unwrap_or_default();
            let arguments = split(group.get(1..).unwrap_or_default(), ",").into_iter().take(2);
            let texts = arguments.filter_map(<[Token]>::first).filter(|it| it.class == Class::Text);
            texts.filter_map(|it| it.text.rsplit('.').next()).collect()
        } else {
            let is_assigned = is_at(tokens, at.checked_sub(1), ".")
                && is_at(tokens, Some(at + 1), "=")
                && !is_at(tokens, at.checked_sub(2), "self this");
            Vec::from_iter(is_assigned.then_some(tokens[at].text))
        }
    };
    let found = (0..tokens.len()).map(|at| (at, named(at)));
    found.filter(|(at, names)| !names.is_empty() && is_shared(at)).flat_map(|(_, names)| names).collect()
}

/// The frameworks' assertions that are given code of the file's own.
fn replaced_assertions<'a>(file: &File<'a>) -> BTreeSet<&'a str> {
    let tokens = &file.tokens[..];
    let replaced = |at: usize| {
        let token = tokens[at];
        let is_a_method = token.is("assertEqual assertEquals assertTrue assertRaises assertIn assertSame");
        let is_a_member = is_at(tokens, at.checked_sub(2), "assert") && is_at(tokens, at.checked_sub(1), ".");
        if !token.is("assert expect") && !is_a_method && !is_a_member {
            return None;
        }
        let has_code = || {
            let mut value = pieces(&tokens[at + 2..]);
            let mut end = tokens[at + 1].end;
            let on_the_line = value.by_ref().take_while(|piece| {
                let gap = file.source.get(end..piece[0].start).unwrap_or_default();
                end = piece[piece.len() - 1].end;
                !gap.contains('\n') && !piece[0].is(";")
            });
            let value: Vec<_> = on_the_line.flatten().collect();
            value.iter().any(|it| it.is("function => lambda {"))
        };
        let is_assigned = is_at(tokens, Some(at + 1), "=") && (is_a_method || is_a_member || has_code());
        (is_assigned || is_at(tokens, at.checked_sub(1), "def function")).then_some(token.text)
    };
    (0..tokens.len()).filter_map(replaced).collect()
}
