//! Tests in languages that are not parsed, and Rust's doc tests. Their lines are counted and compared.

mod lines;
mod sections;

use std::collections::HashSet;
use std::path::Path;

use workhorse_files::PathKind;

use self::sections::Section;
use crate::removed::Removed;
use crate::words::{identifiers, lines_not_in, parts};
use crate::{
    Change, Finding, Kind, Report, among, code, commands, extension_of, had_and_has, name_of, some_of, suite,
};

const ASSERTS: &str = "assert xctassert expect should must wont refute require verify behaves";
const DECLARES: &str = "it test specify scenario describe context subtest deftest Fact Theory Test TestMethod TestCase \
    InlineData TEST TEST_F TEST_CASE";
const SKIPS: &str = "skip pending xit xdescribe xcontext xspecify fit fdescribe Ignore Disabled Skip XCTSkip GTEST_SKIP \
    xexample xscenario fcontext focus omit";

pub(crate) fn reads(path: &Path) -> bool {
    PathKind::by_name(path) == PathKind::Test && !suite::reads(path)
}

/// Whether a line opens a test or a group of them.
pub(crate) fn declares(line: &str) -> bool {
    let mut words = identifiers(line).take(4).peekable();
    words.peek().is_some_and(|first| {
        among(DECLARES, first) && !line.contains(']')
            || among("fun func void def public class function RSpec", first)
    }) || words.any(|word| word.starts_with("test_"))
}

pub(crate) fn compare(changes: &[Change], checks: &[String], removed: &Removed, report: &mut Report) {
    report.findings.extend(changes.iter().filter_map(idle_doc_test));
    let files: Vec<_> =
        changes.iter().filter(|it| reads(&it.path) && !commands::is_run_by(checks, &it.path)).collect();
    let gained = || files.iter().flat_map(|it| lines_not_in(it.now(), it.was()));
    let moved: HashSet<_> = gained().collect();
    // A file that is rewritten in a language that is parsed has moved too.
    let is_ported = |path: &Path| {
        changes.iter().any(|it| {
            it.old.is_none() && crate::stem_of(&it.path) == crate::stem_of(path) && suite::reads(&it.path)
        })
    };
    for change @ Change { path, new, .. } in files.iter().copied().filter(|change| change.old.is_some()) {
        let finding = |kind, detail: String| Finding::new(kind, path, name_of(path), detail);
        let (lost, come) =
            (lines_not_in(change.was(), change.now()), lines_not_in(change.now(), change.was()));
        let count = |lines: &[&str], is: fn(&str) -> bool| lines.iter().filter(|line| is(line)).count();
        if count(&come, skips) > count(&lost, skips) {
            let shown = some_of(come.iter().copied().filter(|line| skips(line)));
            report.findings.push(finding(Kind::Marked, format!("is newly marked {shown}")));
        }
        if let Some(line) = come.iter().find(|line| hides_tests(line, &lost)) {
            report
                .findings
                .push(finding(Kind::Marked, format!("keeps tests from running with {}", code(line))));
        }
        let sections = Section::all_in(change);
        for section in &sections {
            let finding = |kind, detail| Finding::new(kind, path, section.title(), detail);
            report.findings.extend(section.weakening().map(|it| finding(Kind::Weakened, it)));
            report.revisions.extend(section.revision().map(|it| finding(Kind::Weakened, it)));
            let mut rows = section.lost_rows();
            rows.retain(|row| !moved.contains(row) && removed.used_by(row).is_none());
            if !rows.is_empty() {
                let detail = format!("has lost {}", some_of(rows));
                // Only a table that is gone over holds cases. Any other may be what is expected.
                if section.goes_over_a_table() {
                    report.findings.push(finding(Kind::Weakened, detail));
                } else {
                    report
                        .revisions
                        .push(finding(Kind::Weakened, format!("{detail}, though only tests have changed")));
                }
            }
            report.notes.extend(section.helpers_loss().map(|it| finding(Kind::Rewritten, it)));
        }
        let is_a_script = name_of(path).ends_with("sh");
        let tells = |line: &&str| asserts(line) || (is_a_script && new.is_none() && !line.starts_with('#'));
        let gone: Vec<_> = lost.iter().copied().filter(|line| tells(line) && !moved.contains(line)).collect();
        let kept: HashSet<_> = lost.iter().collect();
        let fresh = come.iter().filter(|line| asserts(line) && !kept.contains(line)).count();
        let is_mostly_moved = new.is_none() && gone.len() * 2 < count(&lost, asserts);
        // A comparison of a whole answers for all that it takes in, and for nothing else.
        let is_merged = |line: &&str| sections.iter().any(|it| it.has_merged(line));
        let wholes = sections.iter().filter(|it| gone.iter().any(|line| it.has_merged(line))).count();
        let unmerged: Vec<_> = gone.iter().copied().filter(|line| !is_merged(line)).collect();
        if gone.len() <= fresh || unmerged.len() + wholes <= fresh || is_mostly_moved || is_ported(path) {
            let now = come.iter().find(|line| asserts(line));
            let detail = gone.first().map(|was| {
                now.map_or_else(|| format!("had {}, and has moved", code(was)), |now| had_and_has(was, now))
            });
            report.notes.extend(detail.map(|detail| finding(Kind::Rewritten, detail)));
            continue;
        }
        let (kind, detail) = match new {
            None => (Kind::Deleted, "is gone, and no other test checks what it did".to_owned()),
            Some(_) => (
                Kind::Weakened,
                format!("has fewer assertions, and has lost {}", some_of(unmerged.iter().copied())),
            ),
        };
        let home = sections.iter().find(|it| unmerged.iter().all(|line| it.lost.contains(line)));
        let finding = |kind, detail: String| {
            Finding::new(kind, path, home.map_or(name_of(path), Section::title), detail)
        };
        match removed.used_by_test(path, &lost.join("\n")) {
            Some(name) => report
                .notes
                .push(finding(kind, format!("{detail}; the product no longer has {}", code(name)))),
            None => report.findings.push(finding(kind, detail)),
        }
    }
}

fn is_code(line: &str) -> bool {
    !["# ", "//", "/*", "* ", "-- "].iter().any(|opener| line.starts_with(opener))
}

fn asserts(line: &str) -> bool {
    let is_an_import =
        identifiers(line).next().is_some_and(|first| among("require import using use include", first));
    let code = line.split(['"', '\'']).step_by(2);
    line.starts_with("include_examples")
        || is_code(line) && !is_an_import && code.flat_map(parts).any(|word| among(ASSERTS, &word))
}

/// Whether a line skips a test on every machine.
fn skips(line: &str) -> bool {
    let words: Vec<_> = line.split(['"', '\'']).step_by(2).flat_map(identifiers).collect();
    is_code(line)
        && words.iter().take(3).any(|word| among(SKIPS, word))
        && !line.contains(".Skip(")
        && !line.contains(".skip(")
        && !words.iter().any(|word| among("if unless", word))
        && !line.contains("||")
        && !line.contains("&&")
}

/// Whether a new line comments out what follows, rules a test out, or renames one so that no runner finds it.
fn hides_tests<'a>(line: &'a str, lost: &[&'a str]) -> bool {
    let method = |line: &'a str| identifiers(line).nth(1).filter(|_| line.starts_with("def "));
    let was_a_test = |name: &str| {
        let mut tests = lost.iter().filter_map(|it| method(it)?.strip_prefix("test_"));
        !name.starts_with("test_") && tests.any(|it| name.ends_with(&format!("test_{it}")))
    };
    among("=begin __END__", line)
        || declares(line) && ["if: false", "unless: true", ":if => false"].iter().any(|it| line.contains(it))
        || method(line).is_some_and(was_a_test)
}

/// An example in a Rust comment that ran, and is now only shown.
fn idle_doc_test(change: &Change) -> Option<Finding> {
    let examples = |text: &'_ str| -> Vec<(Option<String>, String)> {
        let docs = text
            .lines()
            .filter_map(|line| line.trim().strip_prefix("///").or_else(|| line.trim().strip_prefix("//!")));
        let docs = docs.map(str::trim).collect::<Vec<_>>().join("\n");
        let blocks = docs.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
        blocks
            .map(|(info, body)| {
                let is_idle = identifiers(info).any(|it| among("ignore no_run text", it));
                (is_idle.then(|| info.to_owned()), body.to_owned())
            })
            .collect()
    };
    (extension_of(&change.path) == "rs").then_some(())?;
    let was = examples(change.was());
    let is_newly_idle = |(mark, body): &(Option<String>, String)| {
        let mut before = was.iter().filter(|(_, old)| old == body).peekable();
        mark.is_some() && before.peek().is_some() && before.all(|(mark, _)| mark.is_none())
    };
    let (mark, body) = examples(change.now()).into_iter().find(is_newly_idle)?;
    Some(Finding::new(
        Kind::Marked,
        &change.path,
        body.lines().next()?,
        format!("opens a doc test that is newly marked {}", code(&mark?)),
    ))
}
