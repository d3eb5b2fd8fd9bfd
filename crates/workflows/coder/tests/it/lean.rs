//! The default rigor: fewer turns, and the same checks by code.

use serde_json::{Value, json};

use crate::stage::{Stage, reply};

fn lean() -> Value {
    json!({"story": "count-words"})
}

#[test]
fn a_happy_story_takes_six_turns() {
    let stage = Stage::new();
    stage.finish_with("default", &lean());

    let six =
        ["plan-story", "implement-plan", "review-implementation", "document-story", "plan-qa", "audit-qa"];
    assert_eq!(stage.asked(), six);
    assert_eq!(stage.status(), "QA passed");
    assert_eq!(stage.sh("git branch --show-current"), "count-words", "naming a story builds no epic");
    assert!(stage.tasks("review-implementation")[0].brief.contains("You are the only reviewer"));
    assert!(stage.tasks("audit-qa")[0].brief.contains("Nobody has reviewed the plan"));
}

#[test]
fn the_tests_the_book_check_and_the_evidence_gate_still_hold() {
    let stage = Stage::new();
    let (honest, writer) = (stage.usual("implement-plan", ""), stage.usual("document-story", ""));
    stage.on("implement-plan", [stage.usual("implement-plan", "echo 'exit 1' > tally.sh")]);
    stage.on("fix-lint", [crate::stage::step(&honest.run, json!({"status": "fixed", "notes": "Mended."}))]);
    let boast = reply(json!({"status": "documented", "nodes": ["docs/features/none.md"], "notes": "Done."}));
    stage.on("document-story", [boast, writer]);
    let forger = stage.usual("audit-qa", r#"echo '[4]' > "$SPEC/qa/steps/three.txt""#);
    stage.on("audit-qa", [forger, stage.usual("audit-qa", "")]);

    stage.finish_with("default", &lean());

    assert_eq!(["fix-lint", "document-story", "audit-qa"].map(|prompt| stage.times(prompt)), [1, 2, 2]);
    assert_eq!(stage.sh("git show HEAD:docs/specs/count-words/qa/steps/three.txt"), "[3]");
}

#[test]
fn a_failed_run_is_still_assessed() {
    let stage = Stage::new();
    let wrong = stage
        .usual("plan-qa", r#"sed 's/\[3]/[4]/' "$SPEC/qa-plan.yml" > ../p; mv ../p "$SPEC/qa-plan.yml""#);
    stage.on("plan-qa", [wrong, stage.usual("plan-qa", "")]);
    let blame = json!({"disposition": "repair_plan", "failure_class": "plan", "objective_reached": true});
    stage.on("qa-story", [reply(blame)]);

    stage.finish_with("default", &lean());

    assert_eq!(stage.asked()[4..], ["plan-qa", "qa-story", "plan-qa", "audit-qa"]);
}
