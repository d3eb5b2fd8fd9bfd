//! `workhorse-coder` on the demo's story.

use workhorse_tests::{Cmd, Sandbox, Script, bin, demo, json};

pub(crate) fn sample() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.repo().add_sample("coder");
    sandbox
}

pub(crate) fn on_story(command: Cmd<'_>) -> Cmd<'_> {
    command.param("mode", "story").param("story", "count-words")
}

fn scripted(command: Cmd<'_>) -> Cmd<'_> {
    command.args(["--cli", "script", "--script"]).arg(demo("coder").join("script.yml"))
}

#[test]
fn the_binary_alone_is_a_whole_install() {
    let sandbox = sample();
    let copy = sandbox.path("workhorse-coder");
    sandbox.program("cp").arg(bin("workhorse-coder")).arg(&copy).run().success();

    scripted(on_story(sandbox.program(&copy)))
        .run()
        .success()
        .stderr_has("scripted")
        .stdout_has("count words");

    sandbox.sh("sh test.sh").run().success().stdout_has("ok: words is 3");
    sandbox.program(&copy).args(["ostler", "doctor"]).run().success().stdout_has("0 error(s)");
    assert_eq!(sandbox.repo().status(), [""; 0]);
}

#[test]
fn every_flow_passes_its_dry_run_and_changes_nothing() {
    let sandbox = sample();
    for flow in ["default", "dev", "review"] {
        sandbox.command("workhorse-coder").args(["run", flow, "--dry-run"]).run().success();
    }
    assert_eq!((sandbox.repo().branch().as_str(), sandbox.repo().status()), ("main", vec![]));
}

#[test]
fn a_second_process_is_refused_and_a_resume_ends_the_orphaned_agent() {
    let sandbox = sample();
    let blocked = json!({"status": "blocked", "summary": "Which?"});
    let slow =
        "ostler path spec count-words > ~/../spec; [ -e ~/../once ] || { touch ~/../once; sleep 600; }";
    let script = Script::new().step("plan-story", slow, blocked);
    let coder =
        || on_story(sandbox.command("workhorse-coder")).param("operator_mode", "human").script(&script);

    let mut first = coder().spawn();
    first.wait_until("the agent works", || sandbox.path("once").exists());
    coder().run().exits(1).stderr_has(&format!("process {}", first.pid()));
    first.kill();
    assert_ne!(sandbox.processes(), []);

    let mut second = coder().spawn();
    second.wait_for_stderr("context.md");
    assert_eq!(sandbox.processes().len(), 1, "only the run itself is alive");
    assert_eq!(fs_err::read_to_string(sandbox.path("spec")).unwrap(), "docs/specs/count-words\n");
}

#[test]
fn a_mistake_is_refused_with_its_fix_and_leaves_nothing() {
    let sandbox = sample();
    let coder = || sandbox.command("workhorse-coder");
    let refused = |command: Cmd, says: &str| {
        command.run().exits(1).stderr_has(says);
        assert!(!sandbox.repo().has(".agents/runs") && sandbox.repo().branch() == "main", "{says}");
    };
    refused(scripted(on_story(coder())).param("stroy", "x"), "`story`");
    refused(scripted(coder()).param("mode", "saga"), "`story`");
    refused(scripted(coder().args(["run", "reveiw"])), "`review`");
    refused(scripted(coder()).param("mode", "story").param("story", "count-wrods"), "count-words");
    refused(
        scripted(on_story(coder())).param("workspace_file", "none.code-workspace"),
        "none.code-workspace",
    );
    refused(scripted(on_story(coder())).arg("--config").arg(sandbox.write("bad.toml", "= 1")), "bad.toml");
    refused(on_story(coder()), "npm install");
    sandbox.repo().write(".agents/flavors/coder/plan-story.md", "{% if %}");
    refused(scripted(on_story(coder())), "plan-story.md");
}

/// The demo's story, with a slow linter that notes each start and end in `../order`, as the tests do.
fn order_of_checks(lint: &str, finding: &str) -> Vec<String> {
    let sandbox = sample();
    let order = sandbox.path("order").display().to_string();
    sandbox.stand_in("eslint", &format!("echo lint >> {order}; sleep 2; echo linted >> {order}; {finding}"));
    sandbox.stand_in("note-tests", &format!("touch litter; sleep 1; echo tested >> {order}"));
    let settings = format!("services: {{.: {{lint: '{lint}', test: 'note-tests; sh test.sh'}}}}");
    sandbox.repo().write("agents.yml", settings).commit("Lint slowly");
    scripted(on_story(sandbox.command("workhorse-coder"))).run().success().stdout_has("passed");
    // The first three are those of the base.
    fs_err::read_to_string(order).expect("notes").lines().skip(3).take(5).map(str::to_owned).collect()
}

#[test]
fn a_slow_linter_runs_beside_the_tests_and_again_alone_if_it_fails_there() {
    assert_eq!(
        order_of_checks("eslint .", "test ! -e litter"),
        ["lint", "tested", "linted", "lint", "linted"]
    );
}

#[test]
fn a_linter_that_may_write_runs_before_the_tests() {
    assert_eq!(order_of_checks("eslint --fix .", "")[..3], ["lint", "linted", "tested"]);
}

#[test]
fn two_services_are_tested_side_by_side_and_one_that_loses_the_port_runs_again_alone() {
    let sandbox = Sandbox::new();
    sandbox.repo().add_sample("task");
    let [order, port] = ["order", "port"].map(|name| sandbox.path(name).display().to_string());
    let tests =
        format!("echo start >> {order}; mkdir {port} || exit; sleep 2; rmdir {port}; echo end >> {order}");
    sandbox.stand_in("slow-tests", &tests);
    let settings = "services: {.: {test: '', lint: ''}, api: {test: slow-tests}, web: {test: slow-tests}}";
    let repo = sandbox.repo();
    repo.write("agents.yml", settings).write("api/words", "").write("web/words", "").commit("Add services");
    let step = "task-build:\n  - run: |\n";
    let script = fs_err::read_to_string(demo("task").join("script.yml")).unwrap();
    let script = script.replace(step, &format!("{step}      echo on | tee api/words > web/words\n"));
    let command =
        sandbox.command("workhorse-coder").args(["task", "Count words", "--cli", "script", "--script"]);

    command.arg(sandbox.write("script.yml", script)).run().success().stdout_has("Proved").never_says("flaky");

    // The first four are those of the base.
    let order = fs_err::read_to_string(order).unwrap();
    assert_eq!(order.lines().skip(4).take(5).collect::<Vec<_>>(), ["start", "start", "end", "start", "end"]);
}
