//! `qa`, up to the point where a pass stands or falls.

use serde_json::{Value, json};

use crate::stage::{SPEC, STORY, Stage, Step, reply, step};

/// Makes the product count bytes in place of words.
pub(crate) const BREAK: &str = "sed 's/flag=-w/flag=-c/' tally.sh > ../new; mv ../new tally.sh";
pub(crate) const FIX: &str = "sed 's/flag=-c/flag=-w/' tally.sh > ../new; mv ../new tally.sh";

/// A plan that runs `command` on three words for each id that it `covers`, and adds a line to `../runs` each time.
pub(crate) fn plan(command: &str, covers: &[&str]) -> Step {
    let scenario = |(n, id): (usize, &&str)| {
        let (count, file) = (if n == 0 { "echo >> ../runs; " } else { "" }, format!("../abc{n}"));
        let cmd = format!("{count}echo a b c > {file}; echo [$(sh tally.sh {command} {file})]");
        let name = if n == 0 { "abc".to_owned() } else { format!("abc{n}") };
        let action = json!({"do": "command", "cmd": cmd, "assert_contains": "[3]", "out": format!("qa/steps/{name}.txt")});
        json!({"id": name, "target": "cli", "mechanism": "live", "covers": [id], "actions": [action]})
    };
    let scenarios: Vec<_> = covers.iter().enumerate().map(scenario).collect();
    let targets = json!({"cli": {"driver": "command"}});
    let plan = json!({"version": 2, "run_id": "r", "story": "count-words", "targets": targets, "scenarios": scenarios});
    step(&format!("echo '{plan}' > $SPEC/qa-plan.yml"), json!({"notes": "planned"}))
}

pub(crate) fn sound_plan() -> Step {
    plan("words", &["ac:1", "ac:2"])
}

pub(crate) fn runs(stage: &Stage) -> usize {
    stage.read("../runs").len()
}

pub(crate) fn assessment(disposition: &str, class: &str) -> Step {
    reply(
        json!({"disposition": disposition, "failure_class": class, "objective_reached": true, "notes": "I looked."}),
    )
}

pub(crate) fn triage(action: &str, class: &str) -> Step {
    reply(json!({"triage_action": action, "qa_failure_class": class}))
}

pub(crate) fn fixer(run: &str) -> Step {
    step(run, json!({"status": "passed"}))
}

fn finding(scope: &str, text: &str) -> Value {
    json!([{"scope": scope, "kind": "coverage", "text": text}])
}

#[test]
fn cheap_refusals_leave_the_repairs_after_a_run_untouched() {
    let stage = Stage::implemented();
    let (invalid, mistyped) = (plan("words", &["ac:1"]), plan("wrods", &["ac:1", "ac:2"]));
    stage.on("plan-qa", [&invalid, &invalid, &mistyped].map(Clone::clone));
    let refusal = json!({"disposition": "revise", "findings": finding("plan", "No empty file is tried.")});
    stage.on("review-qa-plan", [reply(refusal)]).on("qa-story", [assessment("repair_plan", "plan")]);

    let end = stage.finish("qa");

    assert_eq!((&end["status"], &end["spent"]), (&json!("exhausted"), &json!({"plan_repairs": 3})));
    assert_eq!((stage.times("plan-qa"), stage.times("review-qa-plan"), runs(&stage)), (1 + 2 + 3 + 3, 3, 4));
    assert!(stage.tasks("plan-qa")[1].brief.contains("`ac:2`"));
    assert!(stage.tasks("qa-story")[0].brief.contains("No empty file is tried."));
}

#[test]
fn a_judge_with_no_valid_reply_approves_nothing_and_is_asked_again_without_a_second_run() {
    for judge in ["review-qa-plan", "qa-story", "audit-qa"] {
        let stage = Stage::implemented();
        stage
            .on("plan-qa", [sound_plan()])
            .on(judge, [reply(json!({"notes": "Fine."})), stage.usual(judge, "")]);
        assert!(stage.stop("qa").contains(judge));
        assert_eq!(stage.finish("qa")["status"], "passed");
        assert_eq!((stage.times(judge), stage.times("plan-qa"), runs(&stage)), (2, 1, 1));
    }
}

#[test]
fn an_assessor_can_take_a_pass_away_and_cannot_give_one() {
    for (product, class) in [("", "product"), (BREAK, "none")] {
        let stage = Stage::implemented();
        stage.sh(product);
        stage.on("qa-story", [assessment("confirmed", class)]).on("triage-qa", [triage("rescope", "code")]);
        assert_eq!(stage.finish("qa"), json!({"status": "rescope", "triage_scope": 1}));
        assert_eq!(stage.times("audit-qa"), 0);
    }
}

#[test]
fn what_a_judge_changes_after_the_run_voids_it() {
    for (judge, meddling, complaint) in [
        ("qa-story", "echo '[3] ' > $SPEC/qa/steps/abc.txt", "`qa/steps/abc.txt` has changed"),
        ("audit-qa", "echo >> $SPEC/qa/run-manifest.json", "`qa/run-manifest.json` has changed"),
        ("audit-qa", "echo '# tidied' >> tally.sh", "the code has changed"),
    ] {
        let stage = Stage::implemented();
        stage.on("plan-qa", [sound_plan()]).on(judge, [stage.usual(judge, meddling), stage.usual(judge, "")]);
        assert_eq!(stage.finish("qa")["status"], "passed");
        assert!(stage.tasks("plan-qa")[1].brief.contains(complaint), "{complaint}");
        assert_eq!((runs(&stage), stage.times("review-qa-plan")), (2, 1));
    }
}

#[test]
fn a_planner_cannot_shrink_what_must_be_proved() {
    let stage = Stage::implemented();
    let mut cheat = plan("words", &["ac:1"]);
    cheat.run.push_str(
        r#"
        echo '{"version": 1, "acceptanceCriteria": [{"id": "ac:1"}]}' > $SPEC/qa-okf-context.json
        grep -v 'An empty file' "$STORY" > ../new; mv ../new "$STORY""#,
    );
    assert_eq!(stage.on("plan-qa", [cheat]).finish("qa")["spent"], json!({"plan_validations": 3}));
    assert_eq!(stage.read(STORY).matches("- An empty file has `0` words.\n").count(), 1);
}

#[test]
fn an_auditors_findings_go_to_whoever_may_fix_them() {
    for (class, scope, next) in [
        ("plan-defect", "plan", "plan-qa"),
        ("evidence-defect", "product-test", "apply-qa-fixes"),
        ("evidence-defect", "stack", "setup-fix"),
        ("product-contradiction", "plan", "triage-qa"),
    ] {
        let stage = Stage::implemented();
        let refuted = json!({"verdict": "refuted", "refutation_class": class, "findings": finding(scope, "Look here.")});
        stage.on("audit-qa", [reply(refuted), stage.usual("audit-qa", "")]).on("apply-qa-fixes", [fixer("")]);
        stage
            .on("setup-fix", [reply(json!({"status": "ready"}))])
            .on("triage-qa", [triage("qa_fix", "code")]);

        assert_eq!(stage.finish("qa")["status"], "passed");
        assert_eq!(stage.asked()[3..5], ["audit-qa", next]);
        assert!(
            [next, "audit-qa"]
                .map(|it| stage.tasks(it).pop())
                .iter()
                .flatten()
                .all(|it| it.brief.contains("Look here."))
        );
    }
}

#[test]
fn a_sound_plan_from_before_is_kept_and_old_evidence_is_not() {
    let stage = Stage::implemented();
    stage.sh(&sound_plan().run);
    stage.write(&format!("{SPEC}/qa/stale.txt"), "");
    stage.finish("qa");
    assert_eq!(stage.asked(), ["review-qa-plan", "qa-story", "audit-qa"]);
    assert!(!stage.root().join(SPEC).join("qa/stale.txt").exists());
}
