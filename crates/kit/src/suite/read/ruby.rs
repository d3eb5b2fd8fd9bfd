//! `RSpec` and minitest.

use serde::Deserialize;

use super::{NOT_LOADED, Outcome, Report, STOPPED, counted, javascript, number, sections};

#[derive(Deserialize)]
struct Results {
    examples: Vec<Example>,
}

#[derive(Deserialize)]
struct Example {
    id: String,
    file_path: String,
    full_description: String,
    status: String,
}

pub(super) fn rspec(output: &str, file: Option<&str>) -> Vec<Report> {
    let closing = re!(r"(?m)^\d+ examples?, \d+ failures?.*(\n+Failed examples:\n(\nrspec .*)+)?");
    let mut reports = sections(output, closing, |report, _, summary| {
        for found in re!(r"(?m)^rspec '?(?:\./)?(.+?)(?::\d+|\[[\d:]+\])'? # (.*)$").captures_iter(summary) {
            report.add(format!("{} > {}", &found[1], &found[2]), Outcome::Failed);
        }
        let counts = summary.lines().next().unwrap_or_default();
        let failed = counted(counts, &["failure", "failures"]);
        let ran = counted(counts, &["example", "examples"]).saturating_sub(counted(counts, &["pending"]));
        report.doubt(counts.contains("outside of examples"), NOT_LOADED);
        report.check_counts(ran.saturating_sub(failed), failed);
    });
    let results = file.and_then(|text| serde_json::from_str::<Results>(text).ok());
    if let Some(Results { mut examples }) = results {
        // The order of a run may be random. An id ends with the example's place in its file: `[1:12]`.
        examples.sort_by_cached_key(|it| it.id.rsplit(['[', ':', ']']).map(number).rev().collect::<Vec<_>>());
        let mut report = reports.pop().unwrap_or_default();
        report.tests.clear();
        for Example { file_path, full_description, status, .. } in examples {
            let file = file_path.trim_start_matches("./");
            report.add(format!("{file} > {full_description}"), javascript::outcome(&status));
        }
        reports.push(report.listing_all());
    }
    reports
}

pub(super) fn minitest(output: &str) -> Vec<Report> {
    let closing = re!(r"(?m)^\d+ runs, \d+ assertions, \d+ failures, \d+ errors, \d+ skips$");
    sections(output, closing, |report, text, summary| {
        let failure = re!(r"(?m)^ *(?:\d+\) )?(?:Failure|Error):\n(.+#.+?)(?: \[.*\])?:$");
        report.add_failures(failure, text);
        // With `-v` each test has a line, whose verdict follows whatever the test printed.
        for found in re!(r"(?m)^(\S.*#test_.*?) = (?s:.*?)\d+\.\d\d s = ([.SFE])").captures_iter(text) {
            match &found[2] {
                "." => report.add(&found[1], Outcome::Passed),
                "S" => report.add(&found[1], Outcome::Skipped),
                _ => {}
            }
        }
        // A spec's name holds its number in the file.
        report.tests.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (name, _) in &mut report.tests {
            *name = re!(r"#test_\d{4}_").replace(name, "#").into_owned();
        }
        let failed = counted(summary, &["failures", "errors"]);
        report.check_counts(
            counted(summary, &["runs"]).saturating_sub(failed + counted(summary, &["skips"])),
            failed,
        );
        report.doubt(text.contains("Interrupted. Exiting"), STOPPED);
    })
}
