//! `cargo test` and `cargo nextest`.

use std::collections::BTreeMap;

use super::{NOT_LOADED, Outcome, Report, STOPPED, after_last, counted, number, sections};

/// Cargo runs one test program after another, and names each unless it is quiet.
pub(super) fn libtest(output: &str) -> Option<Report> {
    let mut report = Report { lists_passing: true, ..Report::default() };
    let closing = re!(r"(?m)^test result: (ok|FAILED)\. \d+ passed; \d+ failed.*$");
    let mut label = String::new();
    let mut start = 0;
    for end in closing.find_iter(output) {
        let text = &output[start..end.start()];
        start = end.end();
        let opening = re!(r"(?m)^running \d+ tests?$").find(text).map_or(0, |found| found.start());
        let header =
            re!(r"(?m)^ +(?:Running (?:unittests )?(\S+) \(.*?([^/]+)-[0-9a-f]{16}\)|Doc-tests (\S+))$");
        if let Some(found) = header.captures_iter(&text[..opening]).last() {
            label = found.get(3).map_or_else(
                || format!("{} ({}) > ", &found[1], &found[2]),
                |name| format!("{} > ", name.as_str()),
            );
        }
        let program = program(&text[opening..], end.as_str());
        report
            .tests
            .extend(program.tests.into_iter().map(|(name, outcome)| (format!("{label}{name}"), outcome)));
        report.ran += program.ran;
        report.lists_passing &= program.lists_passing;
        report.trouble = report.trouble.or(program.trouble);
        report.end = Some(start);
    }
    report.end?;
    report.doubt(re!(r"(?m)^error: could not compile").is_match(&output[start..]), NOT_LOADED);
    // Cargo's error for a target follows that target's results, unless the program crashed or has its own harness.
    let errors = re!(r"(?m)^error: (doc)?test failed, to rerun").find_iter(output).count();
    let accounted = re!(
        r"(?m)^test result: FAILED.*\n+(?:(?:running |test |all doctests ran).*\n+)*error: (doc)?test failed, to rerun"
    );
    report.doubt(
        accounted.find_iter(output).count() != errors,
        "a test program crashed, or failed without naming a test",
    );
    let kept_going = re!(r"(?m)^error: \d+ targets? failed").is_match(&output[start..]);
    let stopped = "cargo stopped at the first test program that failed; give it `--no-fail-fast`";
    report.doubt(report.failures() > 0 && !kept_going, stopped);
    Some(report)
}

/// The results of one test program. What a failed test printed is between the two `failures:` lines.
fn program(text: &str, summary: &str) -> Report {
    let progress = text.split("\nfailures:\n").next().unwrap_or(text);
    let mut tests = BTreeMap::new();
    // Under `--nocapture` a verdict can come lines later, so a test passed unless something says otherwise.
    for found in re!(r"(?m)^test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ignored)?")
        .captures_iter(progress)
    {
        tests.insert(
            found[1].to_owned(),
            if found.get(2).is_some() { Outcome::Skipped } else { Outcome::Passed },
        );
    }
    let failures =
        after_last(text, re!(r"(?m)^failures:$")).lines().filter_map(|line| line.strip_prefix("    "));
    tests.extend(failures.map(|name| (name.to_owned(), Outcome::Failed)));
    let mut tests: Vec<_> = tests.into_iter().collect();
    let line = re!(r" ?\(line (\d+)\).*$");
    tests.sort_by_cached_key(|(name, _)| line.captures(name).map(|found| number(&found[1])));
    let tests =
        tests.into_iter().map(|(name, outcome)| (line.replace(&name, "").into_owned(), outcome)).collect();
    let mut report = Report { tests, ..Report::default() };
    report.check_counts(counted(summary, &["passed"]), counted(summary, &["failed"]));
    report
}

pub(super) fn nextest(output: &str) -> Vec<Report> {
    sections(output, re!(r"(?m)^ +Summary \[ *[\d.]+s\] [\d/]+ tests? run:.*$"), |report, text, summary| {
        let line = re!(r"(?m)^ *(?:TRY \d+ )?([A-Z][A-Z+ -]*[A-Z]) \[[ \d.s]+\] (?:\([ \d/─]+\) )?(\S+ .+)$");
        // A later attempt replaces an earlier one.
        let mut tests = BTreeMap::new();
        for found in line.captures_iter(text) {
            let outcome = match &found[1] {
                "PASS" | "LEAK" => Outcome::Passed,
                "SKIP" => Outcome::Skipped,
                "START" | "SLOW" | "RETRY" | "DELAY" | "SETUP" | "SETUP PASS" => continue,
                _ => Outcome::Failed,
            };
            tests.insert(found[2].replacen(' ', " > ", 1), outcome);
        }
        report.tests.extend(tests);
        report.check_counts(counted(summary, &["passed"]), counted(summary, &["failed", "timed", "exec"]));
        report.doubt(summary.contains('/'), STOPPED);
    })
}
