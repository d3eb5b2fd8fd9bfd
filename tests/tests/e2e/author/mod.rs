//! `workhorse-author`, driven by the demo's script.

mod survey;

use workhorse_tests::github::{Fault, Hub};
use workhorse_tests::{Sandbox, Script, json};

fn sample(sandbox: &Sandbox) -> Script {
    sandbox.repo().add_sample("author");
    Script::of_demo("author")
}

#[test]
fn the_demo_turns_plain_bullets_into_a_clean_plan() {
    let sandbox = Sandbox::new();
    let (script, repo) = (sample(&sandbox), sandbox.repo());
    let outcome = sandbox.command("workhorse-author").arg("run").script(&script).run();
    insta::assert_snapshot!(outcome.success().stdout.replace(&repo.branch(), "BRANCH"), @"
    Ready to build, in `docs/epics`:

    - `0001-counting`: 2 stories
    - `0002-pipes`: 1 story

    The work is committed on `BRANCH`. No pull request was opened: the repository has no `origin`.
    Next: read the stories, merge the branch into `main`, then run `workhorse-coder run`.
    ");
    assert_eq!(repo.read("docs/backlog.md"), "# Ideas for tally\n\n- [x] Count lines\n");
    assert_eq!(repo.status(), [""; 0]);

    let ostler = |args: &[&str]| sandbox.command("workhorse-author").arg("ostler").args(args).run();
    assert_eq!(ostler(&["doctor", "--json"]).success().json()["findings"], json!([]));
    assert_eq!(ostler(&["next-story", "counting", "--json"]).json()["slug"], "count-words");
}

#[test]
fn a_refused_push_stops_the_run_and_the_same_command_ships_with_no_new_turn() {
    let mut sandbox = Sandbox::new();
    let hub = Hub::start(&mut sandbox);
    let repo = sandbox.repo();
    let script = sample(&sandbox);
    repo.write("agents.yml", hub.agents_yml()).commit("Use the stand-in");
    let hosted = hub.host(&repo);
    let author = || sandbox.command("workhorse-author").arg("run").script(&script);

    hub.fail(Fault::status(403).on("GET", "git-receive-pack").always());
    author().run().exits(1).stderr_has("403");
    let asked = repo.run_dir().asked();
    assert_eq!(repo.run_dir().times_asked("audit-story"), 3);
    hub.recover();
    author().run().success().stdout_has("Its pull request is");
    assert_eq!(repo.run_dir().asked(), asked);

    let [pull] = &hosted.pulls()[..] else { panic!("{} pull requests", hosted.pulls().len()) };
    assert_eq!(
        [&pull.title, &pull.base, &pull.branch],
        ["Author: epic backlog authoring", "main", &repo.branch()]
    );
    assert_eq!(pull.merged, None);

    let story = ["mode=story", "epic=pipes", "bullet=stdin"].into_iter().flat_map(|param| ["--param", param]);
    let run_id = repo.branch().replace("author/author-", "");
    let script = script.clone().reply("design-mockup", json!({"status": "skipped"}));
    let again =
        sandbox.command("workhorse-author").args(["run", "--run-id", &run_id]).args(story).script(&script);
    again.run().success().stdout_has("added to the open pull request");
    assert_eq!(hosted.pulls().len(), 1);
}
