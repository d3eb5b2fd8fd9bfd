//! Steering a run: `control` and `inbox`.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use workhorse_tests::{Cmd, Sandbox, example, json, wait_until};

use super::{HOLD, at_question, claude_got, claude_that, errand, greets, greets_after, held, release};

fn control<'a>(sandbox: &'a Sandbox, words: &str) -> Cmd<'a> {
    errand(sandbox).arg("control").args(words.split(' '))
}

#[test]
fn each_question_is_shown_alone_and_answered_once() {
    let sandbox = Sandbox::new();
    let mut run = at_question(errand(&sandbox).param("rounds", 2).script(&greets()));
    let status = control(&sandbox, "status --json").run().json();
    assert_eq!((&status["state"], &status["pid"]), (&json!("judge"), &json!(run.pid())));
    control(&sandbox, "status").run().success().stdout_has(", in .agents/runs/");
    control(&sandbox, "questions").run().success().stdout_has("Was greeting 1 kind?");

    control(&sandbox, "answer --gate other.md --text no").run().exits(1).stderr_has("not at");
    control(&sandbox, "answer").run().exits(1).stderr_has("no answer on stdin");
    control(&sandbox, "answer --text=").run().exits(2).stderr_has("it is blank");
    control(&sandbox, "answer").stdin("Very.\n").run().success();
    run.wait_for_stderr("Was greeting 2 kind?");
    control(&sandbox, "questions").run().stdout_has("Was greeting 2 kind?").never_says("greeting 1");
    control(&sandbox, "answer --text Less.").run().success();

    run.wait().success();
    let gate = fs_err::read_to_string(sandbox.repo().run_dir().root().join("gate.md")).unwrap();
    assert!(gate.contains("1 kind?\n\nVery.\n") && gate.ends_with("2 kind?\n\nLess.\n"), "{gate}");
    control(&sandbox, "status").run().exits(1).stderr_has("it is done");
}

#[test]
fn a_run_answers_during_a_long_node_and_survives_bad_requests() {
    let sandbox = Sandbox::new();
    let run = held(&sandbox, errand(&sandbox).param("check", HOLD).script(&greets()));
    let connect = || UnixStream::connect(sandbox.repo().run_dir().root().join("control.sock")).unwrap();
    let _silent = connect();
    connect().write_all(br#"{"action": "sto"#).unwrap();
    for line in
        ["stop\n", "{}\n", "{\"action\": \"explode\"}\n", "{\"action\": \"reload\", \"cli\": \"clod\"}\n"]
    {
        let (mut socket, mut reply) = (connect(), String::new());
        socket.write_all(line.as_bytes()).unwrap();
        socket.read_to_string(&mut reply).unwrap();
        assert!(reply.starts_with(r#"{"ok":false,"error":"#), "{reply}");
    }
    control(&sandbox, "answer --text x").run().exits(1).stderr_has("not waiting for an answer");
    control(&sandbox, "stop --text x").run().exits(1).stderr_has("--text");
    control(&sandbox, "switch-cli codex").run().exits(1).stderr_has("`codex` is not on PATH");
    control(&sandbox, "rewind --to start").run().exits(1).stderr_has("is being driven");
    control(&sandbox, "resume").run().exits(1).stderr_has("running already");

    release(&sandbox);
    run.wait().success();
}

#[test]
fn a_stopped_run_is_resumed_in_the_background_however_long_its_path() {
    let mut sandbox = Sandbox::new();
    sandbox.set_env("AGENT_RUNS_DIR", sandbox.path("deep".repeat(30)));
    let run = held(&sandbox, errand(&sandbox).args(["--run-id", "one"]).script(&greets_after(HOLD)));
    control(&sandbox, "stop --wait --run one").run().success().stdout_has("has stopped");
    run.wait().exits(130);
    control(&sandbox, "status")
        .run()
        .exits(1)
        .stderr_has("it stopped at `greet`")
        .stderr_has("control resume");
    assert_eq!(control(&sandbox, "status --params").run().json()["params"]["round"], 1);

    control(&sandbox, "resume codex").run().exits(1).stderr_has("`codex` is not on PATH");
    control(&sandbox, "resume").run().success().stdout_has("is running in process");
    control(&sandbox, "status").run().success();
    release(&sandbox);
    wait_until("the run is done", || control(&sandbox, "status").run().stderr.contains("it is done"));
}

#[test]
fn a_usage_cap_is_slept_through_until_a_stop_or_another_cli_ends_it() {
    let sandbox = Sandbox::new();
    let capped = r#"{"type":"turn.failed","error":{"message":"You have hit your usage limit."}}"#;
    sandbox.stand_in("codex", &format!("cat >/dev/null; echo '{capped}'; exit 1"));
    claude_that(&sandbox, "");
    let sleeping = || {
        let mut run = errand(&sandbox).args(["--cli", "codex"]).env("AGENT_MODEL", "gpt").spawn();
        run.wait_for_stderr("at a usage cap; trying again");
        run
    };

    let run = sleeping();
    control(&sandbox, "stop").run().success();
    run.wait().exits(130);

    let run = sleeping();
    control(&sandbox, "switch-cli claude").run().success();
    run.wait().success().stdout_has("Hi from claude");
    assert_eq!(claude_got(&sandbox, "--model"), ["-"]);
}

#[test]
fn a_reload_at_a_boundary_lets_the_turn_finish_and_then_starts_what_is_installed() {
    let sandbox = Sandbox::new();
    let (real, installed) = (example("workhorse-cli", "errand"), sandbox.path("installed"));
    sandbox.program("cp").arg(&real).arg(&installed).run().success();
    let run = held(&sandbox, sandbox.program(&installed).script(&greets_after(HOLD)));

    fs_err::remove_file(&installed).unwrap();
    control(&sandbox, "reload").run().exits(1).stderr_has("does not start");
    sandbox.stand_in("newer", &format!("echo newer >&2; exec '{}' \"$@\"", real.display()));
    fs_err::rename(sandbox.path("stand-in-newer"), &installed).unwrap();
    control(&sandbox, "reload --at-boundary").run().success();

    release(&sandbox);
    run.wait().success().stderr_has("reloading\nnewer\n").stderr_has("resumes at `judge`");
    assert_eq!(sandbox.repo().run_dir().asked(), ["greet"]);
}

#[test]
fn another_profile_applies_from_the_next_turn_and_after_a_resume() {
    let sandbox = Sandbox::new();
    let config = "profiles.grand = { cli = 'claude', default.model = 'opus' }\nprofiles.other.cli = 'codex'";
    sandbox.write("home/.config/stablemate/config.toml", config);
    claude_that(&sandbox, "");
    let mut run = at_question(errand(&sandbox).args(["--cli", "claude"]).param("rounds", 3));

    control(&sandbox, "switch-profile absent").run().exits(1).stderr_has("its profiles are: grand, other");
    control(&sandbox, "switch-profile other").run().exits(1).stderr_has("switch-cli codex");
    control(&sandbox, "switch-profile grand").run().success();
    control(&sandbox, "answer --text yes").run().success();
    run.wait_for_stderr("greeting 2");
    control(&sandbox, "reload").run().success();
    run.wait_for_stderr("resumes at");
    run.wait_until("it takes the answer", || control(&sandbox, "answer --text yes").run().status.success());
    run.wait_for_stderr("greeting 3");
    assert_eq!(claude_got(&sandbox, "--model"), ["-", "opus", "opus"]);
}

#[test]
fn a_failed_run_is_rewound_with_params_read_by_their_types() {
    let sandbox = Sandbox::new();
    let command = || errand(&sandbox).param("check", "test -e fixed").script(&greets());
    command().run().exits(1);
    let dir = sandbox.repo().run_dir();
    let before = dir.json("checkpoint.json");
    for (words, named) in [
        ("--to nowhere", "its states are `start`"),
        ("--to greet", "missing field `name`"),
        ("--to greet --param name=x --param round=one", "round"),
        ("--to greet --param mood=1", "no param `mood`"),
        ("--to greet --keep mood", "no param `mood` to keep"),
    ] {
        control(&sandbox, &format!("rewind {words}")).run().exits(1).stderr_has(named);
        assert_eq!(dir.json("checkpoint.json"), before);
    }

    let rewound = control(&sandbox, "rewind --to greet --param name=7 --param round=7 --json").run().json();
    assert_eq!(rewound["dropped"], json!(["greeting"]));
    assert_eq!(dir.json(rewound["backup"].as_str().unwrap()), before);
    assert_eq!(dir.json("checkpoint.json")["params"], json!({"round": 7, "name": "7"}));

    sandbox.repo().write("fixed", "");
    command().run().success().stderr_has("resumes at `greet`");
    assert!(dir.turns()[1].prompt().contains("for 7 that"));
    control(&sandbox, "rewind --to start").run().exits(1).stderr_has("the run is done");
}

#[test]
fn a_rewind_takes_a_param_from_an_output_and_sets_unfinished_sub_flows_aside() {
    let sandbox = Sandbox::new();
    errand(&sandbox).param("check", "false").script(&greets()).run().exits(1);
    sandbox.repo().write("output.json", r#"{"value": "Ann"}"#);
    control(&sandbox, "rewind --to greet --param-from-turn name=output.json").run().success();
    assert_eq!(
        control(&sandbox, "status --params").run().json()["params"],
        json!({"round": 1, "name": "Ann"})
    );

    let crowd = errand(&sandbox).args(["crowd", "--run-id", "crowd"]).param("names", r#"["ann"]"#);
    held(&sandbox, crowd.script(&greets_after(HOLD))).kill();
    control(&sandbox, "rewind --to start --run crowd").run().success();
    assert_eq!(sandbox.processes(), []);
    let listing = sandbox.sh("ls .agents/runs/errand-crowd").run();
    listing.stdout_has("errand@ann.rewound-").never_says("errand@ann\n");
}

#[test]
fn a_failure_waits_in_the_inbox_until_it_has_a_reply() {
    let sandbox = Sandbox::new();
    errand(&sandbox).param("check", "false").script(&greets()).run().exits(1);
    let inbox = |words: &str| errand(&sandbox).arg("inbox").args(words.split(' ')).run();
    let file = sandbox.repo().run_dir().root().join("inbox.jsonl");
    fs_err::write(&file, fs_err::read_to_string(&file).unwrap() + r#"{"id": "torn"#).unwrap();

    inbox("read").success().stdout_has("failure-1").stdout_has("the check did not pass");
    inbox("reply absent x").exits(1).stderr_has("no message `absent`");
    inbox("reply failure-1 Seen.").success();
    assert_eq!(inbox("read").success().stdout, "");
    inbox("read --all").stdout_has("reply: Seen.");
    let text = fs_err::read_to_string(&file).unwrap();
    assert!(text.contains(r#""kind":"failure""#) && text.contains("torn"), "{text}");
}

#[test]
fn what_a_run_is_told_live_or_stopped_reaches_each_later_turn() {
    let sandbox = Sandbox::new();
    let start = || errand(&sandbox).param("rounds", 2).script(&greets());
    let run = at_question(start());
    control(&sandbox, "tell").arg("Be brief.\nVery.").run().success();
    run.kill();
    control(&sandbox, "tell --no-emoji").run().success().stdout_has("control resume");
    control(&sandbox, "tell").arg(" ").run().exits(2);
    control(&sandbox, "answer --text Yes.").run().success().stdout_has("control resume");
    control(&sandbox, "answer --text No.").run().exits(1).stderr_has("not waiting");

    let run = at_question(start());
    control(&sandbox, "answer --text Yes.").run().success();
    run.wait().success();

    let prompts: Vec<_> =
        sandbox.repo().run_dir().turns().iter().map(workhorse_tests::Turn::prompt).collect();
    assert!(prompts.len() == 2 && !prompts[0].contains("Be brief"));
    assert!(prompts[1].contains("- Be brief.\n  Very.\n- --no-emoji\n"), "{}", prompts[1]);
    control(&sandbox, "tell more").run().exits(1).stderr_has("is done");
}

#[test]
fn a_pause_lets_the_turn_finish_and_a_raised_budget_needs_no_answer() {
    let sandbox = Sandbox::new();
    let start = || {
        let command = errand(&sandbox).param("rounds", 2).env("WORKHORSE_AWAIT_POLL_S", "0.05");
        command.args(["--budget-turns", "1"]).script(&greets_after(HOLD))
    };
    let run = held(&sandbox, start());
    control(&sandbox, "pause").run().success();
    release(&sandbox);
    run.wait().exits(130).stderr_has("`control pause`");

    let mut run = start().spawn();
    run.wait_for_stderr("waiting for your answer");
    control(&sandbox, "budget").run().exits(2);
    control(&sandbox, "budget --turns many").run().exits(1).stderr_has("a whole number");
    control(&sandbox, "budget --turns 2").run().success().stdout_has("1 of 2 turns");
    run.wait().success();
    assert_eq!(sandbox.repo().run_dir().times_asked("greet"), 2);
}
