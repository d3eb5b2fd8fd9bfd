//! Each format gives its names, and each way to stop early leaves a run unexplained.

use workhorse_kit::suite::End;

use super::{Project, assert_unexplained, listed, replay, samples};

const GO: [&str; 7] = [
    "! example.com/m/a > TestBad",
    "+ example.com/m/a > TestOk",
    "- example.com/m/a > TestSkip",
    "! example.com/m/a > TestSub",
    "+ example.com/m/a > TestSub/one",
    "! example.com/m/a > TestSub/two_b",
    "+ example.com/m/b > TestBad",
];
const JS: [&str; 6] = [
    "! test/a.test.js > group > bad",
    "+ test/a.test.js > group > inner > same",
    "! test/a.test.js > group > inner > same #2",
    "+ test/a.test.js > group > ok",
    "- test/a.test.js > group > skip",
    "+ test/b.test.js > top",
];
const NODE: [&str; 6] = ["! bad # 1", "+ group > same", "! group > same #2", "+ ok", "- skip", "- todo"];

macro_rules! names {
    ($($test:ident: $command:literal, $sample:literal, $code:literal => $names:expr;)*) => {$(
        #[test]
        fn $test() {
            let run = replay($command, $sample, $code);
            assert_eq!(listed(&run), $names);
            assert_eq!(run.unexplained, None);
        }
    )*};
}

names! {
    pytest: "pytest", "pytest", 1 => [
        "+ tests/test_a.py::TestK::test_teardown",
        "! tests/test_a.py::TestK::test_teardown (error)",
        "! tests/test_a.py::test_bad",
        "+ tests/test_a.py::test_ok",
        "! tests/test_a.py::test_param[a - b]",
        "+ tests/test_a.py::test_param[c d]",
        "- tests/test_a.py::test_skip",
        "- tests/test_a.py::test_xfail",
    ];
    pytest_with_subtests: "pytest", "pytest-subtests", 1 => [
        "+ test_a.py::A::test_sub",
        "! test_a.py::A::test_sub (i=1)",
        "! test_a.py::A::test_sub (i=2)",
        "! test_a.py::test_s",
        "! test_a.py::test_s [m] (i=1)",
        "! test_a.py::test_x",
        "- test_a.py::test_xp",
    ];
    unittest: "python3 -m unittest", "unittest", 1 => [
        "! test_a.A.test_bad",
        "+ test_a.A.test_doc",
        "+ test_a.A.test_ok",
        "- test_a.A.test_skip",
        "! test_a.A.test_sub (i=1)",
        "! test_a.A.test_sub (i=2)",
        "- test_a.A.test_xfail",
        "! test_a.B.test_err",
    ];
    go_json: "go test ./...", "go-json", 1 => GO;
    go_verbose: "go test ./...", "go-verbose", 1 => GO;
    go_plain: "go test ./...", "go-plain", 1 => [
        "! example.com/m/a > TestBad",
        "! example.com/m/a > TestSub",
        "! example.com/m/a > TestSub/two_b",
    ];
    libtest: "cargo test", "cargo", 101 => [
        "! src/lib.rs (tiny) > bad",
        "+ src/lib.rs (tiny) > ok",
        "+ src/lib.rs (tiny) > panics",
        "- src/lib.rs (tiny) > skip",
        "+ tests/it.rs (it) > bad",
        "+ tiny > src/lib.rs - one",
        "! tiny > src/lib.rs - one #2",
    ];
    nextest: "cargo nextest run", "nextest", 100 => [
        "! tiny > bad",
        "+ tiny > ok",
        "+ tiny > panics",
        "- tiny > skip",
        "+ tiny::it > bad",
    ];
    node_tap: "node --test", "node", 1 => NODE;
    node_spec: "node --test", "node-spec", 1 => NODE;
    tape: "node t.js", "tape", 1 => [
        "+ first > should be strictly equal",
        "! first > should be strictly equal #2",
        "+ second > should be strictly equal",
    ];
    jest_report: "jest", "jest", 1 => JS;
    jest_output: "jest | cat; exit 1", "jest", 1 => [
        "! test/a.test.js > group > bad",
        "! test/a.test.js > group > inner > same",
    ];
    vitest_report: "vitest", "vitest", 1 => JS;
    vitest_output: "vitest | cat; exit 1", "vitest", 1 => [
        "! test/a.test.js > group > bad",
        "! test/a.test.js > group > inner > same",
    ];
    mocha_json: "mocha", "mocha", 2 => [
        "! test/a.test.js > group bad",
        "+ test/a.test.js > group inner same",
        "! test/a.test.js > group inner same #2",
        "+ test/a.test.js > group ok",
        "- test/a.test.js > group skip",
        "+ test/b.test.js > top",
    ];
    mocha_spec: "mocha", "mocha-spec", 2 => ["! group bad", "! group inner same"];
    ava: "ava", "ava", 1 => [
        "! a > bad",
        "- a > known",
        "+ a > ok",
        "- a > skip",
        "! a > throws",
        "- a > todo",
        "+ b > top",
    ];
    rspec_report: "rspec", "rspec", 1 => [
        "! spec/a_spec.rb > Group bad",
        "! spec/a_spec.rb > Group is expected to eq 3",
        "+ spec/a_spec.rb > Group ok",
        "- spec/a_spec.rb > Group skip",
    ];
    rspec_output: "rake spec", "rspec", 1 => [
        "! spec/a_spec.rb > Group bad",
        "! spec/a_spec.rb > Group is expected to eq 3",
    ];
    minitest: "rake test", "minitest", 1 => [
        "! ATest#test_bad",
        "! ATest#test_err",
        "+ ATest#test_fine",
        "+ ATest#test_ok",
        "- ATest#test_skip",
        "! Spec#does it",
    ];
    phpunit_report: "phpunit", "phpunit", 2 => [
        "! ATest > testBad",
        "! ATest > testErr",
        "+ ATest > testOk",
        "- ATest > testSkip",
    ];
    phpunit_output: "phpunit | cat; exit 1", "phpunit", 2 => ["! ATest > testBad", "! ATest > testErr"];
    exunit: "mix test", "exunit", 2 => ["! ATest > test bad"];
    ruff: "ruff check", "ruff", 1 => [
        "! a.py: F401 `os` imported but unused",
        "! a.py: F401 `sys` imported but unused",
        "! a.py: F811 Redefinition of unused `f` from line N",
        "! a.py: I001 Import block is un-sorted or un-formatted",
    ];
    flake8: "flake8", "flake8", 1 => [
        "! a.py: F401 'os' imported but unused",
        "! a.py: F401 'sys' imported but unused",
        "! a.py: F811 redefinition of unused 'f' from line N",
    ];
    eslint: "eslint .", "eslint", 1 => [
        "! a.js: 'a' is assigned a value but never used no-unused-vars",
        "! a.js: 'b' is assigned a value but never used no-unused-vars",
    ];
    tsc: "tsc --noEmit", "tsc", 2 => [
        "! a.ts: error TS2322: Type 'string' is not assignable to type 'number'.",
    ];
}

macro_rules! unexplained {
    ($($test:ident: $command:literal, $sample:literal, $code:literal => $why:literal;)*) => {$(
        #[test]
        fn $test() {
            assert_unexplained(&replay($command, $sample, $code), $why);
        }
    )*};
}

unexplained! {
    pytest_that_stops: "pytest", "pytest-stopped", 1 => "stopped before the end";
    pytest_that_cannot_collect: "pytest", "pytest-collection", 2 => "did not run";
    pytest_under_its_coverage: "pytest", "pytest-coverage", 1 => "coverage threshold";
    pytest_that_crashes_after_its_summary: "pytest", "pytest", 139 => "code 139";
    unittest_that_cannot_import: "python3 -m unittest", "unittest-import", 1 => "did not run";
    unittest_that_stops: "python3 -m unittest -f", "unittest", 1 => "is set to stop";
    go_that_panics: "go test ./...", "go-panic", 1 => "stopped before the end";
    go_that_cannot_build: "go test ./...", "go-build", 1 => "did not run";
    cargo_that_stops: "cargo test", "cargo-stopped", 101 => "--no-fail-fast";
    cargo_that_crashes: "cargo test", "cargo-crash", 101 => "crashed";
    nextest_that_stops: "cargo nextest run", "nextest-stopped", 100 => "stopped before the end";
    node_that_cannot_load: "node --test", "node-load", 1 => "did not run";
    jest_with_a_failed_hook: "jest", "jest-hook", 1 => "did not run";
    jest_that_stops: "jest --bail", "jest-bail", 1 => "stopped before the end";
    vitest_with_an_unhandled_error: "vitest", "vitest-unhandled", 1 => "outside its tests";
    mocha_with_a_failed_hook: "mocha", "mocha-hook", 1 => "did not run";
    ava_with_an_unhandled_error: "ava", "ava-unhandled", 1 => "outside its tests";
    phpunit_that_stops: "phpunit", "phpunit-stopped", 1 => "stopped before the end";
    go_vet_that_cannot_compile: "go vet ./...", "go-vet", 1 => "not checked";
    clippy_in_a_script: "cargo clippy | cat; exit 1", "clippy", 101 => "crates that depend";
    an_unknown_program_with_findings: "gcc a.c", "flake8", 1 => "names no failed test";
}

#[test]
fn mypy_and_rubocop_give_as_many_findings_as_they_count() {
    for (linter, count) in [("mypy", 2), ("rubocop", 3)] {
        let run = replay(linter, linter, 1);
        assert_eq!((run.failed().len(), run.is_explained()), (count, true));
    }
}

#[test]
fn a_passing_test_that_prints_failures_is_green() {
    for command in ["pytest -s", "tox"] {
        let run = replay(command, "pytest-green", 0);
        assert!(run.output.contains("not ok 1"));
        assert_eq!(listed(&run), ["+ tests/test_a.py::test_ok"]);
    }
}

#[test]
fn a_run_of_no_test_says_so() {
    let run = replay("pytest", "pytest-empty", 5);
    assert!(run.ran_no_test() && !run.is_explained());
}

#[test]
fn json_is_retold_for_people() {
    for run in [replay("go test ./...", "go-json", 1), replay("mocha", "mocha", 2)] {
        assert!(run.output.contains("wrong") && !run.output.contains("\":"), "{}", run.output);
    }
}

#[test]
fn dotnet_gives_its_failures() {
    let output = "  Failed Shop.Cart.Adds(n: 2) [< 1 ms]\n\n\
                  Failed!  - Failed:     1, Passed:     4, Skipped:     0, Total:     5, Duration: 9 ms\n";
    let mut project = Project::replaying("dotnet", "", 1);
    project.runner = project.runner.env("SAMPLE", "out");
    let run = project.write("out.txt", output).run("dotnet test");
    assert_eq!((run.failed(), run.ran, run.is_explained()), (vec!["Shop.Cart.Adds(n: 2)"], Some(5), true));
}

const SUREFIRE: &str = "core/target/surefire-reports/TEST-ATest.xml";

fn maven() -> Project {
    let project = Project::replaying("mvn", "maven", 1);
    let report = fs_err::read_to_string(samples().join("maven.xml")).unwrap();
    project.write(SUREFIRE, &report).write("fresh", &report);
    project
}

#[test]
fn maven_gives_the_reports_that_it_wrote() {
    let run = maven().run(&format!("cp fresh new && mv new {SUREFIRE} && mvn test"));
    assert_eq!(listed(&run), ["! core > ATest > bad", "+ core > ATest > ok", "- core > ATest > skip"]);
    assert_eq!((run.unexplained, run.end), (None, End::Failed("exited with code 1".into())));
}

#[test]
fn a_report_from_an_earlier_run_does_not_count() {
    let run = maven().run("mvn test");
    assert!(run.tests.is_empty() && !run.is_explained());
}

#[test]
fn a_report_that_is_cut_off_explains_nothing() {
    let command = format!("cp fresh new && mv new {SUREFIRE} && echo '<testsuite' >{SUREFIRE}.xml; mvn test");
    assert_unexplained(&maven().run(&command), "cannot be read");
}

#[test]
fn maven_that_leaves_out_later_phases_is_unexplained() {
    let run = maven().run(&format!("cp fresh new && mv new {SUREFIRE} && mvn install"));
    assert_unexplained(&run, "left out");
}
