//! The main machine in story mode.

use serde_json::json;

use crate::stage::{STORY, Stage, on_story, reply, step};

#[test]
fn the_users_unfinished_work_is_neither_reviewed_nor_committed_nor_lost() {
    let stage = Stage::new();
    stage.sh("echo mine >> README.md; echo staged > staged.txt; git add staged.txt");
    stage.write("loose.js", "function uncited() {}\n");
    let before = stage.sh("git status --porcelain");

    stage.finish("default");

    assert_eq!(stage.sh("git status --porcelain"), before);
    let committed = stage.sh("git diff --name-only main HEAD");
    for theirs in ["README.md", "staged.txt", "loose.js"] {
        assert!(
            !committed.contains(theirs) && !stage.tasks("code-review")[0].brief.contains(theirs),
            "{theirs}"
        );
    }
    let message = stage.sh("git log -1 --format=%B -- tally.sh");
    assert_eq!(message, "feat(tally): count words\n\nStory: count-words");
}

#[test]
fn unfinished_work_that_an_agent_commits_waits_for_its_owner() {
    let stage = Stage::new();
    stage.sh("echo mine >> README.md; echo notes > notes.txt");
    stage.on("implement-plan", [stage.usual("implement-plan", "git add -A; git commit -qm wip")]);
    let asked = stage.park("default");
    assert!(
        asked.contains("1. `README.md`") && asked.contains("2. `notes.txt`") && !asked.contains("3. "),
        "{asked}"
    );

    stage.answer("accept 2");
    assert!(stage.park("default").contains("Block 2"));
    stage.sh("git reset -q main");
    stage.answer("done");
    stage.finish("default");
    assert_eq!(stage.sh("git diff --name-only main HEAD -- README.md notes.txt tally.sh"), "tally.sh");
    assert_eq!(stage.times("implement-plan"), 1);
}

#[test]
fn so_does_what_the_last_turn_commits() {
    let stage = Stage::new();
    stage.sh("echo mine >> README.md");
    stage.on("audit-qa", [stage.usual("audit-qa", "git commit -qm wip README.md")]);
    assert!(stage.park("default").contains("1. `README.md`"));
}

#[test]
fn what_a_hook_objects_to_is_repaired_and_then_asked_about() {
    let hooked = || {
        let stage = Stage::new();
        stage.write(
            ".git/hooks/pre-commit",
            "#!/bin/sh\ngrep -q licence tally.sh || { echo no licence; exit 1; }\n",
        );
        stage.sh("chmod +x .git/hooks/pre-commit");
        stage
    };
    let stage = hooked();
    stage.on("fix-lint", [step("echo '# licence' >> tally.sh", json!({"status": "fixed"}))]);
    stage.finish("default");
    assert_eq!((stage.times("fix-lint"), stage.times("audit-qa")), (1, 1));
    assert!(stage.sh("git show HEAD:tally.sh").ends_with("# licence"));

    let stage = hooked();
    stage.on("fix-lint", [step("", json!({"status": "fixed"}))]);
    assert!(stage.park("default").contains("no licence"));
    assert_eq!((stage.times("fix-lint"), stage.sh("git log --format=%s main..")), (2, String::new()));
}

#[test]
fn a_hook_that_cannot_run_stops_the_run_and_costs_no_turn() {
    let stage = Stage::new();
    stage.sh(
        "mkdir -p .git/hooks; printf '#!/bin/sh\necho not on a Friday >&2; exit 127\n' > .git/hooks/pre-commit",
    );
    stage.sh("chmod +x .git/hooks/pre-commit");
    assert!(stage.stop("default").contains("not on a Friday"));
    assert_ne!(stage.status(), "QA passed");
    let asked = stage.asked();

    stage.sh("rm .git/hooks/pre-commit");
    stage.finish("default");
    assert_eq!(stage.asked(), asked);
    assert_eq!(stage.sh("git log --format=%s main.. -- tally.sh"), "feat(tally): count words");
}

#[test]
fn a_status_that_an_agent_sets_is_put_back() {
    let stage = Stage::new();
    let cheat = r#"sed 's/Not started/QA passed/' "$STORY" > ../new; mv ../new "$STORY""#;
    stage.on("implement-plan", [stage.usual("implement-plan", cheat)]);
    stage.on(
        "code-review",
        [stage.usual("code-review", r#"if grep -q 'QA passed' "$STORY"; then exit 1; fi"#)],
    );
    stage.finish("default");
    assert_eq!(stage.times("review-implementation"), 1);
}

#[test]
fn an_unwritten_or_unknown_story_is_refused_before_anything_happens() {
    let stage = Stage::new();
    stage.write(
        STORY,
        "# Story: Count words\n\n## Context\n\n## Acceptance Criteria\n\n## Implementation Status\n",
    );
    let refusal = |params| format!("{:#}", stage.try_run("default", &params).unwrap_err());
    assert!(refusal(on_story("default")).contains("Context, Acceptance Criteria"));
    assert!(refusal(json!({"mode": "story", "story": "count-wrods"})).contains("count-wrods"));
    assert!(refusal(json!({"mode": "story"})).contains("--param story="));
    assert!(stage.asked().is_empty() && !stage.root().join(".agents/runs").exists());
    assert_eq!(stage.sh("git branch --format='%(refname:short)'"), "main");
}

#[test]
fn a_strangers_branch_of_the_same_name_is_left_alone() {
    let stage = Stage::new();
    stage.sh("git switch -qc count-words && git commit -q --allow-empty -m wip && echo x > x && git add x");
    let theirs = stage.sh("git commit -qm theirs && git switch -q main && git rev-parse count-words");
    assert!(stage.stop("default").contains("someone else's"));
    assert_eq!(stage.sh("git rev-parse count-words"), theirs);
    assert!(stage.asked().is_empty());
}

#[test]
fn an_answer_for_the_whole_epic_replans_it_and_builds_again() {
    let stage = Stage::new();
    let approval = stage.usual("review-implementation", "");
    stage.on(
        "review-implementation",
        [reply(json!({"status": "blocked", "notes": "Words or tokens?"})), approval],
    );
    stage
        .on("resolve-operator", [reply(json!({"decision": "escalated", "answer": "Which?"}))])
        .park("default");

    stage.answer("SCOPE: epic\nTokens, everywhere.");
    let rewrite = "echo 'A word is a token.' >> docs/epics/0001-counting/epic.md";
    stage
        .on("replan-epic", [step(rewrite, json!({"status": "done", "reopen": ["count-words"]}))])
        .finish("default");

    assert!(stage.tasks("replan-epic")[0].brief.contains("Tokens, everywhere."));
    assert_eq!(stage.times("plan-story"), 2);
    let subjects = stage.sh("git log --reverse --format=%s main..");
    assert!(
        subjects.starts_with("docs(tally): replan 0001-counting\nfeat(tally): count words"),
        "{subjects}"
    );
}
