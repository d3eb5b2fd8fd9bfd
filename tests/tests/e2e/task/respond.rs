//! `workhorse-coder respond`, on the stand-in for GitHub. The usual course is in `real/forge`, on every host.

use serde_json::Value;
use workhorse_tests::github::{Effect, Hosted, Hub, Run};
use workhorse_tests::host::{Host, MAINTAINER, Stance};
use workhorse_tests::{Cmd, Sandbox, Script, json};

use super::{REQUEST, counts, done, honest, hosted_sample, prompt, task, tests, turns};
use crate::coder_ship::{coder, planned};

/// A person's pull request, whose branch they have checked out.
fn proposed() -> (Sandbox, Hub, Hosted) {
    let (sandbox, hub, host) = hosted_sample();
    host.git(&["branch", "work", "main"]);
    host.commit("work", "notes.txt", "one\n");
    host.open_pull("work", "main");
    sandbox.repo().git(["fetch", "--quiet", &host.git(&["rev-parse", "--absolute-git-dir"]), "work:work"]);
    sandbox.repo().git(["switch", "--quiet", "work"]);
    (sandbox, hub, host)
}

fn respond<'a>(sandbox: &'a Sandbox, script: &Script) -> Cmd<'a> {
    sandbox.command("workhorse-coder").args(["respond", "--poll-seconds", "1"]).script(script)
}

fn replies(handlings: &[&str]) -> Value {
    let reply = |(point, handling)| json!({"point": point, "handling": handling, "text": "As I see it."});
    json!({"replies": (1..).zip(handlings).map(reply).collect::<Value>(), "kind": "docs", "subject": "say more"})
}

#[test]
fn a_commit_that_is_added_meanwhile_is_kept_and_the_checkout_is_left_alone() {
    let (sandbox, hub, host) = proposed();
    let (was, host) = (sandbox.repo().head(), std::sync::Arc::new(host));
    host.say(MAINTAINER, 1, "Say more.");
    let (colleague, once) = (host.clone(), std::sync::Once::new());
    hub.before_write(move |_| {
        once.call_once(|| colleague.commit("work", "theirs.txt", "theirs\n"));
        true
    });
    let script = honest().step("task-respond", "echo two >> notes.txt", replies(&["fixed"]));
    respond(&sandbox, &script).run().success().stdout_has("`git pull`");
    assert_eq!(host.git(&["show", "work:notes.txt", "work^:theirs.txt"]), "one\ntwo\ntheirs");
    assert!(host.said(1)[1].contains(&host.git(&["rev-parse", "work"])));
    assert_eq!((sandbox.repo().head(), turns(&sandbox).len()), (was, 2));
}

#[test]
fn a_fix_of_behaviour_is_posted_with_its_proof() {
    let (sandbox, _hub, host) = proposed();
    host.review(MAINTAINER, 1, Stance::Comment, "", &[("notes.txt", 1, "Count words too.")]);
    let mut reply = done("feat", "sh test.sh words");
    reply["replies"] = replies(&["fixed"])["replies"].take();
    let script = honest().step("task-respond", &(counts("words", "-w") + &tests("words", 3, "words")), reply);
    respond(&sandbox, &script).run().success().stdout_has("Fixed, on notes.txt:1: ");
    assert!(host.said(1)[0].contains("words</code> fails without the change"), "{:?}", host.said(1));
}

#[test]
fn every_point_needs_a_reply_and_what_is_not_proved_is_not_pushed() {
    let (sandbox, hub, host) = proposed();
    host.review(MAINTAINER, 1, Stance::RequestChanges, "", &[("notes.txt", 1, "Drop it.")]);
    host.say(MAINTAINER, 1, "Why?");
    let script = Script::new()
        .reply("task-respond", replies(&["fixed"]))
        .reply("task-respond", replies(&["fixed", "answered"]))
        .step("task-respond", "echo 'exit 3' > tally.sh", replies(&["fixed", "answered"]));
    respond(&sandbox, &script).run().exits(1).stderr_has("kept on `task/review-1-");
    assert!(prompt(&sandbox, 2).contains("each point from 1 to 2"), "{}", prompt(&sandbox, 2));
    assert!(prompt(&sandbox, 3).contains("no change that git would commit"));
    assert!(!hub.effects().iter().any(|it| matches!(it, Effect::Pushed { .. })));
    assert!(host.said_at(1, "notes.txt", 1)[1].contains("is not pushed"));
    respond(&sandbox, &script).run().success().stdout_has("nothing that awaits a reply");
}

#[test]
fn a_watch_fixes_what_fails_twice_asks_back_and_ends_with_the_merge() {
    let (sandbox, hub, host) = proposed();
    host.ci(|commit| vec![if commit.has("fixed") { Run::passing("ci") } else { Run::failing("ci", "boom") }]);
    let read_the_log = r"grep -q boom $(sed -n 's/.* is `\(.*\.log\)`.*/\1/p') && touch fixed";
    let script = honest().step("task-respond", read_the_log, replies(&["fixed"])).step(
        "task-respond",
        "touch stray",
        replies(&["asked"]),
    );
    let mut running = respond(&sandbox, &script).arg("--watch").spawn();
    running.wait_until("CI is fixed", || host.said(1).iter().any(|it| it.contains("On the red CI")));
    assert!(matches!(hub.effects()[0], Effect::RanAgain { .. }));
    let head = host.git(&["rev-parse", "work"]);

    host.review(MAINTAINER, 1, Stance::Comment, "", &[("notes.txt", 1, "Better?")]);
    running.wait_until("it asks back", || host.said_at(1, "notes.txt", 1).len() == 2);
    assert_eq!(host.git(&["rev-parse", "work"]), head);
    host.merge(1);
    running.wait().success().stdout_has("is merged");
    assert_eq!(turns(&sandbox), ["task-respond", "task-review", "task-respond"]);
}

#[test]
fn an_epic_responds_to_requested_changes_and_merges_once_they_are_approved() {
    let (sandbox, hub, host) = planned(&["0001-cart add"]);
    let host = std::sync::Arc::new(host);
    let reviewer = host.clone();
    hub.on_effect(move |effect| {
        if matches!(effect, Effect::Opened { .. }) {
            reviewer.review(MAINTAINER, 1, Stance::RequestChanges, "", &[("notes/add.md", 1, "Say more.")]);
        }
    });
    let script = Script::of_demo("coder-queue")
        .then(honest())
        .step("task-respond", "echo More. >> README.md", replies(&["fixed"]))
        .reply("task-respond", replies(&["answered"]));
    let mut running = coder(&sandbox, &script).spawn();
    running.wait_until("it waits", || host.said(1).iter().any(|it| it.contains("changes are requested")));
    assert!(host.said_at(1, "notes/add.md", 1)[1].contains("Fixed in"));

    host.reply(MAINTAINER, 1, ("notes/add.md", 1), "Is that all?");
    running.wait_until("it answers", || host.said_at(1, "notes/add.md", 1).len() == 4);
    assert!(!host.proposals()[0].is_merged);
    host.review(MAINTAINER, 1, Stance::Approve, "", &[]);
    running.wait().success();
    assert!(host.git(&["show", "main:README.md"]).ends_with("More."));
    assert_eq!(sandbox.repo().run_dir().times_asked("task-respond"), 2);
}

#[test]
fn the_prompt_names_what_fails_on_the_base_and_counts_what_it_has_no_room_for() {
    let (sandbox, hub, host) = proposed();
    let tap = r#"echo 1..40; for n in $(seq 10 49); do echo "not ok - old $n $(seq -s x 500)"; done; exit 1"#;
    host.commit("main", "tap.sh", tap);
    host.git(&["branch", "--force", "work", "main"]);
    host.commit("work", "notes.txt", "one\n");
    sandbox.repo().write("agents.yml", hub.agents_yml() + "\nservices: {.: {test: sh tap.sh}}\n");
    host.say(MAINTAINER, 1, "Why?");
    respond(&sandbox, &Script::new().reply("task-respond", replies(&["answered"]))).run().success();
    let prompt = prompt(&sandbox, 1);
    assert!(prompt.contains("These fail already, and may stay so: `old 10 1x2x"), "{prompt}");
    assert!(prompt.contains("…`, and 10 more") && prompt.len() < 12_000, "{prompt}");
}

#[test]
fn status_names_a_pull_request_once_though_two_runs_have_worked_on_it() {
    let (sandbox, _hub, host) = hosted_sample();
    task(&sandbox, &honest()).args([REQUEST, "--pr"]).run().success();
    host.say(MAINTAINER, 1, "Say more.");
    let script = honest().step("task-respond", "echo More. >> README.md", replies(&["fixed"]));
    respond(&sandbox, &script).arg("1").run().success().stderr_has("ready: ");
    let status = sandbox.command("workhorse-coder").arg("status").run();
    assert_eq!(status.stdout.matches("ready: ").count(), 1, "{}", status.stdout);
    status.stdout_has("ready: Count words");
}

#[test]
fn a_cover_note_needs_no_reply_of_its_own_unless_it_stands_alone() {
    let (sandbox, _hub, host) = proposed();
    host.review(MAINTAINER, 1, Stance::Comment, "One question.", &[("notes.txt", 1, "Why?")]);
    let script = Script::new().reply("task-respond", replies(&["answered"]));
    respond(&sandbox, &script).run().success();
    assert_eq!((host.said(1).len(), host.said_at(1, "notes.txt", 1).len()), (0, 2));
    respond(&sandbox, &script).run().success().stdout_has("nothing that awaits a reply");

    host.review(MAINTAINER, 1, Stance::Comment, "And why now?", &[]);
    respond(&sandbox, &script).run().success();
    assert!(host.said(1)[0].ends_with("> maintainer: And why now?\n\nAs I see it."), "{:?}", host.said(1));
}
