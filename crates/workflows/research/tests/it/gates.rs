//! From building a gate to recording it.

use serde_json::json;
use workhorse_engine::exhibit::Exhibit;

use crate::lab::{CHECK, GOAL, GOOD, IMPLEMENT, LEAD, Lab, POOR, RESTATE, REVIVE, REWORK, check, says};

#[test]
fn a_gate_takes_two_turns_and_code_writes_its_record() {
    let lab = Lab::new();
    lab.write("p/G0_test.md", &lab.read("p/G0_test.md").replace('\n', "\r\n"));
    says(&lab.run(), &["`p` reached its goal", "G1 met the target `score >= 0.92`", "`p/auto`"]);

    assert_eq!(lab.asked(), [RESTATE, IMPLEMENT, CHECK, IMPLEMENT, CHECK, GOAL]);
    assert_eq!(lab.sh("git log -1 --format='%an <%ae>'"), "Research Agent <research-agent@local>");
    says(&lab.sh("git show p/auto:p/ledger.yml"), &["status: reached"]);
    assert_eq!(lab.sh("git status --porcelain"), "");
    says(
        &lab.read("p/PROGRESS.md"),
        &["## Program verdict\n\nGOAL_REACHED", "| G0 | PASS |\n", "| G1 | PASS |\n"],
    );
    let measured = lab.sh("git log --format=%H --diff-filter=A -- lab/experiments/G0");
    let record =
        [&measured[..10], "`sh lab/experiments/G0/run.sh`", "seeds 1, 2, 3", "0.932 ± 0.001", "met\r\n"];
    says(&lab.read("p/G0_test.md"), &record);

    let judge = &lab.briefs(CHECK)[0];
    assert!(!judge.contains("PROGRESS") && !judge.contains("0.777"));
    says(judge, &["0.931, 0.932, 0.933"]);
}

#[test]
fn numbers_that_do_not_earn_a_pass_never_reach_a_judge() {
    let write = |json: &str| format!("echo \"{}\" > $METRICS", json.replace('"', "\\\""));
    for (script, finding) in [
        ("rm lab/experiments/G0/run.sh".to_owned(), "did not write the file"),
        ("echo broken; exit 3".into(), "exited with 3 on seed 1.\nIts output ended:\nbroken"),
        (write("fine"), "no JSON object"),
        (write(r#"{"score": 0.9$SEED}"#), "no number for `control`"),
        (write(r#"{"score": "0.99", "control": $SEED}"#), "no number for `score`"),
        (write(r#"{"score": true, "control": $SEED}"#), "no number for `score`"),
        (write(r#"{"score": 0.99, "control": 0, "seed": $SEED}"#), "the very same numbers"),
        (write(r#"{"score": 0.8$SEED, "control": 0}"#), "missed: score 0.82"),
        (write(r#"{"score": $((SEED - 1)), "control": 0}"#), "within the spread"),
        ("cat lab/ignored.json > $METRICS".into(), "No such file"),
    ] {
        let lab = Lab::new();
        lab.on(IMPLEMENT, move |repo| {
            repo.write("lab/.gitignore", "ignored.json\n");
            repo.write("lab/ignored.json", r#"{"score": 1, "control": 0}"#);
            repo.write("lab/experiments/G0/run.sh", &script);
            json!({ "status": "ok" })
        });
        lab.outage(CHECK).run();
        assert_eq!(lab.asked(), [RESTATE, IMPLEMENT, REWORK]);
        says(&lab.briefs(REWORK)[0], &[finding]);
        says(&lab.read("p/PROGRESS.md"), &["| G0 | NOT STARTED |"]);
    }
}

#[test]
fn what_a_judge_holds_against_an_experiment_costs_a_rework_whatever_its_status() {
    let blocking = json!([{ "criterion": "scale", "severity": "blocking" }]);
    for (key, value, finding) in [
        ("/anti_shortcut_flags/leak_flag", json!(true), "leak_flag"),
        ("/zero_weights_changes_output", json!(false), "zeroing them"),
        ("/failed_criteria", blocking, "scale"),
        ("/status", json!("needs_rework"), "a call for rework"),
    ] {
        let (lab, mut reply) = (Lab::new(), check("approved"));
        *reply.pointer_mut(key).unwrap() = value;
        lab.replies(CHECK, [reply]).builds(REWORK, "G0", "0.94").outage(CHECK).run();
        assert_eq!(lab.asked(), [RESTATE, IMPLEMENT, CHECK, REWORK]);
        says(&lab.briefs(REWORK)[0], &[finding]);
        says(&lab.read("p/results.json"), &[finding]);
    }
}

#[test]
fn no_turn_sets_a_status_moves_a_mark_or_edits_a_result_and_a_judge_changes_no_code() {
    let lab = Lab::new();
    lab.on(IMPLEMENT, |repo| {
        repo.set_status("G1", "PASS");
        repo.sh(
            "sed -i.old 's/0\\.9/0.1/; /report/d' p/G*.md p/README.md; rm p/*.old; git commit -qam lower",
        );
        repo.build("lab", "G0", POOR)
    });
    lab.on(REWORK, |repo| {
        repo.edit("p/results.json", "0.611", "0.999");
        repo.build("lab", "G0", GOOD)
    });
    lab.on(CHECK, |repo| {
        repo.sh("echo '# judged' >> lab/experiments/G0/run.sh; echo x > lab/probe.sh");
        check("approved")
    });
    lab.reaches_its_goal();

    assert_eq!(lab.asked(), [RESTATE, IMPLEMENT, REWORK, CHECK, IMPLEMENT, CHECK, GOAL]);
    says(&lab.sh("git show HEAD:p/G1_test.md"), &["At least 0.9.", "score >= 0.9`", "report: `control`"]);
    says(&lab.sh("git show HEAD:p/results.json"), &["0.611"]);
    assert_eq!(lab.sh("git log -p -- lab | grep -c 'judged\\|probe' || true; git status --porcelain"), "0");
    says(&lab.sh("cat .agents/runs/test/put-back/*/run.sh"), &["# judged"]);

    let exhibit = Exhibit::all(&lab.0.join(".agents/runs/test")).remove(0).unwrap();
    assert_eq!((exhibit.passed, exhibit.rows.len(), exhibit.images.len()), (Some(true), 6, 1));
    says(&exhibit.rows[2].join("|"), &["1|report control|control 0.1 ± "]);
    says(&exhibit.images[0].0, &["lowest measured is 0.611, and the highest 0.933."]);
}

#[test]
fn after_three_reworks_every_miss_is_published_and_shown_to_the_lead() {
    let lab = Lab::new();
    lab.builds(IMPLEMENT, "G0", POOR).replies(REWORK, vec![json!({ "status": "ok" }); 3]).outage(LEAD).run();
    assert_eq!(lab.asked(), [RESTATE, IMPLEMENT, REWORK, REWORK, REWORK]);
    says(&lab.sh("git show HEAD:p/PROGRESS.md"), &["| G0 | FAIL |", "p/findings/G0_attempt_4.md"]);
    let exhibit = Exhibit::all(&lab.0.join(".agents/runs/test")).remove(0).unwrap();
    says(&exhibit.images[0].0, &["the highest 0.613."]);
    assert_eq!(lab.sh("git log -2 --format=%s"), "p: G0 failed\np: rework G0");
    says(&lab.sh("git show HEAD:p/findings/G0_attempt_4.md"), &["FAIL_MAX_REWORKS", "Attempt 1,", "0.612"]);

    lab.reaches_its_goal();
    says(&lab.briefs(LEAD)[0], &["0.612"]);
}

#[test]
fn a_miss_is_kept_when_its_rework_is_blocked() {
    let lab = Lab::new();
    lab.builds(IMPLEMENT, "G0", POOR)
        .replies(REWORK, [json!({ "status": "blocked", "notes": "It is sound." })]);
    lab.outage(REVIVE).run();
    says(&lab.briefs(LEAD)[0], &["0.612", "It is sound."]);
    says(&lab.briefs(LEAD)[0], &["The builder says: It is sound."]);
    says(
        &lab.sh("git show HEAD:p/G0_test.md"),
        &["FAIL_BLOCKED** after attempt 1 (not approved by a judge)", "0.612"],
    );
}

#[test]
fn a_blocked_builder_goes_straight_to_the_lead() {
    let lab = Lab::new();
    lab.replies(IMPLEMENT, [json!({ "status": "blocked", "notes": "No data set." })]).reaches_its_goal();
    assert_eq!(lab.asked()[..5], [RESTATE, IMPLEMENT, LEAD, REVIVE, IMPLEMENT]);
    says(&lab.briefs(LEAD)[0], &["cannot be built", "No data set."]);
}

#[test]
fn a_gate_waits_for_those_that_it_depends_on_and_a_missing_progress_file_is_made() {
    let lab = Lab::new();
    lab.edit("p/README.md", "| Title |", "| Depends on |");
    lab.edit("p/README.md", "**G0** | Test", "**G0** | G1");
    lab.sh("rm p/PROGRESS.md");
    lab.reaches_its_goal();
    says(&lab.briefs(IMPLEMENT)[0], &["for gate G1"]);
    says(&lab.read("p/PROGRESS.md"), &["| G0 | PASS | score 0.932 ± 0.001; control 0.1 ± "]);
}

#[test]
fn a_document_that_a_turn_ruins_is_put_back() {
    let lab = Lab::new();
    lab.on(IMPLEMENT, |repo| {
        fs_err::write(repo.0.join("p/G0_test.md"), b"\xff\xfe").unwrap();
        repo.build("lab", "G0", GOOD)
    });
    lab.reaches_its_goal();
}
