//! Against the GitHub stand-in.

use workhorse_kit::forge::Merged;
use workhorse_tests::Sandbox;
use workhorse_tests::github::{Hosted, Hub, Protection, Run};

use super::{contract, described, stories};

fn hosted(fill: fn(&Sandbox)) -> (Sandbox, Hub, Hosted) {
    let mut sandbox = Sandbox::new();
    let hub = Hub::start(&mut sandbox);
    fill(&sandbox);
    let repo = sandbox.repo();
    let earlier = if repo.has("agents.yml") { repo.read("agents.yml") } else { String::new() };
    repo.write("agents.yml", earlier + &hub.agents_yml()).commit("Use the stand-in");
    let hosted = hub.host(&repo);
    (sandbox, hub, hosted)
}

#[test]
fn the_client_keeps_the_contract_and_both_sides_speak_as_github_describes() {
    let mut exchanges = Vec::new();
    for clause in contract::ALL {
        let (sandbox, hub, hosted) = hosted(|_| ());
        clause(&contract::World::new(&sandbox, &hosted));
        exchanges.extend(hub.exchanges());
    }

    // What Gitea does not have.
    let (sandbox, hub, hosted) = hosted(|it| _ = it.repo().write(".github/workflows/off.yml", "on: push"));
    let world = contract::World::new(&sandbox, &hosted);
    let (client, pull) = (&world.client, world.propose(None));
    hosted.ci(|_| vec![Run::failing("ci", "boom"), Run::passing("other").outside()]);
    let failed = &client.ci_of(&pull).unwrap().failing[0];
    client.download_logs(failed, &sandbox.path("logs")).unwrap();
    assert!(client.run_again(&pull.head, failed).unwrap());
    hosted.ci(|_| vec![Run::passing("ci")]);
    hosted.protect(Protection::SquashOnly);
    client.readiness(&pull).unwrap();
    hosted.protect(Protection::Queue);
    assert!(
        matches!(client.merge(pull.number, &pull.head).unwrap(), Merged::Blocked(why) if why.contains("queue"))
    );
    exchanges.extend(hub.exchanges());

    described::check(&exchanges);
}

#[test]
fn the_commands_do_their_work() {
    for story in stories::ALL {
        let (sandbox, _hub, hosted) = hosted(story.fill);
        (story.play)(&sandbox, &hosted);
    }
}
