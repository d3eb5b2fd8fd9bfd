//! What becomes of a reviewer's findings.

use serde_json::Value;
use workhorse_tests::{Script, json};

use super::{BRANCH, REQUEST, counts, done, honest, prompt, sample, task, tests, turns};

const BYTES: &str = "sh tally.sh bytes README.md";

fn raising(findings: &[Value]) -> Script {
    honest()
        .without("task-review")
        .reply("task-review", json!({"status": "needs_changes", "findings": findings}))
}

fn about(text: &str, command: &str) -> Value {
    json!({"kind": "behaviour", "text": text, "command": command})
}

fn again() -> Value {
    done("feat", "sh test.sh three-words")
}

#[test]
fn one_that_does_not_fail_is_dropped_and_taste_holds_nothing_up() {
    let sandbox = sample();
    let taste = json!({"kind": "taste", "text": "Sort the cases."});
    let script = raising(&[about("Words fail.", "sh tally.sh words README.md"), taste]);

    let ran = task(&sandbox, &script).arg(REQUEST).run();

    ran.success()
        .stdout_has("Dropped, since its command does not fail: Words fail.")
        .stdout_has("Remark: Sort");
    assert_eq!(turns(&sandbox).len(), 2);
}

#[test]
fn one_that_fails_is_settled_by_a_fix_with_a_test_and_by_no_claim() {
    let sandbox = sample();
    let script = raising(&[about("Bytes are missing.", BYTES)]).reply("task-build", again());
    let script = script.step("task-build", &counts("bytes", "-c"), again());
    let script = script.step("task-build", &tests("bytes", 13, "bytes"), again());

    task(&sandbox, &script).arg(REQUEST).run().success().stdout_has("Fixed: Bytes are missing.");

    assert_eq!(turns(&sandbox), ["task-build", "task-review", "task-build", "task-build", "task-build"]);
    assert!(prompt(&sandbox, 4).contains("### Finding 1") && prompt(&sandbox, 4).contains("usage:"));
    assert!(prompt(&sandbox, 5).contains("no test fails without the fix"));
    assert_eq!(sandbox.repo().git(["rev-list", "--count", &format!("main..{BRANCH}")]), "1");
}

#[test]
fn the_reviewer_decides_on_one_that_the_builder_contests() {
    let mut contests = again();
    contests["answers"] = json!([{"finding": 1, "reason": "Nobody asked for bytes."}]);
    let script = || raising(&[about("Bytes are missing.", BYTES)]).reply("task-build", contests.clone());

    let withdrawn = script().reply("task-review", json!({"status": "approved"}));
    let ran = task(&sample(), &withdrawn).arg(REQUEST).run();
    ran.success().stdout_has("Left as it is: Bytes are missing. The builder says: Nobody asked for bytes.");

    let upheld = script().reply("task-build", json!({"status": "blocked", "notes": "We disagree."}));
    task(&sample(), &upheld).arg(REQUEST).run().exits(1).stderr_has("Not fixed: Bytes are missing.");
}

#[test]
fn a_change_that_nobody_asked_for_goes_back_once() {
    let sandbox = sample();
    let unasked = json!({"kind": "unasked", "text": "The banner is new.", "file": "banner.txt"});
    let script = raising(&[unasked]).also("task-build", "echo hi > banner.txt");

    let ran = task(&sandbox, &script.step("task-build", "rm banner.txt", again())).arg(REQUEST).run();

    ran.success().stdout_has("Fixed: The banner is new.");
    assert_eq!(sandbox.repo().files_in(BRANCH), ["README.md", "tally.sh", "test.sh"]);
    assert_eq!(turns(&sandbox).len(), 3);
}
