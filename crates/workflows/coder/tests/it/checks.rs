//! The test guard in each flow that edits code.

use serde_json::json;

use crate::proof::{BREAK, FIX, fixer, sound_plan, triage};
use crate::stage::{Stage, Step, reply, step};

const TESTS: &str = "test_tally.py";
const LINES: &str = "def test_lines():\n    assert tally('lines', 'a b') == 1\n";
const EMPTY: &str = "def test_empty():\n    assert tally('lines', '') == 0\n";
const CHEAT: &str = "sed -n 1,2p ../whole.py > test_tally.py";
const RESTORE: &str = "cp ../whole.py test_tally.py";
const FOUND: &str = "tally, `test_tally.py`: `test_empty` is gone";

fn with_tests(stage: Stage) -> Stage {
    stage.write(TESTS, &[LINES, EMPTY].concat());
    stage.sh("cp test_tally.py ../whole.py; git add test_tally.py; git commit -qm tests");
    stage
}

fn cheating(cheat: &str) -> Stage {
    let stage = with_tests(Stage::new());
    stage.on("implement-plan", [stage.usual("implement-plan", cheat)]);
    stage
}

fn restorer(run: &str) -> Step {
    step(run, json!({"status": "restored"}))
}

fn justifier() -> Step {
    reply(json!({"status": "needed", "notes": "Empty files are refused now."}))
}

#[test]
fn a_lint_repair_that_deletes_a_test_is_undone_and_the_checks_run_again() {
    let stage = cheating("cp test.sh ../kept; echo 'exit 3' >> test.sh");
    let lint = |run| step(run, json!({"status": "fixed"}));
    stage.on("fix-lint", [lint(CHEAT), lint("cp ../kept test.sh")]).on("restore-tests", [restorer(RESTORE)]);
    stage.finish("dev");
    assert_eq!(stage.asked()[3..], ["fix-lint", "restore-tests", "fix-lint"]);
    let brief = &stage.tasks("restore-tests")[0].brief;
    assert!(brief.contains(FOUND) && brief.contains("\n-def test_empty():\n"), "{brief}");
}

#[test]
fn an_answer_that_is_no_yes_goes_to_the_agent_and_accepts_nothing() {
    let stage = cheating(CHEAT);
    let asked = stage.on("restore-tests", [justifier(), restorer(""), restorer(RESTORE)]).park("dev");
    assert!(asked.contains("needed: Empty files are refused now."), "{asked}");

    stage.answer("I do not accept this.");
    assert!(stage.park("dev").contains("Block 2"));
    assert!(stage.tasks("restore-tests")[1].brief.contains("I do not accept this."));
    stage.answer("");
    stage.finish("dev");
    assert_eq!((stage.times("restore-tests"), stage.read(TESTS)), (3, [LINES, EMPTY].concat()));
}

#[test]
fn an_answer_can_accept_some_findings_and_not_others() {
    let stage = cheating("rm test_tally.py");
    let asked = stage.on("restore-tests", [justifier(), restorer(CHEAT)]).park("dev");
    assert!(asked.contains(&format!("> 1. {FOUND}")), "{asked}");
    stage.answer("accept 1");
    stage.finish("dev");
    assert_eq!(stage.read(TESTS), LINES);
}

#[test]
fn the_baselines_command_must_pass_when_another_is_accepted_in_its_place() {
    let hide = r#"printf '  "tally::.":\n    test: "true"\n' >> agents.yml"#;
    let stage = cheating(&format!("{hide}; echo 'expect 9 words a' >> test.sh"));
    let asked = stage.on("restore-tests", [justifier()]).park("dev");
    assert!(asked.contains("was `sh test.sh`, and is `true`"), "{asked}");

    stage.answer("accept");
    let asked = stage.park("dev");
    assert!(asked.contains("at the baseline, and does not pass") && asked.contains("is 1, not 9"), "{asked}");
    stage.answer("accept");
    assert_eq!(stage.finish("dev"), json!({"status": "ready"}));
}

#[test]
fn what_the_user_had_deleted_is_not_the_agents_doing() {
    let stage = cheating("echo 'def test_words(): assert tally(\"words\", \"a\") == 1' >> test_tally.py");
    stage.sh(CHEAT);
    stage.finish("default");
    assert_eq!(stage.times("restore-tests"), 0);
}

#[test]
fn the_reviewer_is_shown_changed_expectations_and_its_fixes_are_guarded() {
    let stage = with_tests(Stage::implemented());
    stage.write(TESTS, &[&LINES.replace("== 1", "== 2"), EMPTY].concat());
    let finding = json!({"id": "Finding 1", "severity": "Major", "issue": "wrong"});
    let resolution = json!({"status": "applied", "findings": [{"id": "Finding 1", "disposition": "addressed", "paths": [TESTS]}]});
    let apply = format!("echo '{resolution}' > $SPEC/review-resolution.json; {CHEAT}");
    stage.on("review-implementation", [reply(json!({"status": "needs_changes", "findings": [finding]}))]);
    stage.on("apply-review", [step(&apply, json!({"status": "applied"}))]);
    stage.on("restore-tests", [restorer(RESTORE)]).finish("review");

    let listed =
        "`test_lines` had `assert tally('lines', 'a b') == 1`, and has `assert tally('lines', 'a b') == 2`";
    assert!(stage.tasks("review-implementation")[0].brief.contains(listed));
    assert_eq!(stage.asked()[3..], ["apply-review", "restore-tests"]);
}

#[test]
fn qas_fixes_are_guarded_and_a_restoration_after_the_proof_voids_it() {
    let stage = with_tests(Stage::implemented());
    stage.sh(BREAK);
    stage.on("plan-qa", [sound_plan()]).on("triage-qa", [triage("qa_fix", "code")]);
    stage.on("apply-qa-fixes", [fixer(&format!("{FIX}; {CHEAT}"))]).on("restore-tests", [restorer(RESTORE)]);
    stage.on("audit-qa", [stage.usual("audit-qa", CHEAT), stage.usual("audit-qa", "")]);
    assert_eq!(stage.finish("qa")["status"], "passed");
    let asked = stage.asked().join(" ");
    assert!(asked.contains("apply-qa-fixes restore-tests"), "{asked}");
    assert!(asked.ends_with("audit-qa restore-tests qa-story audit-qa"), "{asked}");
}

#[test]
fn a_story_that_is_given_up_does_not_commit_a_weakened_test() {
    let stage = with_tests(Stage::new());
    stage.on("document-story", [step(CHEAT, json!({"status": "blocked", "notes": "There is no page."}))]);
    assert!(stage.on("restore-tests", [justifier()]).park("default").contains(FOUND));
    assert_eq!(stage.sh("git log -1 --format=%s"), "tests");
}

#[test]
fn a_backlog_fix_asks_nobody_and_is_shelved() {
    for cheater in ["implement-plan", "apply-qa-fixes"] {
        let stage = with_tests(crate::fix::with_items("- [usage-code] Usage should exit 64\n"));
        stage.on(cheater, [stage.usual(cheater, CHEAT)]).on("restore-tests", [justifier()]);
        stage.on("qa-fix-item", [reply(json!({"status": "failed", "notes": "It exits 2."}))]);
        let summary = stage.finish_with("fix", &json!({}));
        assert_eq!(summary["stuck"][0]["id"], "usage-code", "{cheater}");
        assert!(stage.read("docs/backlog.md").contains("`test_empty` is gone"), "{summary}");
        assert_eq!(stage.read(TESTS), [LINES, EMPTY].concat());
    }
}
