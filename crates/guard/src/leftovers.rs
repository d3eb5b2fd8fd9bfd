//! The lines that a test has lost and that no rule has spoken of. Unless they are plainly harmless, a reviewer sees them.

use std::collections::{HashMap, HashSet};

use workhorse_files::PathKind;

use crate::product::is_a_comment;
use crate::words::{identifiers, strings};
use crate::{Change, Finding, Kind, Report, among, code, extension_of, had_and_has, name_of, unparsed};

/// How many of a file's lines are quoted.
const SHOWN: usize = 4;
const OPENING: &str = "has lines that were rewritten or removed";

struct Line<'a> {
    text: &'a str,
    /// The same however it is laid out or quoted, and whatever its test is called.
    key: String,
}

pub(crate) fn notes(changes: &[Change], report: &Report) -> Vec<Finding> {
    let files = changes.iter().map(|change| {
        let [was, now] = [change.was(), change.now()].map(|text| lines(tests_in(change, text)));
        (change, runs(&was, &now), runs(&now, &was))
    });
    let files: Vec<_> = files.collect();
    let arrived = files.iter().flat_map(|(_, _, come)| come);
    let arrived: HashSet<_> =
        arrived.flat_map(|run| run.iter().map(|it| key(it)).chain([joined(run)])).collect();
    let note = |(change, lost, come): &(&Change, Vec<Vec<&str>>, Vec<Vec<&str>>)| {
        let said = said_of(change, report)?;
        let (all_lost, mut come) = (lost.concat(), come.concat());
        (joined(&all_lost) != joined(&come)).then_some(())?;
        let is_said = |line: &str| {
            let line = squeezed(line);
            said.iter().any(|it| it.contains(&line) || line.contains(it))
        };
        let lost = lost.iter().filter(|run| !arrived.contains(&joined(run))).flatten().copied();
        let lost: Vec<_> = lost.filter(|it| !arrived.contains(&key(it)) && !is_said(it)).collect();
        let shown: Vec<_> = lost.iter().take(SHOWN).map(|was| described(was, &mut come)).collect();
        let more = lost.len() - shown.len();
        let more = if more > 0 { format!("; and {more} more") } else { String::new() };
        let detail = format!("{OPENING}: {}{more}", shown.join("; "));
        (!lost.is_empty()).then(|| Finding::new(Kind::Rewritten, &change.path, name_of(&change.path), detail))
    };
    files.iter().filter_map(note).collect()
}

pub(crate) fn is_one(note: &Finding) -> bool {
    note.detail.starts_with(OPENING)
}

/// What the report quotes of a file. `None` if a person is asked about it, or the reviewer knows that it is gone.
fn said_of(change: &Change, report: &Report) -> Option<Vec<String>> {
    let notes = || report.notes.iter().filter(|it| it.path == change.path);
    let is_told = report.findings.iter().any(|it| it.path == change.path)
        || change.new.is_none() && notes().next().is_some();
    let expectations = report.expectations.iter().filter(|it| it.path == change.path).map(|it| &*it.was);
    let quoted = notes().flat_map(|it| it.detail.split('`').skip(1).step_by(2)).filter(|it| it.contains(' '));
    (!is_told).then(|| expectations.chain(quoted).map(squeezed).filter(|it| !it.is_empty()).collect())
}

/// A lost line, beside the new one that shares most of its words.
fn described(was: &str, come: &mut Vec<&str>) -> String {
    let words: HashSet<_> = identifiers(was).collect();
    let shared = |at: &usize| identifiers(come[*at]).collect::<HashSet<_>>().intersection(&words).count();
    match (0..come.len()).rev().max_by_key(shared).filter(|at| 2 * shared(at) >= words.len()) {
        Some(at) => format!("it {}", had_and_has(was, come.remove(at))),
        None => format!("it has lost {}", code(was)),
    }
}

/// The lines of a test file, or those of a Rust file's own tests and the assertions in its documentation.
fn tests_in<'a>(change: &Change, text: &'a str) -> Vec<&'a str> {
    if PathKind::by_name(&change.path) == PathKind::Test {
        return text.lines().collect();
    }
    let text = if extension_of(&change.path) == "rs" { text } else { "" };
    let starts = ["#[cfg(test)]\nmod ", "#[test]", "::test]"].into_iter().filter_map(|it| text.find(it));
    let docs = text.lines().filter_map(|it| it.trim().strip_prefix("///").or(it.trim().strip_prefix("//!")));
    let own = text[starts.min().unwrap_or(text.len())..].lines();
    docs.filter(|it| it.trim().starts_with("assert")).chain(own).collect()
}

/// All but comments, imports and brackets.
fn lines(all: Vec<&str>) -> Vec<Line<'_>> {
    let mut is_in_imports = false;
    let mut counts = |line: &&str| {
        let first = line.split(' ').next().unwrap_or_default();
        let opens = among("import from use using package require require_relative", first);
        let follows_a_pointer = first.strip_prefix('*').is_some_and(|it| it.starts_with(char::is_alphabetic));
        let is_an_import = opens || is_in_imports;
        is_in_imports =
            if opens { line.ends_with(['(', '{']) } else { is_in_imports && !line.contains([')', '}']) };
        !is_an_import
            && (!is_a_comment(line) || line.starts_with("#[") || follows_a_pointer)
            && *line != "end"
    };
    let lines = all.into_iter().map(str::trim).filter(|it| counts(it));
    lines.map(|text| Line { text, key: key(text) }).filter(|it| !it.key.is_empty()).collect()
}

/// Each run of the lines that `others` do not have as often.
fn runs<'a>(lines: &[Line<'a>], others: &[Line]) -> Vec<Vec<&'a str>> {
    let mut counts = HashMap::<&str, usize>::new();
    for line in others {
        *counts.entry(&line.key).or_default() += 1;
    }
    let is_kept = |line: &Line| counts.get_mut(&*line.key).filter(|it| **it > 0).map(|it| *it -= 1).is_some();
    lines
        .split(is_kept)
        .filter(|run| !run.is_empty())
        .map(|run| run.iter().map(|it| it.text).collect())
        .collect()
}

fn joined(lines: &[&str]) -> String {
    lines.iter().map(|it| key(it)).collect()
}

fn key(line: &str) -> String {
    let is_unquoted =
        |code: &&str| ['"', '\'', '`'].iter().all(|it| code.matches(*it).count().is_multiple_of(2));
    let line = line.rsplit_once(" # ").map(|it| it.0).filter(is_unquoted).unwrap_or(line);
    let mut words = identifiers(line).skip_while(|it| !among("def func fn void function", it)).skip(1);
    let title = || strings(line).next().filter(|_| unparsed::declares(line) || line.contains(".test("));
    let name = words.next().filter(|it| line.contains(&format!(" {it}(")) && !line.contains("function ("));
    let mut quote = None;
    let counts = |c: &char| {
        if quote.is_some() {
            return quote.take_if(|open| *open == *c).is_none();
        }
        quote = Some(*c).filter(|c| "\"'`".contains(*c));
        !is_layout(*c)
    };
    name.or_else(title)
        .map_or(line.into(), |name| line.replacen(name, "", 1))
        .chars()
        .filter(counts)
        .collect()
}

fn squeezed(text: &str) -> String {
    text.replace(is_layout, "")
}

fn is_layout(c: char) -> bool {
    c.is_whitespace() || "\"'`,;(){}[]".contains(c)
}
