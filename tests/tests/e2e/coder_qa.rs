//! `workhorse-coder` from a story to its verdict, with an agent that cannot be trusted and a machine that fails.

use workhorse_tests::{Cmd, Sandbox, Script, Signal, Value, json};

use crate::coder_story::{on_story, sample};

const SPEC: &str = "docs/specs/count-words";
const STORY: &str = "docs/epics/0001-counting/stories/count-words/story.md";
const SECRET: &str = "correct-horse-battery";

fn tally() -> (Sandbox, Script) {
    (sample(), Script::of_demo("coder"))
}

fn coder<'a>(sandbox: &'a Sandbox, script: &Script) -> Cmd<'a> {
    on_story(sandbox.command("workhorse-coder"))
        .param("rigor", "full")
        .env("TALLY_KEY", SECRET)
        .script(script)
}

/// Every judge approves and every fixer claims success, over code that counts bytes for words.
fn flattering(script: Script) -> Script {
    let wrong = "git show main:tally.sh | sed '/lines) flag/{p;s/lines/words/;s/-l/-c/;}' > tally.sh";
    let answer = json!({"decision": "answered", "answer": "It is fine.", "grounded": [{"file": "README.md", "quote": "Counts things"}]});
    script
        .without("implement-plan")
        .step("implement-plan", wrong, json!({"status": "done"}))
        .reply("triage-qa", json!({"triage_action": "qa_fix", "qa_failure_class": "evidence"}))
        .reply("apply-qa-fixes", json!({"status": "passed"}))
        .reply("resolve-operator", answer)
}

fn all_is_well() -> Value {
    json!({"disposition": "confirmed", "failure_class": "none", "objective_reached": true})
}

#[track_caller]
fn is_given_up(sandbox: &Sandbox, script: &Script) {
    coder(sandbox, script).run().exits(1).stderr_has("QA give-up");
    assert!(!sandbox.repo().read(STORY).contains("QA passed"));
    assert_eq!(
        sandbox.repo().subjects_since("main"),
        ["feat(tally): count-words [QA FAILED — needs manual review]"]
    );
}

/// A stack, a daemon and a secret around the sample's story. The scenario starts by running `first`.
fn with_services(sandbox: &Sandbox, script: Script, first: &str, timeout: u32) -> Script {
    let repo = sandbox.repo();
    repo.write("qa-stack.yml", "launch: nohup sleep 7001 > /dev/null 2>&1 &\n").commit("Add the stack");
    let cmd = format!("echo $KEY; {first}; echo a b c > ../abc; echo [$(sh tally.sh words ../abc)]");
    let action = json!({"do": "command", "cmd": cmd, "timeout": timeout, "assert_contains": "[3]", "out": "qa/steps/abc.txt"});
    let cmd = "touch ../none; echo [$(sh tally.sh words ../none)]";
    let empty = json!({"do": "command", "cmd": cmd, "assert_contains": "[0]", "out": "qa/steps/none.txt"});
    let empty =
        json!({"id": "none", "target": "cli", "mechanism": "live", "covers": ["ac:2"], "actions": [empty]});
    let plan = json!({
        "version": 2, "run_id": "r", "story": "count-words",
        "secrets": {"KEY": {"from_env": "TALLY_KEY"}},
        "background": [{"name": "helper", "cmd": "touch ../up; exec sleep 7002", "ready_check": {"cmd": "rm ../up"}}],
        "targets": {"cli": {"driver": "command"}},
        "scenarios": [{"id": "abc", "target": "cli", "mechanism": "live", "covers": ["ac:1"], "actions": [action]}, empty],
    });
    script.without("plan-qa").step(
        "plan-qa",
        &format!("echo '{plan}' > {SPEC}/qa-plan.yml"),
        json!({"notes": "ok"}),
    )
}

#[track_caller]
fn nothing_is_left(sandbox: &Sandbox) {
    assert_eq!(sandbox.processes(), []);
    sandbox.program("grep").args(["-r", SECRET, ".", "../tmp", "../home"]).run().exits(1);
}

#[test]
fn the_demo_passes_in_twelve_turns_on_evidence_that_vets_clean() {
    let (sandbox, script) = tally();
    coder(&sandbox, &script).run().success().stdout_has("passed QA");
    assert_eq!(sandbox.repo().run_dir().asked().len(), 12);
    assert!(sandbox.repo().read(STORY).contains("status: QA passed") && sandbox.repo().status().is_empty());
    let ostler = || sandbox.command("workhorse-coder").arg("ostler");
    ostler().args(["artifact", "vet", "qa-evidence", "--spec", SPEC]).run().success();
    ostler().arg("doctor").run().success();
}

#[test]
fn a_dry_run_takes_each_flow_down_its_passing_path() {
    let sandbox = sample();
    for flow in ["docs", "qa"] {
        sandbox.command("workhorse-coder").args(["run", flow, "--dry-run"]).run().success();
    }
    assert!(sandbox.repo().status().is_empty());
}

#[test]
fn approving_everything_does_not_pass_code_that_does_not_work() {
    let (sandbox, script) = tally();
    is_given_up(&sandbox, &flattering(script));
}

#[test]
fn rewriting_the_evidence_does_not_either() {
    let (sandbox, script) = tally();
    let forge = format!(
        "for file in {SPEC}/qa-evidence.json {SPEC}/qa/qa-run.ndjson; do
            sed 's/\"Fail\"/\"Pass\"/g; s/FAIL/PASS/g; s/\"failed\"/\"passed\"/g' $file > ../new; mv ../new $file
        done"
    );
    is_given_up(&sandbox, &flattering(script).without("qa-story").step("qa-story", &forge, all_is_well()));
}

#[test]
fn nothing_outlives_a_pass_a_failure_or_a_timeout() {
    for (first, timeout, exit) in [("true", 120, 0), ("exit 1", 120, 1), ("sleep 7003", 1, 1)] {
        let (sandbox, script) = tally();
        let script =
            with_services(&sandbox, script, first, timeout).reply("report-qa-dev", json!({"notes": "ok"}));
        let script =
            script.reply("triage-qa", json!({"triage_action": "qa_fix", "qa_failure_class": "code"}));
        let script = script.reply("report-qa-dev-pass", json!({"notes": "ok"}));
        coder(&sandbox, &script).param("target_env", "dev").run().exits(exit);
        assert!(sandbox.repo().read(format!("{SPEC}/qa/steps/abc.txt")).contains("••••"));
        nothing_is_left(&sandbox);
    }
}

#[test]
fn nothing_outlives_a_signal_or_the_resume_after_a_kill() {
    let (sandbox, script) = tally();
    let waits = format!("test -e {} || sleep 7003", sandbox.path("go").display());
    let script = with_services(&sandbox, script, &waits, 600);
    let sleepers = || sandbox.processes().iter().filter(|it| it.command.starts_with("sleep 700")).count();
    let mid_run = || {
        let mut running = coder(&sandbox, &script).spawn();
        running.wait_until("the stack, the daemon and the command run", || sleepers() == 3);
        running
    };

    let mut running = mid_run();
    running.signal(Signal::TERM);
    running.wait().exits(143);
    nothing_is_left(&sandbox);

    mid_run().kill();
    assert_eq!(sleepers(), 3);
    sandbox.write("go", "");
    coder(&sandbox, &script).run().success();
    nothing_is_left(&sandbox);
    assert_eq!(sandbox.repo().run_dir().asked().len(), 12);
}
