//! Budgets, against agents that would overspend.

use std::time::UNIX_EPOCH;

use workhorse_tests::{Cmd, Outcome, Running, Sandbox, Script, json};

use super::{HOLD, at_question, claude_that, errand, greets, greets_after, held, release};

const CONFIG: &str = "home/.config/stablemate/config.toml";

/// A sandbox whose day will not end during the test.
fn at_noon() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let hour = UNIX_EPOCH.elapsed().unwrap().as_secs() / 3600 % 24;
    sandbox.set_env("TZ", format!("NOON{}", hour.cast_signed() - 12));
    sandbox
}

fn quick(sandbox: &Sandbox) -> Cmd<'_> {
    errand(sandbox).env("WORKHORSE_AWAIT_POLL_S", "0.02")
}

/// Six turns at 40 cents each.
fn spender(sandbox: &Sandbox) -> Cmd<'_> {
    quick(sandbox).param("rounds", 6).script(&greets().costing(0.4))
}

fn paused(command: Cmd, at: &str) -> Running {
    let mut run = command.spawn();
    run.wait_for_stderr(at);
    run
}

fn control(sandbox: &Sandbox, args: &[&str]) -> Outcome {
    errand(sandbox).arg("control").args(args).run()
}

fn answer(sandbox: &Sandbox, text: &str) {
    control(sandbox, &["answer", "--text", text]).success();
}

fn turns(sandbox: &Sandbox) -> usize {
    sandbox.repo().run_dirs().iter().map(|run| run.turns().len()).sum()
}

#[test]
fn a_money_budget_pauses_before_the_next_turn_and_only_a_raise_ends_that() {
    let sandbox = Sandbox::new();
    let mut run =
        paused(spender(&sandbox).args(["--budget-usd", "1"]), "spent $1.20, and the budget is $1.00");
    control(&sandbox, &["questions"]).success().stdout_has("budget.md").stdout_has("such as `+5`");
    control(&sandbox, &["status"]).success().stdout_has("3 turns, $1.20 of $1.00");

    let gate = sandbox.repo().run_dir().root().join("budget.md");
    let asked = fs_err::read_to_string(&gate).unwrap();
    for (text, why) in
        [("no, 20 is too much", "could not be read as a raise"), ("$1.10", "is no more than is used")]
    {
        control(&sandbox, &["answer", "--text", text]).exits(1).stderr_has(why);
    }
    assert_eq!(fs_err::read_to_string(&gate).unwrap(), asked);
    fs_err::write(&gate, asked.replace("AWAITING_OPERATOR", "ANSWERED") + "\nyes\n").unwrap();
    run.wait_for_stderr("\"yes\" could not be read as a raise");
    assert_eq!(turns(&sandbox), 3);

    answer(&sandbox, "+0.5");
    run.wait_for_stderr("spent $2.00, and the budget is $1.70");
    answer(&sandbox, "unlimited");
    run.wait().success().stderr_has("(6 turns, $2.40)");
}

#[test]
fn spend_and_a_raise_survive_a_kill_and_a_new_flag_replaces_the_budget() {
    let sandbox = Sandbox::new();
    let same_command = || spender(&sandbox).args(["--budget-usd", "0.4"]);
    paused(same_command(), "the budget is $0.40").kill();
    let gate = sandbox.repo().run_dir().root().join("budget.md");
    let asked = fs_err::read_to_string(&gate).unwrap();
    fs_err::write(&gate, asked.replace("AWAITING_OPERATOR", "ANSWERED") + "\n1.20\n").unwrap();

    paused(same_command(), "spent $1.20, and the budget is $1.20").kill();
    for again in [same_command(), spender(&sandbox)] {
        paused(again, "waiting for your answer").kill().stderr_has("budget: 3 turns, $1.20 of $1.20");
    }
    assert_eq!(turns(&sandbox), 3);
    spender(&sandbox).args(["--budget-usd", "10"]).run().success().stderr_has("(6 turns, $2.40)");
}

#[test]
fn asking_again_inside_a_turn_counts_and_a_paid_reply_is_never_held() {
    let sandbox = Sandbox::new();
    let script = Script::new()
        .reply("greet", "prose")
        .reply("greet", "prose")
        .reply("greet", json!({"greeting": "Hi"}));
    let run = paused(quick(&sandbox).args(["--budget-turns", "2"]).script(&script), "taken 2 turns");
    answer(&sandbox, "stop");
    run.wait().exits(1).stderr_has("you answered `stop`");
    assert_eq!(turns(&sandbox), 2);
    quick(&sandbox).args(["--budget-turns", "3"]).script(&script).run().success().never_says("waiting");
}

#[test]
fn an_outage_uses_up_no_turns() {
    let sandbox = Sandbox::new();
    claude_that(&sandbox, r#"[ "$(wc -l <"$HOME/calls")" -gt 2 ] || kill -9 $$"#);
    let run = quick(&sandbox).args(["--budget-turns", "1"]).env("AGENT_INVOKE_BACKOFF_BASE_S", "0").run();
    run.success().stderr_has("(1 turn, $0.25)");
    assert_eq!(turns(&sandbox), 3);
}

#[test]
fn flows_that_run_at_once_share_one_budget_and_one_question() {
    let sandbox = Sandbox::new();
    let crowd = quick(&sandbox).args(["run", "crowd", "--budget-turns", "2"]);
    let crowd = crowd.param("names", json!(["a", "b", "c", "d"])).script(&greets_after(HOLD));
    let run = paused(crowd, "taken 2 turns");
    assert_eq!(control(&sandbox, &["questions", "--json"]).json()["questions"].as_array().unwrap().len(), 1);
    assert_eq!(turns(&sandbox), 2);
    release(&sandbox);
    answer(&sandbox, "4");
    assert_eq!(run.wait().success().stderr.matches("waiting for your answer").count(), 1);
}

#[test]
fn the_daily_budget_binds_all_runs_and_one_answer_frees_them_all() {
    let sandbox = at_noon();
    spender(&sandbox).run().success();
    sandbox.write(CONFIG, "daily_budget_usd = 3");
    let first = paused(spender(&sandbox).args(["--run-id", "a"]), "spent $3.20, and the budget is $3.00");
    let second = paused(spender(&sandbox).args(["--run-id", "b"]), "spent $3.20, and the budget is $3.00");
    assert_eq!(turns(&sandbox), 8);

    // A script's money is not real, so it holds up no real agent.
    claude_that(&sandbox, "");
    quick(&sandbox).run().success().stderr_has("budget: $3.00 a day for all runs");

    control(&sandbox, &["answer", "--run", "b", "--text", "10"]).success();
    second.wait().success().stderr_has("Today's budget is now $10.00");
    first.wait().success().stderr_has("needs no answer");
}

#[test]
fn a_crash_between_the_ledger_and_the_journal_charges_once_and_holds_no_paid_reply() {
    let sandbox = at_noon();
    sandbox.write(CONFIG, "daily_budget_usd = 0.25");
    claude_that(&sandbox, "trap 'sleep 0.3' EXIT");
    at_question(errand(&sandbox)).kill();
    let run_dir = sandbox.repo().run_dir();
    let segment = run_dir.root().join("journal/00000001.jsonl");
    let journal = fs_err::read_to_string(&segment).unwrap();
    fs_err::write(segment, &journal[..journal.find(r#"{"closed""#).unwrap()]).unwrap();
    fs_err::remove_file(run_dir.root().join("checkpoint.json")).unwrap();

    at_question(errand(&sandbox)).kill().stderr_has("Was greeting 1 kind?");
    assert_eq!(turns(&sandbox), 1);
    sandbox.sh("grep -c launch ~/.local/state/workhorse/spend/*").run().stdout_has("2");
    errand(&sandbox).arg("doctor").run().stdout_has("$0.25 of today's $0.25 is spent");
}

#[test]
fn an_agent_that_stops_telling_its_cost_stops_the_run() {
    let sandbox = Sandbox::new();
    let result = json!({"type": "result", "result": r#"{"greeting": "Hi"}"#, "usage": {"input_tokens": 9}});
    claude_that(&sandbox, &format!("cat <<'END'\n{result}\nEND\nexit"));
    let run = quick(&sandbox).param("rounds", 6).args(["--budget-usd", "5"]).run();
    run.exits(1).stderr_has("`claude` reports no cost");
    assert_eq!(turns(&sandbox), 1);
}

#[test]
fn tokens_are_priced_from_the_config_and_without_a_price_money_is_refused() {
    let sandbox = Sandbox::new();
    let counter = || {
        let script = greets().using_tokens(100_000, 10_000);
        quick(&sandbox).param("rounds", 6).args(["--budget-usd", "0.5"]).script(&script)
    };
    counter().run().exits(1).stderr_has("names no model");
    counter().env("AGENT_MODEL", "m-1.5").run().exits(1).stderr_has(r#"add `[prices."m-1.5"]`"#);
    assert!(sandbox.repo().run_dirs().is_empty());

    sandbox.write(CONFIG, "[prices.\"m-1.5\"]\ninput = 2\noutput = 10.0");
    paused(counter().env("AGENT_MODEL", "m-1.5"), "spent $0.60, and the budget is $0.50");
}

#[test]
fn a_fallback_or_a_switch_that_could_not_be_priced_is_refused() {
    let sandbox = Sandbox::new();
    claude_that(&sandbox, HOLD);
    sandbox.stand_in("codex", "exit 1");
    sandbox.write(CONFIG, "daily_budget_usd = 9\n[profiles.claude]\ncli = 'claude'\nfallbacks = ['codex']");
    quick(&sandbox).run().exits(1).stderr_has("`codex` reports no cost");

    sandbox.write(CONFIG, "");
    let run = held(&sandbox, quick(&sandbox).args(["--budget-usd", "5"]));
    control(&sandbox, &["switch-cli", "codex"]).exits(1).stderr_has("`codex` reports no cost");
    release(&sandbox);
    run.wait().success();
}

#[test]
fn a_budget_that_is_no_amount_is_refused() {
    let sandbox = Sandbox::new();
    for flag in [["--budget-usd", "-1"], ["--budget-usd", "NaN"], ["--budget-turns", "2.5"]] {
        spender(&sandbox).args(flag).run().exits(2).stderr_has("or `unlimited`");
    }
    for line in ["daily_budget_usd = -1", "daily_budget_usd = nan", "prices.m = { input = 1, output = -2 }"] {
        sandbox.write(CONFIG, line);
        spender(&sandbox).run().exits(1).stderr_has("a number of dollars");
    }
}
