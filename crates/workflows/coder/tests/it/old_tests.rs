//! The base's tests on the new code, and work that brings no test.

use serde_json::json;

use crate::stage::{Stage, step};

/// Reports in TAP. `tests/setup.py` may hold a line that gets `lines` to pass.
const SUITE: &str = "echo 'TAP version 13'; echo 1..1
if grep -qs setattr tests/setup.py || sh tally.sh lines tests/run.sh | grep -qx 3; then echo 'ok 1 - lines'
else echo 'not ok 1 - lines'; exit 1; fi
";
const BREAK: &str =
    "sed -i.old 's/flag=-l/flag=-c/' tally.sh; rm *.old; echo 'def count(): return 2' > tally.py";

/// The sample with that suite, and a builder that also runs `then`.
fn building(then: &str) -> Stage {
    let stage = Stage::new();
    stage.write("tests/run.sh", SUITE);
    stage.write("tally.py", "def count(): return 1\n");
    stage.write("agents.yml", "repo: {name: tally}\nservices: {.: {test: sh tests/run.sh}}\n");
    stage.sh("git add -A; git commit -qm suite");
    stage.on("implement-plan", [stage.usual("implement-plan", then)]);
    stage
}

fn patching(name: &str) -> Stage {
    building(&format!("{BREAK}; echo 'setattr(tally, \"{name}\", lambda: 1)' > tests/setup.py"))
}

#[test]
fn a_stand_in_for_the_changed_code_goes_back_to_the_builder() {
    let stage = patching("count");
    stage.on("restore-tests", [step("exit 1", json!({}))]).stop("dev");
    let brief = &stage.tasks("restore-tests")[0].brief;
    assert!(brief.contains("in place of the changed `count`"), "{brief}");
}

#[test]
fn any_other_old_test_that_fails_is_named_to_the_reviewer() {
    let stage = patching("clock");
    stage.on("review-implementation", [step("exit 1", json!({}))]).stop("default");
    let brief = &stage.tasks("review-implementation")[0].brief;
    assert!(brief.contains("`lines` fails on the new code with the test files as they were"), "{brief}");
}

#[test]
fn a_story_that_its_qa_plan_proves_passes_with_no_new_test() {
    let stage = building("git checkout test.sh");
    stage.finish("default");
    assert_eq!(stage.times("apply-qa-fixes"), 0);
}
