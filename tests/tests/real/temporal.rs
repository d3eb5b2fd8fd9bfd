//! `submit` and `worker`, against Temporal's own development server.

#![expect(clippy::unwrap_used, reason = "a helper reports trouble by failing the test")]

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::path::PathBuf;
use std::time::Duration;

use workhorse_tests::{
    Cmd, Running, Sandbox, Script, Signal, Value, errand_with_temporal, json, real, wait_until,
};

/// A turn that writes the next story. In the second story it stalls, if its worker is told to.
const WRITE_STORY: &str = r#"
run=$(basename "$(dirname "$PWD")") worker=$(basename "$(dirname "$(dirname "$PWD")")")
story=$(git rev-list --count HEAD)
echo "$run $story" >>"$HOME/turns"
if [ "$story" = 2 ] && [ -e "$HOME/stall-$worker" ]; then
  echo "$run $PPID" >"$HOME/pending-$worker" && mv "$HOME/pending-$worker" "$HOME/stalled-$worker"
  while [ -e "$HOME/stall-$worker" ]; do sleep 0.1; done
fi
echo "$worker" >"story-$story.txt"
"#;
const COMMIT_STORY: &str =
    r#"git add . && { git diff --cached --quiet || git commit -qm "Story $(git rev-list --count HEAD)"; }"#;

struct Site {
    sandbox: Sandbox,
    errand: PathBuf,
    port: String,
}

impl Site {
    fn new() -> Self {
        let (mut sandbox, errand) = (real::sandbox(&["temporal"]), errand_with_temporal());
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        sandbox.set_env("TEMPORAL_ADDRESS", format!("127.0.0.1:{port}"));
        sandbox.repo().git(["init", "--quiet", "--bare", "../remote.git"]);
        sandbox.repo().git(["remote", "add", "origin", "../remote.git"]);
        let script = Script::new().step("greet", WRITE_STORY, json!({"greeting": "Written"}));
        sandbox.write("script.yml", script.to_string());
        Self { sandbox, errand, port }
    }

    fn server(&self) -> Running {
        let start = ["server", "start-dev", "--headless", "--ip=127.0.0.1", "--db-filename=../temporal.db"];
        let mut server = self.sandbox.program("temporal").args(start).args(["--port", &self.port]).spawn();
        server.wait_until("the server is up", || {
            std::thread::sleep(Duration::from_millis(300));
            self.sandbox.program("temporal").args(["workflow", "count"]).run().status.success()
        });
        server
    }

    fn errand(&self, words: &str) -> Cmd<'_> {
        self.sandbox.program(&self.errand).args(words.split(' '))
    }

    fn worker(&self, name: &str) -> Running {
        let words = format!("worker --remote=origin --dir=../{name} --cli=script --script=../script.yml");
        let mut worker = self.errand(&words).spawn();
        worker.wait_for_stderr("takes runs from");
        worker
    }

    fn submit(&self, id: &str) -> Cmd<'_> {
        self.errand(&format!("submit --remote=origin --worker-timeout=10 --run-id={id}"))
    }

    /// Waits until `status` says this of the run, and gives its row.
    fn until(&self, id: &str, status: &str) -> Value {
        let mut row = Value::Null;
        wait_until(&format!("the run `{id}` is {status}"), || {
            row = self.errand(&format!("control status --json --run={id}")).run().success().json();
            row["status"] == status || {
                std::thread::sleep(Duration::from_millis(500));
                false
            }
        });
        row
    }

    /// Waits until a worker's turn stalls, and gives its run and its leg's process.
    fn stalled(&self, worker: &str) -> (String, String) {
        let file = self.sandbox.home().join(format!("stalled-{worker}"));
        wait_until(&format!("the worker `{worker}` stalls"), || file.exists());
        let text = fs_err::read_to_string(file).unwrap();
        text.trim().split_once(' ').map(|(run, pid)| (run.into(), pid.into())).unwrap()
    }

    fn unstall(&self, worker: &str) {
        fs_err::remove_file(self.sandbox.home().join(format!("stall-{worker}"))).unwrap();
    }

    /// How often each `<run> <story>` was begun.
    fn turns(&self) -> BTreeMap<String, u32> {
        let mut counts = BTreeMap::new();
        for turn in fs_err::read_to_string(self.sandbox.home().join("turns")).unwrap().lines() {
            *counts.entry(turn.to_owned()).or_default() += 1;
        }
        counts
    }

    fn history(&self, run: &str) -> String {
        let show = ["workflow", "show", "--output=json", "--workflow-id", run];
        self.sandbox.program("temporal").args(show).run().success().stdout.clone()
    }

    fn saves(&self) -> String {
        self.sandbox.repo_at("remote.git").git(["for-each-ref"])
    }
}

#[test]
fn six_runs_finish_though_a_worker_dies_another_freezes_and_the_server_restarts() {
    const RUNS: [&str; 6] = ["r1", "r2", "r3", "r4", "r5", "r6"];
    let site = Site::new();
    let server = site.server();
    let [killed, mut frozen, _steady] = ["a", "b", "c"].map(|name| {
        site.sandbox.write(format!("home/stall-{name}"), "");
        site.worker(name)
    });
    for id in RUNS {
        site.submit(id).param("laps", 3).param("check", COMMIT_STORY).run().success();
    }
    let cut = ["a", "b", "c"].map(|name| site.stalled(name));
    let signal_leg = |signal| site.sandbox.sh(&format!("kill -{signal} {}", cut[1].1)).run();
    let is_gone = |leg: &str| !site.sandbox.processes().iter().any(|process| process.pid.to_string() == leg);

    killed.kill();
    wait_until("the killed worker's leg is gone", || is_gone(&cut[0].1));
    frozen.signal(Signal::STOP);
    signal_leg("STOP").success();
    server.kill();
    let _server = site.server();
    site.unstall("c");
    for id in RUNS {
        site.until(id, "done");
    }

    let saves = site.saves();
    site.unstall("b");
    // The leg first, so that it is the ref that stops it, and not its worker.
    signal_leg("CONT").success();
    wait_until("the frozen worker's leg is gone", || is_gone(&cut[1].1));
    frozen.signal(Signal::CONT);
    frozen.wait_for_stderr("another worker has taken the run over");
    site.submit("late").run().success();
    site.until("late", "done");

    assert!(saves.lines().all(|save| site.saves().contains(save)), "a finished run was saved again");
    for run in RUNS.map(|id| format!("errand-{id}")) {
        let subjects =
            site.sandbox.repo().git(["log", "--reverse", "--format=%s", &format!("workhorse/{run}/main")]);
        assert_eq!(subjects, "Start\nStory 1\nStory 2\nStory 3");
    }
    // Only a turn in flight is begun again: those of `a` and `b`, and one of `c` if the restart took long.
    let mut again = site.turns();
    again.retain(|_, count| *count > 1);
    assert_eq!([0, 1].map(|worker| again.remove(&format!("{} 2", cut[worker].0))), [Some(2); 2]);
    assert!(
        again.len() <= 1 && again.keys().all(|turn| turn.starts_with(&cut[2].0) && !turn.ends_with(" 1")),
        "{again:?}"
    );
}

#[test]
fn a_gate_holds_no_worker_and_is_answered_with_none_running() {
    const SECRET: &str = "correct-horse-battery-staple";
    let mut site = Site::new();
    site.sandbox.set_env("ACME_API_KEY", SECRET);
    let _server = site.server();
    site.submit("asks").param("ask", true).run().success().stdout_has("errand-asks");
    site.submit("asks").param("ask", true).run().success().stderr_has("submitted already");
    site.until("asks", "queued");
    site.errand("control answer --text=Early").run().exits(1).stderr_has("not waiting");

    let mut worker = site.worker("a");
    site.until("asks", "waiting");
    site.submit("other").run().success();
    site.until("other", "done");
    worker.signal(Signal::TERM);
    worker.wait().success();

    site.errand("status").run().success().stdout_has("Was greeting 1 kind?").stdout_has("control answer");
    site.errand("run --resume-run=asks").run().exits(1).stderr_has("submitted");
    site.errand(&format!("control answer --run=asks --text={SECRET}")).run().exits(1).stderr_has("secret");
    site.errand("control answer --run=asks --text=Very").run().success();
    let _worker = site.worker("b");

    assert_eq!(site.until("asks", "done")["turns"], 1);
    assert!(site.sandbox.repo().read(".agents/runs/errand-asks/gate.md").contains("Very"));
    assert_eq!(site.turns()["errand-asks 1"], 1);
    assert_eq!(site.history("errand-asks").matches("EVENT_TYPE_ACTIVITY_TASK_COMPLETED").count(), 2);
}

#[test]
fn a_cap_becomes_a_timer_and_a_stopped_run_is_resumed() {
    let site = Site::new();
    let _server = site.server();
    let capped = r#"{"type":"turn.failed","error":{"message":"You have hit your usage limit."}}"#;
    site.sandbox.stand_in("codex", &format!("cat >/dev/null; echo '{capped}'; exit 1"));
    let mut worker = site.errand("worker --remote=origin --dir=../a --cli=codex").spawn();
    site.submit("one").param("laps", 2).param("check", COMMIT_STORY).run().success();
    site.until("one", "waiting");
    assert!(site.history("errand-one").contains("EVENT_TYPE_TIMER_STARTED"));
    site.errand("control stop").run().success();
    site.until("one", "stopped");
    worker.signal(Signal::TERM);
    worker.wait().success();

    site.sandbox.write("home/stall-b", "");
    let mut worker = site.worker("b");
    site.errand("control resume").run().success();
    site.stalled("b");
    site.until("one", "live");
    site.errand("control stop").run().success();
    worker.wait_for_stderr("interrupted by its worker");

    site.unstall("b");
    site.errand("control resume").run().success();
    site.until("one", "done");
    assert_eq!(site.turns().into_values().collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn an_unreachable_server_or_remote_is_a_clear_error_and_loses_nothing() {
    let site = Site::new();
    let worker = |remote| {
        site.errand(&format!("worker --remote={remote} --dir=../a --cli=script --script=../script.yml"))
    };
    site.submit("one").run().exits(1).stderr_has("cannot reach Temporal at `127.0.0.1:");
    worker("origin").run().exits(1).stderr_has("cannot reach Temporal");
    let server = site.server();
    site.errand("submit --remote=../nowhere.git").run().exits(1).stderr_has("cannot read from the remote");
    worker("../nowhere.git").run().exits(1).stderr_has("cannot read from the remote");
    assert!(site.saves().is_empty() && !site.sandbox.repo().has(".agents"));

    site.sandbox.write("home/stall-a", "");
    let mut worker = site.worker("a");
    site.submit("one").param("laps", 2).param("check", COMMIT_STORY).run().success();
    site.stalled("a");
    let (remote, away) = (site.sandbox.path("remote.git"), site.sandbox.path("away.git"));
    fs_err::rename(&remote, &away).unwrap();
    site.unstall("a");
    worker.wait_for_stderr("the run waits here until it can be saved");
    site.errand("status").run().success().stdout_has("cannot read from the remote");
    fs_err::rename(away, remote).unwrap();

    site.until("one", "done");
    assert_eq!(site.turns().into_values().collect::<Vec<_>>(), [1, 1]);
    server.kill();
    site.errand("status").run().success().stdout_has("done");
}
