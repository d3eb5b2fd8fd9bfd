//! From a request to a branch.

use workhorse_tests::{Script, json};

use super::{BRANCH, REQUEST, counts, done, honest, prompt, sample, task, tests, turns};

#[test]
fn a_sentence_becomes_one_commit_in_two_turns_and_the_checkout_is_left_alone() {
    let sandbox = sample();
    let repo = sandbox.repo();
    repo.write("AGENTS.md", "Count with wc.\n").commit("Say how to count");
    repo.write("tally.sh", "my unfinished edit").write("notes.txt", "mine");
    let (head, status) = (repo.head(), repo.status());

    let script = honest().also("task-build", "git add -A && git commit -qm mine --no-verify || true");
    let ran = task(&sandbox, &script.also("task-review", "echo broken > tally.sh")).arg(REQUEST).run();

    ran.success()
        .stdout_has("`sh test.sh three-words` fails without the change")
        .stdout_has("3 files changed");
    ran.stdout_has("as `wc` has it").stdout_has(&format!("git branch -D {BRANCH}"));
    assert_eq!(turns(&sandbox), ["task-build", "task-review"]);
    assert!(prompt(&sandbox, 1).contains("Count with wc.") && prompt(&sandbox, 1).contains("`make test`"));
    assert_eq!(repo.git(["rev-parse", &format!("{BRANCH}^")]), head);
    assert_eq!(repo.files_in(BRANCH), ["README.md", "tally.sh", "test.sh"]);
    assert!(repo.git(["show", &format!("{BRANCH}:tally.sh")]).contains("words) flag=-w"));
    assert!(repo.git(["log", "-1", "--format=%b", BRANCH]).starts_with("Counting lines alone"));
    assert_eq!((repo.head(), repo.status(), repo.branch()), (head, status, "main".into()));
    assert_eq!(repo.git(["worktree", "list"]).lines().count(), 1);
}

#[test]
fn the_reviewer_can_run_the_code_before_and_after() {
    let sandbox = sample();
    let compare = "sh tally.sh words README.md; cd \"$(pwd | sed 's,/work/\\([^/]*\\)$,/before/\\1,')\"; \
                   sh tally.sh lines README.md; if sh tally.sh words README.md; then exit 1; fi";
    task(&sandbox, &honest().also("task-review", compare)).stdin(REQUEST).run().success();
    assert_eq!(turns(&sandbox), ["task-build", "task-review"]);
}

#[test]
fn what_cannot_work_is_refused_before_any_turn() {
    let sandbox = sample();
    sandbox.repo().write("prose.md", "Nothing to do.\n");
    for (args, refusal) in [
        (&[" "][..], "say what to do"),
        (&["--each", "prose.md"], "has no list item"),
        (&["--on", "nowhere", REQUEST], "no branch `nowhere`"),
        (&["--continue", "task/none"], "no branch `task/none`"),
        (&["--continue", "main", REQUEST], "is checked out"),
        (&["--pr", REQUEST], "needs a remote"),
    ] {
        task(&sandbox, &Script::new()).args(args).run().exits(1).stderr_has(refusal);
    }
    assert!(sandbox.repo().run_dirs().is_empty());
}

#[test]
fn uncommitted_settings_are_used_and_stay_out_of_the_commit_without_a_warning() {
    let sandbox = sample();
    sandbox.repo().write("agents.yml", "services: {.: {lint: echo linted}}\n");
    let ran = task(&sandbox, &super::honest()).arg(REQUEST).run();
    ran.success().stderr_has("`echo linted`");
    assert!(!ran.stderr.contains("left uncommitted") && !ran.stdout.contains("agents.yml"), "{}", ran.stderr);
}

#[test]
fn a_question_waits_and_its_answer_reaches_both_agents() {
    let sandbox = sample();
    let asks = Script::new().reply("task-build", json!({"status": "question", "notes": "Is a dash a word?"}));
    let build = counts("words", "-w") + &tests("words", 3, "words");
    let script = asks.step("task-build", &build, done("feat", "sh test.sh words"));
    let mut running =
        task(&sandbox, &script.reply("task-review", json!({"status": "approved"}))).arg(REQUEST).spawn();

    running.wait_for_stderr("Is a dash a word?");
    sandbox.command("workhorse-coder").args(["control", "answer", "--text", "Yes, it is."]).run().success();

    let ran = running.wait();
    let asked: Vec<_> = ran.success().stderr.lines().filter_map(|line| line.strip_prefix("    | ")).collect();
    assert!(
        matches!(asked[..], ["> Is a dash a word?", "", choice] if choice.starts_with("- `decide`")),
        "{asked:?}"
    );
    assert!(prompt(&sandbox, 2).contains("Yes, it is.") && prompt(&sandbox, 3).contains("Yes, it is."));
}

#[test]
fn each_item_of_a_list_gets_a_branch_and_one_that_fails_holds_up_no_other() {
    let sandbox = sample();
    sandbox.write("todo.md", "- Count words\n- [x] Count lines\n- Count bytes\n- Count words!\n");
    let build = format!(
        "case $PWD in *bytes*) {} ;; *) {} ;; esac\n{}",
        counts("more", "-l"),
        counts("more", "-w"),
        tests("more", 3, "more")
    );
    let script = Script::new().step("task-build", &build, done("feat", "sh test.sh more"));
    let script = script.reply("task-review", json!({"status": "approved"}));

    let ran = task(&sandbox, &script).arg("--each").arg(sandbox.path("todo.md")).run();

    ran.exits(1).stderr_has("2 of 3 tasks are proved").stderr_has("task/count-bytes    FAILED");
    let subjects = sandbox.repo().git(["branch", "--list", "task/*", "--format=%(refname:short) %(subject)"]);
    let marked: Vec<_> =
        subjects.lines().map(|line| (line.split(' ').next(), line.contains("NOT PROVED"))).collect();
    let expected = [("task/count-bytes", true), ("task/count-words", false), ("task/count-words-2", false)];
    assert_eq!(marked, expected.map(|(branch, failed)| (Some(branch), failed)));
}

#[test]
fn a_worktree_that_is_lost_while_the_run_is_stopped_costs_no_turn() {
    let sandbox = sample();
    let mut running = task(&sandbox, &honest()).args(["--budget-turns", "1", REQUEST]).spawn();
    running.wait_for_stderr("control answer");
    running.kill();
    let trees = sandbox.repo().git(["worktree", "list", "--porcelain"]);
    for tree in trees.lines().filter_map(|line| line.strip_prefix("worktree ")).skip(1) {
        std::fs::remove_dir_all(tree).unwrap();
    }

    task(&sandbox, &honest())
        .args(["--budget-turns", "2", REQUEST])
        .run()
        .success()
        .stderr_has("is made again");

    assert_eq!(turns(&sandbox), ["task-build", "task-review"]);
    assert_eq!(sandbox.repo().files_in(BRANCH), ["README.md", "tally.sh", "test.sh"]);
}

#[test]
fn what_the_operator_says_during_the_review_gets_another_turn_and_another_review() {
    let sandbox = sample();
    let (asked, go) = (sandbox.path("asked"), sandbox.path("go"));
    let waits = format!("touch '{}'; until [ -e '{}' ]; do sleep 0.05; done", asked.display(), go.display());
    let bytes = counts("bytes", "-c") + &tests("bytes", 13, "bytes");
    let script =
        honest().also("task-review", &waits).step("task-build", &bytes, done("feat", "sh test.sh bytes"));
    let mut running = task(&sandbox, &script).arg(REQUEST).spawn();
    running.wait_until("the review has begun", || asked.exists());

    sandbox.command("workhorse-coder").args(["control", "tell", "Count bytes as well."]).run().success();
    sandbox.write("go", "");

    running.wait().success();
    assert_eq!(turns(&sandbox), ["task-build", "task-review", "task-build", "task-review"]);
    assert!([3, 4].iter().all(|turn| prompt(&sandbox, *turn).contains("Count bytes as well.")));
}

#[test]
fn a_run_that_is_discarded_takes_its_worktrees_along() {
    let sandbox = sample();
    let mut running = task(&sandbox, &honest()).args(["--budget-turns", "1", REQUEST]).spawn();
    running.wait_for_stderr("control answer");
    running.kill();

    let discard = sandbox.command("workhorse-coder").args(["control", "discard", "--force", "--run"]);
    discard.arg(sandbox.repo().run_dir().root()).run().success();

    assert_eq!(sandbox.repo().git(["worktree", "list"]).lines().count(), 1);
    assert!(sandbox.repo().run_dirs().is_empty());
}
