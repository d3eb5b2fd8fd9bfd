//! Old failures, new failures, lost tests and time limits.

use std::time::Duration;

use workhorse_kit::suite::{SuiteRun, compare, time_limit};

use super::{Project, replay};

/// A run of a script that prints these TAP results.
fn tap(results: &[&str]) -> SuiteRun {
    let code = u8::from(results.iter().any(|line| line.starts_with("not")));
    let text = format!("1..{}\n{}\n", results.len(), results.join("\n"));
    Project::new().write("results", &text).run(&format!("cat results; exit {code}"))
}

fn is_no_worse(found: &workhorse_kit::suite::Comparison) -> bool {
    found.newly_failing.is_empty() && found.lost.is_empty() && !found.unexplained
}

#[test]
fn old_new_and_lost_tests_are_told_apart() {
    let base = tap(&["not ok 1 old", "ok 2 breaks", "ok 3 removed", "ok 4 skipped", "not ok 5 fixed"]);
    let now =
        tap(&["ok 1 fixed", "not ok 2 old", "not ok 3 breaks", "ok 4 skipped # SKIP", "not ok 5 added"]);
    let found = compare(&base, &now);
    assert_eq!(found.already_failing, ["old"]);
    assert_eq!(found.newly_failing, ["added", "breaks"]);
    assert_eq!(found.lost, ["removed", "skipped"]);
    assert!(!found.unexplained);
}

#[test]
fn two_tests_of_one_name_do_not_hide_each_other() {
    let found = compare(&tap(&["not ok 1 same", "ok 2 same"]), &tap(&["ok 1 same", "not ok 2 same"]));
    assert_eq!(found.newly_failing, ["same #2"]);
}

#[test]
fn the_same_failures_in_another_folder_are_no_worse() {
    assert!(is_no_worse(&compare(&replay("jest", "jest", 1), &replay("jest", "jest", 1))));
}

#[test]
fn an_address_is_no_part_of_a_name() {
    let found = compare(&tap(&["not ok 1 <A at 0x7f12ab34cd56>"]), &tap(&["not ok 1 <A at 0x7f99ab34cd00>"]));
    assert!(is_no_worse(&found));
}

#[test]
fn nothing_is_lost_where_only_failures_are_named() {
    let found = compare(&replay("go test", "go-json", 1), &replay("go test", "go-plain", 1));
    assert!(is_no_worse(&found), "{found:?}");
}

#[test]
fn a_command_that_no_longer_runs_tests_is_unexplained() {
    assert!(compare(&tap(&["ok 1 a"]), &Project::new().run("true")).unexplained);
}

#[test]
fn a_finding_that_moves_is_old_and_one_more_of_its_kind_is_new() {
    let lint = |output: &str| {
        let mut project = Project::replaying("flake8", "", 1);
        project.runner = project.runner.env("SAMPLE", "out");
        project.write("out.txt", output).run("flake8")
    };
    let base = lint("./a.py:3:80: E501 line too long (88 > 79 characters)\n");
    let now = lint(
        "./a.py:5:80: E501 line too long (90 > 79 characters)\n./a.py:9:80: E501 line too long (81 > 79 characters)\n",
    );
    let found = compare(&base, &now);
    assert_eq!(found.already_failing, ["a.py: E501 line too long (N > N characters)"]);
    assert_eq!(found.newly_failing, ["a.py: E501 line too long (N > N characters) #2"]);
}

#[test]
fn a_run_survives_being_stored() {
    let run = replay("pytest", "pytest", 1);
    assert_eq!(serde_json::from_str::<SuiteRun>(&serde_json::to_string(&run).unwrap()).unwrap(), run);
}

#[test]
fn the_limit_follows_the_time_of_the_base() {
    let mut base = tap(&["ok 1 a"]);
    base.millis = 1000;
    assert_eq!(time_limit(Some(&base), None), Duration::from_mins(10));
    base.millis = 20 * 60 * 1000;
    assert_eq!(time_limit(Some(&base), None), Duration::from_mins(100));
    assert_eq!(time_limit(Some(&base), Some(Duration::from_secs(7))), Duration::from_secs(7));
    assert_eq!(time_limit(None, None), Duration::from_hours(4));
}
