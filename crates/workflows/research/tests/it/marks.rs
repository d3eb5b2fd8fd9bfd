//! Prose becomes marks once, and only a person changes them.

use serde_json::json;

use crate::lab::{CHECK, GOAL, IMPLEMENT, Lab, POOR, RESTATE, REWORK, WAITS, says};

const MARKS: &str = "At least 0.9.\n\n### Marks\n\n- **Command:** `sh lab/experiments/G0/run.sh`\n- seeds: 7\n\
    - data: `big/set`\n- pass: `score >= 0.9`\n- target: yes\n";

#[test]
fn a_restatement_that_the_prose_does_not_bear_out_is_asked_for_again_and_then_the_operator_is() {
    let lab = Lab::new();
    for pass in [json!(["score >= 0.1"]), json!([]), json!(["any score >= 0.9"])] {
        lab.on(RESTATE, |repo| {
            let mut reply = repo.restated();
            reply["gates"][0]["pass"] = pass;
            reply
        });
    }
    assert_eq!(lab.run(), WAITS);
    says(&lab.briefs(RESTATE)[1], &["has the number 0.1"]);
    says(&lab.briefs(RESTATE)[2], &["no `pass` mark"]);
    says(&lab.read("p/BLOCKED.md"), &["one lucky seed"]);
    assert!(!lab.read("p/G1_test.md").contains("Marks"));

    lab.answer("Try again.");
    lab.reaches_its_goal();
}

#[test]
fn a_restatement_may_not_drop_a_threshold_turn_one_round_or_choose_other_seeds() {
    for (key, value, finding) in [
        ("/target", json!(["score > control"]), "the text says \"0.92\""),
        ("/gates/0/pass", json!(["score > control"]), "the text says \"at least 0.9"),
        ("/gates/0/pass", json!(["score <= 0.9"]), "the text says \"at least 0.9"),
        ("/gates/0/seeds", json!([2]), "names the seeds 1, 2, 3"),
        ("/gates/1/seeds", json!([2]), "is measured on the seeds 1, 2, 3"),
    ] {
        let lab = Lab::new();
        lab.edit("p/G0_test.md", "At least 0.9.", "At least 0.9 on the seeds 1 to 3.");
        lab.edit("p/README.md", "| Threshold", "| Data | Seeds 1, 2 and 3 |\n| Threshold");
        lab.on(RESTATE, move |repo| {
            let mut reply = repo.restated();
            *reply.pointer_mut(key).unwrap() = value;
            reply
        });
        lab.outage(CHECK).run();
        assert_eq!(lab.asked(), [RESTATE, RESTATE, IMPLEMENT]);
        says(&lab.briefs(RESTATE)[1], &[finding]);
    }
}

#[test]
fn marks_that_would_be_ignored_are_refused() {
    for (file, after, list, why) in [
        ("p/README.md", "0.92 |\n", "### Marks\n\n- pass: `score >= 0.92`", "heading `#### Marks`"),
        ("p/G0_test.md", "0.9.\n", "## Marks\n\n- pass: `score >= 0.9`", "heading `### Marks`"),
        (
            "p/README.md",
            "0.92 |\n",
            "#### Marks\n\n- pass: `a > 1`\n- kill: `a < 0`",
            "only `pass` and `seeds`",
        ),
    ] {
        let lab = Lab::new();
        lab.edit(file, after, &format!("{after}\n{list}\n"));
        says(&lab.run(), &["refused:", file, why]);
    }
}

#[test]
fn marks_that_a_person_wrote_cost_no_turn_and_bring_their_data() {
    let lab = Lab::new();
    lab.write("p/README.md", "## Gate ladder\n\n| Gate |\n|---|\n| G0 |\n");
    lab.edit("p/G0_test.md", "At least 0.9.\n", MARKS);
    lab.write("big/.gitignore", "*\n");
    lab.write("big/set/scores.json", r#"{"score": 0.95}"#);
    lab.on(IMPLEMENT, |repo| {
        repo.write("lab/experiments/G0/run.sh", "cp big/set/scores.json $METRICS");
        json!({ "status": "ok" })
    });
    lab.reaches_its_goal();
    assert_eq!(lab.asked(), [IMPLEMENT, CHECK, GOAL]);
    assert!(lab.0.join("big/set/scores.json").exists());
}

#[test]
fn a_persons_edit_while_the_run_is_stopped_is_obeyed_and_the_agents_before_it_is_not() {
    for (from, to, turns, recorded) in [
        ("score >= 0.9`", "score >= 0.6`", 1, "A person changed the marks of G0"),
        ("At least 0.9", "At least 0.6", 2, "A person reworded G0"),
    ] {
        let lab = Lab::new();
        lab.cut_short(IMPLEMENT, |repo| repo.edit("p/G1_test.md", "score >= 0.9`", "score >= 0.1`")).run();
        lab.edit("p/G0_test.md", from, to);
        lab.builds(IMPLEMENT, "G0", POOR).reaches_its_goal();

        assert_eq!((lab.briefs(RESTATE).len(), lab.briefs(IMPLEMENT).len()), (turns, 2));
        assert!(lab.briefs(REWORK).is_empty());
        says(
            &lab.read("p/PROGRESS.md"),
            &[recorded, "pass: `score >= 0.6` in place of pass: `score >= 0.9`"],
        );
        says(&lab.read("p/G1_test.md"), &["score >= 0.9`"]);
    }
}

#[test]
fn a_mark_that_is_raised_while_the_judge_is_stopped_is_measured_against() {
    let lab = Lab::new();
    lab.outage(CHECK).run();
    lab.edit("p/G0_test.md", "score >= 0.9`", "score >= 0.95`");
    lab.outage(REWORK).run();
    says(&lab.read("p/PROGRESS.md"), &["| G0 | NOT STARTED |"]);
    lab.outage(CHECK).run();
    says(&lab.briefs(REWORK)[0], &["score >= 0.95"]);
}

#[test]
fn stored_results_open_whole() {
    let lab = Lab::new();
    lab.outage(IMPLEMENT).run();
    lab.write("p/results.json", include_str!("results-1.json"));
    lab.set_status("G0", "PASS");
    lab.set_status("G1", "PASS");
    let summary = lab.run_with(|run| run.mode = workhorse_engine::testing::Mode::Fresh);
    says(&summary, &["reached its goal", "(by seed: 0.97, 0.98)"]);
    assert_eq!(lab.asked(), [RESTATE, GOAL]);
}
