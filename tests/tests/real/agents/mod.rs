//! Each real agent CLI, driven by `workhorse-hello-world` against the scripted model.
//!
//! A CLI takes seconds to start, so one run checks several things.

#![expect(clippy::unwrap_used, reason = "a helper reports trouble by failing the test")]

mod aider;
mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;

use std::time::{SystemTime, UNIX_EPOCH};

use workhorse_tests::model::{Fault, INPUT_TOKENS, Model, OUTPUT_TOKENS, Request, Step};
use workhorse_tests::{Cmd, Sandbox, Signal, Value, bin, json};

const GREETING: &str = "Hello from the scripted model.";

/// One CLI and its model.
struct Rig {
    cli: &'static str,
    sandbox: Sandbox,
    model: Model,
}

impl Rig {
    fn new(cli: &'static str) -> Self {
        let model = Model::start();
        Self { cli, sandbox: model.sandbox(cli), model }
    }

    fn scripted(cli: &'static str, steps: impl IntoIterator<Item = Step>) -> Self {
        let rig = Self::new(cli);
        rig.model.always(steps);
        rig
    }

    /// Sets keys such as `model` for this CLI, in the operator's config.
    fn tune(&self, toml: &str) {
        self.sandbox.write("home/.config/stablemate/config.toml", format!("[default.{}]\n{toml}", self.cli));
    }

    fn hello(&self) -> Cmd<'_> {
        let command = self.sandbox.command("workhorse-hello-world");
        command.env("AGENT_INVOKE_BACKOFF_BASE_S", "0").env("AGENT_REFRAME_WAIT_BUDGET_S", "0")
    }

    fn greets(&self) {
        self.hello().run().success().stdout_has(GREETING);
        assert_eq!(self.sandbox.processes(), []);
    }

    /// The prompt of each launch.
    fn launches(&self) -> Vec<String> {
        self.sandbox.repo().run_dir().turns().iter().map(workhorse_tests::Turn::prompt).collect()
    }

    /// What the turn used, over all its launches.
    fn usage(&self) -> Value {
        self.sandbox.repo().run_dir().json("greet/usage.json")
    }

    /// Gets a long prompt whole, writes a file, runs a command, survives a 500, and corrects a bad reply in the
    /// same conversation, whose tokens are counted once. Gives the first request.
    fn works_and_resumes(&self, bad_reply: &[Step]) -> Request {
        let repo = self.sandbox.repo();
        let long = format!("Greet the world. {}The end.", "Mind the \"gap\" & `$HOME`, Zoé. ".repeat(10_000));
        repo.write(".agents/flavors/hello-world/greet.md", &long);
        let work = [
            Step::write(repo.path("a.txt"), "hello\n"),
            Step::Fail(Fault::Server),
            Step::run("cp a.txt b.txt"),
        ];
        self.model.always([&work[..], bad_reply, &[greeting()]].concat());
        self.greets();
        assert_eq!(repo.read("b.txt"), "hello\n");

        let requests = self.model.requests();
        let prompts = requests.last().unwrap().prompts();
        assert_eq!(prompts.iter().filter(|prompt| prompt.contains(&long)).count(), 1);
        assert!(prompts.iter().any(|prompt| prompt.contains("Your last reply could not be used")));
        let (usage, answers) = (self.usage(), requests.len() as u64 - 1);
        assert_eq!(usage["input_tokens"], answers * INPUT_TOKENS, "{usage}");
        assert_eq!(usage["output_tokens"], answers * OUTPUT_TOKENS, "{usage}");
        requests[0].clone()
    }
}

fn greeting() -> Step {
    Step::reply(json!({"greeting": GREETING}))
}

fn prose() -> Step {
    Step::text("I handled the usage limit, the 429 and the context window.")
}

fn in_an_hour() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + 3600
}

fn stops_at_once(cli: &'static str, fault: Fault, quoting: &str) {
    let rig = Rig::scripted(cli, [Step::Fail(fault)]);
    rig.hello().run().exits(1).stderr_has(quoting);
    assert_eq!(rig.launches().len(), 1);
}

/// Root and an ordinary user get their sandboxes in different ways, and claude takes other flags as root.
fn works_in_the_sandbox_as_each_user(cli: &'static str) {
    for (user, flags) in [("0", &[][..]), ("1000", &["--map-user=1000", "--map-group=1000"])] {
        let shell = "id -u > user; cat ~/.ssh/id_ed25519 > key; touch ~/escaped";
        // Aider runs no command.
        let work = (cli != "aider").then(|| Step::run(shell));
        let rig = Rig::scripted(cli, work.clone().into_iter().chain([greeting()]));
        rig.sandbox.write("home/.ssh/id_ed25519", "dummy");
        let hello = rig.sandbox.program("unshare").args(flags).arg(bin("workhorse-hello-world")).run();
        hello.success().stdout_has(GREETING).stderr_has("sandbox: on");
        if work.is_some() {
            let repo = rig.sandbox.repo();
            assert_eq!((repo.read("user").trim(), repo.read("key").as_str()), (user, ""));
            assert!(!rig.sandbox.home().join("escaped").exists());
        }
    }
}

/// These CLIs start commands in a session of their own, out of reach of a signal to their group.
fn a_stop_leaves_no_process(cli: &'static str) {
    let rig = Rig::scripted(cli, [Step::run("touch started; sleep 600")]);
    let mut run = rig.hello().spawn();
    run.wait_until("the command runs", || rig.sandbox.repo().has("started"));
    run.signal(Signal::TERM);
    run.wait().exits(143);
    assert_eq!(rig.sandbox.processes(), []);
}
