//! `status`, on runs in every condition.

use workhorse_tests::{Sandbox, Signal, Value, json, wait_until};

use super::{HOLD, at_question, claude_that, errand, greets, greets_after, held, hello};

fn runs(sandbox: &Sandbox) -> Value {
    hello(sandbox).args(["status", "--json"]).run().success().json()["runs"].take()
}

#[test]
fn every_run_of_the_repo_is_listed_with_what_it_needs_and_a_damaged_one_hides_no_other() {
    let sandbox = Sandbox::new();
    claude_that(&sandbox, "");
    let named = |id: &str| errand(&sandbox).args(["--run-id", id]).param("name", id);
    hello(&sandbox).arg("--dry-run").run().success();
    named("damaged").run().success();
    sandbox.repo().write(".agents/runs/errand-damaged/journal/00000001.jsonl", "{\"version\":1}\nrot\n");
    sandbox.repo().write(".agents/runs/notes/todo.txt", "no run");
    hello(&sandbox).args(["--run-id", "done"]).run().success();
    named("failed").param("check", "false").run().exits(1);
    let mut stopped = at_question(named("stopped"));
    stopped.signal(Signal::TERM);
    stopped.wait();
    sandbox.repo().write(".agents/runs/errand-stopped/gate.md", "STATUS: ANSWERED\n");
    at_question(named("dead")).kill();
    let _waiting = at_question(named("waiting"));
    let _live = held(&sandbox, named("live").script(&greets_after(HOLD)));
    wait_until("the history has caught up", || {
        let runs = runs(&sandbox);
        runs[0]["stages"][0]["turn"] == "greet" && runs[1]["stages"][0]["waiting_for"].is_string()
    });

    let mut filters = sandbox.filters();
    filters.add_filter(r"(\S) {2,}", "$1  ");
    filters.add_filter(r"line 2;.*", "line 2; …");
    let _filters = filters.bind_to_scope();
    insta::assert_snapshot!(hello(&sandbox).arg("status").run(), @r#"
    exit status: 0
    --- stdout
    RUN  STATUS  MOVED  SPENT  WORK  NOW
    errand-live  live  [DURATION] ago  1 in flight  live  the agent's turn: greet
    errand-waiting  waiting  [DURATION] ago  1 turn, $0.25  waiting  waiting for your answer
    errand-dead  dead  [DURATION] ago  1 turn, $0.25  dead  at the step "judge"
    errand-stopped  stopped  [DURATION] ago  1 turn, $0.25  stopped  at the step "judge"
    errand-failed  failed  [DURATION] ago  1 turn, $0.25  failed  at the step "judge"
    hello-world-done  done  [DURATION] ago  1 turn, $0.25
    errand-damaged  damaged

    errand-waiting asks about waiting, in .agents/runs/errand-waiting/gate.md:
      | Was greeting 1 kind?
      Answer with: workhorse-errand control answer --run .agents/runs/errand-waiting --text '…'

    errand-dead asks about dead, in .agents/runs/errand-dead/gate.md:
      | Was greeting 1 kind?
      Answer with: workhorse-errand control answer --run .agents/runs/errand-dead --text '…'

    errand-dead lost its process.
      Go on with: workhorse-errand control resume --run .agents/runs/errand-dead

    errand-stopped stopped:
      | interrupted by SIGTERM
      Go on with: workhorse-errand control resume --run .agents/runs/errand-stopped

    errand-failed failed:
      | the check did not pass
      Try that step again with: workhorse-errand control resume --run .agents/runs/errand-failed

    errand-damaged cannot be read:
      | the journal `[SANDBOX]/acme/.agents/runs/errand-damaged/journal/[HASH].jsonl` is damaged at line 2; …
    --- stderr
    "#);

    let waiting = &runs(&sandbox)[1];
    assert_eq!((&waiting["status"], &waiting["usage"]["total_cost_usd"]), (&json!("waiting"), &json!(0.25)));
    let gate = sandbox.repo().path(".agents/runs/errand-waiting/gate.md");
    assert_eq!(
        waiting["questions"],
        json!([{"path": gate, "work_id": "waiting", "text": "Was greeting 1 kind?"}])
    );
}

#[test]
fn flows_that_run_at_once_each_have_a_line() {
    let sandbox = Sandbox::new();
    let crowd = errand(&sandbox).arg("crowd").param("names", r#"["ann","bob\u001b[2J"]"#);
    let _run = held(&sandbox, crowd.script(&greets_after(HOLD)));
    wait_until("both are in their turns", || runs(&sandbox)[0]["stages"][1]["turn"] == "greet");

    let listing = hello(&sandbox).arg("status").run();
    listing
        .success()
        .stdout_has("ann     the agent's turn: greet")
        .stdout_has("bob[2J  the agent's turn")
        .never_says("\x1b");
}

#[test]
fn a_finished_run_says_what_it_worked_on_and_every_command_finds_it_by_the_same_names() {
    let sandbox = Sandbox::new();
    let crowd = errand(&sandbox).args(["crowd", "--run-id", "one"]).param("names", r#"["ann","bob"]"#);
    crowd.script(&greets()).run().success();
    errand(&sandbox).args(["--run-id", "two"]).script(&greets()).run().success();

    let say = |words: String| errand(&sandbox).args(words.split(' ')).run();
    for name in ["one", "errand-one", ".agents/runs/errand-one"] {
        for way in [name.to_owned(), format!("--run {name}")] {
            let status = say(format!("status {way}"));
            status.success().stdout_has(" and 1 more").never_says("errand-two");
            say(format!("report {way}")).success().stdout_has("errand-one/report.html");
        }
        say(format!("control status --run {name}")).exits(1).stderr_has("errand-one is not running");
        say(format!("inbox read --run {name}")).success();
    }
    say("status three".into()).exits(1).stderr_has("there is no run `three`");
    say("report one --run two".into()).exits(2);
}

#[test]
fn a_reply_by_hand_is_asked_for_by_its_file() {
    let sandbox = Sandbox::new();
    let _run = errand(&sandbox).args(["--cli", "manual"]).spawn();
    wait_until("it waits", || runs(&sandbox)[0]["stages"][0]["reply_file"].is_string());
    hello(&sandbox).arg("status").run().stdout_has("waits for your reply in .agents/runs/errand-");
}

#[test]
fn a_subfolder_shares_the_repos_runs() {
    let sandbox = Sandbox::new();
    sandbox.repo().write("deep/down", "");
    hello(&sandbox).arg("status").current_dir("deep").run().success().stderr_has("holds no run");
    assert_eq!(runs(&sandbox), json!([]));

    at_question(errand(&sandbox).script(&greets())).kill();
    let again = at_question(errand(&sandbox).script(&greets()).current_dir("deep"));

    assert!(again.stderr().contains("resumes at `judge`") && !sandbox.repo().has("deep/.agents"));
    hello(&sandbox).arg("status").current_dir("deep").run().success().stdout_has("Was greeting 1 kind?");
}

#[test]
fn a_runs_last_lines_and_status_name_the_same_work() {
    let sandbox = Sandbox::new();
    let run = |id: &str| errand(&sandbox).args(["--run-id", id]).param("branch", id).script(&greets());
    let (good, bad) = ("ready: The check on the branch good", "did not pass: The check on the branch bad");
    run("good").run().success().stderr_has(good).stderr_has("Read it with: workhorse-errand serve");
    run("bad").param("check", "false").run().exits(1).stderr_has(bad);
    hello(&sandbox).arg("status").run().stdout_has(good).stdout_has(bad).stdout_has("1 ready");
    assert_eq!(runs(&sandbox)[1]["work"][0]["branch"], "good");
}
