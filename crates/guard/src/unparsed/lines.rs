//! What an assertion demands, as far as the words of its line tell.

use std::sync::LazyLock;

use regex::Regex;

use crate::among;
use crate::normalisers::{is_lossy, trims};
use crate::words::parts;

const EXACT: &str = "equal equals eq eql same exactly ==";
/// The values that a matcher may name in place of comparing with them.
const NAMED_VALUES: &str = "nil null true false empty zero";
const RAISES: &str = "raise raises throw throws thrown fails";
const BROAD_ERRORS: &str = "Exception StandardError RuntimeError Error Throwable";
const NEGATIONS: &str = "not refute wont !=";
const TOLERANCES: &str = "within delta epsilon close accuracy";
/// What gives an assertion another way to pass, or to be passed over.
const WAYS_OUT: &str =
    "or || if unless rescue anything any_args at_least at_most hash_including an_instance_of";
/// The words that only say that there is an assertion.
const FRAME: &str = "assert expect to should must be is that _";

#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|-?\d[\d._]*|\w+|[=!]=|\|\||\S"#).unwrap()
});

pub(super) struct Line<'a> {
    pub(super) text: &'a str,
    tokens: Vec<&'a str>,
}

impl<'a> Line<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let tokens = TOKEN.find_iter(text).map(|it| it.as_str()).take_while(|it| *it != "#");
        Self { text, tokens: tokens.collect() }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'a str> {
        let is_a_name =
            |it: &&str| it.starts_with(|c: char| c.is_alphabetic() || c == '_') && !is_literal(it);
        self.tokens.iter().copied().filter(is_a_name)
    }

    fn literals(&self) -> Vec<String> {
        let all = self.tokens.iter().filter(|it| is_literal(it));
        all.map(|it| it.trim_matches(['"', '\'']).replace(['\\', '_'], "")).collect()
    }

    /// Whether it has one of these words or signs outside its strings, if only as a part of a name.
    pub(super) fn says(&self, list: &str) -> bool {
        self.count(list) > 0 || self.names().flat_map(parts).any(|word| among(list, &word))
    }

    pub(super) fn count(&self, list: &str) -> usize {
        self.tokens.iter().filter(|it| among(list, it)).count()
    }

    pub(super) fn is_exact(&self) -> bool {
        self.says(EXACT)
    }

    /// Whether it is only values, as a case in a table is.
    pub(super) fn is_a_row(&self) -> bool {
        let is_a_key = |pair: &&[&str]| pair[1] == ":" || pair[0] == ":";
        self.literals().len() > 1 && self.names().count() <= self.tokens.windows(2).filter(is_a_key).count()
    }

    /// How many names and values the two share, less those that only say that they assert.
    pub(super) fn likeness(&self, other: &Self) -> usize {
        let shared = self.names().filter(|it| !is_frame(it) && other.tokens.contains(it)).count();
        let values = other.literals();
        shared + self.literals().iter().filter(|it| values.contains(it)).count()
    }

    /// Whether it is the same code with another value, or with one fewer.
    pub(super) fn revises(&self, was: &Self) -> bool {
        let (before, after) = (was.literals(), self.literals());
        self.slack() == was.slack()
            && self.names().eq(was.names())
            && before.concat() != after.concat()
            && before.iter().any(|it| !after.contains(it))
    }

    pub(super) fn reverses(&self, was: &Self) -> bool {
        self.says(NEGATIONS) != was.says(NEGATIONS)
            && self.literals() == was.literals()
            && self.is_exact() == was.is_exact()
    }

    pub(super) fn is_looser_than(&self, was: &Self) -> bool {
        let gained: Vec<_> = self.names().filter(|it| !was.tokens.contains(it)).collect();
        let lost: Vec<_> = was.names().filter(|it| !self.tokens.contains(it)).collect();
        let (before, after) = (was.literals(), self.literals());
        if was.says(RAISES) && self.says(RAISES) {
            let is_a_class = |it: &&&str| it.starts_with(char::is_uppercase);
            let has_less = after.len() < before.len() || lost.iter().any(|it| is_a_class(&it));
            return gained.iter().any(|it| among(BROAD_ERRORS, it)) && !lost.is_empty()
                || has_less && gained.is_empty();
        }
        let is_denied = self.says(NEGATIONS) && !was.says(NEGATIONS);
        let names_the_value = self.says(NAMED_VALUES)
            || before == after
                && self.count("be") > 0
                && gained == ["be"]
                && self.count("< >") == was.count("< >");
        let is_inexact = was.is_exact()
            && !was.says(NEGATIONS)
            && !self.says(RAISES)
            && if is_denied { before != after } else { !self.is_exact() && !names_the_value };
        let smooths = |it: &&str| is_lossy(it) || trims(it) && self.count(it) > 1;
        let has_more_slack = self.slack().zip(was.slack()).is_some_and(|(now, was)| now > was);
        is_inexact
            || has_more_slack
            || self.count(WAYS_OUT) > was.count(WAYS_OUT)
            || lost.is_empty() && gained.iter().any(smooths)
            || !lost.is_empty() && (self.names().all(is_frame) || self.compares_a_thing_with_itself())
            || after.len() < before.len() && self.compares_a_thing_with_itself()
    }

    /// A tolerance is taken to be the smallest number on its line.
    fn slack(&self) -> Option<f64> {
        let numbers = self.literals().into_iter().filter_map(|it| it.parse::<f64>().ok()).map(f64::abs);
        numbers.filter(|it| *it > 0.0).reduce(f64::min).filter(|_| self.says(TOLERANCES))
    }

    fn compares_a_thing_with_itself(&self) -> bool {
        let words: Vec<_> = self
            .tokens
            .iter()
            .filter(|it| is_literal(it) || it.contains(char::is_alphabetic) && !is_frame(it))
            .collect();
        let (one, other) = words.split_at(words.len() / 2);
        self.is_exact() && !one.is_empty() && one == other
    }
}

fn is_literal(token: &str) -> bool {
    token.len() > 1 && token.starts_with(['"', '\'', '-'])
        || token.starts_with(|c: char| c.is_ascii_digit())
        || among("true false nil null", token)
}

fn is_frame(name: &str) -> bool {
    parts(name).all(|word| among(FRAME, &word) || among(EXACT, &word))
}
