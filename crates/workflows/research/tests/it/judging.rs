//! What becomes of a judge's words.

use serde_json::{Value, json};

use crate::lab::{CHECK, GOOD, IMPLEMENT, LEAD, Lab, RESTATE, REWORK, WAITS, check, says};

fn objection() -> Value {
    let mut reply = check("needs_rework");
    reply["failed_criteria"] = json!([{ "criterion": "The score is hard-coded" }]);
    reply
}

#[test]
fn an_objection_stands_while_no_file_changes() {
    let lab = Lab::new();
    lab.replies(CHECK, [objection()]).replies(REWORK, vec![json!({ "status": "ok" }); 3]).outage(LEAD).run();
    assert_eq!(lab.asked(), [RESTATE, IMPLEMENT, CHECK, REWORK, REWORK, REWORK]);
    says(&lab.briefs(REWORK)[2], &["No file has changed", "The score is hard-coded"]);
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
    lab.reaches_its_goal();

    let told: Vec<_> =
        lab.briefs(CHECK).iter().map(|it| it.contains("G0: The score is hard-coded")).collect();
    assert_eq!(told, [false, true, false]);
    says(&lab.sh("git show HEAD:p/G0_test.md"), &["The judge noted: It is computed on line 3.", "Few tests"]);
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
