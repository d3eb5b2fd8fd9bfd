//! A shell script named `claude` misbehaves in each way that a real CLI can.

use std::os::unix::fs::PermissionsExt;
use std::rc::Rc;
use std::time::Duration;

use workhorse_agents::{Agents, Settings, Tuning};
use workhorse_engine::agent::{Agent, TurnRecorder};
use workhorse_process::{Exec, Identity, Secret};

use crate::recorder::{BRIEF, TestRecorder, until};

const PRELUDE: &str = r#"#!/bin/sh
echo "$*" >> args
init() { echo '{"type":"system","subtype":"init","session_id":"s1"}'; }
work() { echo '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash"}]}}'; }
result() { printf '{"type":"result","result":"{\\"status\\":\\"%s\\"}"}\n' "${1:-ok}"; }
first() { ! [ -e launched ] && : > launched; }
"#;

fn install(recorder: &TestRecorder, body: &str) {
    // Written by a child, since a file that we hold open while another test forks will not start.
    let write = Exec::shell("cat > new && chmod +x new && mv new claude").dir(recorder.path());
    assert!(write.stdin(format!("{PRELUDE}{body}")).run().unwrap().success());
}

fn fake(body: &str) -> (TestRecorder, Settings) {
    let recorder = TestRecorder::on_disk();
    install(&recorder, body);
    let settings = recorder.settings("claude");
    (recorder, settings)
}

async fn status(recorder: &TestRecorder, settings: Settings) -> String {
    let reply = Agents::new(settings).unwrap().answer(&recorder.task(), recorder).await.unwrap();
    assert!(!anything_runs(recorder));
    reply["status"].as_str().unwrap().to_owned()
}

fn anything_runs(recorder: &TestRecorder) -> bool {
    recorder
        .launches
        .borrow()
        .iter()
        .any(|launch| Identity::marked("WORKHORSE_TURN_ID", &launch.id).is_running())
}

#[tokio::test]
async fn an_agent_that_hangs_after_its_result_costs_no_second_turn() {
    let (recorder, settings) = fake("init; result; while echo stray; do sleep 1; done");
    assert_eq!(status(&recorder, settings).await, "ok");
    assert_eq!(recorder.prompts.borrow().len(), 1);
}

#[tokio::test]
async fn the_last_result_is_the_reply_and_a_descendant_holding_the_pipe_is_ended() {
    let (recorder, settings) = fake("init; result early; sleep 600 & work; result late");
    assert_eq!(status(&recorder, settings).await, "late");
}

#[tokio::test]
async fn an_agent_stuck_mid_line_is_cut_and_told_why() {
    let stuck = "init; if first; then work; trap '' TERM; printf '{\"ty'; sleep 600; fi; result";
    let (recorder, mut settings) = fake(stuck);
    (settings.limits.default_silence, settings.limits.least_silence) =
        (Duration::from_secs(3), Duration::ZERO);
    assert_eq!(status(&recorder, settings).await, "ok");
    let retry = recorder.prompts.borrow()[1].clone();
    assert!(retry.contains(BRIEF) && retry.contains("printed nothing for 3s"), "{retry}");
    assert!(recorder.read("args").trim().ends_with("--resume s1"));
}

#[tokio::test]
async fn an_agent_that_keeps_printing_lives_until_the_wall_clock_limit() {
    let (recorder, mut settings) = fake("init; if first; then while work; do sleep 0.1; done; fi; result");
    let limits = &mut settings.limits;
    (limits.default_silence, limits.least_silence, limits.wall) =
        (Duration::from_secs(3), Duration::ZERO, Duration::ZERO);
    assert_eq!(status(&recorder, settings).await, "ok");
    assert!(recorder.prompts.borrow()[1].contains("still running after 6s"));
}

#[tokio::test]
async fn an_interrupted_turn_leaves_no_process_and_continues_its_conversation() {
    let (recorder, settings) = fake("init; if first; then (sleep 600 &); work; sleep 600; fi; result");
    let (agents, task) = (Agents::new(settings.clone()).unwrap(), recorder.task());
    let at_work = || recorder.events.borrow().iter().any(|event| format!("{event:?}").starts_with("Action"));
    tokio::select! {
        reply = agents.answer(&task, &recorder) => panic!("{reply:?}"),
        () = until(at_work) => {}
    }
    assert!(!anything_runs(&recorder));
    assert_eq!(status(&recorder, settings).await, "ok");
    assert!(recorder.read("args").trim().ends_with("--resume s1"));
}

#[tokio::test]
async fn a_crash_after_the_result_repeats_nothing_and_the_orphan_is_ended() {
    for start_over in [false, true] {
        let (recorder, settings) = fake("init; result; sleep 600");
        let (agents, task) = (Agents::new(settings.clone()).unwrap(), recorder.task());
        let mut turn = agents.answer(&task, &recorder);
        tokio::select! {
            reply = &mut turn => panic!("{reply:?}"),
            () = until(|| recorder.progress().is_some_and(|saved| saved.to_string().contains("status"))) => {}
        }
        // As with kill -9, no destructor runs.
        std::mem::forget(turn);
        assert!(anything_runs(&recorder));
        if start_over {
            agents.end_leftovers(&recorder.progress().unwrap());
            assert!(!anything_runs(&recorder));
        } else {
            assert_eq!(status(&recorder, settings).await, "ok");
            assert_eq!((recorder.prompts.borrow().len(), recorder.closed.borrow().len()), (1, 1));
        }
    }
}

#[tokio::test]
async fn a_secret_that_the_agent_prints_is_stored_nowhere() {
    let (recorder, mut settings) = fake("init; echo $TOKEN; echo $TOKEN >&2; result $TOKEN");
    let token = Secret::new("hunter2-hunter2");
    let env = [("TOKEN".to_owned(), token.expose().to_owned())];
    settings.tuning = Rc::new(move |_, _| Tuning { env: env.clone().into(), ..Tuning::default() });
    assert_eq!(status(&recorder, settings).await, "••••");

    let transcript = "transcripts/0__s1.tee.jsonl";
    assert_eq!(recorder.read(transcript).matches("••••").count(), 3);
    assert_eq!(recorder.path().join(transcript).metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn a_cli_that_is_missing_for_a_moment_is_waited_for() {
    let (recorder, mut settings) = fake("");
    settings.env.insert("PATH".into(), recorder.path().into());
    let (agents, task) = (Agents::new(settings.clone()).unwrap(), recorder.task());
    settings.retry_policy.exec_base = Duration::ZERO;
    let impatient = Agents::new(settings).unwrap();
    fs_err::remove_file(recorder.path().join("claude")).unwrap();
    assert!(
        impatient.answer(&task, &recorder).await.unwrap_err().to_string().contains("add its folder to PATH")
    );

    recorder.events.take();
    let reinstall = async {
        until(|| recorder.recoveries() == ["exec_retry"]).await;
        install(&recorder, "result");
    };
    assert_eq!(tokio::join!(agents.answer(&task, &recorder), reinstall).0.unwrap()["status"], "ok");
}

#[tokio::test]
async fn root_gets_grants_in_place_of_the_skip_flag() {
    for (root, flags) in [
        (true, "--permission-mode acceptEdits --allowedTools Bash,Skill,WebFetch,WebSearch"),
        (false, "--dangerously-skip-permissions"),
    ] {
        let (recorder, settings) = fake("result");
        status(&recorder, Settings { root, ..settings }).await;
        assert!(
            recorder.read("args").contains(&format!("--verbose {flags} --json-schema {{")),
            "{}",
            recorder.read("args")
        );
    }
}

#[tokio::test]
async fn a_reply_past_the_limit_is_asked_for_again() {
    let (recorder, settings) =
        fake(r#"init; if first; then result "$(head -c 9000000 /dev/zero | tr '\0' a)"; else result; fi"#);
    assert_eq!(status(&recorder, settings).await, "ok");
    assert!(recorder.prompts.borrow()[1].contains("limit of 8 MiB"));
}

/// The peak counts the whole process, so the test runs itself alone in a new one.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_flood_of_output_keeps_memory_flat() {
    if std::env::var_os("ALONE").is_none() {
        let this = Exec::new(std::env::current_exe().unwrap()).arg("a_flood_of_output_keeps_memory_flat");
        let output = this.env("ALONE", "1").run().unwrap();
        return assert!(output.tail(2000).contains("ok. 1 passed"), "{}", output.tail(2000));
    }
    let (recorder, mut settings) = fake(
        r#"init; filler() { head -c $1 /dev/zero | tr '\0' "$2"; }
        filler 200000000 a; echo
        printf '{"type":"user","text":"\\n'; filler 20000000 a; echo '"}'
        printf '{"type":"user","many":['; yes 0, | head -n 3000000 | tr -d '\n'; echo '0]}'
        yes "$(filler 4000 b)" | head -c 200000000; echo
        yes "$(filler 4000 c)" | head -c 50000000 >&2
        result"#,
    );
    settings.limits.transcript_bytes = 1 << 20;
    assert_eq!(status(&recorder, settings).await, "ok");
    assert!(recorder.read("transcripts/0__s1.tee.jsonl").len() < 2 << 20);
    let status = fs_err::read_to_string("/proc/self/status").unwrap();
    let peak_kib = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
    assert!(peak_kib.parse::<u64>().unwrap() < 100 << 10, "{peak_kib} KiB");
}
