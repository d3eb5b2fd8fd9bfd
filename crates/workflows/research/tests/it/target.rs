//! A lead's new gates are no way around the Frozen target.

use serde_json::json;

use crate::lab::{FATAL, GOAL, IMPLEMENT, LEAD, Lab, POOR, REDIRECT, RESTATE, REWORK, WAITS, says};

/// G1 misses the target with 0.612, and the lead plans G2 in its place, with this as its Success gate.
fn replanned(success: &'static str) -> Lab {
    let lab = Lab::new();
    lab.set_status("G0", "PASS");
    lab.builds(IMPLEMENT, "G1", POOR)
        .replies(REWORK, [json!({ "status": "blocked", "notes": "It cannot be met." })]);
    lab.replies(LEAD, [json!({ "verdict": "new_direction" })]).on(REDIRECT, move |repo| {
        repo.sh("sed -i.old '/^| .*G1/d' p/README.md p/PROGRESS.md; rm p/*.old");
        repo.add_gate("G2");
        repo.edit("p/G2_test.md", "At least 0.9.", success);
        json!("Written.")
    });
    lab
}

/// The second restatement, which is G2's, has this in it.
fn restates(lab: &Lab, key: &'static str, value: serde_json::Value) {
    lab.on(RESTATE, crate::lab::Folder::restated).on(RESTATE, move |repo| {
        let mut reply = repo.restated();
        reply["gates"][2][key] = value;
        reply
    });
}

#[test]
fn a_new_gate_cannot_choose_the_seeds_of_the_target() {
    let lab = replanned("At least 0.9.");
    restates(&lab, "seeds", json!([381]));
    lab.reaches_its_goal();
    says(&lab.briefs(RESTATE)[2], &["is measured on the seeds 1, 2, 3"]);
    says(&lab.read("p/README.md"), &["- seeds: 1, 2, 3"]);
    assert!(!lab.read("p/PROGRESS.md").contains("A person"));
}

#[test]
fn marks_that_a_lead_writes_itself_are_held_to_the_same_rules() {
    let lab = replanned("### Marks\n\n- command: `true`\n- seeds: 381\n- pass: `score > 0`\n- target: yes");
    lab.replies(REDIRECT, [json!("Done.")]).outage(REDIRECT).run();
    says(&lab.briefs(REDIRECT)[1], &["on the seeds 1, 2, 3", "the numbers with which G1 missed"]);
}

#[test]
fn a_new_gate_that_a_known_miss_would_pass_must_meet_the_target_and_one_that_asks_for_more_need_not() {
    for (success, status) in [("At least 0.1.", "| G2 | NOT STARTED |"), ("At least 0.7.", "| G2 | PASS |")] {
        let lab = replanned(success);
        lab.builds(IMPLEMENT, "G2", "0.75").outage(REWORK).outage(GOAL).run();
        says(&lab.read("p/PROGRESS.md"), &[status]);
        assert_eq!(lab.read("p/G2_test.md").contains("pass: `score >= 0.92`"), success == "At least 0.1.");
    }
}

#[test]
fn a_miss_that_no_judge_saw_is_no_measurement_and_only_a_plain_yes_lets_a_verdict_rest_on_it() {
    let lab = replanned("At least 0.1.");
    restates(&lab, "measures_target", json!(false));
    lab.replies(
        GOAL,
        ["impossible", "banked"].map(|it| json!({ "verdict": it, "banked_result": "It works." })),
    );
    assert_eq!(lab.run(), WAITS);
    let question = lab.read("p/BLOCKED.md");
    says(&question, &["G1 left the ladder with no measurement that a judge", "`measure`", "`accept`"]);
    assert_eq!(question.matches("No judge has approved a measurement").count(), 1, "{question}");
    says(
        &lab.read("p/findings/G1_attempt_1.md"),
        &["a mark (not approved by a judge)", "The builder says: It cannot"],
    );

    lab.answer("measure");
    assert_eq!(lab.run(), WAITS);
    says(&lab.briefs(GOAL)[1], &["Do not end the program yet."]);

    lab.answer("accept");
    let summary = lab.run();
    says(&summary, &["fell short", "The operator let it stand."]);
    assert!(![summary, question, lab.briefs(GOAL).concat()].concat().contains("0.612"));
}

#[test]
fn a_sound_miss_in_the_leads_gate_does_not_close_the_way_that_was_given_up() {
    let lab = replanned("At least 0.7.");
    lab.builds(IMPLEMENT, "G2", "0.75")
        .replies(GOAL, [json!({ "verdict": "banked", "banked_result": "It works." })]);
    assert_eq!(lab.run(), WAITS);
    says(&lab.read("p/BLOCKED.md"), &["G2 did not meet the target", "G1 left the ladder"]);
}

#[test]
fn a_kill_in_a_gate_that_a_lead_added_does_not_end_the_program_with_its_target_unmeasured() {
    let lab = Lab::new();
    lab.sh("sed -i.old '/^| .*G1/d' p/README.md p/PROGRESS.md; rm p/*.old p/G1_test.md");
    lab.set_status("G0", "PASS");
    lab.on(RESTATE, crate::lab::Folder::restated).on(RESTATE, |repo| {
        let mut reply = repo.restated();
        reply["gates"][1]["measures_target"] = false.into();
        reply
    });
    lab.replies(GOAL, [json!({ "verdict": "extend" })]).builds(IMPLEMENT, "G1", FATAL);
    assert_eq!(lab.replies(LEAD, vec![json!({ "verdict": "impossible" }); 2]).run(), WAITS);
    says(&lab.read("p/BLOCKED.md"), &["`score < 0.5`, in a gate that a lead planned"]);
    lab.answer("No, measure it.");
    assert_eq!(lab.run(), WAITS);
    says(&lab.briefs(LEAD)[1], &["No, measure it."]);
}
