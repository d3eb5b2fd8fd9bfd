//! The default rigor: fewer turns, and the same checks by code.

use serde_json::{Value, json};

use crate::stage::{SPEC, STORY, Stage, reply, step};

fn lean() -> Value {
    json!({"story": "count-words"})
}

#[test]
fn a_happy_story_takes_six_turns() {
    let stage = Stage::new();
    stage.finish_with("default", &lean());

    let six =
        ["plan-story", "implement-plan", "review-implementation", "document-story", "plan-qa", "audit-qa"];
    assert_eq!(stage.asked(), six);
    assert_eq!(stage.status(), "QA passed");
    assert_eq!(stage.sh("git branch --show-current"), "count-words", "naming a story builds no epic");
    assert!(stage.tasks("review-implementation")[0].brief.contains("You are the only reviewer"));
    assert!(stage.tasks("audit-qa")[0].brief.contains("Nobody has reviewed the plan"));
}

#[test]
fn the_tests_the_book_check_and_the_evidence_check_still_hold() {
    let stage = Stage::new();
    let (honest, writer) = (stage.usual("implement-plan", ""), stage.usual("document-story", ""));
    stage.on("implement-plan", [stage.usual("implement-plan", "echo 'exit 1' > tally.sh")]);
    stage.on("fix-lint", [step(&honest.run, json!({"status": "fixed", "notes": "Fixed."}))]);
    let boast = reply(json!({"status": "documented", "nodes": ["docs/features/none.md"], "notes": "Done."}));
    stage.on("document-story", [boast, writer]);
    let forger = stage.usual("audit-qa", r#"echo '[4]' > "$SPEC/qa/steps/three.txt""#);
    stage.on("audit-qa", [forger, stage.usual("audit-qa", "")]);

    stage.finish_with("default", &lean());

    assert_eq!(["fix-lint", "document-story", "audit-qa"].map(|prompt| stage.times(prompt)), [1, 2, 2]);
    assert_eq!(stage.sh("cat .agents/runs/*/stories/count-words/qa/steps/three.txt"), "[3]");
}

#[test]
fn a_failed_run_is_still_assessed() {
    let stage = Stage::new();
    let wrong = stage
        .usual("plan-qa", r#"sed 's/\[3]/[4]/' "$SPEC/qa-plan.yml" > ../p; mv ../p "$SPEC/qa-plan.yml""#);
    stage.on("plan-qa", [wrong, stage.usual("plan-qa", "")]);
    let blame = json!({"disposition": "repair_plan", "failure_class": "plan", "objective_reached": true});
    stage.on("qa-story", [reply(blame)]);

    stage.finish_with("default", &lean());

    assert_eq!(stage.asked()[4..], ["plan-qa", "qa-story", "plan-qa", "audit-qa"]);
}

#[test]
fn writers_share_a_conversation_and_judges_start_fresh() {
    let stage = Stage::new();
    stage.finish_with("default", &lean());

    let has_session = |prompt: &String| stage.tasks(prompt)[0].session.is_some();
    let continued: Vec<_> = stage.asked().into_iter().filter(has_session).collect();
    assert_eq!(continued, ["implement-plan", "document-story", "plan-qa"]);
}

#[test]
fn a_story_is_one_commit_with_four_documents_and_one_revert_undoes_it() {
    let stage = Stage::new();
    stage.write(&format!("{SPEC}/mine.md"), "---\ntype: spec.note\n---\nMy own note.\n");
    let report = stage.finish_with("default", &lean());

    assert_eq!(stage.sh("git log --format=%s main.."), "feat(tally): count words");
    assert!(stage.sh("git rev-parse HEAD").starts_with(report["commits"][0]["commit"].as_str().unwrap()));
    assert_eq!(
        stage.sh("git diff --name-only main HEAD -- docs"),
        format!("{STORY}\ndocs/features/tally/cli.md\n{SPEC}/qa-plan.yml\n{SPEC}/qa-receipt.json")
    );
    assert_eq!(stage.sh("git status --porcelain"), format!("?? {SPEC}/mine.md"));
    assert!(stage.sh("cat .agents/runs/*/exhibits/paper-*.json").contains("Each criterion has a test"));

    assert_eq!(stage.sh("git revert --no-edit HEAD >/dev/null; git diff main HEAD"), "");
}

#[test]
fn a_commit_that_is_not_proved_gets_its_plans_back() {
    let stage = Stage::new();
    stage.write(
        ".git/hooks/pre-commit",
        "#!/bin/sh\n[ -e ../once ] || { touch ../once; echo 'exit 3' >> tally.sh; git add tally.sh; }\n",
    );
    stage.sh("chmod +x .git/hooks/pre-commit");
    let undo = "test -f $SPEC/plan.md; grep -vx 'exit 3' tally.sh > ../new; cp ../new tally.sh";
    stage.on("apply-qa-fixes", [step(undo, json!({"status": "passed"}))]);

    stage.finish_with("default", &lean());

    assert_eq!((stage.times("apply-qa-fixes"), stage.status().as_str()), (1, "QA passed"));
    assert_eq!(stage.sh("ls $SPEC"), "qa-plan.yml\nqa-receipt.json");
}

#[test]
fn a_repository_with_no_feature_book_grows_none_and_hears_of_none() {
    let stage = Stage::new();
    stage.sh("git rm -rq docs/features; git commit -qm 'No book'");
    stage.finish_with("default", &lean());

    assert_eq!(
        stage.asked(),
        ["plan-story", "implement-plan", "review-implementation", "plan-qa", "audit-qa"]
    );
    assert!(!stage.root().join("docs/features").exists());
    let brief = &stage.tasks("plan-qa")[0].brief;
    assert!(!["the book", "maestro", "qa-stack.yml"].iter().any(|it| brief.contains(it)), "{brief}");
}

#[test]
fn a_follow_up_is_one_more_criterion_and_one_more_commit() {
    let stage = Stage::new();
    stage.finish_with("default", &lean());
    let build = "sed 's/words) flag/words | w) flag/' tally.sh > ../new; cp ../new tally.sh; echo \"expect 1 w one\" >> test.sh";
    let scenario = r#"cat >> $SPEC/qa-plan.yml <<'END'
  - {id: short, target: cli, mechanism: live, covers: ["ac:3"], actions: [
      {do: command, cmd: 'echo "[$(sh tally.sh w "{{qa_dir}}/empty.txt")]"', assert_contains: "[0]"}]}
END"#;
    stage.on("implement-plan", [step(build, json!({"status": "done"}))]);
    stage.on("document-story", [reply(json!({"status": "not_required"}))]);
    stage.on("plan-qa", [step(scenario, json!({"notes": "One more."}))]);
    let params = json!({"story": "count-words", "follow_up": "Take `w`\nfor words"});

    stage.finish_with("default", &params);

    assert_eq!(
        stage.sh("git log --format=%s main.."),
        "feat(tally): take `w` for words\nfeat(tally): count words"
    );
    let receipt: Value =
        serde_json::from_str(&stage.sh(&format!("git show HEAD:{SPEC}/qa-receipt.json"))).unwrap();
    assert_eq!(receipt["criteria"][2]["text"], "Take `w` for words");
    assert_eq!(stage.finish_with("default", &params)["status"], "already_done");
}

#[test]
fn the_next_story_starts_from_the_base_unless_it_depends_on_the_last() {
    let stage = Stage::of("coder-queue");
    stage.sh("sh plan.sh 0001-cart a b c");
    let epic = "docs/epics/0001-cart/epic.md";
    stage.write(
        epic,
        &format!(
            "{}\n- depends on: b\n",
            stage.read(epic).trim_end().trim_end_matches("\n- depends on: (none)")
        ),
    );
    stage.sh("git add -A; git commit -qm Plan");

    let notes = ["a", "b", "c"]
        .map(|story| stage.finish_with("default", &json!({"story": story}))["notes"].to_string());

    assert_eq!(stage.sh("git log --format=%s main..b | wc -l; git log --format=%s main..c | wc -l"), "1\n2");
    assert!(!notes[1].contains("is built on") && notes[2].contains("since it depends on `b`"), "{notes:?}");
}
