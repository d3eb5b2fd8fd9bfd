//! The promises of the harness, on which every other test leans.

use std::os::unix::process::ExitStatusExt;

use workhorse_tests::{Sandbox, Script, Signal, json, wait_until};

#[test]
fn nothing_of_the_host_shows_in_a_sandbox() {
    let sandbox = Sandbox::new();
    let _filters = sandbox.filters().bind_to_scope();
    insta::assert_snapshot!(sandbox.program("env").run(), @r"
    exit status: 0
    --- stdout
    GIT_CONFIG_NOSYSTEM=1
    HOME=[SANDBOX]/home
    LANG=C.UTF-8
    PATH=[SANDBOX]/bin
    TMPDIR=[SANDBOX]/tmp
    TZ=UTC
    WORKHORSE_SANDBOX=off
    --- stderr
    ");
    sandbox.sh("cargo --version").run().exits(127);
}

#[test]
fn a_repo_reports_its_commits_and_changes() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo();
    let base = repo.head();
    sandbox.write("sample/docs/café.md", "text");
    repo.copy_from(sandbox.path("sample")).commit("Add a page");
    repo.write("docs/café.md", "changed").write("new/file", "");

    assert_eq!(repo.subjects_since(&base), ["Add a page"]);
    assert_eq!(repo.files_in("HEAD"), ["docs/café.md"]);
    assert_eq!(repo.status(), [" M docs/café.md", "?? new/file"]);
}

#[test]
fn a_killed_command_leaves_its_children_until_the_sandbox_goes() {
    let sandbox = Sandbox::new();
    let mut running = sandbox.sh("sleep 600 & echo ready >&2; wait").spawn();
    running.wait_for_stderr("ready");
    assert_eq!(running.kill().status.signal(), Some(Signal::KILL.as_raw()));

    let [orphan] = &sandbox.processes()[..] else { panic!("{:?}", sandbox.processes()) };
    let cwd = format!("/proc/{}/cwd", orphan.pid);
    drop(sandbox);
    wait_until("the orphan is gone", || fs_err::read_link(&cwd).is_err());
}

#[test]
#[should_panic(expected = "exit status: 3\n--- stdout\n--- stderr\nbroken")]
fn waiting_on_a_command_that_ended_fails_with_its_output() {
    Sandbox::new().sh("echo broken >&2; exit 3").spawn().wait_until("never", || false);
}

#[test]
fn a_script_reaches_the_command_as_a_file() {
    let sandbox = Sandbox::new();
    sandbox.stand_in("show", r#"cat "$4""#);
    let script = Script::new().reply("plan", "prose").step("plan", "touch a", json!({"ok": true}));
    assert_eq!(
        sandbox.sh(r#"show "$@""#).arg("sh").script(&script).run().json(),
        json!({"plan": [{"reply": "prose"}, {"run": "touch a", "reply": {"ok": true}}]})
    );
}

#[test]
fn turns_are_listed_in_order_across_resumes() {
    let sandbox = Sandbox::new();
    for turn in ["002-00003-fix-lint", "001-00001-plan-story", "001-00002-implement"] {
        sandbox.repo().write(format!(".agents/runs/coder-1/turns/{turn}/prompt.md"), "");
    }
    assert_eq!(sandbox.repo().run_dir().asked(), ["plan-story", "implement", "fix-lint"]);
}
