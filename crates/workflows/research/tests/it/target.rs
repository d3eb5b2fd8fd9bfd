//! A lead's new gates are no way around the Frozen target.

use serde_json::json;

use crate::lab::{GOAL, IMPLEMENT, LEAD, Lab, POOR, REDIRECT, RESTATE, REWORK, says};

/// G1 misses the target with 0.612, and the lead plans G2 in its place, with this as its Success gate.
fn replanned(success: &'static str) -> Lab {
    let lab = Lab::new();
    lab.set_status("G0", "PASS");
    lab.builds(IMPLEMENT, "G1", POOR).replies(REWORK, [json!({ "status": "blocked" })]);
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
fn a_banked_result_tells_of_the_miss_of_a_gate_that_has_left_the_ladder() {
    let lab = replanned("At least 0.1.");
    restates(&lab, "measures_target", json!(false));
    lab.replies(GOAL, [json!({ "verdict": "banked", "banked_result": "It works." })]);
    says(&lab.run(), &["fell short", "G1 did not meet the target `score >= 0.92`: score 0.612"]);
}
