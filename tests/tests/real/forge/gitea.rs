//! Against a real Gitea.

use workhorse_kit::forge::{Merged, Readiness};
use workhorse_tests::gitea::Gitea;
use workhorse_tests::host::{BOT, Host, MAINTAINER, Stance};
use workhorse_tests::{Sandbox, json};

use super::{contract, stories};

#[test]
fn the_client_keeps_the_contract() {
    let gitea = Gitea::start();
    for (number, clause) in contract::ALL.iter().enumerate() {
        let mut sandbox = Sandbox::new();
        let hosted = gitea.host(&mut sandbox, &format!("clause-{number}"));
        clause(&contract::World::new(&sandbox, &hosted));
    }

    let mut sandbox = Sandbox::new();
    let hosted = gitea.host(&mut sandbox, "protected");
    let rule = json!({"rule_name": "main", "required_approvals": 1, "enable_status_check": true, "status_check_contexts": ["ci/*"]});
    hosted.call(BOT, "POST", "/branch_protections", &rule);
    hosted.call(BOT, "PATCH", "", &json!({"has_pull_requests": true, "allow_merge_commits": false}));
    let world = contract::World::new(&sandbox, &hosted);
    let pull = world.propose(None);
    assert_eq!(world.settled(&pull), Readiness::Held("it lacks a required review".into()));
    hosted.review(MAINTAINER, pull.number, Stance::Approve, "", &[]);
    assert!(matches!(world.settled(&pull), Readiness::Waiting(why) if why.contains("`ci/*`")));
    hosted.status(&pull.head, "ci/test", "success");
    assert_eq!(world.client.merge(pull.number, &pull.head).unwrap(), Merged::Yes);
    assert_eq!(hosted.git(&["log", "-1", "--format=%s", "main"]), "feat: search (#1)");
}

#[test]
fn the_commands_do_their_work() {
    let gitea = Gitea::start();
    for (number, story) in stories::ALL.iter().enumerate() {
        let mut sandbox = Sandbox::new();
        (story.fill)(&sandbox);
        let hosted = gitea.host(&mut sandbox, &format!("story-{number}"));
        (story.play)(&sandbox, &hosted);
    }
}
