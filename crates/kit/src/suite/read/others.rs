//! `PHPUnit`, `dotnet test` and `ExUnit`.

use super::{
    NOT_LOADED, OUTSIDE, Outcome, Report, STOPPED, Step, counted, junit, labelled, number, sections,
};

pub(super) fn phpunit(output: &str, file: Option<&str>, step: Option<&Step>) -> Vec<Report> {
    let closing = re!(r"(?m)^(OK \(\d+ tests?, .*|Tests: \d+, Assertions: .*|No tests executed!)$");
    let mut reports = sections(output, closing, |report, text, summary| {
        let mut is_failure = false;
        let line = re!(
            r#"(?m)^There (?:was|were) \d+ (.+):$|^\d+\) (\S+)::(\w+(?: with data set (?:#\d+|".*?"))?)"#
        );
        for found in line.captures_iter(text) {
            if let Some(kind) = found.get(1) {
                is_failure = matches!(kind.as_str().trim_end_matches('s'), "error" | "failure");
            } else if is_failure {
                report.add(format!("{} > {}", found[2].replace('\\', "."), &found[3]), Outcome::Failed);
            }
        }
        let total = labelled(summary, &["Tests"])
            + summary.strip_prefix("OK (").and_then(|it| it.split(' ').next()).map_or(0, number);
        let failed = labelled(summary, &["Errors", "Failures"]);
        report.check_counts(
            total.saturating_sub(failed + labelled(summary, &["Skipped", "Incomplete"])),
            failed,
        );
        report.doubt(failed > 0 && !text.contains("(100%)"), STOPPED);
        let is_strict = step.is_none_or(|step| {
            step.text().contains("--fail-on") || step.is_configured(&["phpunit."], re!(r#"failOn\w+="true""#))
        });
        report.doubt(is_strict && re!("Warnings|Risky|Deprecations|Notices").is_match(summary), OUTSIDE);
    });
    let mut listed = Report::default();
    if let Some(printed) = reports.last_mut()
        && file.is_some_and(|xml| junit::add(&mut listed, xml, ""))
    {
        listed.trouble = listed.trouble.or(printed.trouble.take());
        *printed = Report { end: printed.end, ..listed.listing_all() };
    }
    reports
}

/// `dotnet test` prints the failures and a summary for each project. The projects run side by side.
pub(super) fn dotnet(output: &str) -> Option<Report> {
    let summaries: Vec<_> = re!(r"(?m)^(Passed|Failed|Skipped)! +- Failed: .*$").find_iter(output).collect();
    let mut report = Report { end: Some(summaries.last()?.end()), ..Report::default() };
    report.add_failures(re!(r"(?m)^  Failed (.+) \[[^\[\]]*s\]$"), output);
    let total = |label| summaries.iter().map(|summary| labelled(summary.as_str(), &[label])).sum();
    report.check_counts(total("Passed"), total("Failed"));
    report.doubt(re!(r": error [A-Z]+\d+").is_match(output), NOT_LOADED);
    report.doubt(re!(r"(?i)test run (was )?aborted").is_match(output), STOPPED);
    Some(report)
}

/// `mix test` prints the failures and a summary for each application.
pub(super) fn exunit(output: &str) -> Option<Report> {
    let summary =
        re!(r"(?m)^(\d+ (doctests?|propert(y|ies)|tests?), )+\d+ failures?.*$|^There are no tests to run");
    let summaries: Vec<_> = summary.find_iter(output).collect();
    let mut report = Report { end: Some(summaries.last()?.end()), ..Report::default() };
    for found in
        re!(r"(?m)^ +\d+\) ((?:test|doctest|property) .+?)(?: \(\d+\))? \(([\w.]+)\)$").captures_iter(output)
    {
        report.add(format!("{} > {}", &found[2], &found[1]), Outcome::Failed);
    }
    let total = |words: &[&str]| -> usize {
        let pairs = summaries.iter().flat_map(|summary| summary.as_str().split(", "));
        pairs.map(|pair| counted(pair, words)).sum()
    };
    let failed = total(&["failure", "failures"]);
    let all = total(&["test", "tests", "doctest", "doctests", "property", "properties"]);
    report.doubt(total(&["invalid"]) > 0 || output.contains("== Compilation error"), NOT_LOADED);
    report.doubt(output.contains("--max-failures reached"), STOPPED);
    report.check_counts(all.saturating_sub(failed + total(&["skipped", "excluded"])), failed);
    Some(report)
}
