//! A test that has other inputs or expects other values. That follows a change to the product, and nothing else.

use std::collections::HashSet;

use super::claim::Relation;
use super::file::{File, Role, Unit};
use super::matching::Account;
use super::step::Force;
use super::tokens::{Class, Token, is_at, is_caption, number, without, words};
use super::{Suite, Test};
use crate::words::parts;
use crate::{Finding, Kind, among, had_and_has};

/// The words of a name whose value says when or where a test runs, or what it is called, and not what it checks.
const CIRCUMSTANCES: &str = "sleep timeout delay wait interval deadline duration millisecond milliseconds second \
    seconds millis secs port listen reason skip skipf import require tmp temp seed";

/// A value that a test gives or expects.
pub(super) struct Literal<'a> {
    /// The same however it is quoted or spaced out.
    value: String,
    line: &'a str,
    is_a_circumstance: bool,
}

impl<'a> Literal<'a> {
    /// Those of a function's body and `rows`, and of the expected values that it names, without messages and captions.
    pub(super) fn all_in(file: &File<'a>, unit: &Unit<'a>, rows: &[&[Token<'a>]]) -> Vec<Self> {
        let assertions = || unit.steps.iter().filter(|it| it.force == Some(Force::Required));
        let checked: HashSet<_> = assertions().flat_map(|it| &it.tokens).map(|it| it.start).collect();
        let written = assertions().flat_map(|it| file.at(&it.span));
        let mut passed: HashSet<_> = written.map(|it| it.start).filter(|it| !checked.contains(it)).collect();
        let body = file.at(&unit.body);
        passed.extend(body.first().map(|docstring| docstring.start));
        passed.extend(rows.iter().filter_map(|row| label_of(row)));
        let mut found = Vec::new();
        let is_expected =
            |name| parts(name).any(|it| among("expected want", &it)) && body.iter().any(|it| it.is(name));
        let named = file.bindings.iter().filter(|it| is_expected(it.name)).map(|it| file.at(&it.value));
        for tokens in rows.iter().copied().chain([body]).chain(named) {
            for (at, token) in tokens.iter().enumerate() {
                let before = tokens[at.saturating_sub(4)..at].iter().chain(tokens[at..].iter().take(4));
                let mut near = before.filter(|it| it.class == Class::Name).flat_map(|it| parts(it.text));
                if (token.is_literal() || token.is("None nil null undefined"))
                    && !is_caption(tokens, at)
                    && passed.insert(token.start)
                {
                    let is_a_circumstance =
                        !checked.contains(&token.start) && near.any(|word| among(CIRCUMSTANCES, &word));
                    let sign = if is_at(tokens, at.checked_sub(1), "-") { "-" } else { "" };
                    let value =
                        number(&[*token]).map_or_else(|| token.text.replace('\\', ""), |it| it.to_string());
                    found.push(Self {
                        value: format!("{sign}{value}"),
                        line: line_of(file.source, token),
                        is_a_circumstance,
                    });
                }
            }
        }
        found
    }
}

/// Where the name of a case starts, if it has one.
fn label_of(row: &[Token]) -> Option<usize> {
    let is_named =
        |at: &usize| is_at(row, at.checked_sub(2), "name title") || *at == 0 && is_at(row, Some(1), ": =>");
    let mut texts = (0..row.len()).filter(|at| row[*at].class == Class::Text);
    texts.next().filter(is_named).map(|at| row[at].start)
}

fn line_of<'a>(source: &'a str, token: &Token) -> &'a str {
    const REACH: usize = 200;
    let (from, to) = (
        source.floor_char_boundary(token.start.saturating_sub(REACH)),
        source.ceil_char_boundary(token.end + REACH),
    );
    let start = source[from..token.start].rfind('\n').map_or(from, |at| from + at + 1);
    let end = source[token.end..to].find('\n').map_or(to, |at| token.end + at);
    source[start..end].trim()
}

impl Account<'_, '_> {
    /// The tests in which values have given way to others, and nothing was added.
    pub(super) fn revised_tests(&self) -> Vec<Finding> {
        let all = |suite: &Suite| -> Vec<_> { suite.tests.iter().flat_map(Test::literal_values).collect() };
        let gone: HashSet<_> = without(&all(self.old), &all(self.new)).into_iter().collect();
        let pairs = self.old.tests.iter().zip(&self.successors);
        pairs.filter_map(|(was, now)| self.new.tests[(*now)?].revision_of(was, &gone)).collect()
    }
}

impl Test<'_> {
    fn literal_values(&self) -> Vec<String> {
        self.literals.iter().filter(|it| !it.is_a_circumstance).map(|it| it.value.clone()).collect()
    }

    fn circumstances(&self) -> Vec<String> {
        self.literals.iter().filter(|it| it.is_a_circumstance).map(|it| it.value.clone()).collect()
    }

    /// Whether it does nothing that it did not, in the same surroundings.
    pub(super) fn has_not_grown_from(&self, was: &Self) -> bool {
        let calls = |test: &Self| test.body.matches(" (").count();
        self.uses.iter().all(|name| was.uses.contains(name) || *name == self.name)
            && calls(self) <= calls(was)
            && self.checks.len() <= was.checks.len()
            && self.rows.len() <= was.rows.len()
    }

    /// Whether it has more exact assertions or another tolerance. One that is looser is found by itself.
    fn may_be_stricter_than(&self, was: &Self) -> bool {
        let exact =
            |test: &Self| test.checks.iter().filter(|it| it.claim.relation == Relation::Exact).count();
        let slack = |test: &Self| test.checks.iter().filter_map(|it| it.claim.slack).collect::<Vec<_>>();
        exact(self) > exact(was) || slack(self) != slack(was)
    }

    /// `gone` are the values that have not just moved to another test.
    fn revision_of(&self, was: &Self, gone: &HashSet<String>) -> Option<Finding> {
        (self.role == Role::Test && self.has_not_grown_from(was) && !self.may_be_stricter_than(was))
            .then_some(())?;
        let (before, after) = (was.literal_values(), self.literal_values());
        let (lost, come) = (without(&before, &after), without(&after, &before));
        // A value may follow what the file sets up, or how long the test waits.
        let own: HashSet<_> = lost.iter().flat_map(|it| words(it)).collect();
        let is_set_up_alike = was.setting.values.difference(&self.setting.values).all(|it| own.contains(it))
            && without(&was.circumstances(), &self.circumstances()).iter().all(|it| !lost.contains(it));
        (is_set_up_alike && lost.concat() != come.concat() && lost.iter().any(|it| gone.contains(it)))
            .then_some(())?;
        let old = was.literals.iter().find(|it| lost.contains(&it.value) && !self.has_line(it.line))?;
        let new = self.literals.iter().find(|it| come.contains(&it.value) && !was.has_line(it.line))?;
        let detail = format!("{}, though only tests have changed", had_and_has(old.line, new.line));
        Some(Finding::new(Kind::Weakened, self.path, &self.title, detail))
    }

    fn has_line(&self, line: &str) -> bool {
        self.literals.iter().any(|it| it.line == line)
    }
}
