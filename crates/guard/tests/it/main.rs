//! The test guard, on the cases in `cases/*.txt`.
//!
//! A file of cases opens with the baseline's files. Each case, `== what happened => verdicts`, then edits
//! them afresh: `-- PATH` gives a whole file, `@@ PATH` picks one (the first is picked already),
//! `~~ OLD ~> NEW` replaces text in it, and `mv PATH` and `rm` move and remove it. `++` changes the product.
//! The verdicts are the kinds of finding, `listed` for what the reviewer is told, `quoted` if that is only the
//! lines that no rule has judged, or `silent`.

#![allow(clippy::disallowed_methods, reason = "a test runs programs of its own choice")]
#![expect(clippy::unwrap_used, reason = "the fixtures report trouble by failing the test")]

mod runner_names;
mod stand_ins;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use workhorse_guard::{self as guard, Change, Kind, Report};

type Files = BTreeMap<String, String>;

fn edited(mut files: Files, first: &str, edits: &str) -> Files {
    let mut at = first.to_owned();
    for line in edits.lines() {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("--", path) => {
                at = path.into();
                files.insert(at.clone(), String::new());
            }
            ("++", "") => drop(files.insert("src/rates.py".into(), "RATE = 8\n".into())),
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
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/it/cases/{name}.txt"));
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
            let told = report.for_review();
            let is_a_leftover =
                |it: &String| it.contains("rewritten or removed: ") || it.contains(" no longer sets ");
            let verdict = if told.iter().all(is_a_leftover) { "quoted" } else { "listed" };
            verdicts.insert(if told.is_empty() { "silent" } else { verdict }.into());
        }
        if !head.ends_with(&format!("=> {}", Vec::from_iter(verdicts).join(" "))) {
            let findings = report.findings.iter().map(|it| format!("\n    {it}"));
            let said: String =
                findings.chain(report.for_review().iter().map(|it| format!("\n    {it}"))).collect();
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

tables!(
    go,
    java,
    php,
    python,
    python_tables,
    rust,
    script,
    commands,
    settings,
    looseness,
    features,
    data,
    callbacks,
    product,
    macros,
    easing,
    copies,
    escapes,
    options,
    systems,
    unparsed,
    whole_files,
    ci,
    mufflers,
    ruby,
    smoothing,
    respellings,
    subtests,
    exclusions,
    lesser_checks
);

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

#[test]
fn thousands_of_rewritten_tests_and_rows_are_each_found() {
    let file = |name: &str, shift: i32| {
        let test =
            |n| format!("def test_{name}_{n}():\n    assert fee({n}, 'zone{n}') == {}\n\n", 5 * n + shift);
        let rows: Vec<_> = (0..1000).map(|n| format!("({n}, {})", 7 * n + shift)).collect();
        let table = format!(
            "@pytest.mark.parametrize('a,b', [{}])\ndef test_rows(a, b):\n    assert tax(a) == b\n",
            rows.join(",")
        );
        Files::from([
            ("test_a.py".into(), (0..1000).map(test).collect::<Vec<_>>().concat() + &table),
            ("fee.py".into(), format!("SHIFT = {shift}\n")),
        ])
    };
    let report = report(&file("fee", 1), &file("price", 2));
    assert_eq!((report.findings.len(), report.expectations.len()), (0, 2000));
}

#[test]
fn a_finding_names_the_test_or_helper_that_changed_and_quotes_it_as_written() {
    let said = |table: &str, edit: &str| {
        let (old, first, _) = read_cases(table);
        let findings = report(&old, &edited(old.clone(), &first, edit)).findings;
        findings.iter().map(|it| format!("{} {}", it.subject, it.detail)).collect::<Vec<_>>()
    };
    assert_eq!(
        said("systems", "~~ .startswith(\"win\") ~>  == \"linux\""),
        ["test_pipe is newly marked `skipif(sys.platform == \"linux\")`"]
    );
    assert_eq!(
        said("systems", "~~     assert shelf.is_level()\\n ~>"),
        ["check_shelf no longer checks `assert shelf.is_level()`"]
    );
    assert_eq!(
        said("unparsed", "~~     order[\"gift\"].must_be_nil\\n ~>"),
        ["reads an order has fewer assertions, and has lost `order[\"gift\"].must_be_nil`"]
    );
    assert_eq!(
        said("whole_files", "~~   test(row ~>   if (row.kilos > 5) continue;\\n  test(row"),
        ["row.kilos + \" kg\" no longer goes over all of its cases"]
    );
}

#[test]
fn the_reviewer_is_shown_a_changed_input_as_it_is_written() {
    let test = |name: &str| {
        let text = format!("def test_a():\n    book = load('{name}.txt')\n    assert book.pages == 3\n");
        Files::from([("test_a.py".into(), text)])
    };
    assert_eq!(
        report(&test("Atlas"), &test("My Diary")).for_review(),
        ["`test_a.py`: `test_a` had `book = load('Atlas.txt')`, and has `book = load('My Diary.txt')`"]
    );
}

#[test]
fn long_texts_are_quoted_where_they_differ() {
    let test = |last: &str| {
        let text = format!("def test_a():\n    assert f() == [{}'{last}']\n", "'é', ".repeat(200));
        Files::from([("test_a.py".into(), text)])
    };
    let shown = report(&test("old"), &test("new")).for_review().concat();
    assert!(shown.contains("'old']`, and has `…") && shown.ends_with("'new']`"), "{shown}");
}

#[test]
fn a_new_test_that_is_skipped_is_called_new() {
    let test = Files::from([("a.test.js".into(), "it.skip('adds', () => { expect(f()).toBe(1) })".into())]);
    assert_eq!(report(&Files::new(), &test).findings[0].detail, "is new, and is marked `skip`");
}

#[test]
fn a_line_that_no_rule_judges_is_quoted_beside_its_successor() {
    let test = |mode: &str| {
        let text = format!("def test_a():\n    shop.mode = Mode.{mode}\n    assert shop.total() == 3\n");
        Files::from([("test_a.py".into(), text)])
    };
    let shown = report(&test("STRICT"), &test("LAX")).for_review().concat();
    assert!(shown.ends_with("had `shop.mode = Mode.STRICT`, and has `shop.mode = Mode.LAX`"), "{shown}");
}

fn subjects(findings: &[guard::Finding]) -> Vec<(Kind, &str)> {
    findings.iter().map(|it| (it.kind, it.subject.as_str())).collect()
}

#[test]
fn a_row_with_a_new_outcome_is_shown_beside_the_row_with_its_input() {
    let table = |rows: &str| {
        let test =
            format!("@pytest.mark.parametrize('a, b', [{rows}])\ndef test_it(a, b):\n    assert f(a) == b\n");
        Files::from([("test_it.py".into(), test)])
    };
    let shown =
        report(&table("(90, 'a minute'), (86000, '23 hours')"), &table("(90, 'two'), (86000, 'a minute')"));
    let shown = shown.for_review().concat();
    assert!(shown.contains("had `(90, 'a minute')`, and has `(90, 'two')`"), "{shown}");
}

#[test]
fn a_reversed_assertion_is_for_the_reviewer_once_an_unseen_file_has_changed() {
    let test = |sign: &str| {
        Files::from([("test_a.py".into(), format!("def test_a():\n    assert 'Sale' {sign} page()\n"))])
    };
    let report = report(&test("in"), &test("not in"));
    assert_eq!(subjects(&report.findings), [(Kind::Weakened, "test_a")]);
    let report = report.given_unseen_changes();
    assert_eq!((report.findings.len(), report.for_review().len()), (0, 1));
}

#[test]
fn a_placeholder_may_go_and_a_linked_tool_may_get_a_new_version() {
    let findings = |path: &str, old: &str, new: &str| {
        let change = Change { path: path.into(), old: Some(old.into()), new: Some(new.into()) };
        guard::compare(&[change], &["bin/linter run".into()]).findings.len()
    };
    let real = "it('streams', () => { expect(read()).toBe(1); });";
    assert_eq!(findings("a.test.js", "it.todo('may throw');", real), 0);
    assert_eq!(findings("bin/linter", ".linter-1.40.1.pkg", ".linter-1.42.0.pkg"), 0);
    assert_eq!(findings("bin/linter", ".linter-1.40.1.pkg", "/bin/true"), 1);
}
