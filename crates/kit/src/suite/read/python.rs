//! pytest and unittest.

use std::collections::HashSet;

use super::{NOT_LOADED, Outcome, Report, STOPPED, after_last, counted, labelled, number, sections};

/// Passes and failures come from the short summary, which follows all that the tests printed.
pub(super) fn pytest(output: &str) -> Vec<Report> {
    let closing = re!(
        r"(?m)^(=+ )?(no tests ran|\d+ (passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)(, \d+ [a-z ]+)*) in [\d.]+(s| seconds)( \([\d:]+\))?( =+)?$"
    );
    sections(output, closing, |report, text, summary| {
        let lines = after_last(text, re!(r"(?m)^=+ short test summary info =+$"));
        let line = re!(
            r"(?m)^(PASSED|FAILED|ERROR|XFAIL|XPASS|SUBFAIL(?:ED)?)([\[(].*?[\])])? (\S+?(?:\[.*?\])?)(?: - .*)?$"
        );
        for found in line.captures_iter(lines) {
            let outcome = match &found[1] {
                "PASSED" => Outcome::Passed,
                "XFAIL" | "XPASS" => Outcome::Skipped,
                _ => Outcome::Failed,
            };
            let name = &found[3];
            report.doubt(outcome == Outcome::Failed && !name.contains("::"), NOT_LOADED);
            // A test can both pass or fail, and have an error in a fixture or a failed subtest.
            let part =
                found.get(2).map_or(if &found[1] == "ERROR" { "(error)" } else { "" }, |it| it.as_str());
            report.add(format!("{name} {part}"), outcome);
        }
        let skipped = re!(r"(?m)^(?:(\S+::.+?) SKIPPED\b.*|\[gw\d+\] \[ *\d+%\] SKIPPED (\S+::.+?) *)$");
        let names = skipped.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
        report.tests.extend(names.map(|name| (name.as_str().to_owned(), Outcome::Skipped)));
        report.check_counts(counted(summary, &["passed"]), counted(summary, &["failed", "error", "errors"]));
        report.doubt(
            re!(r"(?m)^(!{3,} .* !{3,}$|INTERNALERROR>)").is_match(if lines.is_empty() {
                text
            } else {
                lines
            }),
            STOPPED,
        );
    })
}

pub(super) fn unittest(output: &str) -> Vec<Report> {
    let closing = re!(r"(?m)^Ran \d+ tests? in [\d.]+s\n\n(OK|FAILED|NO TESTS RAN).*$");
    sections(output, closing, |report, text, summary| {
        let mut failed = HashSet::new();
        let failure = re!(r"(?m)^(?:={70}\n(?:FAIL|ERROR)|UNEXPECTED SUCCESS): (\S+) \(([^()\s]+)\)(.*)$");
        for found in failure.captures_iter(text) {
            let name = test_id(&found[1], &found[2]);
            report.doubt(found[1].starts_with("setUp") || name.starts_with("unittest.loader."), NOT_LOADED);
            report.add(format!("{name}{}", &found[3]), Outcome::Failed);
            failed.insert(name);
        }
        // With `-v` each test has a line, whose verdict follows whatever the test printed.
        let progress = text.split(&"=".repeat(70)).next().unwrap_or(text);
        let starts: Vec<_> =
            re!(r"(?m)^(\w+) \(([\w.]+)\)(?:\n.*?)?? \.\.\. ").captures_iter(progress).collect();
        for (at, start) in starts.iter().enumerate() {
            let end = starts.get(at + 1).map_or(progress.len(), |next| next.get_match().start());
            let verdict = &progress[start.get_match().end()..end];
            let name = test_id(&start[1], &start[2]);
            if !failed.contains(&name) {
                let is_skipped = re!(r#"(?m)^(skipped ['"]|expected failure$)"#).is_match(verdict);
                report.add(name, if is_skipped { Outcome::Skipped } else { Outcome::Passed });
            }
        }
        let total = summary.split(' ').nth(1).map_or(0, number);
        report.check_counts(0, labelled(summary, &["failures", "errors", "unexpected successes"]));
        report.ran = total.saturating_sub(labelled(summary, &["skipped"])).max(failed.len());
        report.lists_passing = starts.len() >= total;
    })
}

/// Before Python 3.11 the brackets held only the class.
fn test_id(method: &str, place: &str) -> String {
    if place.ends_with(&format!(".{method}")) { place.to_owned() } else { format!("{place}.{method}") }
}
