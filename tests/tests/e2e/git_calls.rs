//! How often the demos run git. Each of these commands reads git's index or a whole tree, so it is a wait in a large
//! repository. The limits leave room for a slow machine, where the whole tree is looked at again after a minute.

// Elsewhere no change to a file is heard, so git is asked each time.
#![cfg(target_os = "linux")]

use workhorse_tests::{Cmd, Sandbox, Script};

use crate::coder_story::{on_story, sample};

/// Each kind of call may be made at most this often; the empty text stands for all. Lower a figure when you can.
fn holds_to(sandbox: &Sandbox, run: Cmd, limits: [(&str, usize); 6]) {
    run.env("GIT_TRACE2", sandbox.path("trace")).env("GIT_TRACE2_BRIEF", "1").run().success();
    let trace = fs_err::read_to_string(sandbox.path("trace")).expect("a trace");
    for (words, most) in limits {
        let calls =
            trace.lines().filter(|line| line.starts_with("start git ") && line.contains(words)).count();
        assert!((1..=most).contains(&calls), "{calls} git calls hold `{words}`; the limit is {most}");
    }
}

#[test]
fn a_story_runs_git_no_more_often_than_it_did() {
    let sandbox = sample();
    let story = on_story(sandbox.command("workhorse-coder")).script(&Script::of_demo("coder"));
    let limits = [
        ("", 136),
        (" status ", 29),
        (" read-tree ", 6),
        (" ls-files ", 14),
        (" ls-tree ", 6),
        (" diff-tree ", 3),
    ];
    holds_to(&sandbox, story, limits);
}

#[test]
fn a_task_runs_git_no_more_often_than_it_did() {
    let sandbox = Sandbox::new();
    sandbox.repo().add_sample("task");
    let task =
        sandbox.command("workhorse-coder").args(["task", "Count words"]).script(&Script::of_demo("task"));
    let limits = [
        ("", 80),
        (" status ", 10),
        (" read-tree ", 4),
        (" ls-files ", 9),
        (" ls-tree ", 3),
        (" diff-tree ", 5),
    ];
    holds_to(&sandbox, task, limits);
}
