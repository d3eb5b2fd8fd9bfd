//! `qa`'s repairs, and its last checks.

use serde_json::json;

use crate::proof::{BREAK, FIX, assessment, fixer, runs, sound_plan, triage};
use crate::stage::{SPEC, Stage, reply, step};

/// Implemented, with a plan that counts its runs and a triage that sends everything to the fixer.
fn ready() -> Stage {
    let stage = Stage::implemented();
    stage.on("plan-qa", [sound_plan()]).on("triage-qa", [triage("qa_fix", "code")]);
    stage
}

/// Makes the repository one service, with these lines of `agents.yml` for it.
fn declare(stage: &Stage, commands: &str) {
    let service = json!({"repo": "tally", "path": ".", "type": "cli", "plan_file": "plan.md"});
    stage.write(&format!("{SPEC}/plan-context.json"), &json!({"services": [service]}).to_string());
    stage.write("agents.yml", &format!("{}    {commands}\n", stage.read("agents.yml")));
}

#[test]
fn a_fix_is_judged_by_the_same_plan_run_again() {
    let stage = ready();
    stage.sh(BREAK);
    assert_eq!(stage.on("apply-qa-fixes", [fixer(FIX)]).finish("qa")["status"], "passed");
    assert_eq!(stage.asked()[2..], ["qa-story", "triage-qa", "apply-qa-fixes", "qa-story", "audit-qa"]);
    assert!(stage.tasks("apply-qa-fixes")[0].brief.contains("[6]"));
    assert_eq!(stage.status(), "QA fixes applied");
}

#[test]
fn a_fix_that_changes_nothing_asks_and_the_answer_is_applied() {
    let stage = ready();
    stage.sh(BREAK);
    stage.on("resolve-operator", [reply(json!({"decision": "answered", "answer": "I have no source."}))]);
    assert!(stage.on("apply-qa-fixes", [fixer(""), fixer(FIX)]).park("qa").contains("changed nothing"));
    stage.answer("It is the flag.");
    assert_eq!(stage.finish("qa")["status"], "passed");
    let fixes = stage.tasks("apply-qa-fixes");
    assert!(fixes[1].brief.contains("It is the flag."));
    assert_eq!((fixes[0].options.power, fixes[1].options.power), (Some("high"), Some("medium")));
}

#[test]
fn a_fix_that_breaks_the_tests_is_no_pass() {
    let stage = ready();
    stage.sh(BREAK);
    let careless = fixer(&format!("{FIX}; cp test.sh ../kept; echo 'exit 3' >> test.sh"));
    stage.on("apply-qa-fixes", [careless, fixer("cp ../kept test.sh")]).finish("qa");
    assert!(stage.tasks("apply-qa-fixes")[1].brief.contains("`sh test.sh` does not pass"));
}

#[test]
fn fixes_run_out_with_one_more_when_only_the_proof_falls_short() {
    for (class, fixes) in [("code", 3), ("evidence", 4)] {
        let stage = ready();
        stage.on("qa-story", [assessment("confirmed", "product")]).on("apply-qa-fixes", [fixer("")]);
        stage.on("triage-qa", [triage("rescope", class)]);
        let end = stage
            .finish_with("qa", &json!({"story": "count-words", "triage_scope_count": 2, "rigor": "full"}));
        assert_eq!((&end["spent"], stage.times("apply-qa-fixes")), (&json!({"fixes": fixes}), fixes));
    }
}

#[test]
fn a_change_that_cannot_be_mapped_ends_with_a_record_however_often_the_resolver_answers() {
    let stage = ready();
    stage.sh("echo '- code: `tally.sh`, `gone.js`' >> docs/features/tally/cli.md");
    let answer = json!({"decision": "answered", "answer": "Try again.", "grounded": [{"file": "README.md", "quote": "Counts things"}]});
    stage
        .on("repair-qa-context", [reply(json!({"status": "repaired"}))])
        .on("resolve-operator", [reply(answer)]);

    assert_eq!(stage.on("apply-qa-fixes", [fixer("")]).finish("qa")["status"], "exhausted");

    assert_eq!(stage.asked()[2..], ["repair-qa-context", "resolve-operator", "apply-qa-fixes"]);
    let record = stage.read(&format!("{SPEC}/qa.md"));
    assert!(record.starts_with("---\ntype: spec.qa\n"), "{record}");
    assert!(record.contains("3 QA-context repair") && record.contains("gone.js"), "{record}");
}

#[test]
fn the_same_blockers_get_no_second_setup_fix_and_an_answer_may_replan() {
    let stage = ready();
    stage.write("qa-stack.yml", "prepare: ['echo no database; exit 1']\n");
    let asked = stage.on("setup-fix", [reply(json!({"status": "ready"}))]).park("qa");
    assert!(asked.contains("prepare[0]") && asked.contains("no database"), "{asked}");
    assert_eq!(stage.asked(), ["plan-qa", "review-qa-plan", "setup-fix", "resolve-operator"]);

    stage.answer("SCOPE: epic\nWe have no database.");
    assert_eq!(stage.finish("qa"), json!({"status": "replan", "operator_notes": "We have no database."}));
}

#[test]
fn a_regression_fix_makes_the_proof_stale_and_the_stack_is_up_only_while_it_is_needed() {
    let stage = ready();
    declare(&stage, "regression: test -e ../up -a -e ../fixed");
    stage.write("qa-stack.yml", "launch: touch ../up\nstop: rm ../up\n");
    stage.on("fix-regression", [step("test ! -e ../up; touch ../fixed", json!({"notes": "fixed"}))]);

    assert_eq!(stage.finish("qa")["status"], "passed");
    assert_eq!(stage.asked()[3..], ["audit-qa", "fix-regression", "qa-story", "audit-qa"]);
    assert!(runs(&stage) == 2 && !stage.root().join("../up").exists());
}

#[test]
fn a_feedback_note_buys_one_pass_and_a_new_run() {
    let stage = ready();
    stage.write(&format!("{SPEC}/feedback.md"), "Print the unit too.\n");
    stage.on("apply-qa-fixes", [fixer("")]).finish("qa");
    assert!(stage.tasks("apply-qa-fixes")[0].brief.contains("Print the unit too."));
    assert_eq!((stage.times("apply-qa-fixes"), runs(&stage)), (1, 2));
}

#[test]
fn code_that_is_someone_elses_is_reported_on_and_never_fixed() {
    let placeholder = "echo 'const id = \"00000000-0000-0000-0000-000000000000\";' > id.js
        echo '- code: `tally.sh`, `id.js`' >> docs/features/tally/cli.md";
    for (fault, report, status) in [
        ("", "report-qa-dev-pass", "passed"),
        (BREAK, "report-qa-dev", "exhausted"),
        (placeholder, "report-qa-dev", "exhausted"),
    ] {
        let stage = ready();
        stage.sh(fault);
        // Cited by two nodes, the new file obliges neither.
        stage.sh(
            "test ! -e id.js || printf '\\n### id\\n\\n- code: `id.js`\\n' >> docs/features/tally/cli.md",
        );
        stage.on("triage-qa", [triage("rescope", "code")]).on(report, [reply(json!({"notes": "written"}))]);
        let end = stage.finish_with("qa", &json!({"story": "count-words", "target_env": "dev"}));
        assert_eq!((&end["status"], stage.times(report)), (&json!(status), 1), "{end}");
        assert_eq!(end["notes"].to_string().contains("id.js:1"), fault == placeholder, "{end}");
    }
}
