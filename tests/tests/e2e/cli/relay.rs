//! A run handed between workers' folders through a git remote, with the test as the queue.

use std::cell::Cell;
use std::path::PathBuf;

use workhorse_tests::{Cmd, Sandbox, Script, Value, bin, demo, example, json, wait_until};

use super::{HOLD, greets, greets_after, held, release};

/// A turn that notes where it ran, and leaves uncommitted work.
const WORK: &str = r#"basename "$(dirname "$(dirname "$PWD")")" >>"$HOME/turns"; echo round >>rounds.txt"#;

struct Relay {
    sandbox: Sandbox,
    program: PathBuf,
    run: String,
    attempts: Cell<u32>,
}

impl Relay {
    fn new(program: PathBuf, workflow: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.repo().git(["init", "--quiet", "--bare", "../remote.git"]);
        Self { sandbox, program, run: format!("{workflow}-one"), attempts: Cell::new(0) }
    }

    fn errand() -> Self {
        Self::new(example("workhorse-cli", "errand"), "errand")
    }

    fn put(&self) -> Cmd<'_> {
        self.sandbox.program(&self.program).args(["relay", "put", "--remote=../remote.git", "--run-id=one"])
    }

    /// The order for a new assignment, later than all before it.
    fn order(&self, worker: &str, script: &Script) -> Value {
        let attempt = self.attempts.replace(self.attempts.get() + 1);
        let script = self.sandbox.write(format!("script-{attempt}.yml"), script.to_string());
        json!({
            "run": self.run, "repo": "acme", "remote": self.sandbox.path("remote.git"),
            "dir": self.sandbox.path(worker), "worker": worker,
            "leg": attempt.to_string(), "issued": format!("2030-01-01T00:{attempt:02}:00Z"),
            "agent": ["--cli", "script", "--script", script],
        })
    }

    fn obey(&self, order: &Value) -> Cmd<'_> {
        self.sandbox.program(&self.program).args(["relay", "leg"]).stdin(format!("{order}\n"))
    }

    fn drive(&self, worker: &str, script: &Script) -> Cmd<'_> {
        self.obey(&self.order(worker, script))
    }

    /// Runs git on the remote, with `SAVE` status for the run's ref.
    fn remote(&self, command: &str) -> String {
        let command = command.replace("SAVE", &format!("refs/workhorse/runs/{}", self.run));
        self.sandbox.repo_at("remote.git").git(command.split(' '))
    }

    fn saved(&self, file: &str) -> Value {
        serde_json::from_str(&self.remote(&format!("show SAVE:{file}"))).unwrap()
    }

    /// Every object on the remote, as text.
    fn everything(&self) -> String {
        self.remote("cat-file --batch-all-objects --batch")
    }

    fn turns(&self) -> Vec<String> {
        let turns = fs_err::read_to_string(self.sandbox.home().join("turns")).unwrap_or_default();
        turns.lines().map(str::to_owned).collect()
    }
}

fn with_answer(mut order: Value, question: &Value, text: &str) -> Value {
    order["answers"] = json!([[question["id"], text]]);
    order
}

#[test]
fn a_question_frees_the_worker_and_each_answer_counts_once() {
    let (relay, script) = (Relay::errand(), greets_after(WORK));
    relay.put().param("ask", true).param("rounds", 2).run().success().stdout_has("errand-one");
    let waiting = json!({"is": "waiting", "until": null});
    assert_eq!(relay.drive("a", &script).run().success().json(), waiting);
    let first = relay.saved("note")["questions"][0].clone();
    assert!(first["text"].as_str().unwrap().contains("Was greeting 1 kind?"), "{first}");

    // The same answer, delivered again, must not pass the second question.
    for worker in ["b", "a"] {
        let order = with_answer(relay.order(worker, &script), &first, "Very");
        assert_eq!(relay.obey(&order).run().success().json(), waiting);
    }
    let second = relay.saved("note")["questions"][0].clone();
    let last = relay.obey(&with_answer(relay.order("a", &script), &second, "Less")).run();

    assert_eq!(last.success().json(), json!({"is": "done", "summary": "Hi there"}));
    assert_eq!(relay.turns(), ["a", "b"]);
    assert_eq!(relay.remote("show SAVE:work/rounds.txt"), "round\nround");
    assert_eq!(relay.remote("show SAVE:files/gate.md").matches("Very").count(), 1);
    assert!(!relay.everything().contains(&*relay.sandbox.path("").to_string_lossy()));
    assert!(!relay.sandbox.path("a/errand-one").exists());
}

#[test]
fn a_usage_cap_frees_the_worker_until_its_reset() {
    let relay = Relay::errand();
    let capped = r#"{"type":"turn.failed","error":{"message":"You have hit your usage limit."}}"#;
    relay.sandbox.stand_in("codex", &format!("cat >/dev/null; echo '{capped}'; exit 1"));
    relay.put().run().success();
    let mut order = relay.order("a", &greets());
    order["agent"] = json!(["--cli=codex"]);

    let status = relay.obey(&order).run().success().json();
    assert!(status["is"] == "waiting" && status["until"].is_string(), "{status}");
    assert_eq!(relay.drive("b", &greets()).run().success().json()["is"], "done");
}

#[test]
fn a_budget_frees_the_worker_and_only_real_news_is_notified() {
    let relay = Relay::errand();
    let config = relay.sandbox.write("config.toml", r#"notify = 'cat >>"$HOME/notices"'"#);
    relay.put().arg("--budget-turns=1").param("rounds", 2).run().success();
    let attempt = |order| relay.obey(&order).env("STABLEMATE_CONFIG", &config).run().success().json();

    assert_eq!(attempt(relay.order("a", &greets()))["is"], "waiting");
    let question = relay.saved("note")["questions"][0].clone();
    assert_eq!(attempt(with_answer(relay.order("b", &greets()), &question, "+1"))["is"], "done");

    let notices = fs_err::read_to_string(relay.sandbox.home().join("notices")).unwrap();
    let event = |line| serde_json::from_str::<Value>(line).unwrap()["event"].clone();
    assert_eq!(notices.lines().map(event).collect::<Vec<_>>(), ["budget", "end"]);
}

#[test]
fn a_worker_that_lost_the_run_saves_nothing_and_starts_nothing() {
    let relay = Relay::errand();
    relay.put().param("rounds", 2).param("check", r#"pwd >>"$HOME/checks""#).run().success();
    let stale = relay.order("c", &greets_after(WORK));
    let frozen = held(&relay.sandbox, relay.drive("a", &greets_after(&format!("{WORK}; {HOLD}"))));
    relay.obey(&stale).run().exits(1).stderr_has("another worker has taken the run over");

    relay.drive("b", &greets_after(WORK)).run().success();
    let last = relay.remote("rev-parse SAVE");
    release(&relay.sandbox);

    frozen.wait().exits(1).stderr_has("another worker has taken the run over");
    assert_eq!(relay.remote("rev-parse SAVE"), last);
    assert_eq!(relay.turns(), ["a", "b", "b"]);
    assert!(!fs_err::read_to_string(relay.sandbox.home().join("checks")).unwrap().contains("/a/"));
}

#[test]
fn an_assignment_does_not_outlive_its_worker() {
    let relay = Relay::errand();
    relay.put().run().success();
    let order = relay.order("a", &greets_after(HOLD)).to_string();
    let worker =
        r#"{ echo "$1"; until [ -e "$HOME/held" ]; do sleep 0.05; done; } | "$0" relay leg --tethered"#;

    relay
        .sandbox
        .sh(worker)
        .arg(&relay.program)
        .arg(order)
        .run()
        .exits(1)
        .stderr_has("interrupted by its worker");
    wait_until("the agent is gone", || relay.sandbox.processes().is_empty());
}

#[test]
fn a_turn_that_could_not_be_saved_is_kept_for_the_same_folder() {
    let relay = Relay::errand();
    let (remote, away) = (relay.sandbox.path("remote.git"), relay.sandbox.path("away.git"));
    relay.put().param("rounds", 2).run().success();
    let script = greets_after(&format!(r#"{WORK}; mv "$HOME/../remote.git" "$HOME/../away.git""#));

    relay.drive("a", &script).run().exits(1).stderr_has("cannot save to the remote");
    relay.drive("b", &script).run().exits(1).stderr_has("cannot read from the remote");
    fs_err::rename(away, remote).unwrap();
    relay.drive("a", &greets_after(WORK)).run().success();

    assert_eq!(relay.turns(), ["a", "a"]);
    assert_eq!(relay.remote("show SAVE:work/rounds.txt"), "round\nround");
}

#[test]
fn a_failure_is_reported_again_to_the_same_assignment_and_retried_by_the_next() {
    let relay = Relay::errand();
    relay.put().param("check", r#"test -e "$HOME/fixed""#).run().success();
    let order = relay.order("a", &greets());
    let failed = json!({"is": "failed", "reason": "the check did not pass"});
    assert_eq!(relay.obey(&order).run().success().json(), failed);

    relay.sandbox.write("home/fixed", "");
    assert_eq!(relay.obey(&order).run().success().json(), failed);
    assert_eq!(relay.drive("b", &greets()).run().success().json()["is"], "done");
}

#[test]
fn a_workers_secret_reaches_the_remote_in_no_reply_file_or_commit() {
    const SECRET: &str = "correct-horse-battery-staple";
    let mut relay = Relay::errand();
    relay.sandbox.set_env("ACME_API_KEY", SECRET);
    relay.put().param("name", SECRET).run().exits(1).stderr_has("a param holds a secret");
    relay.put().param("check", "git add . && git commit -qm Leak").run().success();
    let script = Script::new().step(
        "greet",
        "printenv ACME_API_KEY >key; echo fine >other",
        json!({"greeting": SECRET}),
    );

    let attempt = relay.drive("a", &script).run();

    attempt.success().stderr_has("`key` holds a secret").stdout_has("stopped").stdout_has("a new commit");
    assert_eq!(relay.remote("ls-tree --name-only SAVE:work"), "other");
    assert!(!relay.everything().contains(SECRET));
}

#[test]
fn a_secret_is_found_in_a_merge_and_in_a_file_that_git_shows_no_diff_of() {
    const SECRET: &str = "correct-horse-battery-staple";
    let merge = "git switch -qc side && git commit -qm Side --allow-empty && git switch -q main \
                 && git merge -q --no-ff --no-commit side";
    for before in [merge, "echo 'key -diff' >.gitattributes"] {
        let mut relay = Relay::errand();
        relay.sandbox.set_env("ACME_API_KEY", SECRET);
        relay.put().run().success();
        let leak = format!("{before} && printenv ACME_API_KEY >key && git add . && git commit -qm Leak");

        relay.drive("a", &greets_after(&leak)).run().success().stdout_has("a new commit");
        assert!(!relay.everything().contains(SECRET));
    }
}

#[test]
fn a_merge_under_way_moves_and_so_does_the_checkouts_path_inside_a_word() {
    let relay = Relay::errand();
    relay.put().param("ask", true).param("rounds", 2).run().success();
    let look = r#"{ git status --porcelain; git log -1 --format=%s MERGE_HEAD; cat both; } >"$HOME/$1""#;
    let conflict = format!(
        r#"git switch -qc side; echo theirs | tee both >added; git add .; git commit -qm Side
        git switch -q main; echo ours >both; git add .; git commit -qm Main
        git merge side >/dev/null; echo half >both; echo new >loose
        set before; {look}; echo "{{\"greeting\": \"-I$PWD/include\"}}""#
    );
    relay.drive("a", &Script::new().step("greet", &conflict, Value::Null)).run().success();
    let question = relay.saved("note")["questions"][0].clone();
    assert!(!relay.everything().contains(&*relay.sandbox.path("").to_string_lossy()));
    let order = relay.order("b", &greets_after(&format!("set after; {look}")));
    relay.obey(&with_answer(order, &question, "Very")).run().success();

    for seen in ["before", "after"] {
        let seen = fs_err::read_to_string(relay.sandbox.home().join(seen)).unwrap();
        assert_eq!(seen, "A  added\nAA both\n?? loose\nSide\nhalf\n");
    }
}

#[test]
fn only_committed_work_on_the_usual_branches_is_put_and_misfits_are_refused() {
    let relay = Relay::errand();
    relay.sandbox.repo().write("draft.txt", "mine").git(["branch", "private"]);
    relay.put().param("nope", 1).run().exits(1).stderr_has("there is no param `nope`");
    let put = || relay.sandbox.program(&relay.program).args(["relay", "put"]);
    put().arg("--remote=../nowhere.git").run().exits(1).stderr_has("cannot read from the remote");
    put().args(["--remote=../remote.git", "--run-id=a..b"]).run().exits(1).stderr_has("cannot name");
    put()
        .arg("--remote=http://me:hunter2@127.0.0.1:1/r")
        .run()
        .exits(1)
        .stderr_has("credential")
        .never_says("hunter2");
    assert_eq!(relay.remote("for-each-ref"), "");

    relay.put().run().success().stderr_has("without your uncommitted changes");
    relay.put().run().success();
    relay.put().param("rounds", 2).run().exits(1).stderr_has("other params");
    assert_eq!(relay.remote("rev-list --count SAVE"), "2");
    assert!(["private", "draft.txt"].iter().all(|name| !relay.everything().contains(name)));
}

#[test]
fn coder_builds_its_story_though_every_turn_is_cut_off_once_and_moves() {
    let relay = Relay::new(bin("workhorse-coder"), "coder");
    relay.sandbox.repo().copy_from(demo("coder").join("repo"));
    relay
        .sandbox
        .repo()
        .write(".gitignore", "docs/specs/*/qa/\n")
        .commit("Add the sample, and ignore QA's evidence");
    let put = || relay.put().param("mode", "story").param("story", "count-words");
    put().param("workspace_file", "all.code-workspace").run().exits(1).stderr_has("one repository");
    put().env("CODER_WORKSPACE", "all.code-workspace").run().exits(1).stderr_has("one repository");
    put().param("lanes", 2).run().exits(1).stderr_has("one lane");
    put().param("lanes", 0).run().exits(1).stderr_has("wrong param");
    put().run().success();

    // Each launch does its work, and the first of each prompt then kills its process.
    let mut steps: Value = serde_json::from_str(&Script::of_demo("coder").to_string()).unwrap();
    for (prompt, steps) in steps.as_object_mut().unwrap() {
        for step in steps.as_array_mut().unwrap() {
            let work = step["run"].as_str().unwrap_or("true");
            let once = r#"mkdir "$HOME/cut-$WORKHORSE_NODE_ID" 2>/dev/null && kill -9 $PPID"#;
            step["run"] =
                format!("(\n{work}\n) || exit\necho {prompt} >>\"$HOME/turns\"\n{once}\ntrue").into();
        }
    }
    let script = relay.sandbox.write("cutting.yml", steps.to_string());
    let mut attempts = ["a", "b", "c"].iter().cycle().take(40).map(|worker| {
        let mut order = relay.order(worker, &Script::new());
        order["agent"][3] = json!(script);
        relay.obey(&order).run()
    });
    let last = attempts.find(|attempt| attempt.status.code().is_some()).unwrap();

    assert_eq!(last.success().json()["is"], "done", "{last}");
    let turns = relay.turns();
    assert!(
        turns.len() > 8 && turns.chunks(2).all(|pair| pair.len() == 2 && pair[0] == pair[1]),
        "{turns:?}"
    );
    let branch = relay.saved("refs.json")["direct"]["refs/heads/count-words"].clone();
    let subjects = relay.remote(&format!("log --format=%s {}", branch.as_str().unwrap()));
    assert_eq!(subjects.lines().filter(|subject| subject.starts_with("feat(")).count(), 1, "{subjects}");
    assert!(!relay.everything().contains(&*relay.sandbox.path("").to_string_lossy()));
}
