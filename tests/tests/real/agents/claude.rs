use std::time::{SystemTime, UNIX_EPOCH};

use workhorse_tests::json;
use workhorse_tests::model::{Fault, INPUT_TOKENS, Model, Step};

use super::{GREETING, Rig, greeting, in_an_hour, prose};

const CLI: &str = "claude";

/// Only a subscription has usage caps.
fn subscribed(steps: impl IntoIterator<Item = Step>) -> Rig {
    let mut rig = Rig::scripted(CLI, steps);
    rig.sandbox.set_env("ANTHROPIC_API_KEY", "");
    rig.sandbox.set_env("CLAUDE_CODE_OAUTH_TOKEN", "dummy-token");
    rig
}

#[test]
fn works_and_resumes() {
    let rig = Rig::new(CLI);
    rig.tune("model = 'claude-sonnet-5-6'\neffort = 'low'");
    // It reminds the model of the schema once by itself.
    let first = rig.works_and_resumes(&[prose(), prose()]);
    assert_eq!((first.model(), &first.body["output_config"]["effort"]), ("claude-sonnet-5-6", &"low".into()));
    assert!(first.body["tools"].to_string().contains("The whole sentence."));
    let cost = rig.usage()["total_cost_usd"].as_f64().unwrap();
    assert!((cost - 5.0 * 0.0004).abs() < 1e-9, "{cost}");
}

#[test]
fn a_bad_key_or_no_credit_stops_at_once() {
    super::stops_at_once(CLI, Fault::BadKey, "Invalid API key");
    super::stops_at_once(CLI, Fault::NoCredit, "Credit balance is too low");
}

#[test]
fn a_stop_leaves_no_process() {
    super::a_stop_leaves_no_process(CLI);
}

#[test]
fn after_a_crash_the_orphans_are_ended_and_the_conversation_goes_on() {
    let rig =
        Rig::scripted(CLI, [Step::run("echo first-half"), Step::run("touch started; sleep 600"), greeting()]);
    let mut run = rig.hello().spawn();
    // It saves its conversation in the background.
    let saved = || rig.sandbox.sh(r#"grep -rq first-half "$HOME/.claude/projects""#).run().status.success();
    run.wait_until("the command runs", || rig.sandbox.repo().has("started") && saved());
    run.kill();
    assert_ne!(rig.sandbox.processes(), []);
    rig.greets();
    assert!(rig.model.requests().last().unwrap().body.to_string().contains("first-half"));
}

#[test]
fn a_lost_conversation_is_replaced_by_a_new_one() {
    let rig = Rig::scripted(CLI, [Step::run("true"), Step::Fail(Fault::BadKey), greeting()]);
    rig.hello().run().exits(1);
    fs_err::remove_dir_all(rig.sandbox.home().join(".claude/projects")).unwrap();
    rig.greets();
    let launches = rig.launches();
    assert!(launches.len() == 3 && launches[2].contains("greeting for world"), "{launches:?}");
}

#[test]
fn an_overflow_is_compacted_and_the_task_sent_again() {
    let mut rig = Rig::new(CLI);
    rig.model.on("detailed summary", [Step::text("<summary>Half done.</summary>")]);
    rig.model.on("greeting for world", [Step::run("true"), Step::Fail(Fault::Overflow), greeting()]);
    // Otherwise it compacts by itself.
    rig.sandbox.set_env("DISABLE_AUTO_COMPACT", "1");
    rig.greets();
    assert_eq!(rig.launches()[1], "/compact");
    assert!(rig.model.requests().last().unwrap().prompts().concat().contains("Half done."));
}

#[test]
fn a_silent_model_a_cut_stream_and_a_long_retry_after_are_retried() {
    let rig = subscribed([Step::Fail(Fault::RateLimit(3600)), Step::Cut, Step::Hang, greeting()]);
    let run = rig.hello().env("AGENT_RESULT_TIMEOUT_S", "15").env("AGENT_SILENCE_TIMEOUT_S", "0").run();
    run.success().stdout_has(GREETING).stderr_has("printed nothing for 15s");
}

#[test]
fn a_usage_cap_is_slept_through() {
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    let reset = now() + 12;
    let rig = subscribed([Step::Fail(Fault::UsageCap(reset)), greeting()]);
    rig.hello().env("AGENT_CAP_WAIT_MARGIN_S", "0").env("AGENT_MAX_INVOKE_RETRIES", "0").run().success();
    assert!(now() >= reset);
}

#[test]
fn a_spent_budget_stops_the_run_and_is_recorded() {
    let rig = Rig::scripted(CLI, [Step::run("true")]);
    rig.tune("max_budget_usd = 0.001");
    rig.hello().run().exits(1).stderr_has("max_budget_usd");
    assert!(rig.usage()["total_cost_usd"].as_f64().unwrap() >= 0.001);
}

#[test]
fn an_agent_that_waits_for_its_background_command_is_not_cut() {
    let command = json!({"command": "sleep 8; touch finished", "run_in_background": true});
    let rig = Rig::scripted(CLI, [Step::Call("Bash", command), prose(), prose(), greeting()]);
    rig.greets();
    assert!(rig.sandbox.repo().has("finished"));
    assert_eq!(rig.launches().len(), 1);
}

#[test]
fn a_subagents_tokens_are_counted() {
    let rig = Rig::new(CLI);
    rig.model.on("Look around", [Step::text("Nothing here.")]);
    rig.model
        .always([Step::Call("Agent", json!({"description": "look", "prompt": "Look around"})), greeting()]);
    rig.greets();
    assert_ne!(rig.model.steps_taken("Look around"), 0);
    assert_eq!(rig.usage()["input_tokens"], rig.model.requests().len() as u64 * INPUT_TOKENS);
}

/// `codex` runs this, being the test that installs both.
pub(super) fn hands_over_at_a_cap(fallback: &str) {
    let mut rig = subscribed([Step::Fail(Fault::UsageCap(in_an_hour()))]);
    let other = Model::start();
    other.always([greeting()]).serve(&mut rig.sandbox, fallback);
    let config = format!("config_version = 2\n[profiles.claude]\ncli = 'claude'\nfallbacks = ['{fallback}']");
    rig.sandbox.write("home/.config/stablemate/config.toml", config);
    rig.greets();
    assert_eq!((rig.model.requests().len(), other.requests().len()), (1, 1));
}

#[test]
fn works_in_the_sandbox_as_each_user() {
    super::works_in_the_sandbox_as_each_user(CLI);
}
