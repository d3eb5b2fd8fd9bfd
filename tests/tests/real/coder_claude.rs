//! The demo's story, built by the real `claude` through its own tool calls.

#![expect(clippy::unwrap_used, reason = "a helper that cannot go on fails its test")]

use serde_json::Value;
use workhorse_tests::model::{Model, Step};
use workhorse_tests::{Cmd, Sandbox, demo};

fn coder(sandbox: &Sandbox) -> Cmd<'_> {
    sandbox.command("workhorse-coder").arg("--params-file").arg(demo("coder").join("params.json"))
}

/// A model that does what the demo's script does. It knows each prompt by its title.
fn model_of_the_demo() -> (Model, Vec<String>) {
    let script_file = demo("coder").join("script.yml");
    let script: Value =
        workhorse_files::yaml::from_str(&fs_err::read_to_string(&script_file).unwrap()).unwrap();
    let rehearsal = Sandbox::new();
    rehearsal.repo().copy_from(demo("coder").join("repo")).commit("Add the sample");
    coder(&rehearsal).args(["--cli", "script", "--script"]).arg(script_file).run().success();

    let (model, run) = (Model::start(), rehearsal.repo().run_dir());
    for (turn, name) in run.turns().iter().zip(run.asked()) {
        let step = &script[name][0];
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
    let repo = sandbox.repo();
    let base = repo.copy_from(demo("coder").join("repo")).commit("Add the sample");
    repo.write("notes.txt", "mine");

    let mut first = coder(&sandbox).spawn();
    first.wait_for_stderr("[implement-plan] answered");
    first.kill();
    coder(&sandbox).run().success().stderr_has("claude").stdout_has("feat(tally): count words");

    let mut asked = repo.run_dir().asked();
    assert_eq!(asked.iter().filter(|name| *name == "implement-plan").count(), 1);
    // The kill may have cut the next turn short.
    asked.dedup();
    assert_eq!(asked, turns);
    sandbox.sh("echo one two three > ../words; sh tally.sh words ../words").run().success().stdout_has("3");
    assert_eq!(repo.subjects_since(&base).iter().filter(|subject| subject.starts_with("feat")).count(), 1);
    assert_eq!(repo.status(), ["?? notes.txt"]);
    assert_eq!(sandbox.processes(), []);
}
