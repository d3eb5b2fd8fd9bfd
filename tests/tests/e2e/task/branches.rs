//! Going on from a task's branch, and pushing it.

use workhorse_tests::{Sandbox, Script, json};

use super::{BRANCH, REQUEST, counts, done, honest, sample, task, tests};

fn built() -> Sandbox {
    let sandbox = sample();
    task(&sandbox, &honest()).arg(REQUEST).run().success();
    sandbox
}

fn approving() -> Script {
    Script::new().reply("task-review", json!({"status": "approved"}))
}

fn commits_beyond_main(sandbox: &Sandbox) -> String {
    sandbox.repo().git(["rev-list", "--count", &format!("main..{BRANCH}")])
}

#[test]
fn a_follow_up_goes_on_in_the_conversation_and_keeps_the_earlier_proofs() {
    let sandbox = built();
    let sessions = |run: usize| sandbox.repo().run_dirs()[run].root().join("sessions.jsonl");
    let first_session = |run| {
        let lines = std::fs::read_to_string(sessions(run)).unwrap();
        serde_json::from_str::<serde_json::Value>(lines.lines().next().unwrap()).unwrap()["session_id"]
            .clone()
    };
    let script = approving().step(
        "task-build",
        &(counts("bytes", "-c") + &tests("bytes", 13, "bytes")),
        done("feat", "sh test.sh bytes"),
    );

    let ran = task(&sandbox, &script).args(["--continue", BRANCH, "and bytes"]).run();

    ran.success()
        .stdout_has("`sh test.sh three-words`")
        .stdout_has("`sh test.sh bytes`")
        .stdout_has("git branch -f");
    assert_eq!(commits_beyond_main(&sandbox), "2");
    assert_eq!(first_session(0), first_session(1));
}

#[test]
fn an_earlier_proof_that_is_no_test_must_still_hold() {
    let sandbox = sample();
    let script =
        approving().step("task-build", &counts("words", "-w"), done("feat", "sh tally.sh words README.md"));
    let script =
        script.also("task-build", &tests("bytes", 13, "bytes")).also("task-build", &counts("bytes", "-c"));
    task(&sandbox, &script).arg(REQUEST).run().success();

    let breaks = "sed -i.old 's/words) flag/chars) flag/' tally.sh; rm tally.sh.old\n".to_owned()
        + &tests("chars", 3, "chars");
    let script = approving().step("task-build", &breaks, done("feat", "sh test.sh chars"));
    let script = script.step("task-build", "", done("feat", "sh test.sh chars"));
    task(&sandbox, &script)
        .args(["--continue", BRANCH, "and chars"])
        .run()
        .exits(1)
        .stderr_has("must stay so");
}

#[test]
fn with_no_words_a_branch_is_rebased_and_proved_with_no_turn() {
    let sandbox = built();
    let (repo, catch_up) =
        (sandbox.repo(), || task(&sandbox, &Script::new()).args(["--continue", BRANCH]).run());
    catch_up().success().stdout_has("was already up to date");

    let moved = repo.write("LICENSE", "Free.\n").commit("Add a licence");
    catch_up().success().stdout_has("is now up to date").stdout_has("three-words");

    assert_eq!(repo.git(["rev-parse", &format!("{BRANCH}^")]), moved);
}

#[test]
fn a_conflict_with_the_base_goes_to_the_builder() {
    let sandbox = built();
    let repo = sandbox.repo();
    let moved = repo
        .write("README.md", repo.read("README.md").replace("lines FILE", "lines PATH"))
        .commit("Say path");
    let reply = json!({"status": "done", "kind": "chore", "subject": "merge"});
    let script = approving().reply("task-build", reply.clone());
    let script = script.step("task-build", "echo '    sh tally.sh lines|words PATH' > README.md", reply);

    task(&sandbox, &script)
        .args(["--continue", BRANCH])
        .run()
        .success()
        .stderr_has("still have conflict markers");

    assert_eq!(repo.git(["rev-parse", &format!("{BRANCH}^2")]), moved);
    assert_eq!(repo.git(["show", &format!("{BRANCH}:README.md")]).trim(), "sh tally.sh lines|words PATH");
}

#[test]
fn work_that_failed_is_replaced_and_what_it_broke_is_no_old_failure() {
    let sandbox = sample();
    let breaks = counts("words", "-w") + &counts("lines", "-c") + &tests("words", 3, "words");
    let gives_up = json!({"status": "blocked", "notes": "Stuck."});
    task(&sandbox, &Script::new().step("task-build", &breaks, gives_up)).arg(REQUEST).run().exits(1);

    let script = approving().reply("task-build", done("feat", "sh test.sh words"));
    let script = script.step(
        "task-build",
        "sed -i.old '/lines) flag=-c/d' tally.sh; rm tally.sh.old",
        done("feat", "sh test.sh words"),
    );
    let ran = task(&sandbox, &script).args(["--continue", BRANCH, "Try again"]).run();

    ran.success().stderr_has("back to the builder: `make test` does not pass");
    assert_eq!(commits_beyond_main(&sandbox), "1");
    assert_eq!(sandbox.repo().files_in(BRANCH), ["tally.sh", "test.sh"]);
}

#[test]
fn a_pushed_task_has_none_of_the_users_commits_and_is_never_rewritten() {
    let sandbox = sample();
    let (repo, remote) = (sandbox.repo(), sandbox.path("remote.git"));
    repo.git(["clone", "--quiet", "--bare", ".", remote.to_str().unwrap()]);
    repo.git(["remote", "add", "origin", remote.to_str().unwrap()]);
    let published = repo.head();
    repo.write("private.txt", "mine").commit("Not pushed");
    let there = |rev: &str| repo.git(["--git-dir", remote.to_str().unwrap(), "rev-parse", rev]);

    task(&sandbox, &honest())
        .args(["--pr", REQUEST])
        .run()
        .success()
        .stdout_has("No pull request was opened");
    let pushed = there(BRANCH);
    assert_eq!(there(&format!("{BRANCH}^")), published);

    repo.git(["push", "--quiet", "origin", "main"]);
    task(&sandbox, &Script::new()).args(["--pr", "--continue", BRANCH]).run().success();
    assert_eq!([there(&format!("{BRANCH}^1")), there(&format!("{BRANCH}^2"))], [pushed, repo.head()]);
}
