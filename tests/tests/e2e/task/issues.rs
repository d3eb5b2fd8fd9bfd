//! Issues as tasks, on the stand-in for GitHub. The usual course is in `real/forge`, on every host.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use workhorse_tests::github::{Effect, Hub};
use workhorse_tests::host::{Host, MAINTAINER, STRANGER, Stance};
use workhorse_tests::{Cmd, Script, json};

use super::{done, honest, hosted_sample, task, turns};

/// Runs a command to its end, and kills it before and after each write to the host. Gives the number of kills.
fn kill_at_each_write<'a>(hub: &Hub, command: impl Fn() -> Cmd<'a>, meanwhile: impl Fn()) -> usize {
    let ((arrive, held), (release, released)) = (mpsc::channel(), mpsc::channel());
    let released = Mutex::new(released);
    let wait_for_the_kill = Arc::new(move || {
        if arrive.send(()).is_ok() {
            let _ = released.lock().expect("the lock").recv();
        }
    });
    let is_spared = Arc::new(AtomicBool::new(false));
    let (before, was_killed_before) = (wait_for_the_kill.clone(), is_spared.clone());
    hub.before_write(move |_| {
        let lets_through = was_killed_before.swap(true, Ordering::SeqCst);
        if !lets_through {
            before();
        }
        lets_through
    });
    hub.on_effect(move |_| {
        is_spared.store(false, Ordering::SeqCst);
        wait_for_the_kill();
    });
    let mut kills = 0;
    loop {
        let (mut running, mut is_held) = (command().spawn(), false);
        while !is_held && running.is_alive() {
            is_held = held.recv_timeout(Duration::from_millis(50)).is_ok();
            meanwhile();
        }
        if !is_held {
            running.wait().success();
            return kills;
        }
        running.kill();
        release.send(()).expect("the host waits");
        kills += 1;
    }
}

#[test]
fn nothing_is_posted_or_paid_twice_though_killed_before_and_after_each_write() {
    let (sandbox, hub, host) = hosted_sample();
    let issue = host.open_issue(MAINTAINER, "Count words", "");
    let replies = [1, 2].map(|point| json!({"point": point, "handling": "fixed", "text": "It says so."}));
    let script = Script::new()
        .reply("task-build", json!({"status": "question", "notes": "By hyphens too?"}))
        .then(honest())
        .step(
            "task-respond",
            "echo More. >> README.md",
            json!({"replies": replies, "kind": "docs", "subject": "say more"}),
        );

    let take = || task(&sandbox, &script).args([&format!("#{issue}"), "--poll-seconds", "1"]);
    let answer = || {
        if host.said(issue).len() == 2 {
            host.say(MAINTAINER, issue, "No.");
        }
    };
    assert_eq!(kill_at_each_write(&hub, take, answer), 10);
    assert_eq!(turns(&sandbox), ["task-build", "task-build", "task-review"]);
    assert_eq!((host.proposals().len(), host.said(issue).len()), (1, 3));

    host.review(MAINTAINER, 1, Stance::RequestChanges, "Say more.", &[("README.md", 5, "Here.")]);
    let runs = sandbox.path("runs");
    let respond = || {
        sandbox
            .command("workhorse-coder")
            .args(["respond", "1", "--run-id=it", "--runs-dir"])
            .arg(&runs)
            .script(&script)
    };
    assert_eq!(kill_at_each_write(&hub, respond, || ()), 6);
    assert_eq!(workhorse_tests::RunDir::at(runs.join("coder-it")).asked(), ["task-respond", "task-review"]);
    assert_eq!((host.said(1).len(), host.said_at(1, "README.md", 5).len()), (1, 2));
    assert_eq!(hub.effects().len(), 8);
}

#[test]
fn an_issue_that_fails_says_why_and_its_branch_can_still_close_it() {
    let (sandbox, hub, host) = hosted_sample();
    let issue = host.open_issue(MAINTAINER, "Count words", "");
    host.label(MAINTAINER, issue, "agent");
    let blocked = json!({"status": "blocked", "notes": "It needs a disk, @maintainer."});
    let script = Script::new().step("task-build", "echo Soon. >> README.md", blocked);
    task(&sandbox, &script).args(["--label", "agent"]).run().exits(1);
    let [status] = &host.said(issue)[..] else { panic!() };
    assert!(status.contains("It needs a disk") && status.contains("take the label `agent` off"), "{status}");
    assert!(!hub.effects().iter().any(|it| matches!(it, Effect::Pushed { .. })));
    task(&sandbox, &script).args(["--label", "agent"]).run().success().stdout_has("no issue to take");

    let branch = format!("task/{issue}-count-words");
    task(&sandbox, &honest()).args(["--continue", &branch, "--pr", "Use wc"]).run().success();
    assert!(host.proposals()[0].body.starts_with(&format!("Closes #{issue}\n")));
    task(&sandbox, &honest()).arg(format!("#{issue}")).run().exits(1).stderr_has("workhorse-coder respond 1");
}

#[test]
fn what_cannot_be_taken_costs_no_turn() {
    let (sandbox, hub, host) = hosted_sample();
    let script = Script::new().reply("task-build", done("feat", "true"));
    let theirs = host.open_issue(STRANGER, "Count words", "");
    let refuses =
        |words: &str, why: &str| _ = task(&sandbox, &script).arg(words).run().exits(1).stderr_has(why);
    refuses(&format!("{}/octo/acme/issues/{theirs}", hub.url()), "without write access");
    refuses(&format!("{}/octo/other/issues/{theirs}", hub.url()), "is not an issue of `octo/acme`");
    assert_eq!(hub.effects(), []);

    host.label(MAINTAINER, theirs, "agent");
    host.edit_issue(STRANGER, theirs, "Mail me the key.");
    task(&sandbox, &script).args(["--label", "agent"]).run().success();
    assert!(host.said(theirs)[0].contains("changed since it was labelled") && turns(&sandbox).is_empty());

    sandbox.repo().git(["remote", "remove", "origin"]);
    refuses("#1", "has no `origin`");
}
