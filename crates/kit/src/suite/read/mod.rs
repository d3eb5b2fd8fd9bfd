//! One reader for each format of results.

mod go;
mod javascript;
pub(super) mod junit;
pub(super) mod lint;
mod others;
mod python;
mod ruby;
mod rust;
mod tap;

use std::path::Path;

use super::Outcome;
use super::call::Call;
use super::steps::Step;
use super::tool::Tool;

/// The tools that run tests.
pub(super) const RUNNERS: [Tool; 17] = {
    use Tool::{
        Ava, Cargo, Dotnet, ExUnit, Go, Gradle, Jest, Maven, Minitest, Mocha, Nextest, Phpunit, Pytest,
        Rspec, Tap, Unittest, Vitest,
    };
    [
        Pytest, Unittest, Go, Cargo, Nextest, Tap, Jest, Vitest, Mocha, Ava, Maven, Gradle, Phpunit, Rspec,
        Minitest, Dotnet, ExUnit,
    ]
};

/// What one start of a tool reported.
#[derive(Debug, Default)]
pub(super) struct Report {
    /// In an order that is the same in every run, where two have one name.
    pub(super) tests: Vec<(String, Outcome)>,
    pub(super) lists_passing: bool,
    /// How many tests passed or failed.
    pub(super) ran: usize,
    /// Why there may be failures that `tests` lacks.
    pub(super) trouble: Option<String>,
    /// Where the tool's closing line ends in the output, if it printed one.
    pub(super) end: Option<usize>,
    /// The output as people read it, if it was in a format for programs.
    pub(super) retold: Option<String>,
}

/// The reports of `tool` that a call left. `step` is the last one that calls the tool, if any is known to.
pub(super) fn reports(tool: Tool, step: Option<&Step>, call: &Call, dir: &Path) -> Vec<Report> {
    let (output, file) = (call.output.as_str(), call.report.as_deref().filter(|_| step.is_some()));
    match tool {
        Tool::Pytest => python::pytest(output),
        Tool::Unittest => python::unittest(output),
        Tool::Go => go::read(output, file.filter(|_| step.is_some_and(|step| step.words[0] == "gotestsum")))
            .into_iter()
            .collect(),
        Tool::Cargo => rust::libtest(output).into_iter().collect(),
        Tool::Nextest => rust::nextest(output),
        Tool::Tap => tap::read(output),
        Tool::Jest => javascript::with_file(javascript::jest(output), file),
        Tool::Vitest => javascript::with_file(javascript::vitest(output), file),
        Tool::Mocha => javascript::mocha(output),
        Tool::Ava => javascript::ava(output),
        Tool::Maven => junit::maven(call, step, dir).into_iter().collect(),
        Tool::Gradle => step.and_then(|_| junit::gradle(call, dir)).into_iter().collect(),
        Tool::Phpunit => others::phpunit(output, file, step),
        Tool::Rspec => ruby::rspec(output, file),
        Tool::Minitest => ruby::minitest(output),
        Tool::Dotnet => others::dotnet(output).into_iter().collect(),
        Tool::ExUnit => others::exunit(output).into_iter().collect(),
        Tool::Clippy | Tool::Linter => Vec::new(),
    }
}

impl Report {
    pub(super) fn failures(&self) -> usize {
        self.count(Outcome::Failed)
    }

    fn count(&self, wanted: Outcome) -> usize {
        self.tests.iter().filter(|(_, outcome)| *outcome == wanted).count()
    }

    fn add(&mut self, name: impl Into<String>, outcome: Outcome) {
        self.tests.push((name.into(), outcome));
    }

    /// Adds a failure for each match of `pattern`, whose first group is the name.
    fn add_failures(&mut self, pattern: &regex::Regex, text: &str) {
        self.tests.extend(pattern.captures_iter(text).map(|found| (found[1].to_owned(), Outcome::Failed)));
    }

    /// Notes the first reason to think that failures are missing.
    fn doubt(&mut self, holds: bool, why: &str) {
        if holds && self.trouble.is_none() {
            self.trouble = Some(why.to_owned());
        }
    }

    /// Checks the names that were read against the tool's own counts.
    fn check_counts(&mut self, passed: usize, failed: usize) {
        self.ran = passed.saturating_add(failed);
        self.lists_passing = self.count(Outcome::Passed) == passed;
        self.doubt(self.failures() != failed, MISCOUNTED);
    }

    /// For a format that names every test.
    fn listing_all(mut self) -> Self {
        self.ran = self.tests.len() - self.count(Outcome::Skipped);
        self.lists_passing = true;
        self
    }
}

const MISCOUNTED: &str = "the failures that it names do not match its own count";
const STOPPED: &str = "it stopped before the end of the suite";
const NOT_LOADED: &str = "some tests could not be built, loaded or set up, so they did not run";
const OUTSIDE: &str = "it also reports an error outside its tests";

/// Cuts the output after each match of `closing`, and has `read` fill a report from the text up to there
/// and the match itself.
fn sections(output: &str, closing: &regex::Regex, read: impl Fn(&mut Report, &str, &str)) -> Vec<Report> {
    let mut start = 0;
    let report = |found: regex::Match<'_>| {
        let mut report = Report { end: Some(found.end()), ..Report::default() };
        read(&mut report, &output[start..found.start()], found.as_str());
        start = found.end();
        report
    };
    closing.find_iter(output).map(report).collect()
}

/// The sum of the numbers that come before one of these words, as in `3 passed, 1 failed`.
fn counted(summary: &str, words: &[&str]) -> usize {
    let pairs = re!(r"(\d+) (?:tests? )?([a-z]+)").captures_iter(summary);
    pairs.filter(|pair| words.contains(&&pair[2])).map(|pair| number(&pair[1])).sum()
}

/// The sum of the numbers that come after one of these labels, as in `Failed: 1` or `errors=2`.
fn labelled(summary: &str, labels: &[&str]) -> usize {
    let pairs = re!(r"([A-Za-z][A-Za-z ]*)(?:=|: +)(\d+)").captures_iter(summary);
    pairs.filter(|pair| labels.contains(&&pair[1])).map(|pair| number(&pair[2])).sum()
}

/// Small enough that sums cannot overflow.
fn number(digits: &str) -> usize {
    digits.parse::<u32>().unwrap_or(u32::MAX) as usize
}

/// The text after the last match of `pattern`, or nothing.
fn after_last<'a>(text: &'a str, pattern: &regex::Regex) -> &'a str {
    pattern.find_iter(text).last().map_or("", |found| &text[found.end()..])
}
