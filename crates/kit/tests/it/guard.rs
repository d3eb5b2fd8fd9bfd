//! The test guard, on the cases in `guard/*.txt` and on real repositories.
//!
//! A file of cases opens with the baseline's files. Each case, `== what happened => verdicts`, then edits
//! them afresh: `-- PATH` gives a whole file, `@@ PATH` picks one (the first is picked already),
//! `~~ OLD ~> NEW` replaces text in it, and `mv PATH` and `rm` move and remove it. The verdicts are the
//! kinds of finding, `listed` for a changed expectation, or `silent`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use workhorse_kit::guard::{self, Change, Changes, Kind, Report};

use crate::fixture::Fixture;

type Files = BTreeMap<String, String>;

fn edited(mut files: Files, first: &str, edits: &str) -> Files {
    let mut at = first.to_owned();
    for line in edits.lines() {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("--", path) => {
                at = path.into();
                files.insert(at.clone(), String::new());
            }
            ("@@", path) => at = path.into(),
            ("rm", "") => drop(files.remove(&at).unwrap()),
            ("mv", path) => {
                let text = files.remove(&std::mem::replace(&mut at, path.into())).unwrap();
                files.insert(at.clone(), text);
            }
            ("~~", edit) => {
                let edit = edit.replace("\\n", "\n").replace("\\t", "\t");
                let (old, new) = edit.split_once(" ~>").unwrap();
                assert!(files[&at].contains(old), "`{at}` has no `{old}`");
                files.insert(at.clone(), files[&at].replace(old, new.strip_prefix(' ').unwrap_or(new)));
            }
            _ => files.get_mut(&at).unwrap().extend([line, "\n"]),
        }
    }
    files
}

fn report(old: &Files, new: &Files) -> Report {
    let paths: BTreeSet<_> =
        old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path)).collect();
    let change = |path: &String| Change {
        path: path.into(),
        old: old.get(path).cloned(),
        new: new.get(path).cloned(),
    };
    guard::compare(
        &paths.into_iter().map(change).collect::<Vec<_>>(),
        &["make gauntlet && sh run.sh && sh -n app.sh".into()],
    )
}

/// The baseline's files, the first one's path, and the cases.
fn read_cases(name: &str) -> (Files, String, Vec<String>) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/it/guard/{name}.txt"));
    let text = fs_err::read_to_string(file).unwrap();
    let mut parts = text.split("\n== ");
    let baseline = parts.next().unwrap();
    let first = &baseline.lines().next().unwrap()[3..];
    (edited(Files::new(), first, baseline), first.into(), parts.map(Into::into).collect())
}

fn check(name: &str) {
    let (old, first, cases) = read_cases(name);
    assert!(!cases.is_empty());
    let mut wrong = Vec::new();
    for case in cases {
        let (head, edits) = case.split_once('\n').unwrap();
        let report = report(&old, &edited(old.clone(), &first, edits));
        let mut verdicts: BTreeSet<_> =
            report.findings.iter().map(|it| format!("{:?}", it.kind).to_lowercase()).collect();
        if verdicts.is_empty() {
            verdicts.insert(if report.expectations.is_empty() { "silent" } else { "listed" }.into());
        }
        if !head.ends_with(&format!("=> {}", Vec::from_iter(verdicts).join(" "))) {
            let findings = report.findings.iter().map(|it| format!("\n    {it}"));
            let said: String =
                findings.chain(report.expectations.iter().map(|it| format!("\n    {it}"))).collect();
            wrong.push(format!("{head}, but:{said}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

macro_rules! tables {
    ($($name:ident),*) => {
        const TABLES: &[&str] = &[$(stringify!($name)),*];
        $(#[test] fn $name() { check(stringify!($name)); })*
    };
}

tables!(go, java, php, python, python_tables, rust, script, commands, settings);

#[test]
fn a_file_cut_short_is_read_and_line_endings_do_not_count() {
    for (path, text) in TABLES.iter().flat_map(|name| read_cases(name).0) {
        let file = |text: &str| Files::from([(path.clone(), text.into())]);
        for (end, _) in text.char_indices().step_by(53) {
            report(&file(&text[..end]), &Files::new());
        }
        assert_eq!(report(&file(&text), &file(&text.replace('\n', "\r\n"))), Report::default(), "{path}");
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let nested = format!("def test_deep():\n    assert f() == 1\n    x = {}1\n", "-".repeat(20_000));
    let report = report(&Files::from([("test_a.py".into(), nested)]), &Files::new());
    assert_eq!(subjects(&report.findings), [(Kind::Deleted, "test_deep")]);
}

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
