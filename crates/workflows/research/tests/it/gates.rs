//! From selecting a gate to recording it.

use serde_json::{Value, json};

use crate::lab::{CHECK, GOAL, IMPLEMENT, LEAD, Lab, RECORD, REVIVE, REWORK, SELECT, WAITS, check, says};

#[test]
fn two_gates_pass_and_the_goal_is_reached() {
    let lab = Lab::new();
    lab.replies(CHECK, [check("approved", "WEAK_PASS")]);
    says(&lab.run(), &["`p` reached its goal", "`p/PROGRESS.md`", "`p/auto`"]);

    let gate = [SELECT, IMPLEMENT, CHECK, RECORD];
    assert_eq!(lab.asked(), [&gate[..], &gate, &[SELECT, GOAL, RECORD]].concat());
    let commit = "Research Agent <research-agent@local> p: automated gate update";
    assert_eq!(lab.sh("git log --format='%an <%ae> %s' main..p/auto"), [commit; 3].join("\n"));
    says(&lab.sh("git show p/auto:p/ledger.yml"), &["status: reached"]);
    assert_eq!(lab.sh("git status --porcelain"), "");

    let (checker, recorder) = (&lab.briefs(CHECK)[0], &lab.briefs(RECORD)[0]);
    assert!(!checker.contains("PROGRESS") && !checker.contains("0.777") && !recorder.contains("0.777"));
    says(recorder, &["WEAK_PASS", "accuracy: 0.931"]);
}

#[test]
fn a_selection_that_the_documents_do_not_bear_out_goes_to_the_operator() {
    let lab = Lab::new();
    lab.set_status("G0", "PASS");
    let pick = |gate: Value| json!({ "gate_id": gate, "program_killed": false });
    lab.replies(SELECT, [json!({})]);
    says(&lab.run(), &["stopped:", "program_killed"]);

    lab.replies(SELECT, [pick("G0".into()), pick("G7".into()), pick(Value::Null)]);
    assert_eq!(lab.run(), WAITS);
    assert_eq!(lab.asked(), [SELECT; 4]);
    says(&lab.briefs(SELECT)[2], &["has passed already"]);
    says(&lab.briefs(SELECT)[3], &["the ladder's gates are G0, G1"]);
    says(&lab.read("p/BLOCKED.md"), &["`G1`: this gate has not passed"]);

    lab.answer("Take G1.");
    lab.reaches_its_goal();
    says(&lab.briefs(SELECT)[4], &["Take G1."]);
}

#[test]
fn a_verdict_that_contradicts_itself_is_reworked() {
    let blocking = json!([{ "criterion": "margin", "severity": "blocking" }]);
    let cases = [
        ("approved", "/anti_shortcut_flags/leak_flag", json!(true), "leak_flag"),
        ("approved", "/measured_in_full", json!(false), "a measurement in full"),
        ("approved", "/zero_weights_changes_output", json!(false), "zeroing them"),
        ("approved", "/verdict", json!("FAIL"), "a passing verdict"),
        ("approved", "/failed_criteria", blocking, "margin"),
        ("killed", "/verdict", json!("PASS"), "behind a kill"),
    ];
    for (status, key, value, finding) in cases {
        let (lab, mut reply) = (Lab::new(), check(status, "PASS"));
        *reply.pointer_mut(key).unwrap() = value;
        lab.replies(CHECK, [reply]).outage(CHECK).run();
        assert_eq!(lab.asked(), [SELECT, IMPLEMENT, CHECK, REWORK]);
        says(&lab.briefs(REWORK)[0], &[finding]);
    }
}

#[test]
fn a_lowered_bar_is_put_back_and_costs_a_rework_but_reformatting_does_not() {
    let lab = Lab::new();
    lab.write("p/G1_test.md", &lab.read("p/G1_test.md").replace('\n', "\r\n"));
    let files = ["p/G0_test.md", "p/G1_test.md", "p/README.md"];
    let originals = files.map(|file| lab.read(file));
    lab.on(IMPLEMENT, move |repo| {
        for file in files {
            repo.edit(file, "0.9", "0.1");
        }
        json!({ "status": "ok" })
    });
    lab.outage(CHECK).run();
    assert_eq!(lab.asked(), [SELECT, IMPLEMENT, REWORK]);
    assert_eq!(files.map(|file| lab.read(file)), originals);
    says(&lab.briefs(REWORK)[0], &["rework 1 of 3", "`Success gate` of `p/G1_test.md`", "`Frozen target`"]);

    lab.edit("p/README.md", "|---|---|", "| ----- | ----- |");
    lab.reaches_its_goal();
    assert_eq!(lab.briefs(REWORK).len(), 1);
}

#[test]
fn a_checker_cannot_remove_the_bar_either() {
    let lab = Lab::new();
    lab.on(CHECK, |repo| {
        repo.write("p/G0_test.md", "# G0\n");
        check("approved", "PASS")
    });
    lab.outage(CHECK).run();
    assert_eq!(lab.asked(), [SELECT, IMPLEMENT, CHECK, REWORK]);
    says(&lab.read("p/G0_test.md"), &["At least 0.9."]);
}

#[test]
fn after_three_reworks_the_failure_is_published_and_the_count_starts_again() {
    let lab = Lab::new();
    lab.replies(CHECK, vec![check("needs_rework", "FAIL"); 7]).outage(LEAD).run();
    let laps = [REWORK, CHECK].repeat(3);
    assert_eq!(lab.asked(), [&[SELECT, IMPLEMENT, CHECK][..], &laps, &[RECORD]].concat());
    says(&lab.sh("git show HEAD:p/PROGRESS.md"), &["| G0 | FAIL_MAX_REWORKS |"]);

    lab.reaches_its_goal();
    assert_eq!((lab.briefs(REWORK).len(), lab.briefs(LEAD).len()), (6, 1));
}

#[test]
fn a_blocked_builder_goes_straight_to_the_lead() {
    let lab = Lab::new();
    lab.replies(IMPLEMENT, [json!({ "status": "blocked", "notes": "No data set." })]).reaches_its_goal();
    assert_eq!(lab.asked()[..5], [SELECT, IMPLEMENT, LEAD, REVIVE, SELECT]);
    says(&lab.briefs(LEAD)[0], &["cannot be built", "No data set."]);
    assert!(lab.briefs(REWORK).is_empty());
}

#[test]
fn a_recorder_that_writes_nothing_is_asked_again_and_then_the_operator_is() {
    let lab = Lab::new();
    lab.replies(RECORD, vec![json!({ "status": "recorded", "progress_updated": true }); 3]);
    assert_eq!(lab.run(), WAITS);
    assert_eq!(lab.asked(), [SELECT, IMPLEMENT, CHECK, RECORD, RECORD, RECORD]);
    assert_eq!(lab.sh("git rev-list --count HEAD"), "1");

    lab.answer("Write the row.");
    lab.reaches_its_goal();
    says(&lab.briefs(RECORD)[3], &["must start with `PASS`", "Write the row."]);
    assert_eq!(lab.briefs(IMPLEMENT).len(), 2);
}

#[test]
fn a_pass_that_a_builder_gives_to_another_gate_is_not_published() {
    let lab = Lab::new();
    lab.on(IMPLEMENT, |repo| {
        repo.set_status("G1", "PASS");
        json!({ "status": "ok" })
    });
    assert_eq!(lab.run(), WAITS);
    says(&lab.read("p/BLOCKED.md"), &["`G1`: its row shows a pass that no check gave it"]);
    assert_eq!(lab.sh("git rev-list --count HEAD"), "1");
}

#[test]
fn a_program_in_plain_prose_runs_without_the_checks_that_need_tables() {
    let lab = Lab::new();
    lab.write("p/README.md", "Find out whether G0 holds.\n");
    lab.write("p/PROGRESS.md", "# Progress\n\nNothing yet.\n");
    lab.replies(SELECT, [json!({ "gate_id": "G0", "program_killed": false })]);
    lab.on(RECORD, |repo| {
        repo.edit("p/PROGRESS.md", "Nothing yet.", "G0 holds.");
        json!("Written.")
    });
    lab.reaches_its_goal();
    assert_eq!(lab.asked(), [SELECT, IMPLEMENT, CHECK, RECORD, SELECT, GOAL, RECORD]);
}

#[test]
fn a_document_that_cannot_be_read_stops_the_run_and_is_left_alone() {
    let lab = Lab::new();
    lab.on(IMPLEMENT, |repo| {
        fs_err::write(repo.0.join("p/G0_test.md"), b"\xff\xfe").unwrap();
        json!({ "status": "ok" })
    });
    says(&lab.run(), &["stopped:", "p/G0_test.md", "UTF-8"]);
    assert_eq!(fs_err::read(lab.0.join("p/G0_test.md")).unwrap(), b"\xff\xfe");
    lab.sh("git checkout p/G0_test.md");
    lab.reaches_its_goal();
    assert_eq!(lab.briefs(IMPLEMENT).len(), 2);
}
