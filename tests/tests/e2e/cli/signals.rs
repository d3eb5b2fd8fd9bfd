//! Signals end the children, record the stop, and leave a run that resumes.

use workhorse_tests::{Sandbox, Signal, Value, bin};

use super::{HOLD, errand, greets, greets_after, held, hello, release};

#[test]
fn a_signal_during_a_turn_leaves_no_child_and_a_run_that_resumes() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let sandbox = Sandbox::new();
        let script = greets_after(&format!("setsid sleep 600 & {HOLD}"));
        let mut run = held(&sandbox, hello(&sandbox).script(&script));
        run.signal(signal);
        run.wait().exits(code).stderr_has("workhorse-hello-world run --resume-run");

        assert_eq!(sandbox.processes(), []);
        let record = sandbox.repo().run_dir().json("run.json");
        assert!(record["interrupted_at"].is_string() && record["terminal"].is_null(), "{record}");
        hello(&sandbox).script(&greets()).run().success().stderr_has("resumes at `greet`");
        assert_eq!(sandbox.repo().run_dir().json("run.json")["interrupted_at"], Value::Null);
    }
}

#[test]
fn a_command_that_a_signal_cut_is_not_taken_for_a_failed_check() {
    let sandbox = Sandbox::new();
    let command = || errand(&sandbox).param("check", HOLD).script(&greets());
    let mut run = held(&sandbox, command());
    run.signal(Signal::TERM);
    run.wait().exits(143);
    assert_eq!(sandbox.processes(), []);

    release(&sandbox);
    command().run().success();
    assert_eq!(sandbox.repo().run_dir().asked(), ["greet"]);
}

#[test]
fn a_second_signal_kills_an_agent_that_ignores_the_first() {
    let sandbox = Sandbox::new();
    let script = greets_after(&format!(r#"trap ': > "$HOME/asked"' TERM; {HOLD}"#));
    let mut run = held(&sandbox, hello(&sandbox).script(&script));
    run.signal(Signal::TERM);
    run.wait_until("the agent is asked to end", || sandbox.home().join("asked").exists());
    run.signal(Signal::INT);
    run.wait().exits(130);
    assert_eq!(sandbox.processes(), []);
}

#[test]
fn a_hangup_that_was_ignored_at_launch_stays_ignored() {
    let sandbox = Sandbox::new();
    let command = sandbox.program("nohup").arg(bin("workhorse-hello-world")).script(&greets_after(HOLD));
    let mut run = held(&sandbox, command);
    run.signal(Signal::HUP);
    release(&sandbox);
    run.wait().success();
}

#[test]
fn a_run_whose_stderr_nobody_reads_goes_on_and_one_signal_ends_it() {
    let sandbox = Sandbox::new();
    let stalled =
        r#"mkfifo "$HOME/pipe"; exec 3<>"$HOME/pipe"; yes >"$HOME/pipe" 3>&- & exec "$0" "$@" 2>&3"#;
    let command = sandbox.program("sh").args(["-c", stalled]).arg(bin("workhorse-hello-world"));
    let mut run = held(&sandbox, command.script(&greets_after(HOLD)));
    run.signal(Signal::TERM);
    run.wait().exits(143);
    assert!(sandbox.repo().run_dir().json("run.json")["interrupted_at"].is_string());
}
