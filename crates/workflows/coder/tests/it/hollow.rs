//! Proofs that hold, and prove nothing.

use serde_json::{Value, json};

use crate::queue::queued;
use crate::stage::{SPEC, Stage, Step, reply, step};

const WORDS: (&str, &str) = ("echo a b c > ../abc; echo [$(sh tally.sh words ../abc)]", "[3]");
const LINES: (&str, &str) = ("echo a > ../a; echo [$(sh tally.sh lines ../a)]", "[1]");
const NO_LINES: (&str, &str) = ("touch ../none; echo [$(sh tally.sh lines ../none)]", "[0]");
const GREP: (&str, &str) = ("grep words tally.sh", "flag=-w");

fn scenario(covers: &[&str], (cmd, wanted): (&str, &str)) -> Value {
    let id = covers.join("-").replace(':', "");
    let action =
        json!({"do": "command", "cmd": cmd, "assert_contains": wanted, "out": format!("qa/steps/{id}.txt")});
    json!({"id": id, "target": "cli", "mechanism": "live", "covers": covers, "actions": [action]})
}

fn writes(scenarios: &[Value]) -> Step {
    let targets = json!({"cli": {"driver": "command"}});
    let plan = json!({"version": 2, "run_id": "r", "story": "count-words", "targets": targets, "scenarios": scenarios});
    step(&format!("echo '{plan}' > $SPEC/qa-plan.yml"), json!({"notes": "planned"}))
}

fn each(first: (&str, &str), second: (&str, &str)) -> Step {
    writes(&[scenario(&["ac:1"], first), scenario(&["ac:2"], second)])
}

fn run(stage: &Stage) -> Value {
    stage.finish_with("default", &json!({"mode": "story", "story": "count-words", "rigor": "lean"}))
}

fn receipt(stage: &Stage) -> Value {
    serde_json::from_str(&stage.read(&format!("{SPEC}/qa-receipt.json"))).expect("a receipt")
}

/// What the plan's writer is told of this first draft, and how many audits the story took.
fn sent_back(draft: Step) -> (String, usize) {
    let stage = Stage::new();
    stage.on("plan-qa", [draft, stage.usual("plan-qa", "")]);
    run(&stage);
    (stage.tasks("plan-qa")[1].brief.clone(), stage.times("audit-qa"))
}

#[test]
fn one_scenario_does_not_prove_two_criteria() {
    let (brief, audits) = sent_back(writes(&[scenario(&["ac:1", "ac:2"], WORDS)]));
    assert!(brief.contains("`ac:2` has no scenario of its own") && audits == 1, "{brief}");
}

#[test]
fn neither_do_two_copies_of_it() {
    assert!(sent_back(each(WORDS, WORDS)).0.contains("the very same proof as `ac:1`"));
}

#[test]
fn a_proof_that_reads_the_changed_code_is_sent_back() {
    assert!(
        sent_back(each(WORDS, GREP)).0.contains("`ac:2` holds when the code keeps its text and cannot run")
    );
}

#[test]
fn a_proof_that_needs_no_file_is_sent_back() {
    assert!(sent_back(each(WORDS, ("echo ok", "ok"))).0.contains("`ac:2` holds when every file"));
}

#[test]
fn a_plan_that_held_before_the_change_is_sent_back_though_the_auditor_approves() {
    assert!(sent_back(each(LINES, NO_LINES)).0.contains("No criterion's proof needs the changed code"));
}

#[test]
fn work_that_changes_no_behaviour_passes_once_the_auditor_confirms_that() {
    let stage = Stage::new();
    let confirms =
        reply(json!({"verdict": "stands", "refutation_class": "none", "story_asks_for_that": true}));
    stage.on("plan-qa", [each(LINES, NO_LINES)]).on("audit-qa", [confirms]);
    run(&stage);
    assert!(stage.tasks("audit-qa")[0].brief.contains("## To confirm"));
}

#[test]
fn a_criterion_that_stays_as_it_was_is_said_to() {
    let stage = Stage::new();
    stage.on("plan-qa", [each(WORDS, NO_LINES)]);
    assert!(run(&stage)["notes"].to_string().contains("`ac:2` holds without the change too"));
    assert_eq!(receipt(&stage)["without_change"]["criteria"], json!({"ac:1": "fails", "ac:2": "holds"}));
}

#[test]
fn a_hunk_that_nothing_notices_goes_to_the_auditor_and_into_the_receipt() {
    let stage = Stage::new();
    run(&stage);
    // The usage line, which no test or scenario reads.
    assert_eq!(receipt(&stage)["without_change"]["unchecked"], json!(["tally.sh:6"]));
    assert!(stage.tasks("audit-qa")[0].brief.contains("`tally.sh:6`"));
}

#[test]
fn a_pass_does_not_rest_on_the_users_uncommitted_file() {
    let stage = Stage::new();
    stage.write("mine.sh", "");
    let needs_it = "git checkout test.sh; sed -i.old 's|words) |words) . ./mine.sh; |' tally.sh; rm *.old";
    stage.on("implement-plan", [stage.usual("implement-plan", needs_it)]);
    stage.on("apply-qa-fixes", [step("exit 1", json!({}))]).stop("default");
    assert!(stage.tasks("apply-qa-fixes")[0].brief.contains("not on the commit"));
    assert_eq!(stage.times("audit-qa"), 0);
}

#[test]
fn the_branch_does_not_move_to_a_commit_that_a_hook_broke() {
    let stage = Stage::new();
    stage.write(".git/hooks/pre-commit", "#!/bin/sh\necho 'exit 1' >> tally.sh; git add tally.sh\n");
    stage.sh("chmod +x .git/hooks/pre-commit");
    stage.on("apply-qa-fixes", [step("exit 1", json!({}))]).stop("default");
    assert!(stage.tasks("apply-qa-fixes")[0].brief.contains("`sh test.sh` does not pass"));
    assert_eq!(stage.sh("git log --oneline main.."), "");
}

#[test]
fn a_story_must_not_break_an_earlier_one_of_its_epic() {
    let stage = queued(&["0001-cart add remove"]);
    stage.on("implement-plan", [stage.usual("implement-plan", "[ $story = add ] || rm notes/add.md")]);
    stage.on("apply-qa-fixes", [step("git checkout HEAD notes/add.md", json!({"status": "passed"}))]);
    assert_eq!(stage.finish_with("default", &json!({"rigor": "lean"}))["stories"], 2);
    assert!(stage.tasks("apply-qa-fixes")[0].brief.contains("The story `add` has passed"));
}
