//! Coder's `submit` and `worker`, against Temporal's own development server.

#![expect(clippy::unwrap_used, reason = "a helper reports trouble by failing the test")]

mod site;

use workhorse_tests::{Script, Signal, json, wait_until};

use self::site::{Site, once_each};

#[test]
fn six_runs_finish_though_a_worker_dies_another_freezes_and_the_server_restarts() {
    const EPICS: [(&str, &[&str]); 6] = [
        ("killed", &["k1", "k2"]),
        ("frozen", &["f1", "f2"]),
        ("steady", &["s1"]),
        ("fourth", &["x1"]),
        ("fifth", &["y1"]),
        ("sixth", &["z1"]),
    ];
    // One has a story behind it and half of the next, and one is in the last turn before a commit.
    const CUT: [&str; 2] = ["k2 implement-plan", "f2 audit-qa"];
    let site = Site::new(&EPICS);
    let server = site.server(&[]);
    let begin = |name: &str, turn: &str, timeout: &str| {
        site.stall(name, turn);
        site.submit(name).args(["--worker-timeout", timeout]).run().success();
        let mut worker = site.worker(name);
        (site.stalled(name, &mut worker), worker)
    };
    let (killed_pid, killed) = begin("killed", CUT[0], "10");
    let (frozen_pid, mut frozen) = begin("frozen", CUT[1], "10");
    let (_, _steady) = begin("steady", "s1 review-implementation", "300");
    for (epic, _) in &EPICS[3..] {
        site.submit(epic).run().success();
    }

    let signal_pid = |signal| site.sandbox.sh(&format!("kill -{signal} {frozen_pid}")).run();
    killed.kill();
    site.until_gone(killed_pid);
    frozen.signal(Signal::STOP);
    signal_pid("STOP").success();
    server.kill();
    let _server = site.server(&[]);
    site.unstall("steady");
    site.until("frozen", "done");

    let frozen_save = || site.remote("rev-parse refs/workhorse/runs/coder-frozen");
    let last_save = frozen_save();
    site.unstall("frozen");
    // The run's process first, so that it is the ref that stops it, and not its worker.
    signal_pid("CONT").success();
    site.until_gone(frozen_pid);
    frozen.signal(Signal::CONT);
    frozen.wait_for_stderr("another worker has taken the run over");

    for (epic, stories) in EPICS {
        site.until(epic, "done");
        let subjects = site.git(epic, "log --reverse --format=%s main..WORK");
        let of_story = |story| format!("feat(acme): note {story}\n");
        let expected = stories.iter().map(of_story).collect::<String>();
        assert_eq!(subjects, expected + "chore(acme): prune completed epic from queue");
        for story in stories {
            assert_eq!(site.git(epic, &format!("show WORK:notes/{story}.md")), *story);
        }
    }
    assert_eq!(frozen_save(), last_save);
    assert_eq!(site.turns(), once_each(EPICS.iter().flat_map(|(_, stories)| stories.iter().copied()), &CUT));
}

#[test]
fn a_question_holds_no_worker_and_no_secret_is_kept_in_the_history_or_on_the_remote() {
    const SECRET: &str = "correct-horse-battery-staple";
    const ANSWER: &str = "Paint-it-green";
    let mut site = Site::new(&[("asks", &["a"]), ("other", &["b"])]);
    site.sandbox.set_env("ACME_API_KEY", SECRET);
    // Story `a` leaves the secret in a file and in its question, until its prompt has the answer.
    let implement = format!(
        r#"case $(cat) in
        *{ANSWER}*) mkdir -p notes; echo a >notes/a.md; echo '{done}';;
        */stories/a/*) echo "$ACME_API_KEY" >key.txt; echo '{blocked}';;
        *) mkdir -p notes; echo b >notes/b.md; echo '{done}';;
        esac"#,
        done = json!({"status": "done"}),
        blocked = json!({"status": "blocked", "notes": format!("Which colour? I tried {SECRET}.")}),
    );
    site.script(Script::of_demo("coder-queue").without("implement-plan").step(
        "implement-plan",
        &implement,
        json!(null),
    ));
    // With so short a history, the answer has to cross a continue-as-new.
    let _server = site.server(&["--dynamic-config-value", "limit.historyCount.suggestContinueAsNew=12"]);
    let submit = || site.submit("asks").param("operator_mode", "human").run();
    submit().success().stdout_has("coder-asks");
    submit().success().stderr_has("submitted already");
    site.until("asks", "queued");
    site.coder("control answer --text=Early").run().exits(1).stderr_has("not waiting");

    let mut worker = site.worker("first");
    site.until("asks", "waiting");
    site.submit("other").run().success();
    site.until("other", "done");
    worker.signal(Signal::TERM);
    worker.wait().success().stderr_has("`key.txt` holds a secret").never_says(SECRET);

    site.coder("status").run().success().stdout_has("Which colour?").stdout_has("control answer");
    site.coder("run --resume-run=asks").run().exits(1).stderr_has("submitted");
    let answer = |text| site.coder(&format!("control answer --run=asks --text={text}")).run();
    answer(SECRET).exits(1).stderr_has("secret");
    answer(ANSWER).success();
    let _worker = site.worker("second");

    assert_eq!(site.until("asks", "done")["turns"], 6);
    assert_eq!(site.turns(), once_each(["a", "b"], &["a implement-plan"]));
    wait_until("both workflows have ended", || {
        site.history().matches("EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED").count() == 2
    });
    let (history, saved) = (site.history(), site.remote("cat-file --batch-all-objects --batch"));
    assert_eq!(history.matches("EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW").count(), 1);
    assert_eq!(history.matches("EVENT_TYPE_ACTIVITY_TASK_COMPLETED").count(), 3);
    assert!(history.contains(ANSWER) && !history.contains("Which colour?") && !history.contains(SECRET));
    assert!(saved.contains("Which colour?") && !saved.contains(SECRET));
}

#[test]
fn the_runs_of_one_worker_take_turns_on_the_app_stack() {
    let site = Site::new(&[("one", &["a"]), ("two", &["b"])]);
    let stack = r#"{launch: 'mkdir "$HOME/port" && sleep 2', stop: 'rmdir "$HOME/port"'}"#;
    site.sandbox.repo().write("qa-stack.yml", stack).commit("Add a stack");
    let meet = r#"touch "$HOME/at-$story"; until [ -e "$HOME/at-a" -a -e "$HOME/at-b" ]; do sleep 0.1; done"#;
    site.script(Script::of_demo("coder-queue").also("plan-qa", meet));
    let _server = site.server(&[]);
    let _worker = site
        .coder("worker --remote=origin --dir=../only --slots=2 --cli=script --script=../script.yml")
        .spawn();
    for epic in ["one", "two"] {
        site.submit(epic).run().success();
    }
    for epic in ["one", "two"] {
        site.until(epic, "done");
    }
    assert_eq!(site.turns(), once_each(["a", "b"], &[]));
}

#[test]
fn a_worker_leaves_an_assignment_of_a_later_format_whole_for_another() {
    let site = Site::new(&[]);
    let (_server, _worker) = (site.server(&[]), site.worker("old"));
    let input =
        json!({"version": 2, "run": "new", "repo": "acme", "worker_timeout_s": 60, "answers": [], "news": 1});
    let start = "start --type=workhorse-run --task-queue=workhorse-coder --workflow-id=new";
    site.temporal(&format!("{start} --input={input}")).success();
    wait_until("the assignment is refused", || {
        site.temporal("describe --workflow-id=new").stdout.contains("upgrade it")
    });
    assert_eq!(site.history().matches(r#""news""#).count(), 2, "the workflow's input, and the assignment's");
}

#[test]
fn a_cap_becomes_a_timer_and_a_stopped_run_is_resumed() {
    let site = Site::new(&[("one", &["a"])]);
    let _server = site.server(&[]);
    let capped = r#"{"type":"turn.failed","error":{"message":"You have hit your usage limit."}}"#;
    site.sandbox.stand_in("codex", &format!("cat >/dev/null; echo '{capped}'; exit 1"));
    let mut worker = site.coder("worker --remote=origin --dir=../first --cli=codex").spawn();
    site.submit("one").run().success();
    site.until("one", "waiting");
    wait_until("the timer is set", || site.history().contains("EVENT_TYPE_TIMER_STARTED"));
    site.coder("control stop").run().success();
    site.until("one", "stopped");
    worker.signal(Signal::TERM);
    worker.wait().success();

    site.stall("second", "a plan-qa");
    let mut worker = site.worker("second");
    site.coder("control resume").run().success();
    site.stalled("second", &mut worker);
    site.until("one", "live");
    site.coder("control stop").run().success();
    worker.wait_for_stderr("interrupted by its worker");

    site.unstall("second");
    site.coder("control resume").run().success();
    site.until("one", "done");
    assert_eq!(site.turns(), once_each(["a"], &["a plan-qa"]));
}

#[test]
fn an_unreachable_server_or_remote_is_a_clear_error_and_loses_nothing() {
    let site = Site::new(&[("one", &["a"])]);
    let worker = |remote| {
        site.coder(&format!("worker --remote={remote} --dir=../only --cli=script --script=../script.yml"))
    };
    site.submit("one").run().exits(1).stderr_has("cannot reach Temporal at `127.0.0.1:");
    worker("origin").run().exits(1).stderr_has("cannot reach Temporal");
    let server = site.server(&[]);
    site.coder("submit --remote=../nowhere.git").run().exits(1).stderr_has("cannot read from the remote");
    worker("../nowhere.git").run().exits(1).stderr_has("cannot read from the remote");
    assert!(site.remote("for-each-ref").is_empty() && !site.sandbox.repo().has(".agents"));

    site.stall("only", "a implement-plan");
    let mut worker = site.worker("only");
    site.submit("one").run().success();
    site.stalled("only", &mut worker);
    let (remote, away) = (site.sandbox.path("remote.git"), site.sandbox.path("away.git"));
    fs_err::rename(&remote, &away).unwrap();
    site.unstall("only");
    worker.wait_for_stderr("the run waits here until it can be saved");
    site.coder("status").run().success().stdout_has("cannot read from the remote");
    fs_err::rename(away, remote).unwrap();

    site.until("one", "done");
    assert_eq!(site.turns(), once_each(["a"], &[]));
    server.kill();
    site.coder("status").run().success().stdout_has("done");
}
