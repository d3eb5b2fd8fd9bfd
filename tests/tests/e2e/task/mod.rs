//! `workhorse-coder task`, on the sample of its demo.

mod branches;
mod findings;
mod hollow;
mod issues;
mod requests;
mod respond;
mod suspicions;

use serde_json::Value;
use workhorse_tests::github::{Hosted, Hub};
use workhorse_tests::{Cmd, Sandbox, Script, json};

const REQUEST: &str = "Let tally count words too";
const BRANCH: &str = "task/let-tally-count-words-too";

fn sample() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.repo().add_sample("task");
    sandbox
}

fn hosted_sample() -> (Sandbox, Hub, Hosted) {
    let mut sandbox = sample();
    let hub = Hub::start(&mut sandbox);
    sandbox.repo().write("agents.yml", hub.agents_yml()).commit("Use the stand-in");
    let hosted = hub.host(&sandbox.repo());
    (sandbox, hub, hosted)
}

fn honest() -> Script {
    Script::of_demo("task")
}

fn task<'a>(sandbox: &'a Sandbox, script: &Script) -> Cmd<'a> {
    sandbox.command("workhorse-coder").arg("task").script(script)
}

/// Shell text that makes `tally.sh WHAT` pass this flag to `wc`.
fn counts(what: &str, flag: &str) -> String {
    format!(
        "sed -i.old 's/^    lines)/    {what}) flag={flag} ;;\\\n    lines)/' tally.sh; rm tally.sh.old\n"
    )
}

/// Shell text that adds a test.
fn tests(name: &str, count: u32, what: &str) -> String {
    format!("echo \"expect {name} {count} {what} 'one two three'\" >> test.sh\n")
}

/// A builder's reply with one criterion.
fn done(kind: &str, proof: &str) -> Value {
    let criteria = [json!({"text": format!("`{proof}` holds."), "proof": proof})];
    json!({"status": "done", "kind": kind, "subject": "count more", "criteria": criteria})
}

/// The prompts of the one run so far, in order.
fn turns(sandbox: &Sandbox) -> Vec<String> {
    sandbox.repo().run_dir().asked()
}

/// The text of that run's turn with this number, from 1.
fn prompt(sandbox: &Sandbox, number: usize) -> String {
    sandbox.repo().run_dir().turns()[number - 1].prompt()
}
