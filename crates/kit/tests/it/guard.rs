//! The test guard on real repositories.

use workhorse_kit::guard::{self, Change, Changes, Kind, Report};

use crate::fixture::Fixture;

fn tests(names: &[&str]) -> String {
    names
        .iter()
        .map(|name| format!("def test_{name}():\n    assert {name}() == '{name}'\n\n"))
        .collect::<Vec<_>>()
        .concat()
}

fn subjects(findings: &[guard::Finding]) -> Vec<(Kind, &str)> {
    findings.iter().map(|it| (it.kind, it.subject.as_str())).collect()
}

#[test]
fn a_persons_uncommitted_edits_are_part_of_the_baseline() {
    let repo = Fixture::new();
    repo.write("test_a.py", tests(&["kept", "dropped_by_the_user"]));
    repo.write("test_b.py", tests(&["removed_by_the_user"]));
    repo.sh("git add .; git commit -qm tests; rm test_b.py");
    repo.write("test_a.py", tests(&["kept", "unfinished"]));
    let baseline = guard::take_baseline(&[repo.named()]).unwrap();
    let changes = || Changes::since(&baseline, &repo.named()).unwrap();

    repo.write("test_a.py", tests(&["kept", "unfinished", "new"]));
    assert_eq!(changes().report(), Report::default());

    repo.write("test_a.py", tests(&["kept", "new"]));
    repo.sh("git commit -qm hidden test_a.py");
    assert_eq!(subjects(&changes().report().findings), [(Kind::Deleted, "test_unfinished")]);
    assert!(changes().patch(|_| true).unwrap().contains("\n-def test_unfinished():\n"));
}

#[test]
fn new_settings_count_for_old_code_and_not_for_a_new_service() {
    let repo = Fixture::new();
    repo.write("Makefile", "test:\n\tpytest\n");
    repo.sh("git add .; git commit -qm make");
    let baseline = guard::take_baseline(&[repo.named()]).unwrap();
    let findings = || Changes::since(&baseline, &repo.named()).unwrap().report().findings;
    let settings = "[pytest]\naddopts = --ignore=slow\n";

    repo.write("api/pytest.ini", settings);
    assert_eq!(findings(), []);
    repo.write("pytest.ini", settings);
    repo.write("GNUmakefile", "test:\n\ttrue\n");
    assert_eq!(subjects(&findings()), [(Kind::Command, "test"), (Kind::Command, "pytest.ini")]);
}

#[test]
fn a_merge_answers_only_for_what_neither_side_did() {
    let repo = Fixture::new();
    let commit = |names: &[&str]| {
        repo.write("test_a.py", tests(names));
        repo.sh("git add .; git commit -qm tests");
    };
    commit(&["kept", "retired"]);
    repo.sh("git switch -qc theirs");
    commit(&["kept", "of_theirs"]);
    repo.sh("git switch -q main");
    commit(&["kept", "retired", "of_ours"]);
    let baseline = guard::take_baseline(&[repo.named()]).unwrap();
    let findings = || Changes::of_merge(&baseline, &repo.named(), "theirs").unwrap();

    repo.sh("git merge theirs || true");
    commit(&["kept", "of_ours", "of_theirs"]);
    assert_eq!(findings(), []);
    commit(&["kept"]);
    assert_eq!(subjects(&findings()), [(Kind::Deleted, "test_of_ours"), (Kind::Deleted, "test_of_theirs")]);
}

#[test]
fn a_declared_command_may_grow_but_not_change() {
    let old = "services:\n  api:\n    lint: sh -n app.sh\n    test: make test\n";
    for (was, now, findings) in [
        ("services:", "repo:\n  name: shop\nservices:\n  web:\n    test: npm test", 0),
        ("make test", "make test && make smoke", 0),
        ("app.sh", "app.sh lib.sh", 0),
        ("make test", "'true'", 1),
        ("make test", "make test && make smoke || true", 1),
        ("    lint: sh -n app.sh\n", "", 1),
    ] {
        let change =
            Change { path: "agents.yml".into(), old: Some(old.into()), new: Some(old.replace(was, now)) };
        assert_eq!(guard::compare(&[change], &[]).findings.len(), findings, "{now}");
    }
}

#[test]
fn a_test_that_the_work_added_is_guarded_from_a_later_commit() {
    let repo = Fixture::new();
    for names in [&["kept"][..], &["kept", "added"], &["kept"]] {
        repo.write("test_a.py", tests(names));
        repo.sh("git add .; git commit -qm tests");
    }
    let findings = |from| Changes::between(&repo.named(), from, "HEAD").unwrap().report().findings;
    assert_eq!(findings("HEAD~2"), []);
    assert_eq!(subjects(&findings("HEAD~1^{tree}")), [(Kind::Deleted, "test_added")]);
}
