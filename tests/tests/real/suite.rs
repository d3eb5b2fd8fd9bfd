//! `kit::suite` with real test runners, which must take the arguments and variables that it adds.

use std::time::Duration;

use workhorse_kit::suite::{self, SuiteRun};
use workhorse_process::Runner;
use workhorse_tests::{Sandbox, real};

fn run(sandbox: &Sandbox, folder: &str, command: &str) -> SuiteRun {
    let path = format!("{}:/usr/bin:/bin", sandbox.path("bin").display());
    let vars = [("PATH".into(), path.into()), ("HOME".into(), sandbox.home().into())];
    let runner = Runner::default().inheriting(vars.into());
    suite::run(&runner, command, &sandbox.path(folder), Duration::from_mins(5)).expect("the suite starts")
}

/// The base has a failing `old`, a passing `breaks` and a passing `gone`. The work breaks one and drops the other.
#[track_caller]
fn assert_told_apart(sandbox: &Sandbox, command: &str, prefix: &str) {
    let (base, work) = (run(sandbox, "base", command), run(sandbox, "work", command));
    let found = suite::compare(&base, &work);
    assert!(base.is_explained() && !found.unexplained, "{base:#?}\n{work:#?}");
    assert_eq!(found.already_failing, [format!("{prefix}old")]);
    assert_eq!(found.newly_failing, [format!("{prefix}breaks")]);
    assert_eq!(found.lost, [format!("{prefix}gone")]);
}

#[test]
fn pytest_runs_to_its_end_through_make() {
    let sandbox = real::sandbox(&["pytest", "make"]);
    let old = "def test_old(): assert False\n";
    sandbox.write("base/test_a.py", format!("{old}def test_breaks(): pass\ndef test_gone(): pass\n"));
    sandbox.write("work/test_a.py", format!("{old}def test_breaks(): assert False\n"));
    for folder in ["base", "work"] {
        sandbox.write(format!("{folder}/pytest.ini"), "[pytest]\naddopts = -x -q\n");
        sandbox.write(format!("{folder}/Makefile"), "test:\n\tpytest\n");
    }
    assert_told_apart(&sandbox, "make test", "test_a.py::test_");
}

#[test]
fn mocha_runs_to_its_end_though_it_is_set_to_bail() {
    let sandbox = real::sandbox(&["mocha"]);
    let old = "const fail = () => { throw new Error('no') }; it('old', fail);";
    sandbox.write("base/test/a.js", format!("{old} it('breaks', () => {{}}); it('gone', () => {{}});"));
    sandbox.write("work/test/a.js", format!("{old} it('breaks', fail);"));
    for folder in ["base", "work"] {
        sandbox.write(format!("{folder}/.mocharc.json"), r#"{"bail": true}"#);
    }
    assert_told_apart(&sandbox, "mocha", "test/a.js > ");
}

#[test]
fn jests_tests_do_not_see_our_options() {
    let sandbox = real::sandbox(&["jest"]);
    sandbox.write("work/package.json", "{}");
    sandbox.write("work/a.test.js", "it('sees', () => expect(process.argv.slice(2)).toEqual(['-i']));");
    let run = run(&sandbox, "work", "jest -i");
    assert!(run.is_green() && run.lists_passing && run.ran == Some(1), "{run:#?}");
}

#[test]
fn nodes_own_runner_is_read() {
    let sandbox = real::sandbox(&[]);
    let old = "const it = require('node:test'), fail = () => { throw new Error('no') }; it('old', fail);";
    sandbox.write("base/a.test.js", format!("{old} it('breaks', () => {{}}); it('gone', () => {{}});"));
    sandbox.write("work/a.test.js", format!("{old} it('breaks', fail);"));
    assert_told_apart(&sandbox, "node --test", "");
}
