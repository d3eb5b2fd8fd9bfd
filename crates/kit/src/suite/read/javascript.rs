//! Jest, Vitest, Mocha and AVA.

use std::fmt::Write;

use serde::Deserialize;

use super::{NOT_LOADED, OUTSIDE, Outcome, Report, STOPPED, after_last, counted, number, sections};

/// Jest's output names only the failures, each under the line of its file.
pub(super) fn jest(output: &str) -> Vec<Report> {
    sections(
        output,
        re!(r"(?m)^Test Suites: .*\nTests: .*(\nSnapshots: .*)?$|^No tests found.*$"),
        |report, text, summary| {
            let text = text.split("\nSummary of all failing tests\n").next().unwrap_or(text);
            let mut file = "";
            for found in
                re!(r"(?m)^ ?(?:PASS|FAIL) +(.+?)(?: \([\d.]+ m?s.*\))?$|^  ● (.+)$").captures_iter(text)
            {
                match (found.get(1), found.get(2).map(|title| title.as_str())) {
                    (Some(path), _) => file = path.as_str(),
                    (_, None | Some("Console")) => {}
                    (_, Some("Test suite failed to run")) => report.doubt(true, NOT_LOADED),
                    (_, Some(title)) => {
                        report.add(format!("{file} > {}", title.replace(" › ", " > ")), Outcome::Failed);
                    }
                }
            }
            let mut lines = summary.lines();
            report.doubt(
                lines.next().is_some_and(|files| files.contains(" of ") && !files.contains("skipped")),
                STOPPED,
            );
            let tests = lines.next().unwrap_or_default();
            check_failures(report, tests);
        },
    )
}

/// Vitest lists the failures once more before its summary.
pub(super) fn vitest(output: &str) -> Vec<Report> {
    sections(
        output,
        re!(r"(?m)^ +Test Files  .*\n +Tests  .*(\n(Type)? +Errors  .*)*$|^No test files found.*$"),
        |report, text, summary| {
            report
                .add_failures(re!(r"(?m)^ FAIL +(.+ > .+)$"), after_last(text, re!(r"⎯ Failed Tests \d+ ⎯")));
            report.doubt(re!(r"⎯ Failed Suites \d+ ⎯").is_match(text), NOT_LOADED);
            report.doubt(counted(summary, &["error", "errors"]) > 0, OUTSIDE);
            for line in summary.lines().take(2) {
                let total = re!(r"\((\d+)\)$").captures(line).map_or(0, |found| number(&found[1]));
                report.doubt(
                    counted(line, &["failed", "passed", "skipped", "todo", "expected"]) != total,
                    STOPPED,
                );
            }
            check_failures(report, summary.lines().nth(1).unwrap_or_default());
        },
    )
}

/// A test with several errors is listed once for each.
fn check_failures(report: &mut Report, counts: &str) {
    let failed = counted(counts, &["failed"]);
    if report.failures() > failed {
        report.tests.dedup();
    }
    report.check_counts(counted(counts, &["passed"]), failed);
}

/// The JSON report of Jest, which Vitest writes too.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Results {
    test_results: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    name: String,
    status: String,
    assertion_results: Vec<Assertion>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Assertion {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
}

/// Takes the last report's tests from the JSON file. The output still says whether the run was whole.
pub(super) fn with_file(mut reports: Vec<Report>, file: Option<&str>) -> Vec<Report> {
    let Some(mut results) = file.and_then(|text| serde_json::from_str::<Results>(text).ok()) else {
        return reports;
    };
    let printed = reports.pop().unwrap_or_default();
    let trouble = printed.trouble.filter(|why| why != super::MISCOUNTED);
    let mut report = Report { trouble, end: printed.end, ..Report::default() };
    results.test_results.sort_by(|a, b| a.name.cmp(&b.name));
    for File { name, status, assertion_results } in results.test_results {
        if status == "failed" && assertion_results.iter().all(|test| test.status != "failed") {
            report.add(&name, Outcome::Failed);
            report.doubt(true, NOT_LOADED);
        }
        for Assertion { ancestor_titles, title, status } in assertion_results {
            let path =
                [&name].into_iter().chain(&ancestor_titles).chain([&title]).filter(|it| !it.is_empty());
            report.add(path.map(String::as_str).collect::<Vec<_>>().join(" > "), outcome(&status));
        }
    }
    reports.push(report.listing_all());
    reports
}

pub(super) fn outcome(status: &str) -> Outcome {
    match status {
        "passed" => Outcome::Passed,
        "failed" => Outcome::Failed,
        _ => Outcome::Skipped,
    }
}

/// What Mocha's `json` reporter prints.
#[derive(Deserialize)]
struct Mocha {
    tests: Vec<MochaTest>,
    pending: Vec<MochaTest>,
    failures: Vec<MochaTest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MochaTest {
    full_title: String,
    file: Option<String>,
    #[serde(default)]
    err: serde_json::Map<String, serde_json::Value>,
}

impl MochaTest {
    fn name(&self) -> String {
        self.file.iter().chain([&self.full_title]).map(String::as_str).collect::<Vec<_>>().join(" > ")
    }
}

pub(super) fn mocha(output: &str) -> Vec<Report> {
    let json =
        re!(r#"\{\n  "stats": \{"#).find_iter(output).filter_map(|start| mocha_json(output, start.start()));
    let mut reports: Vec<_> = json.collect();
    if reports.is_empty() {
        reports = mocha_text(output);
    }
    for report in &mut reports {
        let outside = re!(r#""(before|after) (all|each)" hook|Uncaught error outside test suite"#);
        let has_hook = report.tests.iter().any(|(name, it)| *it == Outcome::Failed && outside.is_match(name));
        report.doubt(has_hook, NOT_LOADED);
    }
    reports
}

fn mocha_json(output: &str, start: usize) -> Option<Report> {
    let mut stream = serde_json::Deserializer::from_str(&output[start..]).into_iter::<Mocha>();
    let Mocha { tests, pending, failures } = stream.next()?.ok()?;
    let end = start + stream.byte_offset();
    let mut report = Report { end: Some(end), ..Report::default() };
    let mut pending = pending.iter().map(MochaTest::name).peekable();
    let mut unmatched: Vec<_> = failures.iter().map(MochaTest::name).collect();
    for test in &tests {
        let name = test.name();
        let failure = unmatched.iter().position(|it| *it == name).filter(|_| !test.err.is_empty());
        let outcome = match failure.map(|at| unmatched.remove(at)) {
            Some(_) => Outcome::Failed,
            None if pending.next_if_eq(&name).is_some() => Outcome::Skipped,
            None => Outcome::Passed,
        };
        report.add(name, outcome);
    }
    report.tests.extend(unmatched.into_iter().map(|name| (name, Outcome::Failed)));
    let mut retold = output[..start].to_owned();
    for test in &failures {
        let _ = writeln!(retold, "FAIL {}", test.name());
        for (key, label) in [("stack", ""), ("expected", "expected: "), ("actual", "actual: ")] {
            retold
                .extend(test.err.get(key).and_then(|it| it.as_str()).map(|text| format!("{label}{text}\n")));
        }
    }
    let _ = write!(
        retold,
        "{} passing, {} failing\n{}",
        report.count(Outcome::Passed),
        failures.len(),
        &output[end..]
    );
    report.retold = Some(super::super::text::plain(retold.as_bytes()));
    Some(report.listing_all())
}

/// Most of Mocha's reporters end with the counts, and then the failures under their titles.
fn mocha_text(output: &str) -> Vec<Report> {
    let summaries: Vec<_> =
        re!(r"(?m)^  \d+ passing \(\w+\)\n(  \d+ (pending|failing)\n)*").find_iter(output).collect();
    let ends = summaries.iter().skip(1).map(regex::Match::start).chain([output.len()]);
    let read = |(summary, end): (&regex::Match<'_>, usize)| {
        let mut report = Report { end: Some(summary.end()), ..Report::default() };
        let failed = counted(summary.as_str(), &["failing"]);
        let titles = re!(r"(?m)^  \d+\) ((?:.*\n {7,})*?.*):\n(?: {5}\S|\n| {6}\w)")
            .captures_iter(&output[summary.end()..end]);
        for found in titles.take(failed) {
            report.add(found[1].lines().map(str::trim).collect::<Vec<_>>().join(" "), Outcome::Failed);
        }
        report.check_counts(counted(summary.as_str(), &["passing"]), failed);
        report
    };
    summaries.iter().zip(ends).map(read).collect()
}

pub(super) fn ava(output: &str) -> Vec<Report> {
    let closing = re!(r"(?m)^  \d+ (tests? (passed|failed)|hooks? failed).*(\n  \d+ [a-z].*)*$");
    sections(output, closing, |report, text, summary| {
        let (progress, details) = text.split_once("\n  ─\n").unwrap_or((text, ""));
        // A failure's line ends with its message. Its heading in the details is the title alone.
        let headings: Vec<_> =
            details.lines().filter_map(|line| line.strip_prefix("  ")).filter(|it| !it.is_empty()).collect();
        let line = re!(
            r"(?m)^  (✔ \[expected fail\]|✔|✘ \[fail\]:|✖|- \[(?:skip|todo)\]) (.+?)(?: \([\d. ms]+\))?$"
        );
        for found in line.captures_iter(progress) {
            let title = &found[2];
            let (title, outcome) = match &found[1] {
                "✔" => (title, Outcome::Passed),
                "✘ [fail]:" | "✖" => {
                    let heading =
                        headings.iter().filter(|it| title.starts_with(**it)).max_by_key(|it| it.len());
                    (heading.copied().unwrap_or(title), Outcome::Failed)
                }
                _ => (title, Outcome::Skipped),
            };
            report.add(title.replace(" › ", " > "), outcome);
        }
        report.doubt(re!(r"hooks? failed|uncaught|unhandled|remained pending").is_match(summary), OUTSIDE);
        report.doubt(re!(r"(?m)^  ✘ [^\[]|`--fail-fast` is on").is_match(text), STOPPED);
        // With a failure, AVA does not count the passes.
        report.check_counts(report.count(Outcome::Passed), counted(summary, &["failed"]));
        report.lists_passing &= report.count(Outcome::Passed) >= counted(summary, &["passed"]);
    })
}
