//! A checkout with planned epics, a remote, a server, and workers whose scripted turns can be watched and stalled.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::{Captures, Regex};
use workhorse_tests::{
    Cmd, Outcome, Running, Sandbox, Script, Value, coder_with_temporal, demo, free_port, real, wait_until,
};

/// Notes each turn as `<story> <prompt>`, and stalls in the one that its worker is told to.
const WATCH: &str = r#"
story=$(printf %s "$prompt" | sed -n 's|.*/stories/\([^/]*\)/story.md.*|\1|p' | sed -n 1p)
turn="$story $WORKHORSE_NODE_ID" stall="$HOME/stall-$(basename "$(dirname "$WORKHORSE_CHECKOUT")")"
echo "$turn" >>"$HOME/turns"
if grep -qsx "$turn" "$stall"; then
  echo "$PPID" >"$stall.new" && mv "$stall.new" "$stall.pid"
  while [ -e "$stall" ]; do sleep 0.1; done
fi
"#;

/// The turns of a story that passes, in a repository with no feature book.
const TURNS: [&str; 5] = ["plan-story", "implement-plan", "review-implementation", "plan-qa", "audit-qa"];

/// How often each `<story> <prompt>` ran.
pub(super) type Turns = BTreeMap<String, u32>;

/// Each turn of these stories once, and the turns in `twice` once more.
pub(super) fn once_each<'a>(stories: impl IntoIterator<Item = &'a str>, twice: &[&str]) -> Turns {
    let each = stories.into_iter().flat_map(|story| TURNS.map(|prompt| format!("{story} {prompt}")));
    count(each.chain(twice.iter().map(ToString::to_string)))
}

fn count(turns: impl Iterator<Item = String>) -> Turns {
    let mut counts = Turns::new();
    for turn in turns {
        *counts.entry(turn).or_default() += 1;
    }
    counts
}

pub(super) struct Site {
    pub(super) sandbox: Sandbox,
    coder: PathBuf,
    port: String,
}

impl Site {
    /// Plans each epic with its stories. A run is named after its epic.
    pub(super) fn new(epics: &[(&str, &[&str])]) -> Self {
        let (mut sandbox, coder) = (real::sandbox(&["temporal"]), coder_with_temporal());
        let port = free_port().to_string();
        sandbox.set_env("TEMPORAL_ADDRESS", format!("127.0.0.1:{port}"));
        let repo = sandbox.repo();
        repo.git(["init", "--quiet", "--bare", "../remote.git"]);
        repo.git(["remote", "add", "origin", "../remote.git"]);
        repo.copy_from(demo("coder-queue").join("repo"));
        for (number, (epic, stories)) in (1..).zip(epics) {
            sandbox
                .program("sh")
                .args(["plan.sh", &format!("{number:04}-{epic}")])
                .args(*stories)
                .run()
                .success();
        }
        repo.commit("Plan");
        let site = Self { sandbox, coder, port };
        site.script(Script::of_demo("coder-queue"));
        site
    }

    pub(super) fn script(&self, script: Script) {
        self.sandbox.write("script.yml", script.after_each(WATCH).to_string());
    }

    pub(super) fn server(&self, options: &[&str]) -> Running {
        let start = ["server", "start-dev", "--headless", "--ip=127.0.0.1", "--db-filename=../temporal.db"];
        let mut server =
            self.sandbox.program("temporal").args(start).args(["--port", &self.port]).args(options).spawn();
        server.wait_until("the server is up", || {
            std::thread::sleep(Duration::from_millis(300));
            self.temporal("count").status.success()
        });
        server
    }

    /// Runs `temporal workflow`.
    pub(super) fn temporal(&self, words: &str) -> Outcome {
        self.sandbox.program("temporal").arg("workflow").args(words.split(' ')).arg("--output=json").run()
    }

    pub(super) fn coder(&self, words: &str) -> Cmd<'_> {
        self.sandbox.program(&self.coder).args(words.split(' '))
    }

    /// A worker that starts outside any repository, as on a machine of its own.
    pub(super) fn worker(&self, name: &str) -> Running {
        let words = format!("worker --remote=remote.git --dir={name} --cli=script --script=script.yml");
        let mut worker = self.coder(&words).current_dir("..").spawn();
        worker.wait_for_stderr("takes runs from");
        worker
    }

    pub(super) fn submit(&self, epic: &str) -> Cmd<'_> {
        self.coder(&format!("submit --remote=origin --run-id={epic}"))
            .param("epic", epic)
            .param("rigor", "lean")
    }

    /// Waits until `status` says this of the run, and gives its row.
    pub(super) fn until(&self, epic: &str, status: &str) -> Value {
        let mut row = Value::Null;
        wait_until(&format!("the run `{epic}` is {status}"), || {
            row = self.coder(&format!("control status --json --run={epic}")).run().success().json();
            row["status"] == status || {
                assert!(!["done", "failed", "stopped"].iter().any(|end| row["status"] == *end), "{row:#}");
                std::thread::sleep(Duration::from_secs(1));
                false
            }
        });
        row
    }

    /// Has a worker stall in this turn, once it has done the turn's work.
    pub(super) fn stall(&self, worker: &str, turn: &str) {
        self.sandbox.write(format!("home/stall-{worker}"), turn);
    }

    /// Waits until the worker stalls, and gives the id of the process that drives its run.
    pub(super) fn stalled(&self, name: &str, worker: &mut Running) -> i32 {
        let file = self.sandbox.home().join(format!("stall-{name}.pid"));
        worker.wait_until(&format!("the worker `{name}` stalls"), || file.exists());
        fs_err::read_to_string(file).unwrap().trim().parse().unwrap()
    }

    pub(super) fn unstall(&self, worker: &str) {
        fs_err::remove_file(self.sandbox.home().join(format!("stall-{worker}"))).unwrap();
    }

    pub(super) fn until_gone(&self, pid: i32) {
        wait_until("the process is gone", || {
            self.sandbox.processes().iter().all(|process| process.pid != pid)
        });
    }

    pub(super) fn turns(&self) -> Turns {
        count(fs_err::read_to_string(self.sandbox.home().join("turns")).unwrap().lines().map(str::to_owned))
    }

    /// Runs git in the checkout, with `WORK` standing for the epic's branch as it was last fetched.
    pub(super) fn git(&self, epic: &str, command: &str) -> String {
        let command = command.replace("WORK", &format!("workhorse/coder-{epic}/feat/{epic}"));
        self.sandbox.repo().git(command.split(' '))
    }

    /// All that Temporal keeps of every run, with its payloads decoded.
    pub(super) fn history(&self) -> String {
        let mut history = String::new();
        for listed in self.temporal("list").success().json().as_array().unwrap() {
            let [workflow, run] = ["workflowId", "runId"].map(|id| listed["execution"][id].as_str().unwrap());
            history +=
                &self.temporal(&format!("show --workflow-id={workflow} --run-id={run}")).success().stdout;
        }
        let decode = |data: &Captures| String::from_utf8(BASE64_STANDARD.decode(&data[1]).unwrap()).unwrap();
        Regex::new(r#""data":\s*"([^"]*)""#).unwrap().replace_all(&history, decode).into_owned()
    }

    pub(super) fn remote(&self, command: &str) -> String {
        self.sandbox.repo_at("remote.git").git(command.split(' '))
    }
}
