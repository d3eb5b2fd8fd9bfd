//! `cargo xtask demo coder --cli claude`: the demo's story, built by the real `claude` through its own tool calls.

#![expect(clippy::unwrap_used, reason = "a helper that cannot go on fails its test")]

use serde_json::Value;
use workhorse_tests::model::{Model, Step};
use workhorse_tests::{Cmd, Sandbox, bin, demo};

/// Where the demo makes its repository.
const REPO: &str = "target/demo/tally";

fn xtask_demo(sandbox: &Sandbox) -> Cmd<'_> {
    let xtask = sandbox.program(bin("xtask")).env("CARGO_TARGET_DIR", sandbox.path("target"));
    xtask.args(["demo", "coder", "--program"]).arg(bin("workhorse-coder"))
}

/// A model that does what the demo's script does. It knows each prompt by its title.
fn model_of_the_demo() -> (Model, Vec<String>) {
    let script = fs_err::read_to_string(demo("coder").join("script.yml")).unwrap();
    let script: Value = workhorse_files::yaml::from_str(&script).unwrap();
    let rehearsal = Sandbox::new();
    xtask_demo(&rehearsal).run().success().stdout_has("tally.sh").stderr_has("report.html");

    let (model, run) = (Model::start(), rehearsal.repo_at(REPO).run_dir());
    for turn in run.turns() {
        let step = &script[&turn.name][0];
        let steps =
            step["run"].as_str().map(Step::run).into_iter().chain([Step::reply(step["reply"].clone())]);
        model.on(turn.prompt().lines().next().unwrap(), steps);
    }
    (model, run.asked())
}

#[test]
fn a_story_is_built_and_a_kill_between_turns_repeats_none() {
    let (model, turns) = model_of_the_demo();
    let sandbox = model.sandbox("claude");
    let repo = sandbox.repo_at(REPO);

    let mut first = xtask_demo(&sandbox).args(["--cli", "claude"]).spawn();
    first.wait_for_stderr("[implement-plan] answered");
    sandbox.sh(&format!("kill -9 {}", repo.run_dir().json("run.json")["pid"])).run().success();
    first.wait().exits(1).stderr_has("agent: claude");
    let again = sandbox.command("workhorse-coder").current_dir(repo.root());
    let again = again.arg("--params-file").arg(demo("coder").join("params.json"));
    again.run().success().stdout_has("passed QA");

    assert_eq!(repo.run_dir().times_asked("implement-plan"), 1);
    // The kill may have cut the next turn short.
    let mut asked = repo.run_dir().asked();
    asked.dedup();
    assert_eq!(asked, turns);
    let count = sandbox.sh("echo one two three > ../words; sh tally.sh words ../words");
    count.current_dir(repo.root()).run().success().stdout_has("3");
    assert_eq!(repo.subjects_since("main").len(), 1);
    assert_eq!((repo.status(), sandbox.processes()), (vec![], vec![]));
}
