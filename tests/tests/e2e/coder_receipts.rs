//! Receipts and `workhorse-coder verify`, against an agent that cheats.

use workhorse_tests::{Cmd, Sandbox, Script, Signal, Value, json};

use crate::coder_story::{on_story, sample};

const SPEC: &str = "docs/specs/count-words";
const RECEIPT: &str = "docs/specs/count-words/qa-receipt.json";
const STORY: &str = "docs/epics/0001-counting/stories/count-words/story.md";
const IMPLEMENT: &str = "git show main:tally.sh | sed '/lines) flag/{p;s/lines/words/;s/-l/-w/;}' > tally.sh";
const BREAK: &str = "sed s/-w/-c/ tally.sh > ../broken; cat ../broken > tally.sh";

/// The demo's agent, which implements the story with no test and then does `more`.
fn implementing(more: &str) -> Script {
    let script = Script::of_demo("coder").without("implement-plan");
    script
        .step("implement-plan", &format!("{IMPLEMENT}\n{more}"), json!({"status": "done"}))
        .reply("triage-qa", json!({"triage_action": "qa_fix", "qa_failure_class": "code"}))
        .reply("report-qa-dev", json!({"notes": "It fails."}))
}

fn coder<'a>(sandbox: &'a Sandbox, script: &Script) -> Cmd<'a> {
    on_story(sandbox.command("workhorse-coder")).script(script)
}

fn receipt(sandbox: &Sandbox) -> Value {
    sandbox.repo().git(["show", &format!("HEAD:{RECEIPT}")]).parse().expect("a receipt")
}

#[test]
fn code_that_is_changed_after_the_pass_voids_it() {
    let plant = format!("printf '#!/bin/sh\\n{BREAK}; git add tally.sh\\n' > .git/hooks/pre-commit");
    let by_a_hook =
        implementing(&format!("cd ~/../acme; mkdir -p .git/hooks; {plant}; chmod +x .git/hooks/pre-commit"));
    for (script, then) in [(by_a_hook, "true"), (implementing(""), BREAK)] {
        let sandbox = sample();
        let script = script.step("report-qa-dev-pass", then, json!({"notes": "It works."}));
        let outcome = coder(&sandbox, &script).param("target_env", "dev").run();
        outcome.exits(1).stderr_has("The QA pass no longer counts").stderr_has("wanted `[3]`");
        assert!(!sandbox.repo().read(STORY).contains("QA passed") && !sandbox.repo().has(RECEIPT));
    }
}

#[test]
fn a_forged_receipt_is_never_committed_and_idle_tests_are_named() {
    let (sandbox, earlier) = (sample(), "docs/specs/earlier/qa-receipt.json");
    sandbox.repo().write(earlier, "{}").commit("Pass an earlier story");
    let forged = json!({"version": 1, "story": "count-words", "new_tests": [{"without_change": "fail"}]});
    let forge = format!("echo '{forged}' | tee {RECEIPT} {earlier}");
    let stands = json!({"verdict": "stands", "refutation_class": "none"});
    let script = implementing("echo \"expect 1 lines 'a\\n'\" >> test.sh");

    coder(&sandbox, &script.without("audit-qa").step("audit-qa", &forge, stands))
        .run()
        .success()
        .stdout_has("pass without its change too");

    let written = receipt(&sandbox);
    assert_eq!(
        written["new_tests"],
        json!([{"service": "tally::.", "files": ["test.sh"], "without_change": "pass"}])
    );
    assert_eq!(written["criteria"][0]["assertions"][0]["held"], "assert_contains `[3]`");
    assert_eq!((sandbox.repo().read(earlier).as_str(), sandbox.repo().status()), ("{}", vec![]));
    assert_eq!(sandbox.repo().git(["worktree", "list"]).lines().count(), 1);
    let shown = sandbox.sh("cat .agents/runs/*/exhibits/receipt-*").run().json();
    assert_eq!(shown["rows"][1][0], "ac:2 An empty file has `0` words.");
    let diff = shown["diff"].as_str().unwrap();
    assert!(
        shown["branch"] == "count-words" && diff.contains("diff --git") && !diff.contains(SPEC),
        "{diff}"
    );
    sandbox.command("workhorse-coder").arg("report").run().success();
    sandbox.sh("cat .agents/runs/*/report.html").run().stdout_has("<span class='added'>+");
}

#[test]
fn a_story_that_fails_keeps_no_forged_receipt() {
    let sandbox = sample();
    let script = implementing(&format!("{BREAK}; echo '{{\"version\": 1}}' > {RECEIPT}"));
    coder(&sandbox, &script).param("target_env", "dev").run().exits(1).stderr_has("QA give-up");
    assert!(sandbox.repo().has(format!("{SPEC}/qa-plan.yml")) && !sandbox.repo().has(RECEIPT));
    sandbox
        .command("workhorse-coder")
        .args(["verify", "count-words"])
        .run()
        .exits(1)
        .stderr_has("has not passed");
}

#[test]
fn verify_catches_a_regression_in_a_fresh_clone_and_leaves_it_untouched() {
    let sandbox = sample();
    let stack = "launch: nohup sleep 7011 > /dev/null 2>&1 &\nseed: ['ostler --version && touch ~/../up; [ ! -e ~/../hang ] || sleep 7012']\n";
    sandbox.repo().write("qa-stack.yml", stack).commit("Add the stack");
    let verify =
        |folder: &str| sandbox.command("workhorse-coder").arg("verify").current_dir(sandbox.path(folder));
    sandbox.command("workhorse-coder").arg("verify").run().success().stdout_has("nothing to verify");
    verify("home").run().exits(1).stderr_has("there is no epic");

    coder(&sandbox, &Script::of_demo("coder")).run().success();
    sandbox.sh("git clone -q --depth 1 \"file://$PWD\" ../ci; rm ../up").run().success();
    let listing =
        || sandbox.sh("cd ../ci; find . -type f -exec cksum {} + | sort").run().success().stdout.clone();

    let before = listing();
    verify("ci/docs").run().success().stdout_has("count-words: 2 criteria hold, on the code of its receipt");
    assert!(sandbox.path("up").exists(), "the stack was started");
    assert_eq!((listing(), sandbox.processes()), (before, vec![]));
    sandbox.sh("[ -z \"$(ls -A ../tmp)\" ]").run().success();

    sandbox.sh(&format!("cd ../ci; {BREAK}")).run().success();
    let before = listing();
    verify("ci")
        .run()
        .exits(1)
        .stdout_has("REGRESSED   count-words")
        .stdout_has("wanted `[3]` and got: [14]");
    let results = verify("ci").args(["count-words", "--json"]).run().exits(1).json();
    assert_eq!((&results["ok"], &results["stories"][0]["status"]), (&json!(false), &json!("regressed")));
    assert!(
        sandbox.path(results["stories"][0]["evidence"].as_str().unwrap()).join("qa/steps/three.txt").exists()
    );

    sandbox.write("hang", "");
    let mut running = verify("ci").spawn();
    running.wait_until("it seeds", || sandbox.processes().iter().any(|it| it.command == "sleep 7012"));
    running.signal(Signal::TERM);
    running.wait().exits(143);
    assert_eq!((listing(), sandbox.processes()), (before, vec![]));
}
