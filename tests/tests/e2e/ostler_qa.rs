//! `ostler qa` as a command: its wiring, its secrets and its signals.

use workhorse_tests::notes::{Notes, SPEC, STORY_FILE};
use workhorse_tests::{Cmd, Running, Sandbox, Signal, json};

const PLAN: &str = "docs/specs/add-note/qa-plan.yml";

fn qa<'a>(sandbox: &'a Sandbox, args: &[&str]) -> Cmd<'a> {
    sandbox.command("ostler").arg("qa").args(args).env("API_TOKEN", "hunter2-hunter2")
}

/// A story that must prove its two criteria, with a plan that has a daemon, a secret and this command.
fn story(cmd: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    Notes::install(&sandbox, env!("CARGO_BIN_EXE_notes-server"));
    qa(&sandbox, &["context", "--base", "HEAD", "--spec", SPEC, "--story-file", STORY_FILE])
        .run()
        .success()
        .stdout_has("2 ids");
    let plan = json!({
        "version": 2, "run_id": "r", "story": "add-note", "secrets": {"TOKEN": {"from_env": "API_TOKEN"}},
        "background": [{"name": "api", "cmd": "echo key $TOKEN; touch up; sleep 600", "ready_check": {"cmd": "rm up"}}],
        "targets": {"cli": {"driver": "command"}},
        "scenarios": [{"id": "s", "target": "cli", "mechanism": "live", "covers": ["ac:1", "ac:2"],
            "actions": [{"do": "command", "cmd": cmd, "assert_contains": "{{secret.TOKEN}}", "out": "qa/steps/out"}]}],
    });
    sandbox.repo().write(PLAN, plan.to_string());
    sandbox
}

fn stuck(sandbox: &Sandbox) -> Running {
    let mut running = qa(sandbox, &["run", PLAN]).spawn();
    running.wait_until("the command is running", || sandbox.repo().has("began"));
    running
}

const STUCK_ONCE: &str = "echo $TOKEN | tee {{qa_dir}}/own; test -e began || { touch began; sleep 600; }";

#[track_caller]
fn assert_nothing_is_left(sandbox: &Sandbox) {
    assert_eq!(sandbox.processes(), []);
    sandbox.sh("grep -rl hunter2 .").run().exits(1);
}

#[test]
fn a_plan_is_validated_run_and_vetted() {
    let sandbox = story("echo $TOKEN");
    let vet =
        || sandbox.command("ostler").args(["artifact", "vet", "qa-evidence", "--spec", SPEC, "--json"]).run();
    assert_eq!(vet().exits(1).json()["status"], "error");
    qa(&sandbox, &["context-validate", "--spec", SPEC]).run().success();
    let from_its_folder =
        qa(&sandbox, &["validate", "qa-plan.yml", "--json"]).current_dir(sandbox.repo().path(SPEC));
    assert_eq!(from_its_folder.run().success().json(), json!({"status": "passed", "problems": []}));
    qa(&sandbox, &["run", PLAN])
        .env("API_TOKEN", "")
        .run()
        .exits(1)
        .stdout_has("QA blocked")
        .stdout_has("API_TOKEN");

    qa(&sandbox, &["run", PLAN]).run().success().stdout_has("QA passed: 1 assertions passed");
    assert_nothing_is_left(&sandbox);
    assert_eq!(vet().success().json()["status"], "clean");
    sandbox.repo().write(format!("{SPEC}/qa/steps/out"), "edited");
    vet().exits(1).stdout_has("has changed since the run");
    sandbox.repo().write("unowned.sh", "echo\n");
    qa(&sandbox, &["context", "--base", "HEAD", "--spec", SPEC]).run().exits(1).stdout_has("unmapped-change");
}

#[test]
fn a_signal_ends_the_run_as_blocked_and_leaves_no_daemon_or_secret() {
    let sandbox = story(STUCK_ONCE);
    let mut running = stuck(&sandbox);
    qa(&sandbox, &["run", PLAN]).run().exits(1).stdout_has("another QA run");
    running.signal(Signal::TERM);
    running.wait().exits(1).stdout_has("QA blocked");
    assert!(sandbox.repo().read(format!("{SPEC}/qa-evidence.json")).contains("Blocked"));
    assert_nothing_is_left(&sandbox);
}

#[test]
fn the_run_after_a_kill_ends_what_the_killed_one_left() {
    let sandbox = story(STUCK_ONCE);
    stuck(&sandbox).kill();
    assert_ne!(sandbox.processes(), []);
    qa(&sandbox, &["run", PLAN]).run().success();
    assert_nothing_is_left(&sandbox);
}

#[test]
fn a_manual_session_spans_commands() {
    let sandbox = Sandbox::new();
    let qa = |args: &[&str]| qa(&sandbox, args).args(["--spec", SPEC]).run();
    let check = |check, b| qa(&["assert", "--id", "a", "--label", "the id", "--check", check, "a={{id}}", b]);
    qa(&["stop"]).exits(1).stdout_has("no session is open");
    qa(&["start", "r", "--story", "s", "--daemon", "idle:sleep 600"]).success();
    qa(&[
        "step",
        "--id",
        "s",
        "--label",
        "make",
        "--mechanism",
        "live",
        "--cmd",
        r#"echo '{"id": 7}'"#,
        "--capture",
        "id=$.id",
    ])
    .success();
    check("field_equal", "b=7").success();
    check("field_equal", "b=8").exits(1).stdout_has("a is `7` and b is `8`");
    check("cloudwatch_filter", "b=").exits(2).stderr_has("query the logs in a `cmd`");
    assert_ne!(sandbox.processes(), []);
    qa(&["stop"]).exits(1).stdout_has("1 checks passed, 1 failed");
    assert_eq!(sandbox.processes(), []);
    qa(&["report"]).success().stdout_has("FAIL");
}

#[test]
fn the_example_that_agents_are_taught_from_is_a_valid_plan() {
    let sandbox = story("true");
    let brief = include_str!("../../../prompts/partials/qa-plan-format.md");
    let example = brief.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    sandbox.repo().write(PLAN, example).write(format!("{SPEC}/qa-inputs/seed.json"), "{}");
    qa(&sandbox, &["validate", PLAN]).run().success();
}

#[test]
fn a_repositorys_own_browser_test_is_one_assertion_unless_it_was_skipped() {
    let sandbox = story("true");
    let plan = json!({
        "version": 2, "run_id": "r", "story": "add-note",
        "targets": {"web": {"driver": "playwright", "base_url": "http://127.0.0.1"}},
        "scenarios": [{"id": "s", "target": "web", "mechanism": "live", "covers": ["ac:1", "ac:2"],
            "test_file": "e2e/add.spec.ts", "test_name": "adds (2)"}],
    });
    sandbox.repo().write(PLAN, plan.to_string()).write("e2e/add.spec.ts", "");
    let run = || qa(&sandbox, &["run", PLAN]).run();
    run().exits(1).stdout_has("`npx` is needed");

    sandbox.stand_in("npx", r#"printf '%s|' "$@" > asked; cat report; ! grep -q failed report"#);
    for (report, code) in [("1 passed", 0), ("1 failed", 1), ("1 skipped", 1)] {
        sandbox.repo().write("report", format!("  {report}\n"));
        run().exits(code);
    }
    assert_eq!(sandbox.repo().read("asked"), r"playwright|test|e2e/add.spec.ts|--grep|adds \(2\)|");

    sandbox.repo().write("report", "No tests found, so the run failed\n");
    run().exits(1);
    assert_eq!(sandbox.repo().read("asked"), "playwright|test|e2e/add.spec.ts|--grep|adds (2)|");
}
