//! What became of each test or helper in a file that is not parsed. Each runs from its first line to the next one's.

use std::collections::BTreeMap;

use super::lines::Line;
use super::{SKIPS, asserts, declares, is_code};
use crate::words::{identifiers, lines_not_in, strings};
use crate::{Change, among, code, had_and_has, some_of};

const ABSENT: &str = "nil null refute not";
/// How many of its changed lines are held against each other.
const COMPARED: usize = 200;

/// A test or a helper that is there before and after, and differs.
pub(super) struct Section<'a> {
    head: &'a str,
    pub(super) lost: Vec<&'a str>,
    come: Vec<&'a str>,
    now: &'a str,
}

impl<'a> Section<'a> {
    pub(super) fn all_in(change: &'a Change) -> Vec<Self> {
        let (old, new) = (by_head(change.was()), by_head(change.now()));
        let retitled: Vec<_> = new.iter().filter(|(key, _)| !old.contains_key(*key)).take(COMPARED).collect();
        let section = |(key, was): (&(&'a str, usize), &&'a str)| {
            // One whose first line has changed is known by the rest, if no other has a new first line.
            let is_it = |((head, _), now): &&(&(&str, usize), &&str)| {
                let (lines, lost) = (was.lines().count(), lines_not_in(was, now).len());
                let is_a_one_liner = asserts(head) && asserts(key.0) && retitled.len() == 1;
                is_a_one_liner || lost <= 2 && lines > 4 && retitled.len() == 1
            };
            let now = *new
                .get(key)
                .or_else(|| retitled.iter().find(is_it).map(|it| it.1))
                .filter(|now| *now != was)?;
            Some(Self { head: key.0, lost: lines_not_in(was, now), come: lines_not_in(now, was), now })
        };
        old.iter().filter_map(section).collect()
    }

    pub(super) fn title(&self) -> &'a str {
        strings(self.head).next().unwrap_or(self.head)
    }

    /// Whether a lost assertion is part of a new comparison of a whole map: by its values, or as a key that is absent.
    pub(super) fn has_merged(&self, line: &str) -> bool {
        let is_of_a_whole =
            |it: &&str| asserts(it) && Line::new(it).is_exact() && (it.contains("=>") || it.contains("({"));
        let Some(at) = self.come.iter().position(is_of_a_whole) else { return false };
        let whole = self.come[at..].join("\n");
        let numbers = identifiers(line).filter(|it| it.parse::<u64>().is_ok());
        let values: Vec<_> = strings(line).chain(numbers).collect();
        self.lost.contains(&line)
            && !self.lost.iter().any(is_of_a_whole)
            && !values.is_empty()
            && (Line::new(line).says(ABSENT) || values.iter().all(|it| whole.contains(it)))
    }

    /// How it demands less, although it has as many assertions.
    pub(super) fn weakening(&self) -> Option<String> {
        let looser = self.pairs().into_iter().find(|(was, now)| demands(was.text) && now.is_looser_than(was));
        let looser = looser.map(|(was, now)| {
            format!("no longer checks {}; {} demands less", code(was.text), code(now.text))
        });
        looser.or_else(|| self.way_round()).or_else(|| self.swallowed_failure()).or_else(|| self.stub())
    }

    /// A value or a sense that has changed, where nothing was added.
    pub(super) fn revision(&self) -> Option<String> {
        let pairs = self.pairs();
        let is_revised = |(was, now): &&(Line, Line)| {
            (!declares(was.text) || asserts(was.text))
                && !was.says("sleep timeout port require")
                && now.revises(was)
                || asserts(was.text) && now.reverses(was)
        };
        let (was, now) = pairs.iter().find(is_revised).filter(|_| self.come.len() <= self.lost.len())?;
        Some(format!("{}, though only tests have changed", had_and_has(was.text, now.text)))
    }

    /// The cases that a table has lost, if it has gained nothing.
    pub(super) fn lost_rows(&self) -> Vec<&'a str> {
        let is_a_row = |line: &&str| is_code(line) && Line::new(line).is_a_row();
        let is_shorter = self.come.iter().all(|it| !is_code(it)) && self.lost.iter().all(|it| !asserts(it));
        self.lost.iter().copied().filter(|it| is_shorter && is_a_row(it)).collect()
    }

    pub(super) fn goes_over_a_table(&self) -> bool {
        self.now.lines().any(|it| it.contains("].each") || it.contains("}.each") || it.contains("_like "))
    }

    /// Each lost line with the new one of its sort that is most like it.
    fn pairs(&self) -> Vec<(Line<'a>, Line<'a>)> {
        let read = |lines: &[&'a str]| -> Vec<_> {
            lines.iter().filter(|it| is_code(it)).take(COMPARED).map(|it| Line::new(it)).collect()
        };
        let (lost, mut come) = (read(&self.lost), read(&self.come));
        let is_alone = lost.len() == 1 && come.len() == 1;
        let pair = |was: Line<'a>| {
            let of_its_sort = (0..come.len()).rev().filter(|at| demands(come[*at].text) == demands(was.text));
            let best =
                of_its_sort.max_by_key(|at| (come[*at].likeness(&was), !come[*at].is_looser_than(&was)))?;
            (is_alone || come[best].likeness(&was) > 0 || was.is_a_row()).then(|| (was, come.remove(best)))
        };
        lost.into_iter().filter_map(pair).collect()
    }

    /// The first new line that `is` something which no lost line was, and the lines after it.
    fn gained(&self, is: impl Fn(&str) -> bool) -> Option<(&'a str, impl Iterator<Item = &'a str>)> {
        let new = *self
            .come
            .iter()
            .find(|it| is_code(it) && is(it))
            .filter(|_| !self.lost.iter().any(|it| is(it)))?;
        Some((
            new,
            self.now.lines().map(str::trim).skip_while(move |it| it.trim_end_matches(',') != new).skip(1),
        ))
    }

    fn is_an_old_assertion(&self, line: &str) -> bool {
        asserts(line) && !self.come.contains(&line)
    }

    /// A new exit, skip or condition that stands before an old assertion.
    fn way_round(&self) -> Option<String> {
        let first = |line: &str, list| identifiers(line).next().is_some_and(|it| among(list, it));
        let leaves = self.gained(|it| exits(it) || first(it, SKIPS) && Line::new(it).count("if unless") > 0);
        let left =
            leaves.and_then(|(exit, mut after)| Some((exit, after.find(|it| self.is_an_old_assertion(it))?)));
        let (way, passed_over) = left.or_else(|| {
            let (condition, after) = self.gained(|it| first(it, "if unless"))?;
            let inside: Vec<_> = after.take_while(|it| !among("end }", it)).collect();
            inside.iter().all(|it| !it.contains("else")).then_some(())?;
            Some((condition, inside.into_iter().find(|it| self.is_an_old_assertion(it))?))
        })?;
        Some(format!("can leave by {} before it checks {}", code(way), code(passed_over)))
    }

    /// A new handler of errors that fails nothing.
    fn swallowed_failure(&self) -> Option<String> {
        let (handler, after) =
            self.gained(|it| identifiers(it).next().is_some_and(|it| among("rescue catch", it)))?;
        let objects = |line: &str| asserts(line) || Line::new(line).count("raise throw fail flunk retry") > 0;
        let mut before = self.now.lines().map(str::trim).take_while(|it| *it != handler);
        (before.any(|it| self.is_an_old_assertion(it))
            && !after.take_while(|it| !among("end }", it)).any(objects))
        .then(|| format!("catches its own failure with {}", code(handler)))
    }

    /// A new stand-in for the very method whose result an old assertion looks at.
    fn stub(&self) -> Option<String> {
        const STUBS: &str = "receive stub stubs define_singleton_method";
        let (stub, mut after) = self.gained(|it| Line::new(it).count(STUBS) > 0)?;
        let method = identifiers(stub).skip_while(|it| !among(STUBS, it)).nth(1)?;
        after
            .any(|it| {
                self.is_an_old_assertion(it)
                    && it.contains('.')
                    && Line::new(it).names().any(|it| it == method)
            })
            .then(|| format!("replaces what it tests, with {}", code(stub)))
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

/// Whether a line is an assertion, or the end of one that began on an earlier line.
fn demands(line: &str) -> bool {
    asserts(line) || [".to ", ".to(", ".not_to ", ".to_not ", ".and "].iter().any(|it| line.contains(it))
}

/// Whether a line leaves its block and gives no value.
fn exits(line: &str) -> bool {
    let mut words = line.trim_end_matches([';', '}', ' ']).split_whitespace();
    let (first, last) = (words.next().unwrap_or_default(), words.clone().last());
    among("return next", first) && words.next().is_none_or(|it| among("if unless", it))
        || first == "if" && last == Some("return")
}
