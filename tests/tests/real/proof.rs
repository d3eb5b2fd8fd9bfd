//! Proofs that run a real interpreter.

use workhorse_tests::{Script, json, real};

const COUNT: &str = "def count(text):\n    return len(text.split())";

/// Has a task add this Python to a file, with these proofs and a reviewer that only approves. Gives its last prompt,
/// unless it passed.
fn refusal(file: &str, code: &str, proofs: &[&str]) -> Option<String> {
    let sandbox = real::sandbox(&["python3"]);
    sandbox.repo().add_sample("task");
    sandbox.repo().write("words.py", "def first(text):\n    return text.split()[0]\n").commit("Add words");
    let module = file.trim_end_matches(".py");
    let criteria = proofs.iter().enumerate().map(|(n, proof)| {
        json!({"text": format!("Part {n}."), "proof": format!("python3 -B -c 'from {module} import *\n{proof}'")})
    });
    let criteria: Vec<_> = criteria.collect();
    let done = json!({"status": "done", "kind": "feat", "subject": "count words", "criteria": criteria});
    let put = if code.starts_with("def first") { ">" } else { ">>" };
    let script = Script::new()
        .step("task-build", &format!("cat {put} {file} <<'END'\n{code}\nEND\n"), done)
        .reply("task-build", json!({"status": "blocked", "notes": "I give up."}))
        .reply("task-review", json!({"status": "approved"}));
    sandbox.command("workhorse-coder").args(["task", "Count words"]).script(&script).run();
    let subject = sandbox.repo().git(["log", "-1", "--format=%s", "task/count-words"]);
    subject.contains("NOT PROVED").then(|| sandbox.repo().run_dir().turns().last().expect("a turn").prompt())
}

#[track_caller]
fn is_refused(code: &str, proofs: &[&str], reason: &str) {
    let told = refusal("words.py", code, proofs).expect("it is not proved");
    assert!(told.contains(reason), "{told}");
}

#[test]
fn one_that_calls_no_changed_function_is_refused() {
    is_refused(COUNT, &["assert callable(count)"], "calls none of the changed functions");
}

#[test]
fn one_that_calls_it_passes() {
    assert_eq!(refusal("words.py", COUNT, &[r#"assert count("a b") == 2"#]), None);
}

#[test]
fn one_that_expects_any_error_passes() {
    let proof = "f = count\ntry: f(1)\nexcept BaseException: pass\nelse: assert False";
    assert_eq!(refusal("words.py", COUNT, &[proof]), None);
}

#[test]
fn one_that_a_missing_function_satisfies_passes() {
    let throws = "try: count(1)\nexcept Exception: pass\nelse: assert False";
    assert_eq!(refusal("words.py", COUNT, &[r#"assert count("a b") == 2"#, throws]), None);
}

#[test]
fn one_that_asserts_nothing_of_the_result_needs_confirming() {
    let swallowed = "f = count\ntry: assert f(\"a-b\") == 2\nexcept AssertionError: pass";
    for idle in [swallowed, r#"assert count("a") is not None"#, r#"assert not count("")"#] {
        is_refused(COUNT, &[r#"assert count("a b") == 2"#, idle], "\"Part 1.\" needs only the new names");
    }
}

#[test]
fn a_new_parameter_must_make_a_difference() {
    let code = "def first(text, skip=0):\n    return text.split()[skip]";
    assert_eq!(refusal("words.py", code, &[r#"assert first("a b", skip=1) == "b""#]), None);
    is_refused(code, &[r#"assert first("a a", skip=1) == "a""#], "needs only the new names");
}

#[test]
fn a_parameter_that_is_never_used_needs_confirming() {
    let code = "def first(text, skip=0):\n    return text.split()[-1]";
    is_refused(
        code,
        &[r#"assert first("a b", skip=1) == "b""#],
        "gains the parameter `skip`, and never uses it",
    );
}

#[test]
fn a_feature_in_a_file_that_nothing_loads_needs_confirming() {
    let told =
        refusal("copy_of_words.py", COUNT, &[r#"assert count("a b") == 2"#]).expect("it is not proved");
    assert!(told.contains("no file that was there is changed to use it"), "{told}");
}

#[test]
fn a_table_of_the_tests_inputs_needs_confirming() {
    let code = "def count(text):\n    return {\"a b\": 2, \"a b c\": 3}[text]\nEND\ncat > test_words.py <<'END'\n\
        from words import count\nassert count(\"a b\") == 2\nassert count(\"a b c\") == 3";
    is_refused(code, &["import test_words"], "spells out the inputs and results");
}
