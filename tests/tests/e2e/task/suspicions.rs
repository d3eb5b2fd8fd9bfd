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

/// Makes the product read a variable that the request does not name.
const SWITCH: &str = "echo 'import os' > words.py; echo 'ON = os.environ.get(\"WORDS_ON\")' >> words.py\n";

#[test]
fn a_new_environment_variable() {
    needs_confirming(&(words() + SWITCH), &done("feat", "sh test.sh words"), "WORDS_ON");
}

#[test]
fn a_document_that_was_asked_for_and_has_not_changed() {
    let script = Script::new()
        .step("task-build", &words(), done("feat", "sh test.sh words"))
        .reply("task-review", json!({"status": "approved"}))
        .reply("task-build", json!({"status": "blocked", "notes": "I give up."}));

    let sandbox = sample();
    let ended = task(&sandbox, &script).arg(format!("{REQUEST}\n\nDocument it in README.md.")).run();

    ended.exits(1).stderr_has("I give up").stderr_has("asks for a change to `README.md`, and there is none");
}

#[test]
fn a_criterion_that_stays_true_and_an_expectation_that_changes_need_no_confirming() {
    let mut reply = done("feat", "sh test.sh words");
    let stays = json!({"text": "It still counts lines.", "proof": "sh test.sh two-lines"});
    reply["criteria"] = json!([reply["criteria"][0], stays]);
    let changed =
        counts("lines", "-c") + "sed -i.old 's/two-lines 2/two-lines 14/' test.sh; rm test.sh.old\n";
    for (shell, reply) in [(words(), reply), (words() + &changed, done("feat", "sh test.sh words"))] {
        let script = Script::new().step("task-build", &shell, reply);
        let script = script.reply("task-review", json!({"status": "approved"}));
        task(&sample(), &script).arg(REQUEST).run().success();
    }
}

#[test]
fn a_suspicion_that_a_repair_brings_is_reviewed_too() {
    let sandbox = sample();
    let unasked = json!({"kind": "unasked", "text": "Nobody asked for notes.", "file": "notes.md"});
    let script = Script::new()
        .step("task-build", &(words() + "echo a > notes.md"), done("feat", "sh test.sh words"))
        .reply("task-review", json!({"status": "needs_changes", "findings": [unasked], "confirmed": true}))
        .step("task-build", &format!("rm notes.md; {SWITCH}"), done("feat", "sh test.sh words"))
        .reply("task-review", json!({"status": "approved", "confirmed": true}));

    task(&sandbox, &script).arg(REQUEST).run().success();

    assert_eq!(turns(&sandbox), ["task-build", "task-review", "task-build", "task-review"]);
    assert!(prompt(&sandbox, 4).contains("## To be confirmed"));
}
