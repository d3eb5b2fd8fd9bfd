use serde_json::{Value, json};

use crate::stage::{QUESTION_FILE, SPEC, STORY, Stage, Step, reply, step};

fn planned(context: &str) -> Step {
    let write =
        format!("mkdir -p $SPEC; echo plan > $SPEC/plan.md; echo '{context}' > $SPEC/plan-context.json");
    step(&write, json!({"status": "done"}))
}

fn one_service(path: &str) -> String {
    json!({"services": [{"repo": "tally", "path": path, "type": "cli", "plan_file": "plan.md"}]}).to_string()
}

fn resolver(grounded: &Value) -> Step {
    reply(
        json!({"decision": "answered", "answer": "Use the root.", "grounded": grounded, "assumptions": ["a guess"]}),
    )
}

fn escalating() -> [Step; 1] {
    [reply(json!({"decision": "escalated", "answer": "Is a hyphenated word one word?"}))]
}

#[test]
fn a_plain_story_takes_three_turns_and_commits_nothing() {
    let stage = Stage::new();
    assert_eq!(stage.finish("dev"), json!({"status": "ready"}));
    assert_eq!(stage.asked(), ["plan-story", "check-code-reuse", "implement-plan"]);
    assert_eq!(stage.sh("git branch --show-current; git log --format=%s"), "count-words\nsample");
    assert!(stage.read(&format!("{SPEC}/plan.md")).starts_with("---\ntype: spec.plan\n"));
    assert!(stage.tasks("implement-plan")[0].brief.contains("`sh test.sh`"));
}

/// The sample, with this text in place of its story's criteria.
fn with_criteria(criteria: &str) -> Stage {
    let (stage, heading) = (Stage::new(), "## Acceptance Criteria");
    stage.write(STORY, &stage.read(STORY).replace(heading, &format!("{heading}\n\n{criteria}\n\n## Old")));
    stage
}

#[test]
fn a_story_with_no_criteria_costs_no_turn() {
    let stage = with_criteria("TBD");
    let refusal = stage.try_run("dev", &crate::stage::on_story("dev")).unwrap_err();
    assert!(format!("{refusal:#}").contains("Acceptance Criteria"), "{refusal:#}");
    assert!(stage.asked().is_empty());
}

#[test]
fn a_table_row_that_a_turn_deletes_is_put_back() {
    let stage = with_criteria("| File | Words |\n|---|---|\n| one | 1 |\n| empty | 0 |");
    let delete = format!("grep -v '^| empty' {STORY} > new; mv new {STORY}");
    stage.on("implement-plan", [stage.usual("implement-plan", &delete)]).finish("dev");
    assert!(stage.read(STORY).contains("- File: empty; Words: 0"));
}

#[test]
fn notation_is_fixed_without_a_turn() {
    let stage = Stage::new();
    let service =
        json!({"repo": "Tally", "path": ".", "type": "cli", "plan_file": format!("{SPEC}/plan.md")});
    let context = json!({"services": [service], "implementation_order": ["Tally::."], "note": "kept"});
    stage.on("plan-story", [planned(&context.to_string())]).finish("dev");

    let fixed: Value = serde_json::from_str(&stage.read(&format!("{SPEC}/plan-context.json"))).unwrap();
    assert_eq!(fixed["services"][0]["repo"], "tally");
    assert_eq!(fixed["services"][0]["plan_file"], "plan.md");
    assert_eq!((&fixed["implementation_order"], &fixed["note"]), (&json!(["tally::."]), &json!("kept")));
}

#[test]
fn an_unusable_plan_is_refined_before_anything_is_built() {
    let stranger = one_service(".").replace("tally", "other");
    for (broken, complaint) in [
        ("{", "not valid"),
        ("{}", "at least one"),
        (&stranger, "its repos are: tally"),
        (&one_service("../up"), "lead down"),
    ] {
        let stage = Stage::new();
        stage
            .on("plan-story", [planned(broken)])
            .on("refine-plan", [planned(&one_service("."))])
            .finish("dev");
        assert_eq!(stage.asked()[2..], ["refine-plan", "implement-plan"]);
        assert!(stage.tasks("refine-plan")[0].brief.contains(complaint), "{broken}");
    }
}

#[test]
fn reuse_findings_are_advice_that_runs_out() {
    let stage = Stage::new();
    let overlap =
        json!({"intended": "a counter", "existing": "tally.sh::count", "recommendation": "call it"});
    stage.on("check-code-reuse", [reply(json!({"status": "needs_rework", "findings": [overlap]}))]);
    stage.on("refine-plan", [reply(json!({"status": "done"}))]).finish("dev");
    assert_eq!((stage.times("check-code-reuse"), stage.times("refine-plan")), (2, 2));
    assert!(stage.tasks("refine-plan")[0].brief.contains("tally.sh::count"));
}

#[test]
fn a_resolver_that_always_answers_gets_three_turns_and_then_a_person_is_asked() {
    let stage = Stage::new();
    stage
        .on("plan-story", [planned(&one_service("nowhere"))])
        .on("refine-plan", [reply(json!({"status": "done"}))]);
    let asked = stage
        .on("resolve-operator", [resolver(&json!([{"file": "README.md", "quote": "Counts things"}]))])
        .park("dev");
    assert_eq!((stage.times("resolve-operator"), stage.times("refine-plan")), (3, 12));
    assert!(asked.contains("Block 4") && asked.contains("no such folder"), "{asked}");
}

#[test]
fn an_answer_with_no_source_goes_to_a_person() {
    let stage = Stage::new();
    stage.on("plan-story", [reply(json!({"status": "blocked", "summary": "Which separator?"}))]);
    let asked =
        stage.on("resolve-operator", [resolver(&json!([{"file": "made-up.md", "quote": "x"}]))]).park("dev");
    assert!(asked.contains("> Which separator?"), "{asked}");

    stage.answer("Any white space.");
    stage.on("refine-plan", [planned(&one_service("."))]).finish("dev");
    assert!(stage.tasks("refine-plan")[0].brief.contains("Any white space."));
    assert!(stage.read(QUESTION_FILE).starts_with("STATUS: CONSUMED"));
    assert_eq!((stage.times("plan-story"), stage.times("resolve-operator")), (1, 1));
}

#[test]
fn a_blocked_implementer_gets_the_answer() {
    let stage = Stage::new();
    let usual = stage.usual("implement-plan", "");
    stage.on("implement-plan", [reply(json!({"status": "blocked", "notes": "Hyphens?"})), usual]);
    stage.on("resolve-operator", escalating()).park("dev");
    stage.answer("One word.");
    stage.finish("dev");
    assert!(stage.tasks("implement-plan")[1].brief.contains("One word."));
}

#[test]
fn a_claim_of_fixed_does_not_turn_a_red_test_green() {
    let stage = Stage::new();
    stage.on("implement-plan", [stage.usual("implement-plan", "echo 'expect 9 words a' >> test.sh")]);
    stage.on("fix-lint", [reply(json!({"status": "fixed"}))]).on("resolve-operator", escalating());
    let asked = stage.park("dev");

    let fixes = stage.tasks("fix-lint");
    assert_eq!(fixes.len(), 2);
    assert!(fixes[0].session.is_none() && fixes[1].session.is_some(), "the attempts share a conversation");
    assert!(asked.contains("FAIL: words of 'a' is 1, not 9"), "{asked}");
}

#[test]
fn with_questions_off_a_block_ends_the_flow() {
    let stage = Stage::new();
    stage.on("plan-story", [reply(json!({"status": "blocked", "summary": "Which separator?"}))]);
    let end = stage.finish_with("dev", &json!({"story": "count-words", "operator_gates": false}));
    assert_eq!(end, json!({"status": "blocked", "why": "Which separator?"}));
}

#[test]
fn services_are_built_in_order_each_in_its_own_repo() {
    let stage = Stage::new();
    stage.write("../api/api.sh", "");
    stage.init(&stage.root().join("../api"));
    stage.write("../all.code-workspace", r#"{"folders": [{"path": "tally"}, {"path": "api"}]}"#);
    let service = |repo| json!({"repo": repo, "path": ".", "type": "cli", "plan_file": "plan.md"});
    let context = json!({"services": [service("tally"), service("api")], "implementation_order": ["api::."]});
    stage
        .on("plan-story", [planned(&context.to_string())])
        .on("implement-plan", [reply(json!({"status": "done"}))]);

    stage.finish_with("dev", &json!({"story": "count-words", "workspace_file": "../all.code-workspace"}));

    let dirs: Vec<_> = stage.tasks("implement-plan").into_iter().map(|task| task.dir).collect();
    assert_eq!(dirs, [stage.root().with_file_name("api"), stage.root()]);
    assert_eq!(stage.sh("git -C ../api branch --show-current"), "count-words");
}
