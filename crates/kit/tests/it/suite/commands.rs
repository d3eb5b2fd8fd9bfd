//! How a command is started, and what its steps say about a red end.

use std::time::Duration;

use workhorse_kit::suite::{self, End};

use super::{Project, assert_unexplained, replay};

fn pytest() -> Project {
    Project::replaying("pytest", "pytest", 1)
}

#[test]
fn a_script_that_ends_with_its_runner_is_explained() {
    let project = pytest();
    project.write(
        "ci.sh",
        "#!/bin/sh\nset -e # don't go on\ncd \"$(dirname \"$0\")\"\n[ -d . ]\npytest \\\n -q\necho done\n",
    );
    assert_eq!(project.run("sh ci.sh").unexplained, None);
}

#[test]
fn a_step_that_never_ran_leaves_a_run_unexplained() {
    let scripts = [
        "pytest unit && pytest integration",
        "pytest && ./smoke",
        "pytest && test -f out",
        "for part in a b; do pytest $part || exit 1; done",
        "./lint || red=1; pytest || red=1; exit $red",
        ". ./unit.sh && pytest integration",
    ];
    for script in scripts {
        let run = pytest().write("unit.sh", "pytest unit\n").write("ci.sh", script).run("sh ci.sh");
        assert!(!run.failed().is_empty(), "{script}");
        assert_unexplained(&run, "may have stopped");
    }
}

#[test]
fn a_runner_behind_an_unknown_program_is_named_but_unexplained() {
    let run = replay("tox", "pytest", 1);
    assert_eq!(run.failed().len(), 3);
    assert_unexplained(&run, "what `tox` runs cannot be seen");
}

#[test]
fn a_make_recipe_is_explained_only_by_its_last_step() {
    let project = pytest();
    project
        .write("Makefile", "RUN = pytest\nunit:\n\t@echo start\n\t$(RUN) unit\nall: unit\n\t$(RUN) more\n");
    assert_eq!(project.run("make unit").unexplained, None);
    assert_unexplained(&project.run("make all"), "`pytest more`");
}

#[test]
fn a_make_target_that_a_folder_hides_ran_no_test() {
    let run = Project::new().write("Makefile", "test:\n\tfalse\n").write("test/a", "").run("make test");
    assert!(run.end == End::Passed && run.ran_no_test(), "{run:?}");
}

#[test]
fn each_check_of_a_chain_runs_and_keeps_its_own_names() {
    let project = pytest();
    let run = project.write("api/a", "").run("cd api && pytest unit && pytest more");
    assert_eq!((project.calls().len(), run.failed().len(), run.is_explained()), (2, 6, true));
}

#[test]
fn any_other_step_of_a_chain_does_not_run_after_a_failure() {
    let project = pytest();
    project.run("pytest && touch published");
    assert!(!project.dir().join("published").exists());
}

#[test]
fn arguments_reach_a_runner_through_nested_npm_scripts() {
    let project = Project::replaying("npm", "mocha", 2);
    project
        .write("package.json", r#"{"scripts": {"test": "npm run unit", "unit": "eslint . && nyc mocha"}}"#);
    assert_eq!(project.run("npm test").unexplained, None);
    assert_eq!(project.calls(), ["npm test -- -- --reporter json --no-bail"]);
}

#[test]
fn pnpm_is_given_arguments_only_after_run() {
    let project = Project::replaying("pnpm", "mocha", 2);
    project.write("package.json", r#"{"scripts": {"test": "mocha"}}"#);
    project.run("pnpm test");
    project.run("pnpm run test");
    assert_eq!(project.calls(), ["pnpm test", "pnpm run test --reporter json --no-bail"]);
}

#[test]
fn a_post_script_that_never_ran_leaves_a_run_unexplained() {
    let project = Project::replaying("npm", "mocha", 2);
    project.write("package.json", r#"{"scripts": {"test": "mocha", "posttest": "eslint ."}}"#);
    assert_unexplained(&project.run("npm test"), "`eslint .`");
}

#[test]
fn a_script_that_calls_itself_is_not_opened_for_ever() {
    let project = Project::replaying("npm", "mocha", 2);
    project.write("package.json", r#"{"scripts": {"test": "npm test && npm test"}}"#);
    assert_unexplained(&project.run("npm test"), "cannot be seen");
}

#[test]
fn cargos_option_goes_before_those_of_the_tests() {
    let project = Project::replaying("cargo", "cargo", 101);
    project.run("cargo test --all -- --skip slow");
    assert_eq!(project.calls(), ["cargo test --all --no-fail-fast -- --skip slow"]);
}

#[test]
fn an_error_of_clippy_that_is_no_lint_is_unexplained() {
    let project = Project::replaying("cargo", "clippy", 101);
    assert_unexplained(&project.run("cargo clippy -- -D warnings"), "more than its tests or lints");
    assert_eq!(project.calls()[1], "cargo clippy -- -D warnings --cap-lints=warn");
}

#[test]
fn an_earlier_linter_does_not_pass_for_the_last() {
    let project = Project::replaying("flake8", "flake8", 1).also("mypy");
    assert_unexplained(&project.write("lint.sh", "flake8 && mypy").run("sh lint.sh"), "`mypy`");
}

#[test]
fn failures_behind_a_zero_exit_are_visible() {
    let run = pytest().run("pytest || true");
    assert_eq!((&run.end, run.failed().len(), run.is_green()), (&End::Passed, 3, false));
}

#[test]
fn tap_that_falls_short_of_its_plan_is_unexplained() {
    let run = Project::new().run(r"printf '1..3\nok 1 a\nnot ok 2 b\n'; exit 1");
    assert_unexplained(&run, "stopped before the end");
}

#[test]
fn what_is_missing_cannot_start() {
    let project = Project::new();
    project.write("Makefile", "test:\n\tno-such-runner\n").write("plain", "");
    for command in ["no-such-runner", "./plain", "make test", "make other"] {
        assert_eq!(project.run(command).end, End::CannotStart, "{command}");
    }
    let gone = suite::run(&project.runner, "true", &project.dir().join("gone"), Duration::from_mins(1));
    assert_eq!(gone.unwrap().end, End::CannotStart);
}

#[test]
fn a_command_is_ended_at_its_limit() {
    let project = Project::new();
    let run = suite::run(&project.runner, "sleep 600", &project.dir(), Duration::from_millis(50)).unwrap();
    assert_eq!((&run.end, run.is_explained()), (&End::TimedOut, false));
}

#[test]
fn a_command_gets_no_input_and_its_output_is_plain_and_redacted() {
    let run = Project::new().run(r"cat; printf '\033[31m%s\033[0m ghp_%s\r\n' $CI A1b2C3d4E5f6G7h8I9j0");
    assert_eq!(run.output, "true ••••");
}

#[test]
fn long_output_keeps_the_first_failure_and_the_end() {
    let run = Project::new().run("seq 9000; echo 'error: the cause'; seq 9000; echo the end; exit 1");
    assert!(
        run.output.len() <= 16_000 && run.output.contains("the cause") && run.output.ends_with("the end")
    );
}

#[test]
fn odd_commands_are_results() {
    for command in
        ["", "'", "echo \\", "é && (", "&& &&", "timeout 1", "env -i", "npm", "python -m", "a=1", "# é"]
    {
        let project = Project::replaying("npm", "tsc", 0).also("python");
        assert!(project.run(command).tests.is_empty(), "{command}");
    }
}

#[test]
fn tests_of_colours_are_not_told_to_leave_colours_out() {
    let mut project = Project::new();
    project.runner = project.runner.withhold(["NO_COLOR"]);
    assert!(project.run("test -z \"$NO_COLOR\"").is_green());
}
