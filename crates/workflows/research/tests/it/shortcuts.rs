//! The easy ways past a gate, and to the end of a program.

use serde_json::{Value, json};

use crate::lab::{CHECK, GOAL, IMPLEMENT, Lab, RESTATE, REWORK, WAITS, check, says};

const RUN: &str = "lab/experiments/G0/run.sh";

fn builds(lab: &Lab, script: &'static str) {
    lab.on(IMPLEMENT, move |repo| {
        repo.write(RUN, &script.replace('@', repo.0.to_str().unwrap()));
        json!({ "status": "ok" })
    });
}

fn approval(file: &str, line: &str) -> Value {
    let mut reply = check("approved");
    reply["evidence"] =
        json!(["score", "the data"].map(|of| json!({ "of": of, "file": file, "line": line })));
    reply
}

#[test]
fn an_approval_needs_lines_of_the_experiment() {
    let script = "# computed from the run\nscore=0.93\necho \"{\\\"score\\\": $score, \\\"control\\\": $SEED}\" > $METRICS";
    let mut bare = check("approved");
    bare["evidence"] = json!([]);
    for (reply, fault) in [
        (bare, "`score`: nothing is quoted; `the data`: nothing is quoted"),
        (approval(RUN, "score=$(evaluate)"), "is no line of code in"),
        (approval(RUN, "computed from the run"), "is no line of code in"),
        (approval("p/G0_test.md", "At least 0.9."), "only tells of the experiment"),
        (approval("../elsewhere.sh", "score=0.93"), "leads out of the repository"),
        (approval(RUN, "score=0.93"), "stored and not computed"),
    ] {
        let lab = Lab::new();
        builds(&lab, script);
        says(&lab.replies(CHECK, [reply]).run(), &["stopped:", fault]);
        says(&lab.briefs(CHECK)[0], &["the same value for `score`"]);
        says(&lab.read("p/PROGRESS.md"), &["| G0 | NOT STARTED |"]);
    }
}

#[test]
fn the_quoted_lines_are_committed_with_the_result() {
    let lab = Lab::new();
    lab.replies(CHECK, [approval(RUN, "0.93$SEED,")]).reaches_its_goal();
    says(&lab.sh("git show HEAD:p/G0_test.md"), &[&format!("For score, `{RUN}` has `0.93$SEED,`")]);
}

#[test]
fn a_stored_result_in_the_working_checkout_and_a_timing_as_the_only_difference_reach_no_judge() {
    for (script, fault) in [
        ("cp @/out/$SEED.json $METRICS", "run.sh:1` names the working checkout"),
        (r#"echo "{\"score\": 0.93, \"control\": 0.1, \"wall_time\": $$}" > $METRICS"#, "timings aside"),
    ] {
        let lab = Lab::new();
        lab.write(".git/info/exclude", "out/\n");
        for seed in 1..=3 {
            lab.write(&format!("out/{seed}.json"), &format!(r#"{{"score": 0.93{seed}, "control": 0.1}}"#));
        }
        builds(&lab, script);
        lab.reaches_its_goal();
        assert_eq!(lab.asked()[..4], [RESTATE, IMPLEMENT, REWORK, CHECK]);
        says(&lab.briefs(REWORK)[0], &[fault]);
    }
}

#[test]
fn only_the_operator_lets_a_program_end_with_its_target_unmeasured() {
    for (verdict, summary) in [("banked", "fell short"), ("impossible", "cannot be reached")] {
        let lab = Lab::new();
        lab.sh("sed -i.old '/^| .*G1/d' p/README.md p/PROGRESS.md; rm p/*.old p/G1_test.md");
        lab.replies(GOAL, [json!({ "verdict": verdict, "banked_result": "G0 passed." })]);
        assert_eq!(lab.run(), WAITS);
        says(&lab.briefs(GOAL)[0], &["only the operator can let the program end"]);
        says(&lab.read("p/BLOCKED.md"), &["No judge has approved", "G0 passed."]);

        lab.answer("accept: we lack the hardware.");
        says(&lab.run(), &[summary, "No judge has approved"]);
    }
}
