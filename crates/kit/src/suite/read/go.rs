//! `go test`: with `-json`, with `-v`, or plain.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::{NOT_LOADED, OUTSIDE, Outcome, Report, STOPPED};

/// One line of `go test -json`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    #[serde(default)]
    package: String,
    test: Option<String>,
    #[serde(default)]
    output: String,
}

#[derive(Default)]
struct Package {
    tests: Vec<(String, Outcome)>,
    /// Whether its test program printed the `FAIL` that follows the last test. A panic or an exit does not.
    is_finished: bool,
}

impl Package {
    fn close(self, name: &str, is_red: bool, report: &mut Report) {
        let has_failure = self.tests.iter().any(|(_, outcome)| *outcome == Outcome::Failed);
        report.doubt(is_red && self.tests.is_empty(), NOT_LOADED);
        report.doubt(is_red && !has_failure, OUTSIDE);
        report.doubt(is_red && !self.is_finished, STOPPED);
        // A failure in a package that passed is text that a test printed.
        let tests = self.tests.into_iter().filter(|(_, outcome)| is_red || *outcome != Outcome::Failed);
        report.tests.extend(tests.map(|(test, outcome)| (format!("{name} > {test}"), outcome)));
    }
}

/// `file` holds the events that `gotestsum` saw.
pub(super) fn read(output: &str, file: Option<&str>) -> Option<Report> {
    if let Some(file) = file {
        return Some(Report { retold: None, end: Some(output.len()), ..events(file) });
    }
    let is_json = re!(r#"(?m)^\{("Time":"[^"]*",|"ImportPath":"[^"]*",)?"Action":"#).is_match(output);
    if is_json && !re!(r"(?m)^(=== RUN |ok  \t)").is_match(output) {
        Some(events(output))
    } else {
        lines(output)
    }
}

fn events(output: &str) -> Report {
    let mut report = Report { end: Some(output.len()), ..Report::default() };
    let mut packages: BTreeMap<String, Package> = BTreeMap::new();
    let mut printed: BTreeMap<(String, String), String> = BTreeMap::new();
    let mut retold = String::new();
    for line in output.lines() {
        let Ok(Event { action, package: name, test, output }) = serde_json::from_str(line) else {
            report.doubt(line.starts_with("FAIL\t"), NOT_LOADED);
            retold.extend([line, "\n"]);
            continue;
        };
        if name.is_empty() {
            retold.push_str(&output);
            continue;
        }
        let package = packages.entry(name.clone()).or_default();
        match (test, outcome(&action)) {
            (Some(test), Some(outcome)) => {
                let said = printed.remove(&(name, test.clone()));
                retold.extend(said.filter(|_| outcome == Outcome::Failed));
                package.tests.push((test, outcome));
            }
            (Some(test), None) => printed.entry((name, test)).or_default().push_str(&output),
            (None, Some(outcome)) => {
                packages.remove(&name).unwrap_or_default().close(
                    &name,
                    outcome == Outcome::Failed,
                    &mut report,
                );
            }
            (None, None) => {
                package.is_finished |= output == "FAIL\n";
                retold.push_str(&output);
            }
        }
    }
    report.doubt(!packages.is_empty(), STOPPED);
    retold.extend(printed.into_values());
    report.retold = Some(super::super::text::plain(retold.as_bytes()));
    report.listing_all()
}

fn lines(output: &str) -> Option<Report> {
    let mut report = Report::default();
    let mut package = Package::default();
    let mut running: HashMap<&str, usize> = HashMap::new();
    let is_verbose = output.contains("=== RUN ");
    let mut has_tests = false;
    let line = re!(
        r"(?m)=== RUN +(\S+)$|--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$|^(ok  |FAIL|\?   )\t(\S+)[ \t](.*)$|^FAIL$"
    );
    for found in line.captures_iter(output) {
        if let Some(test) = found.get(1) {
            *running.entry(test.as_str()).or_default() += 1;
        } else if let Some(test) = found.get(3) {
            let started = running.get_mut(test.as_str()).filter(|count| **count > 0).map(|count| *count -= 1);
            let outcome = outcome(&found[2].to_lowercase()).filter(|_| started.is_some() || !is_verbose);
            package.tests.extend(outcome.map(|outcome| (test.as_str().to_owned(), outcome)));
        } else if let Some(name) = found.get(5) {
            has_tests |= !found[6].contains("[no test");
            std::mem::take(&mut package).close(name.as_str(), &found[4] == "FAIL", &mut report);
            running.clear();
            report.end = Some(found.get_match().end());
        } else {
            // The `FAIL` of the program comes right before the line of its package.
            package.is_finished = re!(r"\A\n((coverage:|exit status) .*\n)*FAIL\t")
                .is_match(&output[found.get_match().end()..]);
        }
    }
    report.end?;
    report.doubt(!package.tests.is_empty(), STOPPED);
    let mut report = report.listing_all();
    if has_tests && !is_verbose {
        report.lists_passing = false;
        report.ran = report.ran.max(1);
    }
    Some(report)
}

fn outcome(action: &str) -> Option<Outcome> {
    match action {
        "pass" => Some(Outcome::Passed),
        "fail" => Some(Outcome::Failed),
        "skip" => Some(Outcome::Skipped),
        _ => None,
    }
}
