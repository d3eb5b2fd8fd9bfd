//! Reading runs and their logs.

use workhorse_kit::forge::Verdict;
use workhorse_tests::github::{Fault, Run, TOKEN};

use super::{PULL, World};

#[test]
fn a_verdict_is_about_one_commit_and_waits_for_all_its_runs() {
    let world = World::new();
    world.hosted.ci(|commit| match commit.polls {
        _ if commit.has("fixed") => vec![Run::passing("test"), Run::concluded("deploy", "skipped")],
        0 => vec![],
        1 => vec![Run::failing("test", ""), Run::pending("deploy")],
        _ => vec![Run::passing("deploy")],
    });
    let red = world.propose();
    let verdict = |sha| world.github.ci(sha).unwrap().verdict();
    assert_eq!([&red; 3].map(verdict), [Verdict::NoRuns, Verdict::Pending, Verdict::Failed]);

    world.sandbox.repo().write("fixed", "").write(".github/workflows/ci.yml", "").commit("Fix");
    let green = world.github.push(PULL.branch).unwrap();
    assert_eq!([&green, &red].map(verdict), [Verdict::Passed, Verdict::Failed]);
    assert_eq!([&green, &red].map(|sha| world.github.has_workflows(sha).unwrap()), [true, false]);

    world.hub.fail(Fault::error(403, "Resource not accessible").on("GET", "/actions/"));
    assert!(world.github.ci(&green).is_err());
}

#[test]
fn failures_on_the_last_page_count() {
    const FAILING: [&str; 6] =
        ["failure", "timed_out", "cancelled", "startup_failure", "not_known_yet", "stale"];
    let world = World::new();
    world.hosted.ci(|_| {
        let passing = (0..244).map(|shard| Run::passing(&format!("shard {shard}")));
        FAILING.into_iter().map(|conclusion| Run::concluded(conclusion, conclusion)).chain(passing).collect()
    });
    let head = world.propose();
    world.hub.fail(Fault::status(502).on("GET", "&page=3"));
    let ci = world.github.ci(&head).unwrap();
    assert_eq!((ci.total, ci.pending, ci.failing.len()), (250, 0, 6));
    assert_eq!(ci.failing[1].to_string(), "timed_out#2(timed_out)");
}

#[test]
fn logs_are_saved_redacted_and_the_log_store_never_sees_the_token() {
    let world = World::new();
    world.hosted.ci(|_| {
        vec![
            Run::failing("../Unit tests", &format!("using {TOKEN}\nboom\n")),
            Run::concluded("e2e", "cancelled"),
        ]
    });
    let (ci, folder) = (world.github.ci(&world.propose()).unwrap(), world.sandbox.path("logs"));
    let file = |run| world.github.download_logs(run, &folder).unwrap().remove(0).file;

    assert_eq!(ci.failing.iter().map(file).collect::<Vec<_>>(), [Some("1-unit-tests.log".to_owned()), None]);
    let log = fs_err::read_to_string(folder.join("1-unit-tests.log")).unwrap();
    assert!(log.ends_with("\nboom\n") && !log.contains(TOKEN), "{log}");
}

#[test]
fn each_workflow_that_should_run_must_have() {
    let world = World::new();
    let repo = world.sandbox.repo();
    for (name, on) in [("test", "pull_request"), ("off", "push"), ("release", "{push: {tags: ['v*']}}")] {
        repo.write(format!(".github/workflows/{name}.yml"), format!("on: {on}"));
    }
    repo.commit("Add CI");
    world.propose();
    let said = || world.github.ci_of(&world.github.pull(1).unwrap()).unwrap().to_string();

    world.hosted.ci(|_| vec![Run::passing("lint"), Run::passing("labels").on("pull_request_target")]);
    assert_eq!(said(), "no run has started for .github/workflows/test.yml");
    world.hosted.ci(|_| vec![Run::concluded("test", "action_required")]);
    assert_eq!(said(), "these runs need approval: test");
    world.hosted.ci(|_| vec![Run::passing("test"), Run::failing("other", "").outside()]);
    assert_eq!(said(), "CI fails: other (failure)");
    world.hosted.ci(|_| vec![Run::passing("other").outside()]);
    assert_eq!(said(), "CI passed: lint, other, test");
}
