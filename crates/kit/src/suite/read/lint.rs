//! The findings of linters, type checkers and formatters, each named by its file and its rule or message.

use workhorse_files::phrase::single_spaced;

use super::{MISCOUNTED, Outcome, Report, Step, number};

const UNCHECKED: &str = "some code could not be parsed or compiled, so it was not checked";

/// `is_whole` says that this is the output of a second look, in which clippy's errors are warnings.
pub(in super::super) fn findings(output: &str, step: &Step, is_whole: bool) -> Report {
    let mut report = Report::default();
    let program = step.words[0].as_str();
    let is_clippy = step.has(&["clippy"]);
    // Elsewhere a warning may be what fails the command, so it counts.
    let skips_warnings = program == "eslint" && !step.has(&["--max-warnings"]);
    let mut skipped = 0;
    let (mut file, mut previous) = ("", "");
    for line in output.lines() {
        let one_line =
            re!(r"^(?:vet: )?([^\s:]+\.\w+|[^\s:]+file)(?::\d+(?::\d+)?:?|\(\d+,\d+\):) +(?:- )?(\S.*)$");
        if let Some(found) = re!(r"^ *--> (.+?):\d+:\d+$").captures(line) {
            // rustc and ruff give the place under the message.
            if !re!(r"^(note|help)\b").is_match(previous) {
                add(
                    &mut report,
                    &found[1],
                    previous.trim_start_matches("warning: ").trim_start_matches("error: "),
                );
            }
        } else if let Some(found) = re!(r"^ +\d+:\d+ +(error|warning) +(.+)$").captures(line) {
            // ESLint gives the file above its findings.
            if skips_warnings && &found[1] == "warning" {
                skipped += 1;
            } else {
                add(&mut report, file, &found[2]);
            }
        } else if let Some(found) =
            one_line.captures(if program == "standard" { line.trim_start() } else { line })
        {
            if !found[2].starts_with("note:") {
                add(&mut report, &found[1], &found[2]);
            }
        } else if let Some(found) =
            re!(r"^(?:[Ww]ould reformat:? |\[warn\] |Diff in )(\S+\.\w+)(?::\d+:| at line \d+:)?$")
                .captures(line)
        {
            add(&mut report, &found[1], "is not formatted");
        } else if !line.is_empty() && !line.starts_with(' ') {
            file = line;
        }
        previous = line;
    }
    let unchecked = re!(
        r"(?m)errors prevented further checking|\berror TS1\d{3}:|^error TS\d+|Parsing error|invalid-syntax|\bE(999|902|0001)\b|Lint/Syntax|^vet: |\((typecheck|compile)\)$|^error(\[E\d+\]|: (cannot format|Failed to))|^\[error\] |^Traceback \(|^panic: "
    );
    report.doubt(unchecked.is_match(output), UNCHECKED);
    report.doubt(is_clippy && !is_whole, "clippy does not check the crates that depend on one with an error");
    let closing = match program {
        "ruff" => Some(re!(r"(?m)^Found (\d+) errors?\.$")),
        "mypy" => Some(re!(r"(?m)^Found (\d+) errors? in \d+ files? \(")),
        "eslint" => Some(re!(r"(?m)^✖ (\d+) problems? \(")),
        "rubocop" => Some(re!(r"(?m)^\d+ files? inspected, (\d+) offenses? detected")),
        _ => None,
    };
    if let Some(found) = closing.and_then(|closing| closing.captures_iter(output).last()) {
        report.end = Some(found.get_match().end());
        report.doubt(report.tests.len() + skipped < number(&found[1]), MISCOUNTED);
    } else if program.ends_with("tsc") {
        report.end = re!(r"\berror TS\d+:").find(output).map(|found| found.end());
    }
    report
}

/// Numbers go, since they are lines, lengths and counts that move with any edit. A rule's code stays.
fn add(report: &mut Report, file: &str, message: &str) {
    let message = re!(r"\[(\*|Correctable)\] ").replace_all(message, "");
    let message = re!(r"\b\d+(\.\d+)?\b").replace_all(&message, "N");
    let message = single_spaced(&message);
    report.add(format!("{}: {message}", file.trim_start_matches("./")), Outcome::Failed);
}
