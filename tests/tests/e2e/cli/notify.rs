//! The config's `notify` command.

use workhorse_tests::{Sandbox, Script, Signal, Value, json, wait_until};

use super::{HOLD, at_question, claude_that, errand, greets, greets_after, held};

fn notify_with(sandbox: &Sandbox, command: &str) {
    sandbox.write("home/.config/stablemate/config.toml", format!("notify = '''{command}'''"));
}

fn listening() -> Sandbox {
    let sandbox = Sandbox::new();
    notify_with(&sandbox, r#"cat >> "$HOME/events" "#);
    sandbox
}

fn events(sandbox: &Sandbox) -> Vec<Value> {
    let text = fs_err::read_to_string(sandbox.home().join("events")).unwrap_or_default();
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

fn kinds(sandbox: &Sandbox) -> Vec<String> {
    let kind = |event: &Value| event.get("outcome").unwrap_or(&event["event"]).as_str().unwrap().to_owned();
    events(sandbox).iter().map(kind).collect()
}

fn answer_after(sandbox: &Sandbox, count: usize, text: &str) {
    wait_until("the event has come", || events(sandbox).len() == count);
    errand(sandbox).args(["control", "answer", "--text", text]).run().success();
}

#[test]
fn a_budget_a_question_and_the_end_are_told_in_order() {
    let sandbox = listening();
    let run = at_question(errand(&sandbox).args(["--budget-turns", "0"]).script(&greets().costing(0.5)));
    answer_after(&sandbox, 1, "5");
    answer_after(&sandbox, 2, "Yes.");
    run.wait().success();
    assert_eq!(kinds(&sandbox), ["budget", "gate", "done"]);

    let _filters = sandbox.filters().bind_to_scope();
    insta::assert_snapshot!(format!("{:#}", events(&sandbox)[1]), @r#"
    {
      "version": 1,
      "event": "gate",
      "gate": "[SANDBOX]/acme/.agents/runs/errand-[RUN]/gate.md",
      "question": "Was greeting 1 kind?",
      "at": "[TIME]",
      "message": "errand-[RUN] is waiting for your answer",
      "workflow": "errand",
      "run_id": "[RUN]",
      "run_dir": "[SANDBOX]/acme/.agents/runs/errand-[RUN]",
      "repo_dir": "[SANDBOX]/acme",
      "cost_usd": 0.5
    }
    "#);
}

#[test]
fn every_kind_of_end_is_delivered_before_the_process_exits() {
    let sandbox = Sandbox::new();
    notify_with(&sandbox, r#"sleep 0.2; cat >> "$HOME/events" "#);
    errand(&sandbox).param("check", "false").script(&greets()).run().exits(1);
    errand(&sandbox).script(&greets_after("false")).run().exits(1);
    let mut run = held(&sandbox, errand(&sandbox).script(&greets_after(HOLD)));
    run.signal(Signal::TERM);
    run.wait().exits(143);
    errand(&sandbox).arg("--dry-run").run().success();
    assert_eq!(kinds(&sandbox), ["failed", "stopped", "interrupted"]);
}

#[test]
fn a_cap_is_told_once_however_often_it_is_probed() {
    let sandbox = listening();
    let capped = json!({"type": "result", "is_error": true, "api_error": "usage_limit_reached"});
    claude_that(&sandbox, &format!("[ $(wc -l <\"$HOME/calls\") -gt 3 ] || {{ echo '{capped}'; exit 1; }}"));
    errand(&sandbox).env("AGENT_CAP_PROBE_S", "0.5").run().success();
    assert_eq!(kinds(&sandbox), ["cap", "done"]);
}

#[test]
fn an_agents_words_stay_text_and_secrets_stay_out() {
    let sandbox = listening();
    let words = "'; touch run-me; $(touch run-me) \"";
    let script = Script::new().reply("greet", json!({"greeting": words}));
    let token = "a-value-to-hide";
    errand(&sandbox).script(&script).run().success();
    let leaking = errand(&sandbox)
        .env("GH_TOKEN", token)
        .script(&greets_after(&format!("echo {token} $SHOP_API_KEY; false")));
    leaking.env("SHOP_API_KEY", "another-to-hide").run().exits(1);

    let events = events(&sandbox);
    assert_eq!(events[0]["detail"], words);
    assert!(!sandbox.repo().has("run-me"));
    assert!(events[1]["detail"].as_str().unwrap().contains("•••• ••••"), "{}", events[1]);
}

#[test]
fn a_command_that_fails_or_hangs_changes_nothing_for_the_run() {
    let sandbox = Sandbox::new();
    notify_with(&sandbox, "no-such-program");
    errand(&sandbox).script(&greets()).run().success().stderr_has("`notify` command exited with code 127");

    notify_with(&sandbox, r#"grep -q '"end"' || sleep 600"#);
    let mut run = at_question(errand(&sandbox).script(&greets()));
    errand(&sandbox).args(["control", "answer", "--text", "Yes."]).run().success();
    run.wait_for_stderr("done after");
    run.wait().success().stdout_has("Hi there").stderr_has("`notify` command");
    assert_eq!(sandbox.processes(), []);
}
