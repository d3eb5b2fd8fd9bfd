//! What a run writes, masks and deletes in its folder.

use workhorse_qa::run::{Options, Secret, Summary, run};
use workhorse_qa::{Verdict, evidence};

use crate::support::{Project, SPEC, assert_says};

fn run_by_hand(project: &Project) -> Summary {
    run(&project.spec, &Options { owns_folder: false, ..Options::new(&project.host) }).unwrap()
}

#[test]
fn a_secret_that_the_plan_does_not_declare_is_masked_once_no_step_needs_it() {
    let mut project = Project::new();
    let password = Secret::new("undeclared-Zq7Zq7");
    project.host.runner = project.host.runner.clone().env("DB_PASSWORD", password.expose());
    project.commands(
        "",
        &[
            "cmd: 'echo with $DB_PASSWORD | tee {{qa_dir}}/own', out: qa/steps/a, assert_contains: with",
            "cmd: 'grep -c $DB_PASSWORD {{qa_dir}}/steps/a', assert_contains: '1'",
        ],
    );
    let summary = project.run();
    assert_eq!(summary.status, Verdict::Passed, "{}", summary.message());
    for name in ["qa/steps/a", "qa/own", "qa/asserts/s-1-assert_contains.json"] {
        assert!(project.read(name).contains("with ••••"), "{name}");
    }
    assert_eq!(evidence::verify(&project.spec, &summary.seal.unwrap()).problems, [""; 0]);
}

#[test]
fn a_run_by_hand_deletes_no_folder_of_the_users() {
    for name in ["qa", "qa/suite.py", "qa/screenshots/mine.png"] {
        let project = Project::new();
        project.commands("", &["cmd: echo ok, assert_contains: ok"]);
        project.write(&format!("{SPEC}/{name}"), "mine");
        assert_says(&run_by_hand(&project).runner_errors, &["no run wrote", name]);
        assert_eq!(project.read(name), "mine");
    }
}

#[test]
fn a_run_by_hand_replaces_the_last_runs_files_until_the_user_adds_one() {
    let project = Project::new();
    project.commands("", &["cmd: 'echo ok | tee {{qa_dir}}/own', assert_contains: ok"]);
    for _ in 0..2 {
        assert_eq!(run_by_hand(&project).status, Verdict::Passed);
    }
    project.write(&format!("{SPEC}/qa/notes.md"), "mine");
    assert_eq!(run_by_hand(&project).status, Verdict::Blocked);
    assert_eq!(project.read("qa/notes.md"), "mine");
}
