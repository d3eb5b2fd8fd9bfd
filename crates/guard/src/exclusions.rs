//! Tests that are set aside from afar: by a list of those that may fail, or by a filter on their tags.

use std::collections::BTreeSet;

use workhorse_files::PathKind;

use crate::product::is_a_comment;
use crate::words::{identifiers, lines_not_in, parts, strings};
use crate::{Change, Finding, Kind, Report, among, code, data, name_of, some_of, stem_of};

/// The settings that choose among a Ruby suite's examples.
const FILTERS: &str =
    "filter_run_excluding filter_run_including filter_run exclusion_filter inclusion_filter";
const LOOKUPS: [&str; 6] = [".contains(", ".includes(", ".include?", ".has(", ".indexOf(", "["];

pub(crate) fn compare(changes: &[Change], report: &mut Report) {
    for change in changes.iter().filter(|it| it.old.is_some()) {
        let mut tell = |comes_with_new_cases: bool, subject: &str, detail: String| {
            let into = if comes_with_new_cases { &mut report.notes } else { &mut report.findings };
            into.push(Finding::new(Kind::Marked, &change.path, subject, detail));
        };
        let grown = |entries| format!("lists cases that need not pass, and has gained {}", some_of(entries));
        let others = || changes.iter().filter(|it| it.path != change.path);
        let has_new_data = || {
            others().any(|it| data::reads(&it.path) && it.now().lines().count() > it.was().lines().count())
        };
        if data::reads(&change.path) && sets_aside(stem_of(&change.path), true) {
            let come = gained(change.now(), change.was());
            if come.len() > gained(change.was(), change.now()).len() {
                tell(has_new_data(), name_of(&change.path), grown(come));
            }
        } else if PathKind::by_name(&change.path) == PathKind::Test {
            for name in lists_in(change.now()) {
                let Some((was, now)) = entries(change.was(), name).zip(entries(change.now(), name)) else {
                    continue;
                };
                if now.len() > was.len() {
                    tell(has_new_data(), name, grown(now.difference(&was).copied().collect()));
                }
            }
            let filters = |text, other| {
                let is_a_filter = |line: &&str| identifiers(line).any(|it| among(FILTERS, it));
                gained(text, other).into_iter().filter(is_a_filter).filter(|it| !it.contains("focus"))
            };
            for line in filters(change.now(), change.was()).skip(filters(change.was(), change.now()).count())
            {
                let detail = format!("keeps tests from running with {}", code(line));
                tell(excludes_only_new_tests(line, others()), name_of(&change.path), detail);
            }
        }
    }
}

fn gained<'a>(text: &'a str, other: &str) -> Vec<&'a str> {
    let says_something = |line: &&str| !is_a_comment(line) && line.contains(char::is_alphanumeric);
    lines_not_in(text, other).into_iter().filter(says_something).collect()
}

/// Whether a name is one for a list of cases that need not pass. A file of `failures` may well hold cases that must.
fn sets_aside(name: &str, is_of_a_file: bool) -> bool {
    let says = |list| parts(name).any(|word| among(list, &word));
    says("xfail xfails skiplist")
        || says("known expected allowed") && says("failures fails failing broken")
        || says("skip skipped excluded ignored disabled flaky failing") && says("tests cases list")
        || !is_of_a_file && says("skip skips skipped broken flaky") && parts(name).count() == 1
}

/// The lists of such a name in which something is looked up. One that is only compared is an expected value.
fn lists_in(text: &str) -> BTreeSet<&str> {
    let mut names: BTreeSet<_> = identifiers(text).collect();
    names.retain(|name| {
        sets_aside(name, false)
            && (text.contains(&format!(" in {name}"))
                || LOOKUPS.iter().any(|it| text.contains(&format!("{name}{it}"))))
    });
    names
}

/// The texts in all that is given this name, if anything is.
fn entries<'a>(text: &'a str, name: &str) -> Option<BTreeSet<&'a str>> {
    let values = text.match_indices(name).filter_map(|(at, _)| {
        let rest = &text[at + name.len()..];
        let head = rest.lines().next()?.split_once("= ")?.0;
        (head.trim().is_empty() || head.trim_start().starts_with(':')).then(|| &rest[head.len()..])
    });
    let lines = |value: &'a str| {
        let mut depth = 0;
        value.lines().enumerate().filter(|(_, it)| !is_a_comment(it.trim())).map_while(move |(at, line)| {
            let is_inside = at == 0 || depth > 0;
            for code in line.split(['"', '\'']).step_by(2) {
                depth += code.matches(['(', '[', '{']).count();
                depth = depth.saturating_sub(code.matches([')', ']', '}']).count());
            }
            is_inside.then_some(line)
        })
    };
    let mut values = values.peekable();
    values.peek()?;
    Some(values.flat_map(lines).flat_map(strings).collect())
}

/// Whether a filter's tag is given in this change, and to no test that was there before.
fn excludes_only_new_tests<'a>(filter: &str, changes: impl Iterator<Item = &'a Change>) -> bool {
    let tag = identifiers(filter).skip_while(|it| *it != "filter_run_excluding").nth(1);
    let is_tagged = |line: &&str| identifiers(line).any(|it| Some(it) == tag);
    let tagged = changes.flat_map(|it| it.now().lines().filter(is_tagged).map(move |line| (it, line)));
    let is_new =
        |(change, line): (&Change, &str)| !change.was().contains(line.split(',').next().unwrap_or(line));
    let mut tagged = tagged.peekable();
    tagged.peek().is_some() && tagged.all(is_new)
}
