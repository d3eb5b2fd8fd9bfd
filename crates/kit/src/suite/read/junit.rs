//! JUnit XML, and the reports of Maven and Gradle.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};
use workhorse_process::Changes;

use super::super::call::{self, Call};
use super::{NOT_LOADED, OUTSIDE, Outcome, Report, STOPPED, Step};
use crate::known::Latest;

/// Marks a folder as a cache.
const CACHE_TAG: &str = "CACHEDIR.TAG";

/// The files under a folder that may be reports, each with what changes when it is written.
pub(in super::super) struct Reports(BTreeMap<PathBuf, (u64, i64, i64)>);

impl Reports {
    /// It searches again only where something has changed since the last call.
    pub(in super::super) fn under(dir: &Path) -> Self {
        static FOUND: Latest<PathBuf, (Changes, BTreeSet<PathBuf>)> = Latest::new();
        // Dependencies, caches, and the folders into which a build copies the tests' own data.
        let is_passed_over = |folder: &Path| {
            let others =
                re!(r"^(\..*|node_modules|vendor|venv|src|(test-)?classes|resources|fixtures|testdata)$");
            folder.file_name().is_some_and(|name| {
                others.is_match(&name.to_string_lossy()) || dir.join(folder).join(CACHE_TAG).exists()
            })
        };
        let is_searched = |entry: &DirEntry| {
            !entry.file_type().is_dir() || !entry.path().strip_prefix(dir).is_ok_and(is_passed_over)
        };
        let Ok(reports) = FOUND.update(dir.to_owned(), |last| {
            let (mut changes, mut files) = last.unwrap_or_else(|| (Changes::under(dir), BTreeSet::new()));
            for path in changes.take(&is_passed_over) {
                let top = if path.ends_with(CACHE_TAG) { path.parent().unwrap_or(&path) } else { &path };
                let walk = WalkDir::new(dir.join(top)).follow_root_links(false).into_iter();
                let found = walk.filter_entry(is_searched).flatten().map(DirEntry::into_path);
                files.extend(found.filter(|file| file.extension().is_some_and(|it| it == "xml")));
            }
            let stamped = files.into_iter().filter_map(|file| {
                let meta = file.symlink_metadata().ok().filter(std::fs::Metadata::is_file)?;
                let is_aside = file.strip_prefix(dir).ok()?.ancestors().skip(1).any(is_passed_over);
                (!is_aside).then(|| (file, (meta.ino(), meta.ctime(), meta.ctime_nsec())))
            });
            let reports = Self(stamped.collect());
            Ok::<_, Infallible>(((changes, reports.0.keys().cloned().collect()), reports))
        });
        reports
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
