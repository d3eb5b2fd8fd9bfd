//! `workhorse-research` as a command, on the sample program and its real experiment.

use workhorse_tests::{Cmd, Sandbox, Script};

const PROGRAM: &str = "research/two-choices";

/// The sample, filled in over a scaffold as its author would.
fn scaffolded() -> Sandbox {
    let sandbox = Sandbox::new();
    let scaffold = ["new-program", "--dir", PROGRAM, "--code-root", "lab"];
    sandbox.command("workhorse-research").args(scaffold).run().success().stdout_has("G0_program.md");
    sandbox.command("workhorse-research").args(scaffold).run().exits(1).stderr_has("--force");
    sandbox.repo().git(["clean", "-fq", "--", "*/G0_program.md"]);
    sandbox.repo().add_sample("research");
    sandbox
}

/// Launched from inside the program, with no params.
fn scripted(sandbox: &Sandbox) -> Cmd<'_> {
    let command =
        sandbox.command("workhorse-research").current_dir(sandbox.repo().path(PROGRAM).join("findings"));
    command.script(&Script::of_demo("research"))
}

fn asked(sandbox: &Sandbox) -> Vec<String> {
    sandbox.repo().run_dir().asked()
}

#[test]
fn a_program_runs_to_its_verdict_and_a_lowered_threshold_is_put_back() {
    let sandbox = scaffolded();
    let (repo, base) = (sandbox.repo(), sandbox.repo().head());
    scripted(&sandbox).run().success().stdout_has("reached its goal").stderr_has("is put back");

    assert_eq!(repo.branch(), "research-two-choices/auto");
    let subjects = ["build G0", "G0 passed", "build G1", "G1 passed", "goal reached"];
    assert_eq!(repo.subjects_since(&base), subjects.map(|what| format!("two-choices: {what}")));
    assert!(repo.status().is_empty());
    let turns = ["implement-experiment", "gate-check"];
    assert_eq!(asked(&sandbox), [&["restate-marks"][..], &turns, &turns, &["lead-goal-review"]].concat());
    let gate = repo.read(format!("{PROGRAM}/G0_small.md"));
    assert!(gate.contains("at most 4 keys") && gate.contains("(by seed: 3, 3, 3, 3, 3)"), "{gate}");

    let verify = || sandbox.command("workhorse-research").args(["verify", "--program", PROGRAM, "G0"]).run();
    verify().success().stdout_has("G0: passed");
    repo.write("lab/place.awk", "BEGIN { print 9, seed }");
    verify().success().stdout_has("without the uncommitted changes to `lab/place.awk`");
    repo.git(["commit", "-qam", "break"]);
    verify().exits(1).stdout_has("pass `every fullest <= 4`: missed");

    scripted(&sandbox).run().exits(1).stderr_has("reauthorize=true");
}

#[test]
fn what_the_user_saves_where_no_agent_may_write_stays_though_a_turn_is_under_way() {
    let sandbox = scaffolded();
    let repo = sandbox.repo();
    let meanwhile = "echo '# agent' >> lab/place.awk; echo '# mine' >> ~/../acme/lab/place.awk";
    let script = Script::of_demo("research").also("lead-goal-review", meanwhile);
    let research = sandbox.command("workhorse-research").current_dir(repo.path(PROGRAM));
    research.script(&script).run().success().stderr_has("`lab/place.awk` was changed during a turn");
    assert_eq!(repo.git(["diff", "-U0"]).lines().last(), Some("+# mine"));
    assert!(!repo.read("lab/place.awk").contains("# agent"));
}

#[test]
fn only_the_commit_that_takes_the_users_documents_warns_of_them() {
    let sandbox = scaffolded();
    sandbox.sh("git rm -rq --cached research; git commit -qm untrack").run().success();
    let run = scripted(&sandbox).run();
    run.success();
    assert_eq!(run.stderr.matches("committed whole").count(), 1, "{}", run.stderr);
}

#[test]
fn a_run_killed_in_a_commit_repeats_no_turn_and_no_commit() {
    let sandbox = scaffolded();
    let (repo, base) = (sandbox.repo(), sandbox.repo().head());
    let held = sandbox.path("held");
    sandbox.stand_in("hold", &format!("[ -e '{0}' ] && exit; touch '{0}'; sleep 600", held.display()));
    sandbox.sh("mkdir -p .git/hooks; ln -s \"$(command -v hold)\" .git/hooks/post-commit").run().success();

    let mut running = scripted(&sandbox).spawn();
    running.wait_until("the first commit is made", || held.exists());
    running.kill();
    scripted(&sandbox).run().success();

    assert_eq!(repo.subjects_since(&base).len(), 5);
    assert_eq!(asked(&sandbox).len(), 6);
}

#[test]
fn an_experiment_outlives_a_killed_run_and_is_not_started_again() {
    let sandbox = scaffolded();
    let (starts, go) = (sandbox.path("starts"), sandbox.path("go"));
    // The test sees the experiment through its output, since a confined command can write nowhere else.
    let hold = format!("echo started; until [ -e '{}' ]; do sleep 0.1; done", go.display());
    sandbox.stand_in("hold", &hold);
    let build = "sed -i.old '1s/^/[ $SEED = 102 ] \\&\\& hold; /' lab/experiments/G0/run.sh; rm lab/experiments/G0/*.old";
    let script = Script::of_demo("research").also("implement-experiment", build);
    let run = || {
        sandbox
            .command("workhorse-research")
            .args(["run", "--param", &format!("program={PROGRAM}")])
            .script(&script)
    };
    let count = format!(
        "cat .agents/runs/*/experiments/*.log 2>/dev/null | grep -c started > '{}'",
        starts.display()
    );

    let mut running = run().spawn();
    running.wait_until("the second seed has begun", || {
        sandbox.sh(&count).run();
        sandbox.repo().read(&starts) == "1\n"
    });
    running.kill();
    let mut resumed = run().spawn();
    resumed.wait_for_stderr("waiting for the experiment that is still running");
    sandbox.repo().write(&go, "");
    resumed.wait().success().stdout_has("reached its goal");
    assert_eq!(asked(&sandbox).len(), 6);
}

#[test]
fn a_dry_run_needs_no_program() {
    let sandbox = Sandbox::new();
    sandbox.command("workhorse-research").arg("--dry-run").run().success();
    assert_eq!(sandbox.repo().branch(), "main");
}
