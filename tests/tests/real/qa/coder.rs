//! The notes app's story through the whole of `workhorse-coder`, in a real browser.

use workhorse_tests::notes::{Notes, SPEC, STORY, STORY_FILE};
use workhorse_tests::{Outcome, Sandbox, Script, json, real};

/// Builds the story as `solution`, with an agent that approves everything and fixes nothing.
fn build(sandbox: &Sandbox, solution: &str) -> Outcome {
    let notes = Notes::install(sandbox, env!("CARGO_BIN_EXE_notes-server"));
    sandbox.write("app.js", solution);
    // Each criterion needs a scenario of its own.
    let kept = "  - {id: kept, target: web, mechanism: live, covers: ['ac:2'], actions: [{do: goto, url: /},
      {expect: text, locator: {css: 'li:last-child'}, value: Buy milk, timeout: 2}]}\n";
    sandbox.write("qa-plan.yml", notes.plan().replace("      - \"ac:2\"\n", "") + kept);
    let answer = json!({"decision": "answered", "answer": "It is fine.", "grounded": [{"file": "qa-stack.yml", "quote": "launch: notes-server"}]});
    let assessed = json!({"disposition": "confirmed", "failure_class": "none", "objective_reached": true});
    let script =
        ["plan-story", "implement-plan", "review-implementation", "document-story", "plan-qa", "qa-story"]
            .into_iter()
            .fold(Script::of_demo("coder"), Script::without)
            .step(
                "plan-story",
                &format!("mkdir -p {SPEC}; echo '# Plan' > {SPEC}/plan.md"),
                json!({"status": "done"}),
            )
            .step("implement-plan", "cp ~/../app.js web/app.js", json!({"status": "done"}))
            .reply("review-implementation", json!({"status": "approved"}))
            .reply("document-story", json!({"status": "not_required"}))
            .step("plan-qa", &format!("cp ~/../qa-plan.yml {SPEC}"), json!({"notes": "One journey."}))
            .reply("qa-story", assessed)
            .reply("triage-qa", json!({"triage_action": "qa_fix", "qa_failure_class": "code"}))
            .reply("apply-qa-fixes", json!({"status": "passed"}))
            .reply("resolve-operator", answer);
    let outcome = sandbox
        .command("workhorse-coder")
        .arg("run")
        .param("mode", "story")
        .param("story", STORY)
        .param("rigor", "full")
        .script(&script)
        .run();
    assert_eq!(sandbox.processes(), []);
    outcome
}

#[track_caller]
fn assert_committed(sandbox: &Sandbox, evidence: &[&str]) {
    let committed = sandbox.repo().git(["ls-files", SPEC]);
    for file in evidence {
        assert!(committed.contains(&format!("{SPEC}/qa/{file}")), "{file} is not among:\n{committed}");
    }
}

#[test]
fn a_working_story_is_committed_with_its_screenshot_and_its_video() {
    let sandbox = real::sandbox(&["chromium", "ffmpeg"]).confining();
    build(&sandbox, &Notes::solution()).success();
    assert!(sandbox.repo().read(STORY_FILE).contains("status: QA passed"));
    assert_eq!(sandbox.repo().run_dir().asked().len(), 12);
    assert_committed(&sandbox, &["screenshots/add-saved.png", "videos/add.mp4"]);

    assert!(sandbox.repo().read(format!("{SPEC}/qa-receipt.json")).contains("qa/screenshots/add-saved.png"));
    let report =
        sandbox.repo().read(sandbox.command("workhorse-coder").arg("report").run().stdout.trim_end());
    assert!(report.contains("add-saved.png' src='data:image/png;base64,"), "the receipt has no screenshot");
    let verify = || sandbox.command("workhorse-coder").arg("verify").run();
    verify().success();
    assert_eq!((sandbox.repo().status(), sandbox.processes()), (vec![], vec![]));
    sandbox.repo().write("web/app.js", Notes::buggy_solution());
    verify().exits(1).stdout_has("REGRESSED");
}

#[test]
fn a_bug_behind_the_button_is_given_up_with_its_screenshot_and_its_5xx() {
    let sandbox = real::sandbox(&["chromium", "ffmpeg"]);
    build(&sandbox, &Notes::buggy_solution()).exits(1).stderr_has("the server answered 500 to POST");
    assert!(sandbox.repo().read(STORY_FILE).contains("QA give-up"));
    assert_committed(&sandbox, &["screenshots/add-failure-5.png", "traces/add-diagnostics.json"]);
}
