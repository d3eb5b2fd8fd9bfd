//! Going on after a stop, a failure or a crash, and starting over.

use workhorse_tests::{Cmd, Sandbox, Script, Value, json};

use super::{HOLD, at_question, errand, greets, greets_after, held, release};

#[test]
fn a_failed_run_starts_over_unless_it_is_resumed_by_name() {
    let sandbox = Sandbox::new();
    let run = |script: &Script| errand(&sandbox).param("check", "test -e fixed").script(script);
    run(&greets())
        .run()
        .exits(1)
        .stderr_has("the check did not pass")
        .stderr_has("the command that began it starts over");
    let dir = sandbox.repo().run_dir();
    assert_eq!(dir.json("run.json")["terminal"], "fail");

    let second = held(&sandbox, run(&greets_after(HOLD)));
    assert!(dir.root().join(".previous/passes").is_dir() && !dir.root().join("passes").exists());
    release(&sandbox);
    second.wait().exits(1);

    sandbox.repo().write("fixed", "");
    let resumed =
        errand(&sandbox).arg("--resume-run").arg(dir.root()).script(&greets()).current_dir("..").run();
    resumed.success().stderr_has("resumes at `judge`").never_says("warning");
    assert_eq!(dir.asked(), ["greet"]);
}

#[test]
fn the_time_limit_stops_a_run_in_its_next_state_with_that_states_params() {
    let sandbox = Sandbox::new();
    // The turn is as long as the limit, so the limit passes during it.
    let limited = errand(&sandbox).env("WORKHORSE_MAX_RUNTIME_S", "5").script(&greets_after("sleep 5")).run();
    limited.exits(1).stderr_has("WORKHORSE_MAX_RUNTIME_S");

    let dir = sandbox.repo().run_dir();
    assert_eq!(dir.json("run.json")["terminal"], Value::Null);
    assert_eq!(dir.json("checkpoint.json")["state"], "judge");
    assert_eq!(dir.json("checkpoint.json")["params"], json!({"round": 1, "greeting": "Hi there"}));
}

#[test]
fn the_line_that_a_stop_prints_resumes_the_run_from_any_folder() {
    let sandbox = Sandbox::new();
    sandbox.link_program("workhorse-errand", workhorse_tests::example("workhorse-cli", "errand"));
    let script = greets_after("test -e fixed");
    let stopped = errand(&sandbox).args(["--run-id", "it's mine"]).script(&script).run();
    let line = stopped.exits(1).stderr.lines().last().unwrap();

    sandbox.repo().write("fixed", "");
    sandbox
        .sh(line)
        .current_dir("..")
        .run()
        .success()
        .stderr_has("resumes at `greet`")
        .stdout_has("Hi there");
}

/// A run that was killed at its question, after one turn, and whose question has been answered since.
fn killed_and_answered<'a>(sandbox: &'a Sandbox) -> impl Fn() -> Cmd<'a> {
    at_question(errand(sandbox).script(&greets())).kill();
    fs_err::write(sandbox.repo().run_dir().root().join("gate.md"), "STATUS: answered\n").unwrap();
    || errand(sandbox).param("ask", true).script(&greets())
}

#[test]
fn a_checkpoint_that_is_gone_torn_or_stale_is_rebuilt_and_no_turn_repeats() {
    for damage in [None, Some(r#"{"state": "gr"#), Some(r#"{"state": "start", "seq": 1}"#)] {
        let sandbox = Sandbox::new();
        let again = killed_and_answered(&sandbox);
        let dir = sandbox.repo().run_dir();
        let file = dir.root().join("checkpoint.json");
        damage.map_or_else(|| fs_err::remove_file(&file), |text| fs_err::write(&file, text)).unwrap();

        again().run().success();
        assert_eq!(dir.asked(), ["greet"]);
        assert_eq!(dir.json("checkpoint.json")["state"], "judge");
        assert!(dir.json("run.json")["previous_process_pid"].is_u64());
    }
}

#[test]
fn an_edited_checkpoint_is_obeyed_if_it_fits_and_named_if_it_does_not() {
    let sandbox = Sandbox::new();
    let again = killed_and_answered(&sandbox);
    let dir = sandbox.repo().run_dir();
    let mut inputs = dir.json("checkpoint.json")["inputs"].clone();
    (inputs["retired"], inputs["ask"]) = (json!(1), json!(false));
    let edit = |state: &str, params: Value| {
        let checkpoint = json!({"state": state, "params": params, "inputs": inputs});
        fs_err::write(dir.root().join("checkpoint.json"), checkpoint.to_string()).unwrap();
        again().run()
    };

    edit("nowhere", json!({})).exits(1).stderr_has("`nowhere`");
    edit("greet", json!({"round": 1, "name": "Ann", "mood": 1})).exits(1).stderr_has("mood");
    assert_eq!(dir.asked(), ["greet"]);

    let obeyed = edit("salute", json!({"round": 1, "name": "Ann"}));
    obeyed.success().stderr_has("`retired` is no longer a param").stderr_has("the given true is ignored");
    assert!(dir.turns()[1].prompt().contains("Ann"));
}

#[test]
fn a_run_killed_at_a_question_waits_again_without_asking_twice() {
    let sandbox = Sandbox::new();
    at_question(errand(&sandbox).script(&greets())).kill();
    let resumed = at_question(errand(&sandbox).script(&greets()));

    let gate = sandbox.repo().run_dir().root().join("gate.md");
    let text = fs_err::read_to_string(&gate).unwrap();
    assert_eq!(text.matches("Was greeting 1 kind?").count(), 1);
    fs_err::write(&gate, text.replace("AWAITING_OPERATOR", "ANSWERED")).unwrap();
    resumed.wait().success();
    assert_eq!(sandbox.repo().run_dir().asked(), ["greet"]);
}

#[test]
fn after_a_kill_the_same_command_ends_the_orphaned_agent_and_repeats_no_finished_turn() {
    let sandbox = Sandbox::new();
    let lingering = format!("setsid sleep 600 & {HOLD}");
    let script = greets().step("greet", &lingering, json!({"greeting": "Never"}));
    held(&sandbox, errand(&sandbox).param("rounds", 2).script(&script)).kill();
    assert!(!sandbox.processes().is_empty());

    errand(&sandbox).param("rounds", 2).script(&greets()).run().success();
    assert_eq!(sandbox.processes(), []);
    let prompts: Vec<String> =
        sandbox.repo().run_dir().turns().iter().map(workhorse_tests::Turn::prompt).collect();
    assert_eq!(prompts.iter().filter(|prompt| prompt.contains("has 1 letters")).count(), 1);
}
