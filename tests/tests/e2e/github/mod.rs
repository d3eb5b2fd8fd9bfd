//! The kit's GitHub client against the stand-in.

#![expect(clippy::unwrap_used, reason = "the set-up reports trouble by failing the test")]

mod access;
mod ci;
mod pulls;

use std::time::Duration;

use workhorse_kit::credentials::Token;
use workhorse_kit::forge::{Client, NewPull};
use workhorse_kit::git::Sha;
use workhorse_tests::Sandbox;
use workhorse_tests::github::{Hosted, Hub, TOKEN};

const PULL: NewPull = NewPull::new("feat/a&b", "main", "feat: search").with_body("Adds search.");

/// A hosted repo whose checkout is on a branch with one unpushed commit.
struct World {
    hub: Hub,
    hosted: Hosted,
    github: Client,
    sandbox: Sandbox,
}

impl World {
    fn new() -> Self {
        let mut sandbox = Sandbox::new();
        let hub = Hub::start(&mut sandbox);
        let repo = sandbox.repo();
        repo.write("agents.yml", hub.agents_yml()).commit("Use the stand-in");
        let hosted = hub.host(&repo);
        repo.git(["switch", "--quiet", "--create", PULL.branch]);
        repo.write("search.txt", "ours").commit("Add search");
        Self { github: connect(&sandbox, TOKEN), hub, hosted, sandbox }
    }

    /// Pushes the branch, opens pull request 1 and returns its head.
    fn propose(&self) -> Sha {
        let head = self.github.push(PULL.branch).unwrap();
        assert_eq!(self.github.open(&PULL).unwrap().pull.head, head);
        head
    }
}

fn connect(sandbox: &Sandbox, token: &str) -> Client {
    let github = Client::connect_with(sandbox.repo().root(), Some(Token::new("GH_TOKEN", token)));
    github.unwrap().unwrap().with_retry_pauses(&[Duration::ZERO; 2])
}
