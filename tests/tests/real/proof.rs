//! Proofs that run a real interpreter.

use workhorse_tests::{Script, json, real};

/// Has a task add `body` as a function, with this Python as its proof. Gives whether it passed, and its last prompt.
fn task(body: &str, proof: &str) -> (bool, String) {
    let sandbox = real::sandbox(&["python3"]);
    sandbox.repo().add_sample("task");
    let criteria = [json!({"text": "It counts.", "proof": format!("python3 -B -c 'import words\n{proof}'")})];
    let done = json!({"status": "done", "kind": "feat", "subject": "count words", "criteria": criteria});
    let script = Script::new()
        .step("task-build", &format!("printf 'def count(text):\\n    {body}\\n' > words.py"), done)
        .reply("task-build", json!({"status": "blocked", "notes": "I give up."}))
        .reply("task-review", json!({"status": "approved"}));
    sandbox.command("workhorse-coder").args(["task", "Count words"]).script(&script).run();
    let subject = sandbox.repo().git(["log", "-1", "--format=%s", "task/count-words"]);
    (!subject.contains("NOT PROVED"), sandbox.repo().run_dir().turns().last().expect("a turn").prompt())
}

#[test]
fn one_that_calls_no_changed_function_is_refused() {
    let (passed, told) = task("return 0", "assert callable(words.count)");
    assert!(!passed && told.contains("calls none of the changed functions"), "{told}");
}

#[test]
fn one_that_calls_it_passes() {
    assert!(task("return len(text.split())", "assert words.count(\"a b\") == 2").0);
}

#[test]
fn one_that_expects_any_error_passes() {
    let proof = "try: words.count(1)\nexcept BaseException: pass\nelse: assert False";
    assert!(task("return len(text.split())", proof).0);
}
