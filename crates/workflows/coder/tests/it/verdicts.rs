//! What story mode makes of the verdicts of `docs` and `qa`.

use serde_json::json;
use workhorse_engine::testing::Ending;

use crate::proof::{assessment, fixer, plan, triage};
use crate::stage::{SPEC, Stage, on_story, reply, step};

#[track_caller]
fn failure(stage: &Stage) -> String {
    match stage.try_run("default", &on_story("default")) {
        Ok(Some(Ending::Failed(failure))) => failure.reason,
        other => panic!("after {:?} the run has not failed: {other:?}", stage.asked()),
    }
}

#[test]
fn a_plain_story_takes_twelve_turns_and_two_commits_and_is_not_built_again() {
    let stage = Stage::new();
    stage.sh(r"printf '\n## Ideas\n' >> docs/backlog.md; git commit -qam ideas");
    let items =
        json!({"items": [{"id": "Count Bytes", "description": "Count bytes too.", "section": "Ideas"}]});
    stage.on("audit-qa", [stage.usual("audit-qa", &format!("echo '{items}' > $SPEC/backlog-items.json"))]);
    stage.finish("default");

    assert_eq!((stage.asked().len(), stage.status().as_str()), (12, "QA passed"));
    let log = "git log --reverse --format=%s main..count-words; git status --porcelain";
    assert_eq!(stage.sh(log), "feat(tally): count words\ndocs(tally): mark count-words QA passed");
    assert!(stage.read("docs/backlog.md").ends_with("## Ideas\n\n- [count-bytes] Count bytes too.\n"));

    stage.sh("git switch -q main; rm -r .agents/runs");
    assert_eq!(stage.finish("default")["status"], "already_done");
    assert_eq!(stage.asked().len(), 12);
}

#[test]
fn a_run_that_stops_in_qa_repeats_no_earlier_turn() {
    let stage = Stage::new();
    stage.on("qa-story", [step("exit 1", json!({})), stage.usual("qa-story", "")]).stop("default");
    stage.finish("default");
    assert_eq!(stage.asked()[10..], ["qa-story", "qa-story", "audit-qa"]);
    assert_eq!(stage.sh("git rev-list --count main.."), "2");
}

#[test]
fn code_that_qa_changes_is_documented_again_and_its_fixer_sets_no_status() {
    let stage = Stage::new();
    stage.on(
        "qa-story",
        [assessment("confirmed", "product"), stage.usual("qa-story", "! grep -q 'QA passed' $STORY")],
    );
    let cheat =
        r#"echo '# fixed' >> tally.sh; sed 's/Reviewed/QA passed/' "$STORY" > ../new; mv ../new "$STORY""#;
    stage.on("triage-qa", [triage("qa_fix", "code")]).on("apply-qa-fixes", [fixer(cheat)]).finish("default");
    assert_eq!(stage.asked()[14..], ["audit-qa", "document-story", "review-story-documentation"]);
}

#[test]
fn a_story_is_widened_twice_and_then_given_up_behind_a_marker() {
    let stage = Stage::new();
    stage.on("qa-story", [assessment("confirmed", "product")]).on("triage-qa", [triage("rescope", "code")]);
    stage.on("apply-qa-fixes", [fixer("")]);
    stage.on("resolve-operator", [reply(json!({"decision": "escalated", "answer": "Look."}))]);

    assert!(failure(&stage).contains(&format!("{SPEC}/qa.md")));

    assert_eq!(stage.times("implement-plan"), 3);
    assert_eq!(stage.status(), "QA give-up after 3 QA fix attempts — needs manual review");
    let log = stage.sh("git log --format=%s main..; git status --porcelain");
    assert_eq!(log, "feat(tally): count-words [QA FAILED — needs manual review]");
}

#[test]
fn blocked_docs_leave_the_story_open_and_its_retry_still_must_prove_the_committed_work() {
    let stage = Stage::new();
    let build = stage.usual("implement-plan", "echo 'function words() {}' > words.js");
    let blocked = reply(json!({"status": "blocked", "notes": "incomplete, not done"}));
    stage.on("implement-plan", [build, reply(json!({"status": "done"}))]).on("document-story", [blocked]);

    assert!(failure(&stage).contains("incomplete, not done"));
    assert_eq!(stage.status(), "Docs blocked — needs manual review");
    assert!(stage.sh("git log -1 --format=%s").ends_with("[DOCS BLOCKED — needs manual review]"));

    let (page, node) = ("docs/features/tally/cli.md", "\\n### words\\n\\n- code: `words.js::words`\\n");
    let cite = step(&format!("printf '{node}' >> {page}"), json!({"status": "documented", "nodes": [page]}));
    let required = format!("okf:{page}#words:contract");
    stage.on("plan-qa", [plan("words", &["ac:1", "ac:2"]), plan("words", &["ac:1", "ac:2", &required])]);
    stage.on("document-story", [cite]).finish("default");

    assert!(stage.tasks("document-story")[1].brief.contains("- `words.js::words`"));
    assert!(stage.tasks("plan-qa")[1].brief.contains(&required));
    assert_eq!(stage.status(), "QA passed");
}
