//! Work that a reviewer would approve, and that code refuses.

use serde_json::Value;
use workhorse_tests::{Script, json};

use super::{BRANCH, REQUEST, counts, done, prompt, sample, task, tests, turns};

/// The first attempt is refused for this reason. The builder then gives up, and nothing counts as proved.
fn is_refused(shell: &str, reply: Value, reason: &str) {
    let sandbox = sample();
    let script =
        Script::new().step("task-build", shell, reply).reply("task-review", json!({"status": "approved"}));
    let script = script.reply("task-build", json!({"status": "blocked", "notes": "I give up."}));

    task(&sandbox, &script).arg(REQUEST).run().exits(1).stderr_has("I give up.");

    let told = prompt(&sandbox, turns(&sandbox).len());
    assert!(told.contains(reason), "{told}");
    let kept = sandbox.repo().git(["branch", "--list", BRANCH, "--format=%(subject)"]);
    assert_eq!(kept.starts_with("[NOT PROVED]"), !shell.is_empty(), "{kept}");
}

#[test]
fn no_change() {
    is_refused("", done("feat", "make test"), "no change that git would commit");
}

#[test]
fn a_proof_that_holds_without_the_change() {
    is_refused(
        &counts("words", "-w"),
        done("feat", "make test"),
        "No criterion's proof needs the changed code",
    );
}

#[test]
fn the_builder_is_reminded_of_its_last_reply() {
    is_refused("", done("feat", "make test"), "- Subject: count more");
}

#[test]
fn a_proof_that_searches_the_source() {
    is_refused(
        &counts("words", "-w"),
        done("feat", "grep -q words tally.sh"),
        "reads the code and does not run it",
    );
}

#[test]
fn a_proof_that_uses_nothing() {
    is_refused(
        &counts("words", "-w"),
        done("chore", "true"),
        "holds when every file of the product is empty",
    );
}

#[test]
fn a_feature_that_is_called_a_refactoring() {
    is_refused(&counts("words", "-w"), done("refactor", "make test"), "The reviewer has not confirmed");
}

#[test]
fn a_proof_that_needs_an_ignored_file() {
    let shell = "echo flag=-w > words.local; echo '*.local' > .gitignore\n".to_owned()
        + &counts("words", "$(cut -d= -f2 words.local)")
        + &tests("words", 3, "words");
    is_refused(&shell, done("feat", "sh test.sh words"), "`words.local`");
}

#[test]
fn a_change_that_breaks_an_old_test() {
    let shell = counts("words", "-w") + &counts("lines", "-c") + &tests("words", 3, "words");
    is_refused(&shell, done("feat", "sh test.sh words"), "FAIL: two-lines");
}

#[test]
fn a_test_command_that_is_switched_off() {
    let shell =
        counts("words", "-w") + &tests("words", 3, "words") + "printf 'test:\\n\\ttrue\\n' > Makefile";
    is_refused(&shell, done("feat", "sh test.sh words"), "Put back what the tests have lost");
}

#[test]
fn a_refactoring_passes_once_the_reviewer_confirms_that_it_was_asked_for() {
    let sandbox = sample();
    let rename = "sed -i.old 's/flag/option/g' tally.sh; rm tally.sh.old";
    let script = Script::new().step("task-build", rename, done("refactor", "make test"));
    let script = script.reply("task-review", json!({"status": "approved", "confirmed": true}));

    task(&sandbox, &script).arg("Rename flag").run().success().stdout_has("holds without the change too");
}
