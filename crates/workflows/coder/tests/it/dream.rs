//! `dream`, on real runs of `dev`.

use serde_json::{Value, json};

use crate::stage::{Stage, reply, step};

const LEDGER: &str = "docs/workflow-improvements.json";

/// Leaves a run in which the tests had to be repaired once.
fn leave_a_run(stage: &Stage, name: &str) {
    stage
        .on("implement-plan", [step("echo 'exit 1' >> test.sh", json!({"status": "done"}))])
        .on("fix-lint", [step("git checkout -q test.sh", json!({"status": "fixed"}))])
        .finish("dev");
    stage.sh(&format!("cd .agents/runs; mv test {name}; printf 'torn\\377{{' >> {name}/events.jsonl"));
}

fn dream(stage: &Stage, title: &str) -> Value {
    let proposal =
        json!({"layer": "base-prompt", "title": title, "detail": "Tests were\nred.", "impact": "low"});
    stage.on("dream-reflect", [reply(json!({"proposals": [proposal]}))]).finish_with("dream", &json!({}))
}

fn counts(dream: &Value) -> [&Value; 3] {
    [&dream["added"], &dream["bumped"], &dream["total"]]
}

#[test]
fn a_proposal_counts_once_for_each_run() {
    let stage = Stage::new();
    leave_a_run(&stage, "first");
    assert_eq!(counts(&dream(&stage, "Run the tests")), [1, 0, 1]);
    let brief = stage.tasks("dream-reflect")[0].brief.replace(char::is_whitespace, "");
    assert!(
        brief.contains(r#"{"step":"checks/start","visits":2}"#) && brief.contains(r#""fix-lint":1"#),
        "{brief}"
    );

    stage.sh("mv .agents/runs/test .agents/runs/second");
    assert_eq!(counts(&dream(&stage, "run  the TESTS")), [0, 0, 1]);
    assert!(stage.tasks("dream-reflect")[1].brief.contains("- Run the tests (base-prompt)"));
    assert!(stage.read(LEDGER).contains(r#""observed": 1"#));

    stage.write(LEDGER, &stage.read(LEDGER).replace(r#""open""#, r#""done", "owner": "me""#));
    stage.write("docs/.dream-improvements.inbox.json", r#"[{"layer": "weather", "title": "Buy a fan"}]"#);
    leave_a_run(&stage, "third");
    assert_eq!(counts(&dream(&stage, "Run the tests")), [1, 1, 2]);
    assert!(stage.read(LEDGER).contains(r#""owner": "me""#));
    assert_eq!(
        stage.sh("grep '^- ' docs/workflow-improvements.md; ls -A docs | grep inbox || true"),
        "- [ ] **Buy a fan** (infra, medium impact, seen 1×)\n- [x] **Run the tests** (base-prompt, low impact, seen 2×)"
    );
}

#[test]
fn a_corrupt_ledger_stops_the_run_before_its_turn_and_is_left_as_it_is() {
    let stage = Stage::new();
    leave_a_run(&stage, "first");
    stage.write(LEDGER, "[{");
    let ending = format!("{:?}", stage.try_run("dream", &json!({})).unwrap());
    assert!(ending.starts_with("Some(Stopped") && ending.contains(LEDGER), "{ending}");
    assert_eq!((stage.read(LEDGER).as_str(), stage.times("dream-reflect")), ("[{", 0));
}

#[test]
fn with_no_run_no_turn_is_taken() {
    let stage = Stage::new();
    let [refusal, same] =
        ["run_dir", "reflect_on"].map(|param| stage.try_run("dream", &json!({param: "docs"})).unwrap_err());
    assert_eq!(format!("{refusal:#}"), format!("{same:#}"));
    assert!(format!("{refusal:#}").contains("has no events"));
    assert_eq!(stage.finish_with("dream", &json!({}))["status"], "no_run");
    assert!(stage.asked().is_empty());
}
