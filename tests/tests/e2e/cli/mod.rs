//! The command line, on `workhorse-hello-world` and on `errand`, an example that has one of everything.

#![expect(clippy::unwrap_used, reason = "a helper reports trouble by failing the test")]

mod budgets;
mod config;
mod control;
mod notify;
mod prune;
mod refusals;
mod relay;
mod report;
mod resume;
mod sandbox;
mod serve;
mod signals;
mod status;
mod surface;
mod telemetry;
mod worktree;

use workhorse_tests::{Cmd, Running, Sandbox, Script, example, json};

fn hello(sandbox: &Sandbox) -> Cmd<'_> {
    sandbox.command("workhorse-hello-world")
}

fn errand(sandbox: &Sandbox) -> Cmd<'_> {
    sandbox.program(example("workhorse-cli", "errand"))
}

fn greets() -> Script {
    greets_after("true")
}

fn greets_after(shell: &str) -> Script {
    Script::new().step("greet", shell, json!({"greeting": "Hi there"}))
}

/// Shell text that says it has begun, then waits for [`release`].
const HOLD: &str = r#"touch "$HOME/held"; until [ -e "$HOME/released" ]; do sleep 0.05; done"#;

/// Starts a command, and returns once something in it has reached [`HOLD`].
fn held(sandbox: &Sandbox, command: Cmd) -> Running {
    let mut run = command.spawn();
    run.wait_until("the run is held", || fs_err::remove_file(sandbox.home().join("held")).is_ok());
    run
}

fn release(sandbox: &Sandbox) {
    sandbox.write("home/released", "");
}

/// An errand that has asked its first question.
fn at_question(command: Cmd) -> Running {
    let mut run = command.param("ask", true).env("WORKHORSE_AWAIT_POLL_S", "0.05").spawn();
    run.wait_for_stderr("waiting for your answer");
    run
}

/// Puts a `claude` on the path that notes its arguments, runs `shell`, then greets for a quarter.
fn claude_that(sandbox: &Sandbox, shell: &str) {
    let result = json!({
        "type": "result", "subtype": "success", "is_error": false, "session_id": "s1",
        "result": r#"{"greeting": "Hi from claude"}"#,
        "total_cost_usd": 0.25, "model_usage_since_last_result": {"m": {"costUSD": 0.25}},
    });
    let shell = format!("cat >/dev/null\necho \"$*\" >>\"$HOME/calls\"\n{shell}\ncat <<'END'\n{result}\nEND");
    sandbox.stand_in("claude", &shell);
}

/// The value of an option in each call of that `claude`, or `-` where it had none.
fn claude_got(sandbox: &Sandbox, option: &str) -> Vec<String> {
    let calls = fs_err::read_to_string(sandbox.home().join("calls")).unwrap_or_default();
    let value =
        |call: &str| call.split(' ').skip_while(|word| *word != option).nth(1).unwrap_or("-").to_owned();
    calls.lines().map(value).collect()
}
