//! What may happen around a story's run, and cost neither a turn nor anybody's work.

use workhorse_tests::{Cmd, Running, Sandbox, Script, Signal, json};

const ALL_TURNS: usize = 6;

fn sample() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.repo().add_sample("coder");
    sandbox
}

fn story<'a>(sandbox: &'a Sandbox, script: &Script) -> Cmd<'a> {
    sandbox.command("workhorse-coder").param("story", "count-words").script(script)
}

/// A run that waits at its budget, after the turn that writes the code.
fn halfway(sandbox: &Sandbox) -> Running {
    let mut run = story(sandbox, &Script::of_demo("coder")).args(["--budget-turns", "2"]).spawn();
    run.wait_for_stderr("control answer");
    run
}

fn resume(sandbox: &Sandbox) -> Cmd<'_> {
    story(sandbox, &Script::of_demo("coder")).args(["--budget-turns", "unlimited"])
}

#[test]
fn git_clean_leaves_the_journal_and_a_second_start_leaves_the_first_record() {
    let sandbox = sample();
    let repo = sandbox.repo();
    halfway(&sandbox).kill();
    repo.git(["clean", "-qfdx", "--exclude=docs"]);
    resume(&sandbox).run().success();
    assert_eq!(repo.run_dir().asked().len(), ALL_TURNS);

    for _ in 0..2 {
        resume(&sandbox).run().success();
    }
    let prompts = sandbox.sh("find .agents/runs -path '*/turns/*' -name prompt.md | wc -l").run();
    prompts.stdout_has(&ALL_TURNS.to_string());
}

#[test]
fn a_renamed_repository_resumes() {
    let sandbox = sample();
    halfway(&sandbox).kill();
    let command = resume(&sandbox).current_dir(sandbox.path("renamed"));
    fs_err::rename(sandbox.repo().root(), sandbox.path("renamed")).unwrap();
    command.run().success();
    assert_eq!(sandbox.repo_at("renamed").run_dir().asked().len(), ALL_TURNS);
}

#[test]
fn a_second_run_is_refused_and_what_the_user_edits_meanwhile_stays_theirs() {
    let sandbox = sample();
    let (repo, first) = (sandbox.repo(), halfway(&sandbox));
    resume(&sandbox).args(["--run-id", "second"]).run().exits(1).stderr_has("--worktree");

    let (written, mine) = (repo.read("tally.sh"), "# mine\n");
    repo.write("tally.sh", written.replacen('\n', &format!("\n{mine}"), 1)).write("notes.md", mine);
    first.kill();
    resume(&sandbox).run().success();

    assert_eq!(repo.git(["show", "HEAD:tally.sh"]), written.trim_end());
    assert_eq!(repo.status(), [" M tally.sh", "?? notes.md"]);
}

#[test]
fn what_the_user_does_straight_after_interrupting_a_turn_stays_theirs() {
    let sandbox = sample();
    let (repo, began) = (sandbox.repo(), sandbox.path("began"));
    let stalls = format!("touch '{}'; sleep 600", began.display());
    let mut run = story(&sandbox, &Script::new().step("plan-story", &stalls, json!({}))).spawn();
    run.wait_until("the turn has begun", || began.exists());
    run.signal(Signal::INT);
    run.wait().exits(130);

    repo.write("tax.py", "def tax(price):\n    return price\n").commit("Add tax");
    repo.write("notes.md", "mine\n");
    resume(&sandbox).run().success();
    assert_eq!(repo.status(), ["?? notes.md"]);
}
