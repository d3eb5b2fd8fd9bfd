//! What becomes of a judge's words.

use serde_json::{Value, json};

use crate::lab::{
    CHECK, GOAL, GOOD, IMPLEMENT, LEAD, Lab, POOR, RESTATE, REVIVE, REWORK, WAITS, check, says,
};

const RUN: &str = "lab/experiments/G0/run.sh";

fn objection() -> Value {
    let mut reply = check("needs_rework");
    reply["failed_criteria"] = json!([{ "criterion": "The score is hard-coded" }]);
    reply
}

#[test]
fn an_objection_stands_while_only_comments_and_layout_change() {
    let lab = Lab::new();
    for addition in ["", "\n\n", " # A calibrated model."] {
        lab.on(REWORK, move |repo| {
            repo.write(RUN, &(repo.read(RUN) + addition));
            json!({ "status": "ok" })
        });
    }
    lab.replies(CHECK, [objection()]).outage(LEAD).run();
    assert_eq!(lab.asked(), [RESTATE, IMPLEMENT, CHECK, REWORK, REWORK, REWORK]);
    says(&lab.briefs(REWORK)[2], &["objection stands", "The score is hard-coded"]);
    says(&lab.read("p/PROGRESS.md"), &["| G0 | FAIL |"]);
}

#[test]
fn an_objection_stands_again_when_its_code_comes_back() {
    let lab = Lab::new();
    lab.replies(CHECK, [objection()]).builds(REWORK, "G0", "0.61").builds(REWORK, "G0", GOOD);
    lab.outage(REWORK).run();
    assert_eq!(lab.asked(), [RESTATE, IMPLEMENT, CHECK, REWORK, REWORK]);
}

#[test]
fn judges_are_told_of_an_objection_until_one_finds_it_put_right_and_their_notes_are_committed() {
    let (lab, mut approval) = (Lab::new(), check("approved"));
    approval["notes"] = "It is computed\non line 3.".into();
    approval["failed_criteria"] = json!([{ "criterion": "Few tests", "severity": "minor" }]);
    lab.replies(CHECK, [objection(), approval]).on(REWORK, |repo| {
        repo.write("lab/experiments/G0/SPEC.md", "The judge misread line 3.");
        json!({ "status": "ok" })
    });
    let minor = "The judge of G0 found a minor fault: Few tests";
    says(&lab.run(), &["reached its goal", minor]);
    says(&lab.briefs(GOAL)[0], &[minor]);
    says(&lab.read("p/PROGRESS.md"), &[minor]);

    let told: Vec<_> =
        lab.briefs(CHECK).iter().map(|it| it.contains("G0: The score is hard-coded")).collect();
    assert_eq!(told, [false, true, false]);
    says(&lab.sh("git show HEAD:p/G0_test.md"), &["The judge noted: It is computed on line 3.", "Few tests"]);
}

#[test]
fn the_judge_is_shown_the_goal_the_files_and_what_moved_the_numbers() {
    let lab = Lab::new();
    lab.write(".git/info/exclude", "cache.txt\n");
    lab.write("lab/cache.txt", "0.93");
    lab.builds(IMPLEMENT, "G0", POOR).replies(CHECK, [objection()]);
    lab.builds(REWORK, "G0", GOOD).outage(REWORK).run();
    let brief = &lab.briefs(CHECK)[0];
    says(brief, &["> | Threshold | 0.92 |", &format!("commit has `{RUN}`"), "Git ignores `lab/cache.txt`"]);
    says(brief, &["new file mode", "G0, attempt 1: score 0.612", r#"    -echo "{\"score\": 0.61$SEED"#]);
    says(
        brief,
        &[
            "> At least 0.9.",
            "measured 1 time before",
            &format!("` changed `{RUN}`."),
            "is the same as the measured",
        ],
    );
    assert!(!brief.contains("results.json") && !brief.contains("- of `the method`"), "{brief}");
}

#[test]
fn after_a_lead_has_planned_the_goal_is_as_written_and_an_approval_must_quote_the_method() {
    let (lab, mut approval) = (Lab::new(), check("approved"));
    lab.edit("p/README.md", "## North star\n", "## North star\n\nThe method scores well.\n");
    lab.set_status("G0", "KILLED");
    lab.on(REVIVE, |repo| {
        repo.edit("p/README.md", "The method scores", "A guess scores");
        repo.write("p/program.yml", "code_root: lab\ngoal: Guess.\n");
        json!("Written.")
    });
    lab.on(REVIVE, |repo| {
        repo.write("p/program.yml", "code_root: lab\n");
        json!("Written.")
    });
    approval["evidence"] =
        ["score", "the data"].map(|of| json!({ "of": of, "file": RUN, "line": "$SEED" })).into();
    says(&lab.replies(CHECK, [approval]).run(), &["stopped:", "`the method`: nothing is quoted"]);
    says(&lab.briefs(REVIVE)[1], &["take out its `goal`", "`North star` was changed"]);
    says(&lab.briefs(CHECK)[0], &["> The method scores well.", "may itself be the shortcut"]);
}

#[test]
fn wrong_marks_go_to_the_operator_and_cost_no_rework() {
    for is_corrected in [true, false] {
        let (lab, mut reply) = (Lab::new(), check("needs_rework"));
        reply["wrong_marks"] = json!(["The prose asks it of every seed."]);
        assert_eq!(lab.replies(CHECK, [reply]).run(), WAITS);
        says(&lab.read("p/BLOCKED.md"), &["The prose asks it of every seed.", "p/G0_test.md"]);

        if is_corrected {
            lab.edit("p/G0_test.md", "`score >= 0.9`", "`every score >= 0.9`");
        }
        lab.answer("Go on.");
        lab.reaches_its_goal();
        assert_eq!((lab.briefs(REWORK).len(), lab.briefs(CHECK).len()), (0, 2 + usize::from(is_corrected)));
        let decision =
            if is_corrected { "A person changed the marks" } else { "The operator kept the marks" };
        says(&lab.read("p/PROGRESS.md"), &[decision]);
    }
}

#[test]
fn a_pass_that_a_later_judge_finds_unsound_is_earned_again() {
    let (lab, mut fault) = (Lab::new(), objection());
    fault["undermined_gates"] = json!(["G0"]);
    lab.replies(CHECK, [check("approved"), fault]).builds(REWORK, "G1", "0.94").reaches_its_goal();
    assert_eq!(lab.asked()[4..], [CHECK, REWORK, CHECK, IMPLEMENT, CHECK, GOAL]);
    says(&lab.briefs(CHECK)[1], &["G0, attempt 1: score 0.932"]);
    says(&lab.briefs(CHECK)[3], &["of gate G0", "G1: The score is hard-coded"]);
}
