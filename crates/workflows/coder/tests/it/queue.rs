//! The main machine in epic mode, with no GitHub.

#![expect(clippy::unwrap_used, reason = "the set-up reports trouble by failing the test")]

use serde_json::json;
use workhorse_engine::testing::Ending;

use crate::stage::{Stage, reply, step};

/// Each plan is an epic's folder name and its stories.
pub(crate) fn queued(plans: &[&str]) -> Stage {
    let stage = Stage::of("coder-queue");
    for plan in plans {
        stage.sh(&format!("sh plan.sh {plan} && git add -A && git commit -qm plan"));
    }
    stage
}

#[track_caller]
fn summary(stage: &Stage) -> String {
    match stage.try_run("default", &json!({})).unwrap() {
        Some(Ending::Done { summary, .. }) => summary,
        other => panic!("after {:?} the run is not done: {other:?}", stage.asked()),
    }
}

#[track_caller]
fn failure(stage: &Stage) -> String {
    match stage.try_run("default", &json!({})).unwrap() {
        Some(Ending::Failed(failure)) => failure.reason,
        other => panic!("after {:?} the run has not failed: {other:?}", stage.asked()),
    }
}

#[test]
fn offline_epics_stack_and_the_base_stays_put() {
    let stage = queued(&["0001-cart add", "0002-pay charge"]);
    let base = stage.sh("echo mine > loose.txt; git rev-parse main");
    let said = summary(&stage);

    assert!(said.contains("Nothing was merged") && said.contains("local branch `feat/pay`"), "{said}");
    let of = |story| format!("feat(tally): note {story}\n");
    let prune = "chore(tally): prune completed epic from queue";
    let expected = format!("{}{prune}\n{}{prune}", of("add"), of("charge"));
    assert_eq!(stage.sh("git log --reverse --format=%s main..feat/pay"), expected);
    assert!(stage.sh("git log -1 --format=%B -- notes").ends_with("Epic: pay\nStory: charge"));
    assert_eq!(stage.sh("git rev-parse main"), base);
    assert_eq!(stage.sh("git status --porcelain loose.txt"), "?? loose.txt");
    assert!(summary(&stage).contains("nothing to build"));
}

#[test]
fn a_given_up_epic_is_set_aside_and_a_fresh_run_retries_it_on_its_branch() {
    let stage = queued(&["0001-cart add remove", "0002-pay charge"]);
    stage.sh("mkdir docs/features; touch docs/features/.keep; git add -A; git commit -qm book");
    let blocked = reply(json!({"status": "blocked", "notes": "incomplete, not done"}));
    stage.on("document-story", [blocked, stage.usual("document-story", "")]);
    let said = failure(&stage);

    assert!(said.contains("`0001-cart` is set aside") && said.contains("incomplete, not done"), "{said}");
    assert!(stage.read(".agents/runs/test/blocked-epics.txt").starts_with("0001-cart: "));
    assert!(stage.sh("git log --format=%s main..feat/cart").contains("[DOCS BLOCKED"));
    assert_eq!(stage.sh("git ls-tree -r --name-only feat/pay notes"), "notes/charge.md");

    summary(&stage);
    assert_eq!(stage.sh("git branch --show-current; ls notes"), "feat/cart\nadd.md\ncharge.md\nremove.md");
}

#[test]
fn a_branch_that_is_not_ours_is_left_alone() {
    let stage = queued(&["0001-cart add", "0002-pay charge"]);
    stage.sh("git switch -qc feat/cart && echo x > x && git add x && git commit -qm theirs");
    stage.sh("git switch -q main && git worktree add -q -b feat/pay ../elsewhere");
    let before = stage.sh("git for-each-ref");
    let said = failure(&stage);

    assert!(said.contains("someone else's") && said.contains("elsewhere"), "{said}");
    assert_eq!(stage.sh("git for-each-ref"), before);
    assert!(stage.asked().is_empty());
}

#[test]
fn a_story_that_changes_nothing_does_not_pass() {
    let stage = queued(&["0001-cart add"]);
    stage.sh("mkdir notes; echo add > notes/add.md; git add notes; git commit -qm built");
    stage.on("apply-qa-fixes", [reply(json!({"status": "blocked", "notes": "It is there already."}))]);
    assert!(stage.try_run("default", &json!({"rigor": "lean", "operator_mode": "human"})).unwrap().is_none());
    assert!(stage.tasks("apply-qa-fixes")[0].brief.contains("has changed nothing"));
    assert_eq!((stage.times("audit-qa"), stage.sh("git log --format=%s main..")), (0, String::new()));
}

#[test]
fn a_finished_story_that_a_replan_lists_is_built_again() {
    let stage = queued(&["0001-cart add remove"]);
    let (approval, question) =
        (stage.usual("review-implementation", ""), reply(json!({"status": "blocked"})));
    let answer = json!({"decision": "answered", "answer": "No.", "scope": "epic", "grounded": [{"file": "plan.sh", "quote": "Queues an epic"}]});
    stage.on("review-implementation", [approval.clone(), question, approval]);
    stage.on("resolve-operator", [reply(answer)]);
    stage.on("replan-epic", [reply(json!({"status": "done", "reopen": ["add"]}))]);
    stage.finish_with("default", &json!({"rigor": "lean"}));
    let passed = "git log --reverse --format=%s main.. -- 'docs/specs/*/qa-receipt.json' | sed -n 's/.*: note //p' | xargs";
    assert_eq!(stage.sh(passed), "add add remove");
}

#[test]
fn code_of_a_story_that_is_planned_away_is_kept_and_not_shipped() {
    let stage = queued(&["0001-cart add remove"]);
    let question = reply(json!({"status": "blocked", "notes": "Is there a cart?"}));
    stage.on("review-implementation", [stage.usual("review-implementation", ""), question]);
    let answer = json!({"decision": "answered", "answer": "No.", "scope": "epic", "grounded": [{"file": "plan.sh", "quote": "Queues an epic"}]});
    let drop_it = "cd docs/epics/0001-cart; sed '/^### remove/,$d' epic.md > new; mv new epic.md";
    stage
        .on("resolve-operator", [reply(answer)])
        .on("replan-epic", [step(drop_it, json!({"status": "done"}))]);

    assert!(failure(&stage).contains("nothing has checked"));
    assert_eq!(stage.sh("git show feat/cart:notes/remove.md; git branch --show-current"), "remove\nmain");
}

#[test]
fn with_nothing_to_build_the_run_says_what_to_do() {
    let stage = queued(&[]);
    stage.write("docs/backlog.md", "# Backlog\n\n- [search] Find things\n");
    assert!(summary(&stage).contains("stories with `workhorse-author run`"));

    stage.sh("sh plan.sh 0001-cart add; echo '# Epics' > docs/epics/index.md");
    assert!(summary(&stage).contains("todo add 0001-cart"));
    assert!(stage.try_run("default", &json!({"epic": "crat"})).is_err());

    stage.write("docs/epics/epics-todo.json", r#"["no-such-epic"]"#);
    assert!(failure(&stage).contains("there is no epic `no-such-epic`"));
}

#[test]
fn plain_lists_stand_in_for_the_queue_and_for_an_epics_stories() {
    let stage = queued(&["0001-cart add remove"]);
    let (queue, stories) = ("docs/epics/epics-todo.json", "docs/epics/0001-cart/dependencies.json");
    stage.sh("cd docs/epics; echo '# Epics' > index.md; cd 0001-cart; sed '/^### /,$d' epic.md > new; mv new epic.md");
    stage.write(queue, r#"["cart"]"#);
    stage.write(stories, r#"{"stories": "add"}"#);
    let refusal = stage.try_run("default", &json!({"epic": "cart"})).unwrap_err();
    assert!(format!("{refusal:#}").contains(stories), "{refusal:#}");

    let listed = json!({"stories": [{"slug": "add", "dependencies": ["remove"]}, {"slug": "remove"}]});
    stage.write(stories, &listed.to_string());
    stage.sh("git add -A; git commit -qm lists");
    summary(&stage);

    let built = stage.sh("git log --reverse --format=%s main.. -- notes");
    assert_eq!(built, "feat(tally): note remove\nfeat(tally): note add");
    assert_eq!(stage.sh(&format!("git show feat/cart:{queue}")), "[]");
}

#[test]
fn a_branch_that_was_squashed_into_the_base_is_cut_afresh() {
    let stage = queued(&["0001-cart add"]);
    stage.sh(
        "git switch -qc feat/cart; for it in x y; do echo $it > $it; git add $it; git commit -qm $it; done",
    );
    stage.sh("git switch -q main; git merge -q --squash feat/cart; git commit -qm squashed");
    summary(&stage);

    assert_eq!(stage.sh("git merge-base main feat/cart"), stage.sh("git rev-parse main"));
    let subjects = stage.sh("git log --reverse --format=%s main..feat/cart");
    assert!(subjects.starts_with("feat(tally): note add"), "{subjects}");
}

#[test]
fn an_epic_that_is_not_queued_leaves_the_users_edit_of_the_queue_alone() {
    let stage = queued(&["0001-cart add"]);
    stage.write("docs/epics/index.md", "# Epics\n\nStill thinking.\n");
    stage.finish_with("default", &json!({"epic": "cart", "rigor": "lean"}));
    assert_eq!(stage.sh("git status --porcelain"), " M docs/epics/index.md");
}

#[test]
fn work_in_a_repository_that_somebody_has_switched_is_still_shipped() {
    let stage = queued(&["0001-cart add"]);
    stage.write("../api/old.md", "");
    stage.init(&stage.root().with_file_name("api"));
    stage.write("../all.code-workspace", r#"{"folders": [{"path": "tally"}, {"path": "api"}]}"#);
    let context = json!({"services": [{"repo": "api", "path": ".", "type": "cli", "plan_file": "plan.md"}]});
    let plan = stage.usual("plan-story", &format!("echo '{context}' > docs/specs/add/plan-context.json"));
    let switch = "git log -1 | grep -q 'QA passed' && env -u GIT_INDEX_FILE git -C ../api switch -q main";
    stage.write(".git/hooks/post-commit", &format!("#!/bin/sh\n{switch}\n"));
    stage.sh("chmod +x .git/hooks/post-commit");

    let params = json!({"workspace_file": "../all.code-workspace", "rigor": "lean"});
    let report = stage.on("plan-story", [plan]).finish_with("default", &params);

    assert!(stage.sh("git -C ../api reflog").contains("from feat/cart to main"));
    assert_eq!(report["finished"][0]["deliveries"][0]["repo"], "api", "{report}");
}
