//! `fix`, alone and under the main machine.

use serde_json::{Value, json};

use crate::stage::{Stage, Step, reply, step};

const BACKLOG: &str = "docs/backlog.md";
const SLUG: &str = "usage-code";
const STORY: &str = "docs/epics/0002-fixes/stories/usage-code/story.md";
const ITEM: &str = "- [usage-code] Usage should exit 64\n";
const FIX: &str = "sed 's/exit 2/exit 64/' tally.sh > ../new; cp ../new tally.sh";

/// Writes a plan for the one fix story that has none yet.
fn plan(then: &str) -> Step {
    let write = "for story in docs/epics/*-fixes/stories/*; do
        S=docs/specs/${story##*/}; mkdir -p $S; [ -f $S/plan.md ] || echo '# Plan' > $S/plan.md
    done";
    step(&format!("{write}\n{then}"), json!({"status": "done"}))
}

fn verdict(status: &str, notes: &str) -> Step {
    reply(json!({"status": status, "notes": notes}))
}

pub(crate) fn with_items(items: &str) -> Stage {
    let stage = Stage::new();
    stage.write(BACKLOG, &format!("# Backlog\n\n- [mine] Count bytes\n\n## Filed by coder\n\n{items}"));
    stage.sh("git commit -qam backlog");
    stage
        .on("plan-story", [plan("")])
        .on("implement-plan", [step(FIX, json!({"status": "done"}))])
        .on("qa-fix-item", [verdict("passed", "")])
        .on("apply-qa-fixes", [verdict("passed", "")])
        .on("document-story", [verdict("not_required", "")]);
    stage
}

fn fix(stage: &Stage) -> Value {
    stage.finish_with("fix", &json!({}))
}

#[test]
fn a_fix_that_spans_two_repos_is_one_commit_in_each_and_no_branch_moves() {
    let stage = with_items(ITEM);
    stage.sh("mkdir ../api; echo old > ../api/api.sh; echo mine >> README.md");
    stage.init(&stage.root().with_file_name("api"));
    stage.write("../all.code-workspace", r#"{"folders": [{"path": "tally"}, {"path": "api"}]}"#);
    let service = |repo| json!({"repo": repo, "path": ".", "type": "cli", "plan_file": "plan.md"});
    let context = json!({"services": [service("api"), service("tally")]});
    let built = |run| step(run, json!({"status": "done"}));
    stage
        .on("plan-story", [plan(&format!("echo '{context}' > $S/plan-context.json"))])
        .on("implement-plan", [built("echo new > api.sh"), built(FIX)]);

    let summary = stage.finish_with("fix", &json!({"workspace_file": "../all.code-workspace"}));

    assert_eq!(summary, json!({"fixed": ["usage-code"], "stuck": []}));
    assert_eq!(stage.sh("git log --format=%s -2"), "fix(tally): usage should exit 64\nbacklog");
    assert_eq!(stage.sh("git -C ../api log --format=%s"), "fix(api): usage should exit 64\nsample");
    assert_eq!(
        stage.sh("git branch; git -C ../api branch; git status --porcelain"),
        "* main\n* main\n M README.md"
    );
    assert!(!stage.read(BACKLOG).contains("usage-code") && stage.read(BACKLOG).contains("[mine]"));
    let story = stage.read(STORY);
    assert!(story.contains("## Acceptance Criteria\n\n- Usage should exit 64\n"), "{story}");
    assert!(story.contains("status: QA passed") && !stage.read("docs/epics/index.md").contains("fixes"));
    assert_eq!(stage.times("check-code-reuse"), 0);
}

#[test]
fn a_fix_that_fails_twice_is_kept_aside_and_drawn_again_only_when_unblocked() {
    let stage = with_items(ITEM);
    stage.sh("echo mine >> README.md; echo loose > loose.txt");
    let attempt = stage.usual("implement-plan", "echo x > helper.sh; echo theirs >> README.md");
    stage.on("implement-plan", [attempt]).on("qa-fix-item", [verdict("failed", "It still\nexits 2.")]);

    let summary = fix(&stage);

    let stuck = json!({
        "id": "usage-code", "reason": "It still exits 2.", "branch": format!("stuck/{SLUG}"), "mixed": ["README.md"],
    });
    assert_eq!(summary, json!({"fixed": [], "stuck": [stuck]}));
    assert_eq!((stage.times("qa-fix-item"), stage.times("apply-qa-fixes")), (2, 1));
    assert_eq!(
        stage.sh(&format!("git diff --name-only main...stuck/{SLUG}")),
        "README.md\nhelper.sh\ntally.sh"
    );
    assert_eq!(stage.sh("git status --porcelain"), " M README.md\n?? loose.txt");
    assert!(stage.read("README.md").contains("mine") && stage.read("tally.sh").contains("exit 2"));
    assert!(stage.read(BACKLOG).ends_with("Usage should exit 64 (blocked: It still exits 2.)\n"));
    assert!(stage.read(STORY).contains("status: Blocked"));

    let asked = stage.asked();
    assert_eq!(fix(&stage), json!({"fixed": [], "stuck": []}));
    assert_eq!(stage.asked(), asked);

    stage.write(BACKLOG, &format!("## Filed by coder\n\n{ITEM}"));
    stage
        .on("implement-plan", [step(FIX, json!({"status": "done"}))])
        .on("qa-fix-item", [verdict("passed", "")]);
    assert_eq!(fix(&stage)["fixed"], json!(["usage-code"]));
    assert_eq!(stage.sh("ls docs/epics/0002-fixes/stories"), SLUG);
}

#[test]
fn what_is_edited_after_an_attempt_was_saved_is_not_undone_with_it() {
    let stage = with_items(ITEM);
    let hook = ".git/hooks/reference-transaction";
    let edit =
        "grep -q stuck/ && test $1 = committed || exit 0\necho mine >> tally.sh; echo mine > loose.txt";
    stage.write(hook, &format!("#!/bin/sh\n{edit}\n"));
    stage.sh(&format!("chmod +x {hook}"));
    stage.on("implement-plan", [step(&format!("{FIX}; touch helper.sh"), json!({"status": "blocked"}))]);

    fix(&stage);

    assert_eq!(stage.sh("git status --porcelain; tail -n 1 tally.sh"), " M tally.sh\n?? loose.txt\nmine");
}

#[test]
fn a_block_asks_nobody_and_only_the_items_of_the_start_are_worked() {
    let long = "Bad usage exits 2, though the scripts that call this tool expect 64 for it.";
    let stage = with_items(&format!(
        "```\n- [quoted] Not an item\n```\n\n- [count-words] Do better\n  - all of them\n- [usage-code] {long}\n"
    ));
    let more = r#"echo '[{"id": "later", "description": "Say more"}]' > $S/backlog-items.json"#;
    stage.on("plan-story", [reply(json!({"status": "blocked", "summary": "Which words?"})), plan(more)]);

    let summary = fix(&stage);

    assert_eq!(summary["fixed"], json!(["usage-code"]));
    assert_eq!(
        summary["stuck"],
        json!([{"id": "count-words", "reason": "Which words?", "branch": null, "mixed": []}])
    );
    assert_eq!(stage.times("plan-story"), 2);
    assert_eq!(
        stage.sh("git log -1 --format=%B -- tally.sh"),
        format!("fix(tally): settle {SLUG}\n\n{}\n\nStory: {SLUG}", long.replace("for it", "for\nit"))
    );
    assert!(stage.read(BACKLOG).contains("- [later] Say more"));
    // The sample has a story `count-words` already.
    assert!(stage.read("docs/epics/0002-fixes/stories/count-words-2/story.md").contains("- all of them"));
    assert_eq!(stage.sh("git status --porcelain"), "");
}

#[test]
fn a_pass_counts_neither_over_a_failed_check_nor_from_a_checker_that_edited_the_code() {
    let stage = with_items(ITEM);
    stage
        .on("qa-fix-item", [step("echo '# fixed' >> tally.sh", json!({"status": "passed"}))])
        .on("apply-qa-fixes", [step("echo 'exit 1' >> test.sh", json!({"status": "passed"}))]);

    let summary = fix(&stage);

    assert!(stage.tasks("apply-qa-fixes")[0].brief.contains("the pass does not count"));
    assert!(
        summary["stuck"][0]["reason"].as_str().unwrap().contains("`sh test.sh` does not pass"),
        "{summary}"
    );
    assert_eq!(stage.sh("git log --format=%s -- tally.sh test.sh; git status --porcelain"), "sample");
}

#[test]
fn what_a_story_files_is_fixed_after_its_commit_on_the_epics_branch() {
    let stage = Stage::new();
    let items = json!([
        {"id": "vague", "description": "Be better"},
        {"id": "usage-code", "description": "Usage should exit 64"},
    ]);
    let filing = stage.usual("implement-plan", &format!("echo '{items}' > $SPEC/backlog-items.json"));
    let blocked = reply(json!({"status": "blocked", "summary": "How?"}));
    stage
        .on("plan-story", [stage.usual("plan-story", ""), blocked, plan("")])
        .on("implement-plan", [filing, step(FIX, json!({"status": "done"}))])
        .on("document-story", [stage.usual("document-story", ""), verdict("not_required", "")])
        .on("qa-fix-item", [verdict("passed", "")]);

    let report = stage.finish_with("default", &json!({}));

    assert_eq!(report["stuck"], json!(["vague"]), "{report}");
    assert_eq!(
        stage.sh("git log --reverse --format=%B main..feat/counting -- tally.sh"),
        format!(
            "feat(tally): count words\n\nEpic: counting\nStory: count-words\n\n\
             fix(tally): usage should exit 64\n\nEpic: counting\nStory: {SLUG}"
        )
    );
    assert_eq!(stage.sh("git log --format=%s main; git status --porcelain"), "sample");
}
