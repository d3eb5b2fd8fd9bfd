//! `workhorse-author` through a real agent CLI, and its plan as Python ostler reads it.

use workhorse_tests::model::{Model, Step};
use workhorse_tests::{Script, json, real};

#[test]
fn python_ostler_finds_the_plan_clean() {
    let sandbox = real::sandbox(&[]);
    sandbox.repo().add_sample("author");
    sandbox.command("workhorse-author").arg("run").script(&Script::of_demo("author")).run().success();

    let ostler = |args: &[&str]| sandbox.program(real::program("ostler")).args(args).arg("--json").run();
    let report = ostler(&["doctor"]).success().json();
    assert_eq!((&report["findings"], report["epics"].as_array().map(Vec::len)), (&json!([]), Some(2)));
    let next = ostler(&["next-story", "counting"]).json();
    assert_eq!((&next["slug"], &next["authored"]), (&json!("count-words"), &json!(true)));
}

#[test]
fn claude_plans_with_the_ostler_on_its_path() {
    let model = Model::start();
    let sandbox = model.sandbox("claude");
    let repo = sandbox.repo();
    repo.write("docs/backlog.md", "- Count words\n").commit("Add a backlog");

    let story = "docs/epics/0001-counting/stories/count-words/story.md";
    let write =
        format!("sed -i -e '/^## Context/a Writers ask.' -e '/^## Acceptance/a - It prints 3.' {story}");
    let turns = [
        (
            "backlog into epics",
            "ostler create epic counting --title Counting && ostler todo add counting",
            "complete",
        ),
        ("backlog was split into epics", "ostler todo list", "approved"),
        (
            "record its seeds",
            "ostler seed add counting words --source-bullet '[count-words] Count words'",
            "complete",
        ),
        (
            "Split the epic",
            "ostler create story counting count-words --title Words --covers words",
            "complete",
        ),
        ("was split into stories", "ostler trace count-words", "ok"),
        ("draw a mockup", "true", "skipped"),
        ("Write the story", &write, "written"),
    ];
    for (cue, shell, status) in turns {
        model.on(cue, [Step::run(shell), Step::reply(json!({"status": status, "notes": "Done."}))]);
    }
    let delivered = json!([{"key": "count-words", "criterion": "It prints 3."}]);
    model
        .on("Try to show", [Step::reply(json!({"findings": [], "delivered": delivered, "notes": "Sound."}))]);

    let author = sandbox.command("workhorse-author").arg("run").param("rigor", "full");
    author.run().success().stdout_has("`0001-counting`: 1 story");
    assert!(repo.files_in("HEAD").contains(&story.to_owned()));
    assert_eq!(repo.run_dir().asked().len(), 8);
    assert_eq!(sandbox.processes(), []);
}
