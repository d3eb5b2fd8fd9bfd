//! JUnit XML, and the reports of Maven and Gradle.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::super::call::{self, Call};
use super::{NOT_LOADED, OUTSIDE, Outcome, Report, STOPPED, Step};

/// The files under a folder that may be reports, each with what changes when it is written.
pub(in super::super) struct Reports(BTreeMap<PathBuf, (u64, i64, i64)>);

impl Reports {
    pub(in super::super) fn under(dir: &Path) -> Self {
        // Dependencies, caches, and the folders into which a build copies the tests' own data.
        let is_searched = |entry: &DirEntry| {
            let others =
                re!(r"^(\..*|node_modules|vendor|venv|src|(test-)?classes|resources|fixtures|testdata)$");
            entry.depth() == 0
                || !entry.file_type().is_dir()
                || !(others.is_match(&entry.file_name().to_string_lossy())
                    || entry.path().join("CACHEDIR.TAG").exists())
        };
        let files = WalkDir::new(dir).into_iter().filter_entry(is_searched).flatten();
        let stamped =
            files.filter(|file| file.path().extension().is_some_and(|it| it == "xml")).filter_map(|file| {
                let meta = file.metadata().ok().filter(std::fs::Metadata::is_file)?;
                Some((file.into_path(), (meta.ino(), meta.ctime(), meta.ctime_nsec())))
            });
        Self(stamped.collect())
    }
}

/// Reads the reports that the call wrote, among the files whose paths match `pattern`.
fn written(call: &Call, dir: &Path, pattern: &regex::Regex) -> Option<Report> {
    let earlier = call.earlier.as_ref()?;
    let mut report = Report::default();
    for (file, stamp) in Reports::under(dir).0 {
        let path = file.strip_prefix(dir).unwrap_or(&file).to_string_lossy();
        if earlier.0.get(&file) == Some(&stamp) || !pattern.is_match(&path) {
            continue;
        }
        let text = call::report(&file);
        if text.as_ref().is_some_and(|text| !text.contains("<testsuite")) && !path.contains("TEST-") {
            continue;
        }
        let module = re!(r"^(.+)/(target|build)/").captures(&path).map(|found| format!("{} > ", &found[1]));
        let is_read = text.is_some_and(|text| add(&mut report, &text, &module.unwrap_or_default()));
        report.doubt(!is_read, "one of its report files cannot be read");
        // Before any report in the output, which says more about how the run ended.
        report.end = Some(0);
    }
    report.end?;
    Some(report.listing_all())
}

/// Adds the test cases of one document. Tells whether it could be read.
pub(super) fn add(report: &mut Report, xml: &str, prefix: &str) -> bool {
    let Ok(document) = roxmltree::Document::parse(xml) else { return false };
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let has = |tag: &str| case.children().any(|child| child.has_tag_name(tag));
        let outcome = match (has("failure") || has("error"), has("skipped")) {
            (true, _) => Outcome::Failed,
            (false, true) => Outcome::Skipped,
            (false, false) => Outcome::Passed,
        };
        let name = case.attribute("name").unwrap_or_default();
        let class =
            case.attribute("classname").or_else(|| case.parent()?.attribute("name")).unwrap_or_default();
        let is_whole_class =
            matches!(name, "" | "initializationError" | "classMethod" | "Error") || name == class;
        report.doubt(outcome == Outcome::Failed && is_whole_class, NOT_LOADED);
        report.add(format!("{prefix}{class} > {name}"), outcome);
    }
    true
}

/// With no `step`, this reads the reports of any program.
pub(super) fn maven(call: &Call, step: Option<&Step>, dir: &Path) -> Option<Report> {
    let Some(step) = step else { return written(call, dir, re!("")) };
    let output = &call.output;
    let mut report = written(call, dir, re!(r"(surefire|failsafe)-reports/TEST-[^/]*$")).or_else(|| {
        re!(r"No tests to run|Tests are skipped").is_match(output).then(|| Report::default().listing_all())
    })?;
    let crashed = re!(r"The forked VM terminated|There was (a timeout|an error) .*fork");
    report.doubt(crashed.is_match(output), STOPPED);
    if !call.exit.success() {
        let goals = re!(r"(?m)^\[ERROR\] Failed to execute goal .*$").find_iter(output);
        let goals: Vec<_> = goals.map(|goal| goal.as_str().contains("maven-surefire-plugin")).collect();
        report.doubt(goals != [true] || !output.contains("for the individual test results"), OUTSIDE);
        let is_last = step.has(&["test"]) && !re!(r"(?m) SKIPPED$|mvn <args> -rf").is_match(output);
        report.doubt(!is_last, "Maven left out the modules and phases after the failed tests");
    }
    Some(report)
}

pub(super) fn gradle(call: &Call, dir: &Path) -> Option<Report> {
    let output = &call.output;
    let is_reused = re!(r"(?m)^(> Task )?\S*[tT]est UP-TO-DATE$").is_match(output);
    let mut report =
        written(call, dir, re!(r"test-results/.*TEST-[^/]*$")).or(is_reused.then(Report::default))?;
    let failed_tasks = output.matches("\nExecution failed for task").count();
    report.doubt(failed_tasks != output.matches("\n> There were failing tests").count(), OUTSIDE);
    // A task that is up to date passed before, and writes no report now.
    if is_reused {
        report.lists_passing = false;
        report.ran = report.ran.max(1);
    }
    Some(report)
}
