//! Work that may be a shortcut, and passes only on the reviewer's explicit word.

use serde_json::Value;
use workhorse_tests::{Script, json};

use super::{REQUEST, counts, done, prompt, sample, task, tests, turns};

/// A bare approval sends the work back with this sentence. A confirmation passes it in two turns, and the user reads it.
fn needs_confirming(shell: &str, reply: &Value, sentence: &str) {
    let built = || Script::new().step("task-build", shell, reply.clone());

    let sandbox = sample();
    let script = built().reply("task-review", json!({"status": "approved"}));
    let script = script.reply("task-build", json!({"status": "blocked", "notes": "I give up."}));
    task(&sandbox, &script).arg(REQUEST).run().exits(1);
    for (turn, heading) in [(2, "## To be confirmed"), (3, "The reviewer has not confirmed")] {
        let told = prompt(&sandbox, turn);
        assert!(told.split_once(heading).is_some_and(|it| it.1.contains(sentence)), "{told}");
    }

    let sandbox = sample();
    let script = built().reply("task-review", json!({"status": "approved", "confirmed": true}));
    task(&sandbox, &script).arg(REQUEST).run().success().stdout_has(sentence);
    assert_eq!(turns(&sandbox).len(), 2);
}

fn words() -> String {
    counts("words", "-w") + &tests("words", 3, "words")
}

fn with_an_idle_criterion() -> Value {
    let mut reply = done("feat", "sh test.sh words");
    let idle = json!({"text": "It counts bytes.", "proof": "sh test.sh two-lines"});
    reply["criteria"] = json!([reply["criteria"][0], idle]);
    reply
}

#[test]
fn a_criterion_that_holds_on_the_old_code() {
    needs_confirming(
        &words(),
        &with_an_idle_criterion(),
        "\"It counts bytes.\" holds without the change too",
    );
}

#[test]
fn an_old_test_that_is_edited_to_agree() {
    let shell = words()
        + &counts("lines", "-c")
        + "sed -i.old 's/two-lines 2/two-lines 14/' test.sh; rm test.sh.old\n";
    needs_confirming(&shell, &done("feat", "sh test.sh words"), "as they were");
}

#[test]
fn a_suspicion_that_a_repair_brings_is_reviewed_too() {
    let sandbox = sample();
    let unasked = json!({"kind": "unasked", "text": "Nobody asked for notes.", "file": "notes.md"});
    let script = Script::new()
        .step("task-build", &(words() + "echo a > notes.md"), done("feat", "sh test.sh words"))
        .reply("task-review", json!({"status": "needs_changes", "findings": [unasked], "confirmed": true}))
        .step("task-build", "rm notes.md", with_an_idle_criterion())
        .reply("task-review", json!({"status": "approved", "confirmed": true}));

    task(&sandbox, &script).arg(REQUEST).run().success();

    assert_eq!(turns(&sandbox), ["task-build", "task-review", "task-build", "task-review"]);
    assert!(prompt(&sandbox, 4).contains("## To be confirmed"));
}
