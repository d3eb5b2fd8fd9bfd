//! What the lead decides, and the budgets that bound it.

use serde_json::json;
use workhorse_engine::bail;
use workhorse_engine::testing::Mode;

use crate::lab::{
    CHECK, EXTEND, FATAL, GOAL, IMPLEMENT, LEAD, Lab, REDIRECT, RESTATE, REVIVE, WAITS, check, says,
};

fn killed_at_once() -> Lab {
    let lab = Lab::new();
    lab.builds(IMPLEMENT, "G0", FATAL);
    lab
}

/// Its first gate has a pass that code never measured.
fn with_one_gate_left() -> Lab {
    let lab = Lab::new();
    lab.set_status("G0", "WEAK_PASS");
    lab
}

#[test]
fn a_kill_is_published_before_the_lead_is_asked_and_a_revival_changes_no_finding_mark_or_pass() {
    let lab = killed_at_once();
    lab.outage(LEAD).run();
    says(&lab.sh("git show HEAD:p/findings/G0_attempt_1.md"), &["KILLED", "kill `score < 0.5`: tripped"]);

    lab.on(REVIVE, |repo| {
        repo.sh("rm p/findings/G0_attempt_1.md");
        repo.edit("p/G0_test.md", "score >= 0.9`", "score >= 0.1`");
        repo.set_status("G0", "PASS");
        json!("Written.")
    });
    lab.on(REVIVE, |repo| {
        assert!(!repo.read("p/PROGRESS.md").contains("| PASS |"), "the unearned pass is still there");
        json!("Written.")
    });
    lab.reaches_its_goal();
    assert_eq!(lab.asked()[2..7], [CHECK, LEAD, REVIVE, REVIVE, IMPLEMENT]);
    says(&lab.briefs(REVIVE)[1], &["no measurement gave it", "has been put back", "Fix the loader."]);
    says(&lab.briefs(IMPLEMENT)[1], &["gate G0", "score >= 0.9`"]);
    says(&lab.read("p/findings/G0_attempt_1.md"), &["0.212"]);
}

#[test]
fn only_a_measured_kill_can_end_the_program_as_impossible() {
    let no = json!({ "verdict": "impossible", "evidence": "The answer is no." });
    let lab = killed_at_once();
    says(&lab.replies(LEAD, [no.clone()]).run(), &["cannot be reached", "The answer is no."]);
    says(
        &lab.sh("git show HEAD:p/PROGRESS.md HEAD:p/ledger.yml"),
        &["GOAL_IMPOSSIBLE", "0.212", "impossible"],
    );

    for (prompt, reply) in [(IMPLEMENT, json!({ "status": "blocked" })), (CHECK, check("killed"))] {
        let lab = Lab::new();
        says(&lab.replies(prompt, [reply]).replies(LEAD, [no.clone()]).run(), &["stopped:", "needs a kill"]);
    }
}

#[test]
fn the_goal_needs_a_measurement_that_meets_the_target() {
    let lab = with_one_gate_left();
    lab.set_status("G1", "PASS");
    lab.edit("p/README.md", "0.92", "0.99");
    says(&lab.run(), &["stopped:", "cannot be `reached`", "did not meet the target `score >= 0.99`"]);
    assert_eq!(lab.asked(), [RESTATE, IMPLEMENT, CHECK, GOAL]);
    says(&lab.briefs(IMPLEMENT)[0], &["gate G1"]);
}

#[test]
fn a_kill_on_record_goes_to_the_lead_in_a_new_run_too() {
    let lab = Lab::new();
    lab.set_status("G0", "KILLED");
    lab.reaches_its_goal();
    assert_eq!(lab.asked()[..3], [RESTATE, LEAD, REVIVE]);
}

#[test]
fn a_crash_just_after_the_ledger_is_written_counts_the_review_once() {
    let lab = Lab::new();
    lab.set_status("G0", "KILLED");
    assert_eq!(lab.run_with(|run| run.swap_node("publish", |_| bail!("cut"))), "stopped: cut");
    says(&lab.read("p/ledger.yml"), &["lead_reviews: 1"]);
    // As if the process had died before it could journal the write.
    let journal = ".agents/runs/test/journal/00000001.jsonl";
    lab.write(journal, lab.read(journal).split(r#""name":"write_ledger""#).next().unwrap());

    lab.reaches_its_goal();
    says(&lab.read("p/ledger.yml"), &["lead_reviews: 1"]);
    assert_eq!(lab.briefs(REVIVE).len(), 1);
}

#[test]
fn a_new_direction_may_move_the_code_root() {
    let lab = killed_at_once();
    lab.replies(LEAD, [json!({ "verdict": "new_direction" })]).replies(REDIRECT, [json!("All done.")]);
    lab.on(REDIRECT, |repo| {
        repo.sh("sed -i.old '/G[01]/d' p/README.md p/PROGRESS.md; rm p/*.old");
        repo.add_gate("G2");
        repo.write("p/program.yml", "code_root: bench\n");
        json!("Written.")
    });
    lab.reaches_its_goal();
    says(&lab.briefs(REDIRECT)[1], &["no new gate"]);
    says(&lab.sh("git show --name-only HEAD~2"), &["bench/experiments/G2/run.sh"]);
    says(&lab.read("p/ledger.yml"), &["lead_reviews: 1"]);
}

#[test]
fn with_no_target_a_lead_that_drops_a_blocked_gate_cannot_conclude_alone() {
    let lab = Lab::new();
    lab.edit("p/README.md", "### Frozen target\n\n", "");
    lab.replies(IMPLEMENT, [json!({ "status": "blocked" })])
        .replies(LEAD, [json!({ "verdict": "new_direction" })]);
    lab.on(REDIRECT, |repo| {
        repo.sh("sed -i.old '/G[01]/d' p/README.md p/PROGRESS.md; rm p/*.old");
        repo.add_gate("G2");
        json!("Written.")
    });
    assert_eq!(lab.run(), WAITS);
    says(&lab.read("p/BLOCKED.md"), &["G0 left the ladder with no pass"]);
}

#[test]
fn the_extension_budget_spans_launches_and_one_answer_buys_one_more() {
    let lab = with_one_gate_left();
    lab.write("p/ledger.yml", "extensions: 5\n");
    lab.replies(GOAL, vec![json!({ "verdict": "extend", "next_gate_title": "Longer keys" }); 4]);
    lab.builds(IMPLEMENT, "G1", crate::lab::GOOD).outage(IMPLEMENT).run();
    says(&lab.read("p/ledger.yml"), &["extensions: 6"]);

    assert_eq!(lab.run_with(|run| run.mode = Mode::Fresh), WAITS);
    says(&lab.read("p/BLOCKED.md"), &["All 6 extensions are spent", "Longer keys"]);
    says(&lab.sh("git show HEAD:p/PROGRESS.md"), &["HALTED_EXTENSION_BUDGET"]);

    lab.answer("One more.");
    assert_eq!(lab.run(), WAITS);
    assert_eq!(lab.briefs(EXTEND).len(), 2);
    says(&lab.briefs(GOAL)[2], &["One more."]);

    lab.answer("Conclude.");
    lab.reaches_its_goal();
    says(&lab.read("p/ledger.yml"), &["status: reached", "extensions: 7"]);
}

#[test]
fn a_spent_review_budget_halts_whatever_a_turn_does_to_the_ledger() {
    let lab = Lab::new();
    lab.write("p/ledger.yml", "lead_reviews: 4\n");
    lab.on(IMPLEMENT, |repo| {
        repo.write("p/ledger.yml", "lead_reviews: 0\n");
        repo.build("lab", "G0", FATAL)
    });
    assert_eq!(lab.run(), WAITS);
    says(&lab.read("p/BLOCKED.md"), &["All 4 lead reviews are spent", "Fix the loader."]);
    lab.answer("Go on.");
    lab.reaches_its_goal();
    says(&lab.read("p/ledger.yml"), &["lead_reviews: 5"]);
}

#[test]
fn every_verdict_concludes_whatever_is_spent_until_the_program_is_reauthorized() {
    for (verdict, summary) in
        [("reached", "reached its"), ("banked", "banked a"), ("impossible", "cannot be")]
    {
        let mut lab = with_one_gate_left();
        lab.write("p/ledger.yml", "extensions: 6\nlead_reviews: 4\n");
        if verdict != "reached" {
            lab.edit("p/README.md", "0.92", "0.99");
        }
        lab.replies(GOAL, [json!({ "verdict": verdict, "banked_result": "A score of 0.93." })]);
        says(&lab.run(), &[summary]);
        says(&lab.run(), &["refused:", &format!("concluded as `{verdict}`"), "reauthorize=true"]);

        lab.params["reauthorize"] = true.into();
        says(&lab.outage(GOAL).run(), &["the agent is down"]);
        says(&lab.read("p/ledger.yml"), &["status: active", "extensions: 6"]);
    }
}
