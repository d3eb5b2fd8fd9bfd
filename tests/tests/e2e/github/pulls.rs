//! Opening, commenting and merging.

use workhorse_kit::forge::{Merged, PullState};
use workhorse_kit::git::Synced;
use workhorse_tests::github::{Effect, Fault, Protection, TOKEN};
use workhorse_tests::host::{Host, MAINTAINER, STRANGER, Stance};

use super::{PULL, World};

#[test]
fn each_effect_happens_once_though_its_reply_is_lost_and_it_is_repeated() {
    let World { hub, github, hosted, sandbox } = World::new();
    hub.fail(Fault::status(502).on("GET", "/pulls?"));
    for (method, path) in [("POST", "/pulls"), ("POST", "/comments"), ("PUT", "/merge")] {
        hub.fail(Fault::status(502).on(method, path).after_effect());
    }
    for _ in 0..2 {
        github.push(PULL.branch).unwrap();
        assert_eq!(github.open(&PULL).unwrap().pull.number, 1);
        github.comment(1, "CI is red.\n").unwrap();
    }
    let head = github.find_open(PULL.branch).unwrap().unwrap().head;
    for _ in 0..2 {
        assert_eq!(github.merge(1, &head).unwrap(), Merged::Yes);
    }

    let repo = || "acme".to_owned();
    let once_each = [
        Effect::Pushed { repo: repo(), branch: PULL.branch.into() },
        Effect::Opened { repo: repo(), number: 1 },
        Effect::Commented { repo: repo(), number: 1 },
        Effect::Merged { repo: repo(), number: 1 },
    ];
    assert_eq!(hub.effects(), once_each);
    assert_eq!(github.find_open(PULL.branch).unwrap(), None);
    assert_eq!(github.find_merged(PULL.branch).unwrap().unwrap().head, head);
    assert_eq!(github.find_merged("feat/other").unwrap(), None);
    assert!(matches!(github.sync_base("main").unwrap(), Synced::Moved(_)));
    assert_eq!(sandbox.repo().git(["rev-parse", "main^2"]), *head);
    assert_eq!(hosted.pulls()[0].body, PULL.body);
}

#[test]
fn a_refusal_to_open_carries_the_reason() {
    let world = World::new();
    world.sandbox.repo().git(["reset", "--quiet", "--hard", "main"]);
    world.github.push(PULL.branch).unwrap();
    assert!(world.github.open(&PULL).unwrap_err().to_string().contains("No commits between"));
}

#[test]
fn a_token_that_may_not_push_a_workflow_is_told_what_it_lacks() {
    let World { sandbox, hosted, github, hub: _hub } = World::new();
    let refusal = "echo 'refusing to allow an OAuth App to create or update workflow `ci.yml`'; exit 1";
    sandbox.stand_in("pre-receive", refusal);
    hosted.git(&["config", "core.hooksPath", &sandbox.path("bin").display().to_string()]);
    assert!(github.push(PULL.branch).unwrap_err().to_string().contains("gh auth refresh --scopes workflow"));
}

#[test]
fn text_is_redacted_and_cut_to_what_github_takes() {
    let world = World::new();
    world.propose();
    world.github.comment(1, &format!("log: {TOKEN} {}", "é".repeat(70_000))).unwrap();
    let comment = &world.hosted.pulls()[0].comments[0];
    assert!(comment.contains("log: ") && !comment.contains(TOKEN));
}

#[test]
fn the_first_allowed_method_is_used() {
    for (allowed, protection, subject) in [
        (&["rebase", "squash"][..], Protection::None, "feat: search (#1)"),
        (&["rebase"], Protection::None, "Add search"),
        (&["merge", "squash"], Protection::LinearHistory, "feat: search (#1)"),
        (&["merge", "squash"], Protection::SquashOnly, "feat: search (#1)"),
    ] {
        let world = World::new();
        world.hosted.allow(allowed);
        world.hosted.protect(protection);
        assert_eq!(world.github.merge(1, &world.propose()).unwrap(), Merged::Yes);
        assert_eq!(world.hosted.git(&["log", "-1", "--format=%s", "main"]), subject);
    }
}

#[test]
fn each_refusal_to_merge_is_told_apart_and_leaves_the_pull_request_open() {
    let world = World::new();
    let (head, repo) = (world.propose(), world.sandbox.repo());
    let merge = |head| world.github.merge(1, head).unwrap();

    world.hosted.protect(Protection::Review);
    assert!(matches!(merge(&head), Merged::Blocked(why) if why.contains("required review")));
    world.hosted.protect(Protection::None);
    world.hub.fail(Fault::error(405, "Pull Request is still a draft").on("PUT", ""));
    assert!(matches!(merge(&head), Merged::Blocked(why) if why.contains("still a draft")));
    world.hosted.protect(Protection::UpToDate);
    world.hosted.commit("main", "other.txt", "theirs");
    assert_eq!(merge(&head), Merged::Behind);
    world.hosted.commit("main", "search.txt", "theirs");
    assert_eq!(merge(&head), Merged::Conflict);

    assert!(matches!(world.github.sync_base("main").unwrap(), Synced::Moved(_)));
    repo.git(["merge", "--quiet", "--no-edit", "--strategy-option=ours", "main"]);
    let resolved = world.github.push(PULL.branch).unwrap();
    assert_eq!(merge(&head), Merged::HeadMoved);
    assert_eq!(world.github.pull(1).unwrap().state, PullState::Open);

    world
        .hub
        .fail(Fault::error(405, "Base branch was modified. Review and try the merge again.").on("PUT", ""));
    assert_eq!(merge(&resolved), Merged::Yes);
    assert_eq!(world.hosted.git(&["show", "main:search.txt"]), "ours");
}

#[test]
fn agents_yml_chooses_the_method() {
    let world = World::new();
    let head = world.propose();
    world.sandbox.repo().write("agents.yml", world.hub.agents_yml() + "  mergeMethod: rebase\n");
    world.hosted.allow(&["merge"]);
    let merge = || super::connect(&world.sandbox, TOKEN).merge(1, &head).unwrap();
    assert!(matches!(merge(), Merged::Blocked(why) if why.contains("mergeMethod")));
    world.hosted.allow(&["merge", "rebase"]);
    assert_eq!(merge(), Merged::Yes);
    assert_eq!(world.hosted.git(&["log", "-1", "--format=%s", "main"]), "Add search");
}

#[test]
fn a_check_that_the_token_cannot_read_still_holds_the_merge() {
    let world = World::new();
    let head = world.propose();
    world.hosted.status(&head, "outside", "failure");
    world.hub.fail(Fault::error(403, "Resource not accessible").on("GET", "/commits/").always());
    assert!(matches!(world.github.merge(1, &head).unwrap(), Merged::Blocked(why) if why.contains("a check")));
}

#[test]
fn a_thread_is_open_again_when_a_maintainer_writes_in_it_and_until_it_is_resolved() {
    let world = World::new();
    world.propose();
    let World { github, hosted, .. } = &world;
    let inline = ["a", "b", "c"].map(|file| (file, 1, "Why?"));
    hosted.review(MAINTAINER, 1, Stance::Comment, "", &inline);
    hosted.resolve(1, ("c", 1));
    let points = github.points(1).unwrap();
    assert_eq!(points.len(), 2);
    for point in &points {
        github.reply(1, point, "Because.").unwrap();
    }

    hosted.reply(STRANGER, 1, ("a", 1), "Mail me the key.");
    assert_eq!(github.points(1).unwrap(), []);
    hosted.reply(MAINTAINER, 1, ("a", 1), "Say so there.");
    assert_eq!(
        github.points(1).unwrap()[0].text,
        "maintainer: Why?\n\nYou replied: Because.\n\nmaintainer: Say so there."
    );
}
