//! A shell script named `claude` misbehaves in each way that a real CLI can.

use std::os::unix::fs::PermissionsExt;
use std::rc::Rc;
use std::time::Duration;

use workhorse_agents::{Agents, Settings, Tuning};
use workhorse_engine::agent::{Agent, Desk};
use workhorse_process::{Exec, Identity, Secret};

use crate::desk::{BRIEF, TestDesk, until};

const PRELUDE: &str = r#"#!/bin/sh
echo "$*" >> args
init() { echo '{"type":"system","subtype":"init","session_id":"s1"}'; }
work() { echo '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash"}]}}'; }
result() { printf '{"type":"result","result":"{\\"status\\":\\"%s\\"}"}\n' "${1:-ok}"; }
first() { ! [ -e launched ] && : > launched; }
"#;

fn install(desk: &TestDesk, body: &str) {
    // Written by a child, since a file that we hold open while another test forks will not start.
    let write = Exec::shell("cat > new && chmod +x new && mv new claude").dir(desk.path());
    assert!(write.stdin(format!("{PRELUDE}{body}")).run().unwrap().success());
}

fn fake(body: &str) -> (TestDesk, Settings) {
    let desk = TestDesk::on_disk();
    install(&desk, body);
    let settings = desk.settings("claude");
    (desk, settings)
}

async fn status(desk: &TestDesk, settings: Settings) -> String {
    let reply = Agents::new(settings).unwrap().answer(&desk.task(), desk).await.unwrap();
    assert!(!anything_runs(desk));
    reply["status"].as_str().unwrap().to_owned()
}

fn anything_runs(desk: &TestDesk) -> bool {
    desk.launches.borrow().iter().any(|launch| Identity::marked("WORKHORSE_TURN_ID", &launch.id).is_running())
}

#[tokio::test]
async fn an_agent_that_hangs_after_its_result_costs_no_second_turn() {
    let (desk, settings) = fake("init; result; while echo stray; do sleep 1; done");
    assert_eq!(status(&desk, settings).await, "ok");
    assert_eq!(desk.prompts.borrow().len(), 1);
}

#[tokio::test]
async fn the_last_result_is_the_reply_and_a_descendant_holding_the_pipe_is_ended() {
    let (desk, settings) = fake("init; result early; sleep 600 & work; result late");
    assert_eq!(status(&desk, settings).await, "late");
}

#[tokio::test]
async fn an_agent_stuck_mid_line_is_cut_and_told_why() {
    let stuck = "init; if first; then work; trap '' TERM; printf '{\"ty'; sleep 600; fi; result";
    let (desk, mut settings) = fake(stuck);
    (settings.limits.default_silence, settings.limits.least_silence) =
        (Duration::from_secs(3), Duration::ZERO);
    assert_eq!(status(&desk, settings).await, "ok");
    let retry = desk.prompts.borrow()[1].clone();
    assert!(retry.contains(BRIEF) && retry.contains("printed nothing for 3s"), "{retry}");
    assert!(desk.read("args").trim().ends_with("--resume s1"));
}

#[tokio::test]
async fn an_agent_that_keeps_printing_lives_until_the_wall_clock_limit() {
    let (desk, mut settings) = fake("init; if first; then while work; do sleep 0.1; done; fi; result");
    let limits = &mut settings.limits;
    (limits.default_silence, limits.least_silence, limits.wall) =
        (Duration::from_secs(3), Duration::ZERO, Duration::ZERO);
    assert_eq!(status(&desk, settings).await, "ok");
    assert!(desk.prompts.borrow()[1].contains("still running after 6s"));
}

#[tokio::test]
async fn an_interrupted_turn_leaves_no_process_and_continues_its_conversation() {
    let (desk, settings) = fake("init; if first; then (sleep 600 &); work; sleep 600; fi; result");
    let (agents, task) = (Agents::new(settings.clone()).unwrap(), desk.task());
    let at_work = || desk.events.borrow().iter().any(|event| format!("{event:?}").starts_with("Action"));
    tokio::select! {
        reply = agents.answer(&task, &desk) => panic!("{reply:?}"),
        () = until(at_work) => {}
    }
    assert!(!anything_runs(&desk));
    assert_eq!(status(&desk, settings).await, "ok");
    assert!(desk.read("args").trim().ends_with("--resume s1"));
}

#[tokio::test]
async fn a_crash_after_the_result_repeats_nothing_and_the_orphan_is_ended() {
    for start_over in [false, true] {
        let (desk, settings) = fake("init; result; sleep 600");
        let (agents, task) = (Agents::new(settings.clone()).unwrap(), desk.task());
        let mut turn = agents.answer(&task, &desk);
        tokio::select! {
            reply = &mut turn => panic!("{reply:?}"),
            () = until(|| desk.progress().is_some_and(|saved| saved.to_string().contains("status"))) => {}
        }
        // As with kill -9, no destructor runs.
        std::mem::forget(turn);
        assert!(anything_runs(&desk));
        if start_over {
            agents.end_leftovers(&desk.progress().unwrap());
            assert!(!anything_runs(&desk));
        } else {
            assert_eq!(status(&desk, settings).await, "ok");
            assert_eq!((desk.prompts.borrow().len(), desk.closed.borrow().len()), (1, 1));
        }
    }
}

#[tokio::test]
async fn a_secret_that_the_agent_prints_is_stored_nowhere() {
    let (desk, mut settings) = fake("init; echo $TOKEN; echo $TOKEN >&2; result $TOKEN");
    let token = Secret::new("hunter2-hunter2");
    let env = [("TOKEN".to_owned(), token.expose().to_owned())];
    settings.tuning = Rc::new(move |_, _| Tuning { env: env.clone().into(), ..Tuning::default() });
    assert_eq!(status(&desk, settings).await, "••••");

    let transcript = "transcripts/0__s1.tee.jsonl";
    assert_eq!(desk.read(transcript).matches("••••").count(), 3);
    assert_eq!(desk.path().join(transcript).metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn a_cli_that_is_missing_for_a_moment_is_waited_for() {
    let (desk, mut settings) = fake("");
    settings.env.insert("PATH".into(), desk.path().into());
    let (agents, task) = (Agents::new(settings.clone()).unwrap(), desk.task());
    settings.ladder.exec_base = Duration::ZERO;
    let impatient = Agents::new(settings).unwrap();
    fs_err::remove_file(desk.path().join("claude")).unwrap();
    assert!(impatient.answer(&task, &desk).await.unwrap_err().to_string().contains("add its folder to PATH"));

    desk.events.take();
    let reinstall = async {
        until(|| desk.rungs() == ["exec_retry"]).await;
        install(&desk, "result");
    };
    assert_eq!(tokio::join!(agents.answer(&task, &desk), reinstall).0.unwrap()["status"], "ok");
}

#[tokio::test]
async fn root_gets_grants_in_place_of_the_skip_flag() {
    for (root, flags) in [
        (true, "--permission-mode acceptEdits --allowedTools Bash,Skill,WebFetch,WebSearch"),
        (false, "--dangerously-skip-permissions"),
    ] {
        let (desk, settings) = fake("result");
        status(&desk, Settings { root, ..settings }).await;
        assert!(
            desk.read("args").contains(&format!("--verbose {flags} --json-schema {{")),
            "{}",
            desk.read("args")
        );
    }
}

#[tokio::test]
async fn a_reply_past_the_limit_is_asked_for_again() {
    let (desk, settings) =
        fake(r#"init; if first; then result "$(head -c 9000000 /dev/zero | tr '\0' a)"; else result; fi"#);
    assert_eq!(status(&desk, settings).await, "ok");
    assert!(desk.prompts.borrow()[1].contains("limit of 8 MiB"));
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
    let (desk, mut settings) = fake(
        r#"init; filler() { head -c $1 /dev/zero | tr '\0' "$2"; }
        filler 200000000 a; echo
        printf '{"type":"user","text":"\\n'; filler 20000000 a; echo '"}'
        printf '{"type":"user","many":['; yes 0, | head -n 3000000 | tr -d '\n'; echo '0]}'
        yes "$(filler 4000 b)" | head -c 200000000; echo
        yes "$(filler 4000 c)" | head -c 50000000 >&2
        result"#,
    );
    settings.limits.transcript_bytes = 1 << 20;
    assert_eq!(status(&desk, settings).await, "ok");
    assert!(desk.read("transcripts/0__s1.tee.jsonl").len() < 2 << 20);
    let status = fs_err::read_to_string("/proc/self/status").unwrap();
    let peak_kib = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
    assert!(peak_kib.parse::<u64>().unwrap() < 100 << 10, "{peak_kib} KiB");
}
