use std::os::unix::fs::PermissionsExt;
use std::rc::Rc;

use serde_json::json;
use workhorse_agents::{Agents, Price, Settings, SetupError, Tuning};
use workhorse_engine::agent::Agent;

use crate::recorder::{BRIEF, GOOD, TestRecorder, until};

fn scripted(recorder: &TestRecorder, script: &str) -> Result<Agents, SetupError> {
    let path = recorder.path().join("script.yml");
    fs_err::write(&path, script).unwrap();
    Agents::new(Settings { script: Some(path), ..recorder.settings("script") })
}

#[tokio::test]
async fn each_launch_takes_the_next_step_and_the_last_repeats() {
    let recorder = TestRecorder::on_disk();
    let script = "paint:\n- {run: echo 1 >> log, reply: prose}\n- {run: echo 2 >> log, reply: {status: ok}}";
    for _process in 0..2 {
        let reply = scripted(&recorder, script).unwrap().answer(&recorder.task(), &recorder).await.unwrap();
        assert_eq!(reply, json!({"status": "ok"}));
        recorder.progress.take();
    }
    assert_eq!(recorder.read("log"), "1\n2\n2\n");
}

#[tokio::test]
async fn a_step_gets_the_prompt_and_environment_and_may_print_its_reply() {
    let recorder = TestRecorder::on_disk();
    let script = r#"paint: [run: 'cat > prompt; echo "{\"status\": \"$WORKHORSE_NODE_ID in $PWD$HOME\"}"']"#;
    let reply = scripted(&recorder, script).unwrap().answer(&recorder.task(), &recorder).await.unwrap();
    assert_eq!(reply["status"], format!("paint in {}", recorder.path().display()));
    assert_eq!(recorder.read("prompt"), recorder.task().prompt());
}

#[tokio::test]
async fn an_unlisted_prompt_or_a_failing_command_stops_the_turn_until_it_is_fixed() {
    let recorder = TestRecorder::on_disk();
    let answer =
        async |script| scripted(&recorder, script).unwrap().answer(&recorder.task(), &recorder).await;
    assert!(answer("other: [reply: x]").await.unwrap_err().to_string().contains("prompt `paint`"));
    let script = "paint: [{run: echo no brush >&2; exit 3, reply: x}, {reply: {status: ok}}]";
    assert!(answer(script).await.unwrap_err().to_string().contains("exited with code 3: no brush"));
    assert_eq!(answer(script).await.unwrap()["status"], "ok");
}

#[test]
fn a_wrong_setup_is_refused_with_its_fix() {
    let recorder = TestRecorder::on_disk();
    let refusal = |settings| Agents::new(settings).err().unwrap().to_string();
    assert!(refusal(Settings::new("clod")).contains("one of: claude, codex"));
    assert!(refusal(Settings::new("codex")).contains("npm install -g @openai/codex"));
    assert!(refusal(Settings::new("script")).contains("--script FILE"));
    assert!(
        refusal(Settings { script: Some("x".into()), ..Settings::new("claude") }).contains("--cli script")
    );
    assert!(
        refusal(Settings { fallbacks: vec!["codx".into()], ..Settings::new("manual") }).contains("`codx`")
    );
    for (script, cause) in [("a: [replay: x]", "replay"), ("a: []", "`a` has no step"), ("a: x", "sequence")]
    {
        assert!(scripted(&recorder, script).err().unwrap().to_string().contains(cause), "{script}");
    }
}

#[test]
fn a_money_budget_needs_the_price_of_a_workflows_own_tier_once_a_turn_asks_for_it() {
    let recorder = TestRecorder::on_disk();
    let codex = recorder.path().join("codex");
    fs_err::write(&codex, "#!/bin/sh\nexit 1\n").unwrap();
    fs_err::set_permissions(&codex, std::fs::Permissions::from_mode(0o755)).unwrap();
    let price = Price { input: 1.0, output: 1.0, cache_read: 1.0, cache_write: 1.0 };
    let mut settings = recorder.settings("codex");
    settings.tuning = Rc::new(move |_: &str, power: Option<&str>| Tuning {
        model: Some(power.unwrap_or("usual").to_owned()),
        price: (power != Some("max")).then_some(price),
        ..Tuning::default()
    });
    let agents = Agents::new(settings).unwrap();
    agents.check_costs().unwrap();

    let mut task = recorder.task();
    task.options.power = Some("max");
    drop(agents.answer(&task, &recorder));
    let refusal = agents.check_costs().unwrap_err().to_string();
    assert!(refusal.contains("no price for `max`"), "{refusal}");
}

#[test]
fn variables_set_the_retry_policy_and_a_malformed_one_is_named() {
    let mut settings = Settings::new("claude");
    let only =
        |wanted: &'static str, value: &'static str| move |name: &str| (name == wanted).then(|| value.into());
    settings.apply_variables(only("AGENT_INVOKE_BACKOFF_BASE_S", " 0.25 ")).unwrap();
    assert_eq!(settings.retry_policy.backoff_base.as_millis(), 250);
    for (word, is_on) in [("False", false), ("enabled", true)] {
        settings.apply_variables(only("WORKHORSE_CAPTURE_TRANSCRIPTS", word)).unwrap();
        assert_eq!(settings.limits.transcripts, is_on);
    }
    for (name, value) in [
        ("AGENT_MAX_INVOKE_RETRIES", "ten"),
        ("AGENT_WALL_TIMEOUT_S", "-1"),
        ("AGENT_CAP_TICK_S", "nan"),
        ("WORKHORSE_CAPTURE_TRANSCRIPTS", "flase"),
    ] {
        assert!(settings.apply_variables(only(name, value)).unwrap_err().to_string().starts_with(name));
    }
}

#[tokio::test]
async fn a_manual_reply_written_while_the_run_is_down_is_taken_and_a_bad_one_asked_for_again() {
    let recorder = TestRecorder::on_disk();
    let (agents, task) = (Agents::new(recorder.settings("manual")).unwrap(), recorder.task());
    tokio::select! {
        reply = agents.answer(&task, &recorder) => panic!("answered by nobody: {reply:?}"),
        () = until(|| recorder.folder(0).exists()) => {}
    }
    fs_err::write(recorder.folder(0).join("reply.md"), "All painted.").unwrap();

    let answer_again = async {
        until(|| recorder.folder(1).exists()).await;
        fs_err::write(recorder.folder(1).join("reply.md"), format!("\u{feff}{GOOD}")).unwrap();
    };
    assert_eq!(tokio::join!(agents.answer(&task, &recorder), answer_again).0.unwrap()["status"], "ok");
    let asked_again = &recorder.prompts.borrow()[1];
    assert!(asked_again.contains(BRIEF) && asked_again.contains("> All painted."), "{asked_again}");
}

#[tokio::test]
async fn a_manual_reply_that_is_half_written_is_not_taken() {
    let recorder = TestRecorder::on_disk();
    let (agents, task) = (Agents::new(recorder.settings("manual")).unwrap(), recorder.task());
    let answer = async {
        until(|| recorder.folder(0).exists()).await;
        fs_err::write(recorder.folder(0).join("reply.md"), &GOOD[..GOOD.len() / 2]).unwrap();
        tokio::time::sleep(std::time::Duration::from_millis(60)).await;
        fs_err::write(recorder.folder(0).join("reply.md"), GOOD).unwrap();
    };
    assert_eq!(tokio::join!(agents.answer(&task, &recorder), answer).0.unwrap()["status"], "ok");
    assert_eq!(recorder.prompts.borrow().len(), 1);
}
