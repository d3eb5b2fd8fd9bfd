//! What a story's commit holds, in repositories of many kinds, and what is said of it.

use workhorse_tests::{Cmd, Sandbox, Script};

use crate::coder_ship::{coder, planned};
use crate::coder_story::{on_story, sample};

/// The demo's story, whose builder also runs `more`.
fn build<'a>(sandbox: &'a Sandbox, more: &str) -> Cmd<'a> {
    let script = Script::of_demo("coder").also("implement-plan", more);
    on_story(sandbox.command("workhorse-coder").arg("run")).script(&script)
}

#[test]
fn the_books_folders_may_be_links() {
    let sandbox = sample();
    let link = "mkdir -p book docs/specs; touch docs/specs/.keep; for f in epics specs features; do mv docs/$f book; ln -s ../book/$f docs; done";
    sandbox.sh(link).run().success();
    sandbox.repo().commit("Link the book");

    // The demo's turn starts from `git show` of the page, and git follows no link.
    let top = "git show HEAD:book/features/tally/cli.md | cat - docs/features/tally/cli.md > .git/page; cp .git/page docs/features/tally/cli.md";
    let script = Script::of_demo("coder").also("document-story", top);
    on_story(sandbox.command("workhorse-coder").arg("run")).script(&script).run().success();
    assert_eq!(sandbox.repo().status(), [""; 0]);
    sandbox.command("workhorse-coder").arg("verify").run().success().stdout_has("count-words");
}

#[test]
fn a_repository_in_the_sha256_format_is_built() {
    let sandbox = sample();
    sandbox.sh("rm -rf .git; git init -qb main --object-format=sha256").run().success();
    sandbox.repo().commit("Start");
    build(&sandbox, "").run().success().stdout_has("passed QA");
}

#[test]
fn an_environment_file_is_named_and_left_out() {
    let sandbox = sample();
    build(&sandbox, "echo A=1 > .env").run().success().stderr_has("not committed: `.env`");
    assert_eq!(sandbox.repo().status(), ["?? .env"]);
}

#[test]
fn a_new_dependency_is_named_in_the_summary_and_the_pull_request() {
    let (sandbox, _hub, hosted) = planned(&["0001-cart add"]);
    let script = Script::of_demo("coder-queue").also("implement-plan", "echo leftpad > requirements.txt");
    coder(&sandbox, &script).run().success().stdout_has("adds a dependency to `requirements.txt`: `leftpad`");
    assert!(hosted.pulls()[0].body.contains("<code>leftpad</code>"));
}

#[test]
fn a_turn_cannot_get_another_story_counted_as_done() {
    let (sandbox, ..) = planned(&["0001-cart add remove"]);
    let other = "docs/epics/0001-cart/stories/remove/story.md";
    let claim = format!("sed 's/Not started/QA passed/' {other} > .git/claim; cp .git/claim {other}");
    let script = Script::of_demo("coder-queue").also("implement-plan", &claim);
    sandbox.repo().git(["remote", "remove", "origin"]);

    coder(&sandbox, &script)
        .param("mode", "story")
        .param("story", "add")
        .run()
        .success()
        .stderr_has("status of `remove`");
    assert!(!sandbox.repo().read(other).contains("QA passed") && sandbox.repo().status().is_empty());
}
