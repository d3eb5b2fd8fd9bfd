//! `report`: what the page holds. `tests/real/report.rs` opens it in a browser.

use std::os::unix::fs::PermissionsExt;

use regex::Regex;
use workhorse_tests::{Cmd, Sandbox, Script, json};

use super::{HOLD, at_question, claude_that, errand, greets, greets_after, held, hello, release};

struct Page(String);

impl Page {
    #[track_caller]
    fn by(sandbox: &Sandbox, command: Cmd) -> Self {
        Self(sandbox.repo().read(command.arg("report").run().success().stdout.trim_end()))
    }

    /// Asserts on its words, with a space in place of any markup.
    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        let text = Regex::new(r"(?s)(<style>.*</style>|<[^>]*>|\s)+").unwrap().replace_all(&self.0, " ");
        assert!(text.contains(words), "expected {words:?} in:\n{text}");
        self
    }
}

#[test]
fn what_an_agent_a_param_or_a_node_wrote_stays_text_and_no_secret_is_shown() {
    const MARKUP: &str = "</pre><script>alert(1)</script><img src=x onerror='alert(2)'>";
    const SECRET: &str = "open-sesame-0123456789";
    let sandbox = Sandbox::new();
    let script =
        Script::new().reply("greet", MARKUP).reply("greet", json!({"greeting": MARKUP.to_owned() + SECRET}));
    let run = errand(&sandbox).param("name", MARKUP).param("check", format!("echo \"{MARKUP} {SECRET}\""));
    run.script(&script).run().success();

    let page = Page::by(&sandbox, errand(&sandbox).env("ACME_API_KEY", SECRET));

    assert!(!["<script", "<img", SECRET].iter().any(|text| page.0.contains(text)), "{}", page.0);
    let shown =
        "&lt;/pre&gt;&lt;script&gt;alert(1)&lt;/script&gt;&lt;img src=x onerror=&#39;alert(2)&#39;&gt;";
    page.says("no usable reply").says(&format!("Reply {shown} 2 greet"));
    page.says(&format!("Result {shown}••••")).says(&format!("Output {shown} ••••")).says("A script stood in");
}

#[test]
fn the_costs_add_up_to_the_journals_and_what_is_lost_is_named() {
    let sandbox = Sandbox::new();
    claude_that(&sandbox, "");
    errand(&sandbox).arg("crowd").param("names", r#"["ann","bob","cy"]"#).run().success();
    let has_row = |page: &Page, row: &str| {
        let text = Regex::new(r"(<[^>]*>)+(\d+(\.\d)?m?s(<[^>]*>)+|–(<[^>]*>)+)?")
            .unwrap()
            .replace_all(&page.0, " ");
        text.contains(row)
    };
    let page = Page::by(&sandbox, errand(&sandbox));
    for row in ["ann 1 $0.25", "cy 1 $0.25", "errand 3 $0.75", "Total 3 $0.75"] {
        assert!(has_row(&page, row), "no {row:?} in {}", page.0);
    }
    assert!(!page.0.contains("Unaccounted"));

    sandbox
        .sh("cd .agents/runs/*; rm -r turns/*-00002-*; printf '{\"at\":\\377' >>history.jsonl")
        .run()
        .success();
    let page = Page::by(&sandbox, errand(&sandbox));
    assert!(has_row(&page, "Unaccounted for 1 $0.25") && has_row(&page, "Total 3 $0.75"), "{}", page.0);
    page.says("1 line of history.jsonl could not be read").says("No reply was kept.");

    sandbox.sh("rm .agents/runs/*/history.jsonl").run().success();
    let page = Page::by(&sandbox, errand(&sandbox));
    assert!(has_row(page.says("history.jsonl is missing").says("Hi from claude"), "(not recorded) 2 $0.50"));
}

#[test]
fn a_run_is_reported_while_live_when_dead_and_after_its_resume() {
    let sandbox = Sandbox::new();
    let command = || errand(&sandbox).param("rounds", 2).script(&greets_after(HOLD));
    let mut run = held(&sandbox, command());
    let history = sandbox.repo().run_dir().root().join("history.jsonl");
    run.wait_until("the launch is on record", || sandbox.repo().read(&history).contains("launched"));
    Page::by(&sandbox, errand(&sandbox)).says("live In acme").says("Where it is world · greet");

    run.kill();
    Page::by(&sandbox, errand(&sandbox)).says("dead In acme").says("Where its process died world · greet");

    release(&sandbox);
    command().run().success();
    let page = Page::by(&sandbox, errand(&sandbox));
    page.says("done In acme").says("until it was resumed").says("1 turn still running or cut short");
    page.says("greet ×2")
        .says("start → greet, 1 time")
        .says("judge → greet, 1 time")
        .says("greet → judge, 2 times");
}

#[test]
fn a_question_and_a_failure_are_on_top_and_any_command_can_report_them() {
    let sandbox = Sandbox::new();
    let run = at_question(errand(&sandbox).args(["--run-id", "1"]).param("check", "false").script(&greets()));
    Page::by(&sandbox, errand(&sandbox)).says("waiting In acme").says("gate.md Was greeting 1 kind?");

    errand(&sandbox).args(["control", "answer", "--text", "Yes."]).run().success();
    run.wait().exits(1);
    let page = Page::by(&sandbox, errand(&sandbox));
    page.says("Why it failed the check did not pass").says("Asked: Was greeting 1 kind?").says("not passed");
    page.says("judge → greet, 0 times");

    hello(&sandbox).arg("report").run().exits(1).stderr_has("no run of hello-world");
    hello(&sandbox).args(["report", "--run", "errand-1", "-o", "page.html"]).run().success();
    Page(sandbox.repo().read("page.html")).says("Only workhorse-errand knows").says("greet → judge, 1 time");
}

#[test]
fn the_page_is_its_owners_alone_and_replaces_only_a_plain_file() {
    let sandbox = Sandbox::new();
    hello(&sandbox).script(&greets()).run().success();
    sandbox.sh("touch page.html; chmod 644 page.html; ln -s page.html link").run().success();
    let report = |path| hello(&sandbox).args(["report", "-o", path]).run();

    report("link").exits(1).stderr_has("not a plain file");
    report("no/such.html").exits(1).stderr_has("its folder does not exist");
    assert_eq!(report("page.html").success().stdout, "page.html\n");
    let mode = fs_err::metadata(sandbox.repo().path("page.html")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn a_budget_stands_beside_the_spend_and_a_launch_that_was_turned_away_is_no_turn() {
    let sandbox = Sandbox::new();
    let outage = json!({"type": "result", "is_error": true, "api_error_status": 529, "result": "Overloaded"});
    claude_that(&sandbox, &format!("[ -e ../back ] || {{ touch ../back; echo '{outage}'; exit 1; }}"));
    let command = errand(&sandbox).param("rounds", 3).args(["--budget-usd", "0.5", "--budget-turns", "9"]);
    let mut run = command.env("AGENT_INVOKE_BACKOFF_BASE_S", "0.01").spawn();
    run.wait_for_stderr("the budget is $0.50");

    let status = hello(&sandbox).arg("status").run();
    status.stdout_has(" waiting ").stdout_has("2 of 9 turns, $0.50 of $0.50").stdout_has("budget.md:");
    let page = Page::by(&sandbox, errand(&sandbox));
    page.says("Turns 2 of 9 Cost $0.50 of $0.50").says("world 2 turns, $0.50 1 greet greet turned away");
}
