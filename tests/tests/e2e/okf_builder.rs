//! `workhorse-okf-builder` on the sample that its demo uses. No sandbox has a browser or the app's interpreter.

use workhorse_tests::{Cmd, Sandbox, Script, json};

fn pantry() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.repo().add_sample("okf-builder");
    sandbox
}

fn build(sandbox: &Sandbox) -> Cmd<'_> {
    sandbox.command("workhorse-okf-builder").arg("run").param("service", "pantry")
}

fn ostler<'a>(sandbox: &'a Sandbox, args: &str) -> Cmd<'a> {
    sandbox.command("workhorse-okf-builder").arg("ostler").args(args.split(' '))
}

#[test]
fn the_demo_converges_and_says_that_the_app_never_started() {
    let sandbox = pantry();
    ostler(&sandbox, "coverage --source pantry").run().exits(1).stdout_has("missing: pantry/shelf.py::Shelf");

    build(&sandbox)
        .script(&Script::of_demo("okf-builder"))
        .run()
        .success()
        .stdout_has("is complete: 6 of 6 source units are covered")
        .stdout_has("the app did not start")
        .stdout_has("0 of 2 screens have evidence")
        .never_says("Changed outside the book");

    let repo = sandbox.repo();
    assert!(
        repo.status().iter().all(|line| line.starts_with("?? docs/features/pantry/")),
        "{:?}",
        repo.status()
    );
    ostler(&sandbox, "doctor").run().success();
    let saved =
        "coverage --json --surface pantry --inventory .agents/okf-build/pantry.worklist.json.source.json";
    assert_eq!(ostler(&sandbox, saved).run().success().json()["covered"], 6);
    ostler(&sandbox, "coverage --inventory README.md").run().exits(2).stderr_has("README.md");
}

#[test]
fn a_script_with_no_second_reader_still_ends_but_its_book_is_not_called_complete() {
    build(&pantry())
        .script(&Script::of_demo("okf-builder").without("check-explanations"))
        .run()
        .success()
        .stdout_has("5 explanation(s) had no second reader")
        .never_says("is complete");
}

#[test]
fn a_kill_in_the_middle_of_an_item_repeats_that_item_alone() {
    let sandbox = pantry();
    let discovered = ["a", "b", "c"].map(|target| json!({"kind": "layer", "target": target}));
    let (log, done) = (sandbox.path("items"), json!({"doc_status": "documented"}));
    let note = format!("sed -n 's/^## Your item: layer //p' >> '{}'", log.display());
    let script = Script::new().reply("enumerate-surfaces", json!({"discovered": discovered})).step(
        "investigate",
        &note,
        done.clone(),
    );
    let items = || fs_err::read_to_string(&log).unwrap_or_default().replace(['`', '\n'], "");

    let stalling = script.clone().step("investigate", &format!("{note}; sleep 600"), done);
    let mut running = build(&sandbox).param("max_items", 2).script(&stalling).spawn();
    running.wait_until("the second item is in hand", || items() == "ab");
    running.kill();

    build(&sandbox).param("max_items", 2).script(&script).run().exits(1).stderr_has("1 more remain");
    assert_eq!(items(), "abb");
    assert_eq!(sandbox.processes(), []);
}
