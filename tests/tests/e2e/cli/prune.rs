//! `prune` and `control discard`.

use workhorse_tests::{Cmd, Sandbox};

use super::{at_question, errand, greets, greets_after};

fn say<'a>(sandbox: &'a Sandbox, words: &str) -> Cmd<'a> {
    errand(sandbox).args(words.split(' '))
}

fn names(sandbox: &Sandbox) -> Vec<String> {
    let name = |run: &workhorse_tests::RunDir| run.root().file_name().unwrap().to_string_lossy().into_owned();
    let mut names: Vec<_> = sandbox.repo().run_dirs().iter().map(name).collect();
    names.sort();
    names
}

#[test]
fn finished_runs_go_by_age_or_name_and_only_after_they_were_shown() {
    let sandbox = Sandbox::new();
    say(&sandbox, "--run-id done").script(&greets()).run().success();
    say(&sandbox, "--run-id failed").param("check", "false").script(&greets()).run().exits(1);
    let live = at_question(say(&sandbox, "--run-id open").script(&greets()));
    sandbox.repo().write("diary/journal/monday.txt", "mine");

    say(&sandbox, "prune --yes").run().success().stdout_has("No finished run is that old");
    let shown = say(&sandbox, "prune --older-than 0").run();
    shown.success().stdout_has("errand-done").stdout_has("add --yes").never_says("errand-open");
    say(&sandbox, "prune --yes open").run().exits(1).stdout_has("not finished");
    say(&sandbox, "prune --yes diary").run().exits(1).stdout_has("cannot be read as a run");
    say(&sandbox, "control discard --run open").run().exits(1).stderr_has("is being driven");
    assert_eq!(names(&sandbox), ["errand-done", "errand-failed", "errand-open"]);

    say(&sandbox, "prune --yes done").run().success().stdout_has("Removed 1 run.");
    live.kill();
    say(&sandbox, "prune --yes --older-than 0").run().success();
    assert_eq!(names(&sandbox), ["errand-open"]);
    say(&sandbox, "control discard").run().exits(1).stderr_has("name the run");
    say(&sandbox, "control discard --run open").run().success();
    assert!(
        !sandbox.repo().has(".agents/runs/errand-open") && sandbox.repo().has("diary/journal/monday.txt")
    );
}

#[test]
fn a_worktree_goes_with_its_run_unless_it_holds_work_that_exists_nowhere_else() {
    const COMMIT: &str = "git add . && git commit -qm work";
    let sandbox = Sandbox::new();
    let works = [
        ("branch", format!("echo 1 >a && {COMMIT}")),
        ("detached", format!("git checkout -q --detach && echo 2 >a && {COMMIT}")),
        ("loose", "echo 3 >a".to_owned()),
    ];
    for (id, work) in &works {
        say(&sandbox, &format!("--worktree --run-id {id}")).script(&greets_after(work)).run().success();
    }
    let has_tree = |id: &str| sandbox.path(format!("acme-run-errand-{id}/a")).exists();

    let pruned = say(&sandbox, "prune --yes --older-than 0").run();
    pruned.success().stdout_has("uncommitted changes").stdout_has("commits that are nowhere else");
    assert_eq!(names(&sandbox), ["errand-detached", "errand-loose"]);
    assert_eq!(["branch", "detached", "loose"].map(has_tree), [false, true, true]);
    assert_eq!(sandbox.repo().git(["show", "run/errand-branch:a"]).trim(), "1");

    say(&sandbox, "control discard --run loose").run().exits(1).stderr_has("--force");
    say(&sandbox, "control discard --run loose --force").run().success();
    assert!(!has_tree("loose") && !sandbox.repo().git(["branch"]).contains("loose"));
}
