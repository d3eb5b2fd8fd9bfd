//! The checks on the code as it was, and what they mean for the work.

use serde_json::json;
use workhorse_engine::testing::Ending;

use crate::stage::{Stage, step};

const QUESTION: &str = ".agents/runs/test/start-context.md";
/// Reports in TAP. Each file in `cases/` is a test, and passes if the shell says so.
const SUITE: &str = "echo 'TAP version 13'; n=0; red=0
for case in cases/*; do
    n=$((n + 1))
    if grep -qx \"$case\" skipped 2>/dev/null; then echo \"ok $n - $case # SKIP\"
    elif sh \"$case\"; then echo \"ok $n - $case\"
    else echo \"not ok $n - $case\"; red=1; fi
done
echo \"1..$n\"; exit $red
";

/// The sample after `shell` has run in it, committed.
fn after(shell: &str) -> Stage {
    let stage = Stage::new();
    stage.sh(&format!("{shell}\ngit add -A; git commit -q --allow-empty -m before"));
    stage
}

/// The sample with a suite that names its tests: one that passes, and `other`.
fn with_suite(other: &str) -> Stage {
    let stage = Stage::new();
    stage.write("run", &format!("#!/bin/sh\n{SUITE}"));
    stage.write("cases/lines", "[ $(sh tally.sh lines cases/lines) = 1 ]\n");
    stage.write("cases/other", other);
    stage.write("agents.yml", "repo: {name: tally}\nservices: {.: {test: ./run}}\n");
    stage.sh("chmod +x run; git add -A; git commit -qm suite");
    stage
}

fn lean() -> serde_json::Value {
    json!({"mode": "story", "story": "count-words", "rigor": "lean", "operator_mode": "human"})
}

#[track_caller]
fn summary(stage: &Stage) -> String {
    match stage.try_run("default", &lean()).expect("a run") {
        Some(Ending::Done { summary, .. }) => summary,
        other => panic!("after {:?} the run is not done: {other:?}", stage.asked()),
    }
}

#[track_caller]
fn asked_first(stage: &Stage) -> String {
    assert!(stage.try_run("default", &lean()).expect("a run").is_none());
    assert_eq!(stage.asked(), [""; 0]);
    stage.read(QUESTION)
}

fn answer(stage: &Stage, text: &str) {
    let answered = stage.read(QUESTION).replacen("AWAITING_OPERATOR", "ANSWERED", 1);
    stage.write(QUESTION, &format!("{answered}\n{text}\n"));
}

/// The brief of the repair that follows this addition to the story's work.
fn repair_after(stage: &Stage, prompt: &str, shell: &str) -> String {
    stage
        .on("implement-plan", [stage.usual("implement-plan", shell)])
        .on(prompt, [step("exit 1", json!({}))]);
    assert!(matches!(stage.try_run("default", &lean()), Ok(Some(Ending::Stopped(_)))), "{:?}", stage.asked());
    stage.tasks(prompt)[0].brief.clone()
}

#[test]
fn a_test_that_fails_already_is_named_and_holds_nothing_up() {
    let stage = with_suite("false");
    assert!(summary(&stage).contains("before this change, and has them still: `cases/other`"));
    assert!(stage.tasks("implement-plan")[0].brief.contains("not yours to fix: `cases/other`"));
}

#[test]
fn an_old_failure_stays_old_when_its_file_is_moved() {
    let stage = with_suite("false");
    let moves = "mv cases/other cases/moved; sed -i.old 's/flag=-l/exit/' tally.sh";
    let brief = repair_after(&stage, "fix-lint", moves);
    assert!(brief.contains("because of the change: `cases/lines`."), "{brief}");
    assert!(brief.contains("may stay: `cases/moved`"), "{brief}");
}

#[test]
fn an_old_failure_hides_no_new_one() {
    let brief = repair_after(&with_suite("false"), "fix-lint", "sed -i.old 's/flag=-l/exit/' tally.sh");
    assert!(brief.contains("because of the change: `cases/lines`"), "{brief}");
}

#[test]
fn a_failure_that_passes_when_run_again_is_reported_and_costs_no_turn() {
    let stage = with_suite("! grep -q words tally.sh || test -e ../warm || ! touch ../warm");
    stage.on("fix-lint", [step("exit 1", json!({}))]);
    assert!(summary(&stage).contains("is flaky. `cases/other`"));
}

#[test]
fn a_test_that_is_switched_off_from_afar_is_put_back() {
    let brief = repair_after(&with_suite("true"), "restore-tests", "echo cases/other > skipped");
    assert!(brief.contains("`cases/other` passed before this work, and no longer runs"), "{brief}");
}

#[test]
fn a_test_of_the_works_own_is_guarded_once_a_check_has_run_it() {
    let stage = Stage::new();
    let test = "printf 'def test_words():\\n    assert tally(\"words\") == 3\\n' > test_words.py; echo 'exit 1' >> test.sh";
    stage.on(
        "fix-lint",
        [step("rm test_words.py; sed -i.old '$d' test.sh; rm *.old", json!({"status": "fixed"}))],
    );
    assert!(repair_after(&stage, "restore-tests", test).contains("-def test_words():"));
}

#[test]
fn the_base_is_run_once_for_its_tree() {
    let stage = after(
        "echo 'grep -q words tally.sh || echo >> \"$LOG\"' | sed \"s|\\$LOG|$PWD/../on-base|\" >> test.sh",
    );
    stage.on("plan-story", [step("exit 1", json!({}))]);
    for _ in 0..2 {
        stage.stop("default");
        stage.sh("rm -r .agents/runs");
    }
    assert_eq!(stage.read("../on-base"), "\n");
}

#[test]
fn tests_with_no_command_are_asked_about_first_and_the_answer_stays_the_users() {
    let stage = after(
        "echo 'repo: {name: tally}' > agents.yml; mkdir tests; echo 'it(1)' > tests/a.test.js; git mv test.sh check",
    );
    assert!(asked_first(&stage).contains(r#"services: {".": {test: COMMAND}}"#));

    stage.sh("echo 'services: {.: {test: sh check}}' >> agents.yml");
    answer(&stage, "done");
    stage.on(
        "implement-plan",
        [step(
            "sed -i.old -e '/lines) flag/{p;s/lines/words/;s/-l/-w/;}' tally.sh; rm *.old",
            json!({"status": "done"}),
        )],
    );
    summary(&stage);
    assert_eq!(stage.sh("git status --porcelain"), " M agents.yml");
}

#[test]
fn a_command_that_cannot_start_is_asked_about_first() {
    let question = asked_first(&after("echo 'services: {.: {test: no-such-runner}}' > agents.yml"));
    assert!(question.contains("`no-such-runner`") && question.contains("cannot start"), "{question}");
}

#[test]
fn making_a_red_suite_green_can_be_the_work() {
    let stage = after("echo 'grep -q words tally.sh' >> test.sh");
    assert!(asked_first(&stage).contains("fails already"));
    answer(&stage, "accept");
    summary(&stage);
}

#[test]
fn a_hook_that_refuses_our_messages_is_found_first() {
    let stage = Stage::new();
    stage.write(
        ".git/hooks/commit-msg",
        "#!/bin/sh\ngrep -q JIRA- \"$1\" || { echo name a ticket; exit 1; }\n",
    );
    stage.sh("chmod +x .git/hooks/commit-msg");
    assert!(asked_first(&stage).contains("name a ticket"));
}

#[test]
fn a_service_that_the_plan_leaves_out_is_checked_if_the_work_touches_it() {
    let stage = after(
        "mkdir billing; echo 'echo 7' > billing/rate.sh; echo '  billing: {test: sh rate.sh | grep 7}' >> agents.yml",
    );
    let brief = repair_after(&stage, "fix-lint", "echo 'echo 0' > billing/rate.sh");
    assert!(brief.contains("tally/billing"), "{brief}");
}

#[test]
fn a_file_that_git_ignores_does_not_answer_for_the_commit() {
    let stage = after("echo lib/ > .gitignore");
    let brief = repair_after(&stage, "fix-lint", "mkdir lib; touch lib/x.sh; echo '. lib/x.sh' >> tally.sh");
    assert!(brief.contains("nothing that git ignores: `lib`"), "{brief}");
}

#[test]
fn a_suite_that_lacks_a_submodule_says_how_to_get_it() {
    let stage = after(
        "git init -q ../data; touch ../data/cases; git -C ../data add .
        git -C ../data -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm data
        git -c protocol.file.allow=always submodule add -q ../data data; echo 'cat data/cases' >> test.sh",
    );
    stage.sh("git submodule deinit -q data");
    assert!(stage.try_run("default", &lean()).expect("a run").is_none());
    assert!(stage.read(QUESTION).contains("git submodule update --init"));
}
