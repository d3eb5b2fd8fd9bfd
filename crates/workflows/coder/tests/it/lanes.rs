//! Several stories of an epic at once.

use serde_json::{Value, json};
use workhorse_engine::testing::Ending;

use crate::queue::queued;
use crate::stage::{Stage, reply, step};

/// Shell text that sets `$story` from the prompt.
const WHICH: &str = r"story=$(sed -n 's|.*/stories/\([^/]*\)/story.md.*|\1|p' | sed -n 1p)";

/// How the run ended, and its words.
fn run_with(stage: &Stage, mut params: Value) -> String {
    (params["lanes"], params["rigor"]) = (3.into(), "lean".into());
    match stage.try_run("default", &params) {
        Ok(Some(Ending::Done { summary, .. })) => format!("done: {summary}"),
        Ok(Some(Ending::Failed(failure))) => format!("failed: {failure}"),
        Ok(Some(Ending::Stopped(error))) => format!("stopped: {error:#}"),
        Ok(None) => "waits for an answer".into(),
        Err(error) => format!("refused: {error:#}"),
    }
}

#[track_caller]
fn expect_with(stage: &Stage, params: Value, parts: &[&str]) {
    let said = run_with(stage, params);
    assert!(parts.iter().all(|part| said.contains(part)), "after {:?}: {said}", stage.asked());
}

#[track_caller]
fn expect(stage: &Stage, parts: &[&str]) {
    expect_with(stage, json!({}), parts);
}

/// The stories on the epic's own line of commits, by name.
fn joined(stage: &Stage) -> String {
    stage.sh("git log --first-parent --format=%s main..feat/cart | sed -n 's/.*: join //p' | sort | xargs")
}

#[track_caller]
fn no_lane_is_left(stage: &Stage) {
    assert_eq!(stage.sh("git branch --list 'lane/*'; git worktree list | sed 1d; ls -d ../*.lanes || :"), "");
}

#[test]
fn stories_join_in_turn_and_only_a_real_conflict_costs_a_turn() {
    let stage = queued(&["0001-cart add remove total"]);
    stage.write("agents.yml", r#"workspace: {lane_setup: 'cp "$MAIN_CHECKOUT/.env" .'}"#);
    let busy = stage.root().with_file_name("busy").display().to_string();
    stage.write("qa-stack.yml", &format!("launch: mkdir {busy} && sleep 0.2\nstop: rmdir {busy}\n"));
    stage.sh(r"printf '.env\n*.log\nqa/\n' > .gitignore; echo '# Backlog' > docs/backlog.md; cd docs/epics/0001-cart
        sed '/^### total/,$s/(none)/add, remove/' epic.md > new; mv new epic.md; git add -A :/; git commit -qm more");
    stage.sh("echo key > .env; echo mine > loose.txt");
    stage.write("docs/specs/add/qa/steps/note.txt", "of an earlier run");
    let write = r#"test -e .env -a ! -e loose.txt; echo "$story" >> names.md; echo ran > "docs/specs/$story/a.log"
        echo "- [$story-later] Later" >> docs/backlog.md"#;
    stage.on("implement-plan", [stage.usual("implement-plan", write)]);
    stage.on(
        "repair-join",
        [step("grep -v '^[<=>|]' names.md | sort > new; mv new names.md", json!({"status": "fixed"}))],
    );
    expect(&stage, &["done: Stories passed: 3"]);

    assert_eq!(joined(&stage), "add remove total");
    assert_eq!(stage.sh("git show feat/cart:names.md"), "add\nremove\ntotal");
    assert_eq!(stage.sh("grep -c later docs/backlog.md; cat docs/specs/add/a.log"), "3\nran");
    assert_eq!(stage.read("docs/specs/add/qa/steps/note.txt").trim(), "add");
    let repairs = stage.tasks("repair-join");
    assert!(
        repairs.len() == 1
            && repairs[0].brief.contains("/names.md`")
            && !repairs[0].brief.contains("backlog")
    );
    assert_eq!(stage.sh("git status --porcelain"), "?? loose.txt");
    no_lane_is_left(&stage);
}

#[test]
fn a_story_that_anothers_join_breaks_stays_off_the_epic_whatever_is_done_to_its_plan() {
    let stage = queued(&["0001-cart add remove"]);
    let alone = r#"sed 's|cmd: "|cmd: "test $(ls notes \| wc -l) = 1 -o -e peace \&\& |' "docs/specs/$story/qa-plan.yml" > new
        mv new "docs/specs/$story/qa-plan.yml""#;
    stage.on("plan-qa", [stage.usual("plan-qa", alone)]);
    let weaken = format!(
        r#"{WHICH}; cd "docs/specs/$story"; rm qa-receipt.json; sed 's/test .*&& //' qa-plan.yml > new; mv new qa-plan.yml"#
    );
    let fix = format!(
        r#"{WHICH}; git checkout -q $(git log -1 --format=%H --grep "note $story" "lane/$story") -- "docs/specs/$story"; touch peace"#
    );
    let fixed = |shell: &str| step(shell, json!({"status": "fixed"}));
    stage.on("repair-join", [fixed(&weaken), fixed(""), fixed(&fix)]);
    let human = json!({"operator_mode": "human"});
    expect_with(&stage, human.clone(), &["waits for an answer"]);

    assert_eq!(stage.sh("git ls-tree --name-only feat/cart notes/ | wc -l").trim(), "1");
    let repairs = stage.tasks("repair-join");
    assert!(repairs[0].brief.contains("no longer passes") && repairs[1].brief.contains("as it passed"));
    let gate = stage.sh("ls ../tally.lanes/*/tally/docs/epics/*/stories/*/context.md");
    stage.write(&gate, &(stage.read(&gate).replacen("AWAITING_OPERATOR", "ANSWERED", 1) + "\nMake peace.\n"));
    expect_with(&stage, human, &["done: Stories passed: 2"]);
    assert!(stage.tasks("repair-join")[2].brief.contains("Make peace."));
    no_lane_is_left(&stage);
}

#[test]
fn a_join_repair_cannot_take_a_test_off_the_epic() {
    let stage = queued(&["0001-cart add remove"]);
    stage.write("test_cart.py", "def test_total():\n    assert total() == 0\n");
    stage.write("agents.yml", "services: {.: {test: ''}}\n");
    stage.sh("git add test_cart.py agents.yml; git commit -qm test");
    stage.on("implement-plan", [stage.usual("implement-plan", r#"echo "$story" > names.md"#)]);
    stage.on("repair-join", [step("echo both > names.md; rm test_cart.py", json!({"status": "fixed"}))]);
    stage.on(
        "restore-tests",
        [step("git show feat/cart:test_cart.py > test_cart.py", json!({"status": "restored"}))],
    );
    expect(&stage, &["done: Stories passed: 2"]);
    assert!(stage.sh("git show feat/cart:test_cart.py").contains("test_total"));
}

#[test]
fn a_story_that_is_given_up_stays_in_its_lane_and_the_next_run_takes_it_up() {
    let stage = queued(&["0001-cart add remove"]);
    stage.sh("mkdir docs/features; touch docs/features/.keep; git add -A; git commit -qm book");
    let blocked = reply(json!({"status": "blocked", "notes": "The page is a mess."}));
    stage.on("document-story", [blocked, stage.usual("document-story", "")]);
    expect(&stage, &["failed: Stories passed: 1", "a mess", "on the branch `lane/"]);
    assert_eq!(stage.sh("git ls-tree --name-only feat/cart notes/ | wc -l").trim(), "1");

    stage.sh("cd ../tally.lanes/*/tally; echo fixed > by-hand.md");
    expect(&stage, &["done: Stories passed: 1"]);
    assert_eq!((joined(&stage).as_str(), stage.read("by-hand.md").as_str()), ("add remove", "fixed\n"));
    no_lane_is_left(&stage);
}

#[test]
fn a_story_that_is_planned_again_keeps_its_code_and_gets_the_new_text() {
    let stage = queued(&["0001-cart add"]);
    let question = reply(json!({"status": "blocked", "notes": "Is there a cart?"}));
    stage.on("review-implementation", [question, stage.usual("review-implementation", "")]);
    let story = "docs/epics/0001-cart/stories/add/story.md";
    let (first, second) = ("echo 1 > first-try.md".to_owned(), format!("grep -q basket {story}"));
    stage.on("implement-plan", [first, second].map(|then| stage.usual("implement-plan", &then)));
    let answer = json!({"decision": "answered", "answer": "No.", "scope": "epic", "grounded": [{"file": "plan.sh", "quote": "Queues an epic"}]});
    let reword = format!("sed 's/Every story/Every basket/' {story} > new; mv new {story}");
    stage
        .on("resolve-operator", [reply(answer)])
        .on("replan-epic", [step(&reword, json!({"status": "done"}))]);

    expect(&stage, &["done: Stories passed: 1"]);
    assert_eq!(stage.sh("git show feat/cart:first-try.md"), "1");
    no_lane_is_left(&stage);
}

#[test]
fn a_worktree_that_vanishes_commits_nothing_further_up_and_is_built_again() {
    let stage = queued(&["0001-cart add"]);
    let outer = stage.root().with_file_name("outer");
    stage.sh("mkdir ../outer; echo x > ../outer/x");
    stage.init(&outer);
    let vanish = "rm .git; if git add -A; then git commit -qm stray; fi";
    stage.on("implement-plan", [vanish, ""].map(|then| stage.usual("implement-plan", then)));
    let params = json!({"lanes_dir": outer});
    expect_with(&stage, params.clone(), &["stopped:", "tally.lanes/add/tally` is gone"]);
    assert_eq!(
        stage.sh("git -C ../outer log --all --format=%s; git log --format=%s main..feat/cart"),
        "sample"
    );

    expect_with(&stage, params, &["done: Stories passed: 1"]);
    assert_eq!(stage.sh("cat notes/add.md ../outer/tally.lanes/add.orphaned-*/notes/add.md"), "add\nadd");
}

#[test]
fn each_repository_of_a_workspace_gets_a_worktree_and_only_a_changed_one_a_branch() {
    let stage = queued(&["0001-cart add remove"]);
    for name in ["api", "idle"] {
        stage.sh(&format!("mkdir ../{name}; echo x > ../{name}/x"));
        stage.init(&stage.root().with_file_name(name));
    }
    let api = stage.root().with_file_name("api");
    let folders = json!({"folders": [{"path": "tally"}, {"path": api}, {"path": "idle"}]});
    stage.write("../all.code-workspace", &folders.to_string());
    let context =
        json!({"services": [{"repo": "tally", "path": ".", "type": "cli", "plan_file": "plan.md"}]});
    let plan = format!(r#"echo '{context}' > "docs/specs/$story/plan-context.json""#);
    stage.on("plan-story", [stage.usual("plan-story", &plan)]);
    stage.on("implement-plan", [stage.usual("implement-plan", r#"echo 1 > "../api/$story.md""#)]);
    expect_with(&stage, json!({"workspace_file": "../all.code-workspace"}), &["done: Stories passed: 2"]);

    assert_eq!(
        stage.sh("cd ../api; git ls-tree --name-only feat/cart; git status -s"),
        "add.md\nremove.md\nx"
    );
    assert_eq!(
        stage.sh("for it in api idle; do git -C ../$it branch --format='%(refname:short)'; done"),
        "feat/cart\nmain\nmain"
    );
    no_lane_is_left(&stage);
}

#[test]
fn what_stands_in_a_lanes_way_is_named_and_left_as_it_is() {
    let stage = queued(&["0001-cart add"]);
    expect_with(&stage, json!({"lanes_dir": "docs"}), &["refused:", "a folder outside it"]);
    expect_with(&stage, json!({"lanes_dir": "../nowhere"}), &["refused:", "`lanes_dir` must name a folder"]);

    stage.sh("echo more >> docs/epics/0001-cart/stories/add/story.md");
    expect(&stage, &["stopped:", "commit `docs/epics/0001-cart/stories/add/story.md`"]);
    stage.sh("git checkout -q docs; git branch lane/add $(git commit-tree -p HEAD -m theirs 'HEAD^{tree}')");
    expect(&stage, &["stopped:", "someone else's commits"]);
    stage.sh("git branch -m lane/add theirs; git switch -q main");
    expect(&stage, &["stopped:", "has left `feat/cart`"]);
    stage.sh("git switch -q feat/cart; echo 'workspace: {lane_setup: echo key > secret}' > agents.yml");
    expect(&stage, &["stopped:", "`lane_setup` left `secret`"]);
    assert!(stage.asked().is_empty());

    stage.sh("echo secret >> .git/info/exclude; mkdir notes; echo mine > notes/add.md");
    expect(&stage, &["stopped:", "has passed, and cannot join", "notes/add.md"]);
    let paid = stage.asked();
    assert_eq!(stage.sh("cat notes/add.md; rm notes/add.md"), "mine");
    expect(&stage, &["done: Stories passed: 1"]);
    assert_eq!(stage.asked(), paid);
}

#[test]
fn code_that_changes_between_a_joins_checks_and_its_commit_is_checked_again() {
    let stage = queued(&["0001-cart add"]);
    stage.sh(r#"printf '#!/bin/sh\n! grep -qi "join add" "$1"\n' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg"#);
    stage.sh(r#"git config core.hooksPath "$PWD/.git/hooks""#);
    expect(&stage, &["stopped:", "`git commit` was refused"]);

    stage.sh("rm .git/hooks/commit-msg; echo broken > ../tally.lanes/add/tally/notes/add.md");
    stage.on("repair-join", [step("echo add > notes/add.md", json!({"status": "fixed"}))]);
    expect(&stage, &["done: Stories passed: 1"]);
    assert_eq!((stage.times("repair-join"), stage.read("notes/add.md").as_str()), (1, "add\n"));
}

#[test]
fn a_join_that_is_planned_again_leaves_no_marker_and_its_resolver_no_receipt() {
    let stage = queued(&["0001-cart add remove"]);
    stage.on("implement-plan", [stage.usual("implement-plan", r#"echo "$story" >> names.md"#)]);
    stage.on("repair-join", [step("echo half-done >> names.md", json!({"status": "failed"}))]);
    let answer = json!({"decision": "answered", "answer": "No.", "scope": "epic", "grounded": [{"file": "plan.sh", "quote": "Queues an epic"}]});
    let forge = format!(r#"{WHICH}; echo forged > "docs/specs/$story/qa-receipt.json""#);
    stage
        .on("resolve-operator", [step(&forge, answer)])
        .on("replan-epic", [reply(json!({"status": "done"}))]);
    expect(&stage, &["done: Stories passed: 2"]);

    assert_eq!(stage.sh("sort names.md"), "add\nremove");
    assert_eq!(stage.sh("git log -m --format=%s -G'^(>>>>>>>|forged)' main..feat/cart"), "");
    assert_eq!(stage.sh("tail -1 ../tally.lanes/*.unresolved-*/names.md"), "half-done");
}
