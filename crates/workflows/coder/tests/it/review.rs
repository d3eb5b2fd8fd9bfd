use serde_json::{Value, json};

use crate::stage::{SPEC, Stage, Step, reply, step};

fn verdict(status: &str, severities: &[&str]) -> Step {
    let finding =
        |(at, severity)| json!({"id": format!("Finding {}", at + 1), "severity": severity, "issue": "wrong"});
    reply(
        json!({"status": status, "findings": severities.iter().enumerate().map(finding).collect::<Vec<_>>()}),
    )
}

fn resolving(findings: &Value, then: &str) -> Step {
    let resolution = json!({"status": "applied", "findings": findings});
    let resolve = format!("echo '# fixed' >> tally.sh; echo '{resolution}' > $SPEC/review-resolution.json");
    step(&format!("{resolve}\n{then}"), json!({"status": "applied"}))
}

fn showing(command: &str) -> Step {
    let finding = json!({"id": "Finding 1", "severity": "Major", "issue": "wrong", "command": command});
    reply(json!({"status": "needs_changes", "findings": [finding]}))
}

fn proved(id: &str) -> Value {
    json!({"id": id, "disposition": "addressed", "paths": ["tally.sh"]})
}

#[test]
fn proved_findings_need_no_second_review() {
    let stage = Stage::implemented();
    stage.on("review-implementation", [verdict("needs_changes", &["Major", "Minor"])]);
    stage.on("apply-review", [resolving(&json!([proved("Finding 1")]), "")]).finish("review");
    assert_eq!(stage.asked(), ["code-review", "code-reuse", "review-implementation", "apply-review"]);
    assert_eq!(stage.status(), "Review fixes applied");
}

#[test]
fn a_finding_whose_command_does_not_fail_costs_no_turn() {
    let stage = Stage::implemented();
    stage.on("review-implementation", [showing("sh tally.sh words README.md")]).finish("review");
    assert_eq!(stage.times("apply-review"), 0);
}

#[test]
fn a_finding_with_a_command_closes_only_once_that_passes_and_is_a_test() {
    let stage = Stage::implemented();
    let applied = |shell| step(shell, json!({"status": "applied"}));
    let fix =
        "sed 's/^    lines)/    bytes) flag=-c ;;\\\n    lines)/' tally.sh > ../new; mv ../new tally.sh";
    let test = "echo 'sh tally.sh bytes README.md' >> test.sh";
    stage.on("review-implementation", [showing("sh tally.sh bytes README.md")]);
    stage.on("apply-review", [resolving(&json!([proved("Finding 1")]), ""), applied(fix), applied(test)]);
    stage.finish("review");

    let briefs: Vec<_> = stage.tasks("apply-review").into_iter().map(|task| task.brief).collect();
    assert!(briefs[1].contains("usage: tally.sh"), "{}", briefs[1]);
    assert!(briefs[2].contains("no test fails without the fix"), "{}", briefs[2]);
    assert_eq!((stage.times("review-implementation"), stage.status().as_str()), (1, "Review fixes applied"));
}

#[test]
fn naming_a_file_that_has_not_changed_since_the_review_fixes_nothing() {
    let stage = Stage::implemented();
    let resolution = json!({"status": "applied", "findings": [proved("Finding 1")]});
    let claim =
        step(&format!("echo '{resolution}' > $SPEC/review-resolution.json"), json!({"status": "applied"}));
    stage.on("review-implementation", [verdict("needs_changes", &["Major"])]);
    assert!(stage.on("apply-review", [claim]).park("review").contains("tally.sh"));
}

#[test]
fn an_empty_or_contradictory_verdict_approves_nothing() {
    for bad in [reply(json!("")), verdict("approved", &["Major"]), verdict("needs_changes", &["Minor"])] {
        let stage = Stage::implemented();
        assert!(stage.on("review-implementation", [bad]).stop("review").contains("review-implementation"));
        assert_eq!(stage.status(), "Not started");
    }
}

#[test]
fn findings_without_proof_stay_open() {
    let no_image = json!({"id": "Finding 2", "disposition": "addressed", "artifacts": ["evidence/none.png"]});
    let strike_it = r#"echo '{"verdict": "Approved", "required": []}' > $SPEC/review.json"#;
    for (applier, reason) in [
        (reply(json!({"status": "applied"})), "there is no `review-resolution.json`"),
        (resolving(&json!([proved("Finding 1")]), strike_it), "has no entry"),
        (resolving(&json!([proved("Finding 1"), no_image]), ""), "evidence/none.png"),
    ] {
        let stage = Stage::implemented();
        stage.on("review-implementation", [verdict("needs_changes", &["Major", "Critical"])]);
        let asked = stage.on("apply-review", [applier]).park("review");
        assert_eq!(stage.times("apply-review"), 3);
        assert!(asked.contains("Finding 2") && asked.contains(reason), "{asked}");
        assert_eq!(stage.status(), "Reviewed");
    }
}

#[test]
fn an_earlier_rounds_resolution_settles_nothing() {
    let stage = Stage::implemented();
    stage.sh(&resolving(&json!([proved("Finding 1")]), "").run);
    stage.on("review-implementation", [verdict("needs_changes", &["Major"])]);
    assert!(
        stage.on("apply-review", [reply(json!({"status": "applied"}))]).park("review").contains("Finding 1")
    );
}

#[test]
fn a_fix_that_breaks_the_tests_is_open() {
    let stage = Stage::implemented();
    let fix = |then| resolving(&json!([proved("Finding 1")]), then);
    stage.on("review-implementation", [verdict("needs_changes", &["Major"])]);
    stage
        .on("apply-review", [fix("cp test.sh ../kept; echo 'exit 3' >> test.sh"), fix("cp ../kept test.sh")]);
    stage.finish("review");
    assert!(stage.tasks("apply-review")[1].brief.contains("`sh test.sh` does not pass"));
}

#[test]
fn a_blocked_finding_asks_and_the_answer_is_reviewed_afresh() {
    let stage = Stage::implemented();
    stage.on("review-implementation", [verdict("needs_changes", &["Major"]), verdict("approved", &[])]);
    stage
        .on("apply-review", [resolving(&json!([{"id": "Finding 1", "disposition": "blocked"}]), "")])
        .park("review");
    assert_eq!(stage.status(), "Blocked");

    stage.answer("Leave it as it is.");
    stage.finish("review");
    assert_eq!(stage.asked()[5..], ["apply-review", "code-review", "code-reuse", "review-implementation"]);
    assert!(stage.tasks("apply-review")[1].brief.contains("Leave it as it is."));
}

#[test]
fn a_feedback_note_buys_one_pass_and_no_new_budget() {
    let stage = Stage::implemented();
    stage.write(&format!("{SPEC}/feedback.md"), "Print the unit too.\n");
    let idle = reply(json!({"status": "applied"}));
    stage.on("review-implementation", [verdict("needs_changes", &["Major"])]);
    stage.on("apply-review", [resolving(&json!([proved("Finding 1")]), ""), idle]).park("review");

    let notes = stage.tasks("apply-review");
    assert!(notes[1].brief.contains("Print the unit too.") && !notes[1].brief.contains("spec.feedback"));
    assert_eq!((notes.len(), stage.times("review-implementation")), (1 + 1 + 2, 2));
    let note = stage.read(&format!("{SPEC}/feedback.md"));
    assert!(note.contains("STATUS: CONSUMED") && note.matches("type:").count() == 1, "{note}");
}

#[test]
fn with_no_story_a_branch_is_only_reported_on() {
    let stage = Stage::implemented();
    stage.sh("git switch -qc topic && git commit -qam words && git switch -q main");
    stage.on("review-implementation", [verdict("needs_changes", &["Major"])]);
    let end = stage.finish_with("review", &json!({"branch": "topic", "rigor": "full"}));
    assert_eq!((&end["verdict"], &end["required"]), (&json!("needs_changes"), &json!(1)));
    assert!(stage.tasks("code-review")[0].brief.contains("- `tally.sh`"));
    assert_eq!(stage.sh("git status --porcelain"), "");
}
