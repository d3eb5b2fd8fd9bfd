//! What became of each test or helper in a file that is not parsed. Each runs from its first line to the next one's.

use std::collections::BTreeMap;

use super::{asserts, declares};
use crate::words::{identifiers, lines_not_in, parts, strings};
use crate::{Change, among, code, some_of};

const EXACT: &str = "equal equals eq eql same";
const LOOSE: &str = "match matches include includes contain contains kind instance operator truthy";
const ABSENT: &str = "nil null refute not";

/// A test or a helper that is there before and after, and differs.
pub(super) struct Section<'a> {
    head: &'a str,
    pub(super) lost: Vec<&'a str>,
    come: Vec<&'a str>,
    now: &'a str,
}

impl<'a> Section<'a> {
    pub(super) fn all_in(change: &'a Change) -> Vec<Self> {
        let new = by_head(change.now());
        let section = |(key, was): ((&'a str, usize), &'a str)| {
            let now = *new.get(&key).filter(|now| **now != was)?;
            Some(Self { head: key.0, lost: lines_not_in(was, now), come: lines_not_in(now, was), now })
        };
        by_head(change.was()).into_iter().filter_map(section).collect()
    }

    pub(super) fn title(&self) -> &'a str {
        strings(self.head).next().unwrap_or(self.head)
    }

    /// Whether a lost assertion is part of a new comparison of a whole map: by its values, or as a key that is absent.
    pub(super) fn has_merged(&self, line: &str) -> bool {
        let is_of_a_whole = |it: &&str| says(it, EXACT) && (it.contains("=>") || it.contains("({"));
        let Some(at) = self.come.iter().position(is_of_a_whole) else { return false };
        let whole = self.come[at..].join("\n");
        let numbers = identifiers(line).filter(|it| it.parse::<u64>().is_ok());
        let values: Vec<_> = strings(line).chain(numbers).collect();
        self.lost.contains(&line)
            && !self.lost.iter().any(is_of_a_whole)
            && !values.is_empty()
            && (says(line, ABSENT) || values.iter().all(|it| whole.contains(it)))
    }

    /// How it demands less, although it has as many assertions.
    pub(super) fn weakening(&self) -> Option<String> {
        let gain = |list| {
            let count = |lines: &[&str]| lines.iter().filter(|it| says(it, list)).count();
            count(&self.come).cmp(&count(&self.lost))
        };
        if gain(EXACT).is_lt() && gain(LOOSE).is_gt() {
            let was = self.lost.iter().find(|it| says(it, EXACT))?;
            let now = self.come.iter().find(|it| says(it, LOOSE))?;
            return Some(format!("no longer checks {}; {} demands less", code(was), code(now)));
        }
        let exit = self.come.iter().find(|it| exits(it)).filter(|_| !self.lost.iter().any(|it| exits(it)))?;
        let mut after = self.now.lines().map(str::trim).skip_while(|it| it != exit).skip(1);
        let passed_over = after.find(|it| asserts(it) && !self.come.contains(it))?;
        Some(format!("can leave by {} before it checks {}", code(exit), code(passed_over)))
    }

    /// What a helper no longer uses. Only a reader can tell whether that checked something.
    pub(super) fn helpers_loss(&self) -> Option<String> {
        let is_a_helper = self.head.starts_with("def ") && !self.head.contains("test");
        let lost = self.lost.iter().flat_map(|line| identifiers(line));
        let unused: Vec<_> = lost.filter(|word| identifiers(self.now).all(|it| it != *word)).collect();
        (is_a_helper && !unused.is_empty()).then(|| format!("no longer uses {}", some_of(unused)))
    }
}

/// Each section, by its first line and how many before it have the same.
fn by_head(text: &str) -> BTreeMap<(&str, usize), &str> {
    let (mut heads, mut at) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        heads.extend(declares(line).then_some((line.trim(), at)));
        at += line.len();
    }
    let ends = heads.iter().skip(1).map(|it| it.1).chain([at]);
    let mut seen = BTreeMap::<_, usize>::new();
    let sections = heads.iter().zip(ends).map(|(&(head, start), end)| {
        ((head, *seen.entry(head).and_modify(|it| *it += 1).or_default()), &text[start..end])
    });
    sections.collect()
}

/// Whether a line is an assertion with one of these words outside its strings.
fn says(line: &str, list: &str) -> bool {
    asserts(line) && line.split(['"', '\'']).step_by(2).flat_map(parts).any(|word| among(list, &word))
}

/// Whether a line leaves its block and gives no value.
fn exits(line: &str) -> bool {
    let mut words = line.trim_end_matches([';', '}', ' ']).split_whitespace();
    let (first, last) = (words.next().unwrap_or_default(), words.clone().last());
    among("return next", first) && words.next().is_none_or(|it| among("if unless", it))
        || first == "if" && last == Some("return")
}
