//! How often the demos run git. Most of these commands read the whole tree, so each is a wait in a large repository.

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
        ("", 194),
        (" status ", 68),
        (" read-tree ", 22),
        (" ls-files ", 18),
        (" ls-tree ", 10),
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
        ("", 95),
        (" status ", 16),
        (" read-tree ", 13),
        (" ls-files ", 17),
        (" ls-tree ", 4),
        (" diff-tree ", 5),
    ];
    holds_to(&sandbox, task, limits);
}
