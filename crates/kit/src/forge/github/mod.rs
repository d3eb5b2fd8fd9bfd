//! GitHub and GitHub Enterprise. GraphQL is asked only for what REST does not tell.

mod checks;
mod merge;
mod threads;

use std::sync::OnceLock;

use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::adapter::{
    Change, Event, Forge, Issue, Label, Post, Review, Rules, Stance, Thread, User, WirePull, decode,
};
use super::api::Api;
use super::ci::Check;
use super::error::if_shown;
use super::{Error, Merged, Pull, Result};
use crate::git::Sha;
use crate::workspace::MergeMethod;

const EDITED: &str = "query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } } }";

pub(super) struct GitHub {
    api: Api,
    slug: String,
    settings: OnceLock<Value>,
}

impl GitHub {
    pub(super) fn new(api: Api, slug: &str) -> Self {
        Self { api, slug: slug.into(), settings: OnceLock::new() }
    }

    fn settings(&self) -> Result<&Value> {
        if let Some(settings) = self.settings.get() {
            return Ok(settings);
        }
        let settings = self.api.get("")?;
        Ok(self.settings.get_or_init(|| settings))
    }

    /// The owner and the name as they are today. `origin` may still have those from before a transfer.
    fn full_name(&self) -> Result<(&str, &str)> {
        let name = self.settings()?["full_name"].as_str().unwrap_or(&self.slug);
        Ok(name.split_once('/').unwrap_or_default())
    }

    /// The `repository` that a query about one issue or pull request gives.
    fn query(&self, query: &str, number: u64, after: Option<&str>) -> Result<Value> {
        let (owner, name) = self.full_name()?;
        let mut variables = json!({"owner": owner, "name": name, "number": number});
        if let Some(after) = after {
            variables["after"] = after.into();
        }
        Ok(self.api.graphql(query, &variables)?["repository"].clone())
    }
}

impl Forge for GitHub {
    fn api(&self) -> &Api {
        &self.api
    }

    fn list(&self, path: &str, query: &[(&str, &str)]) -> Result<Vec<Value>> {
        Ok(self.api.pages(path, query)?.into_iter().flatten().collect())
    }

    /// `GET /user` refuses an app's token, such as a job's own.
    fn own_login(&self) -> Result<String> {
        let data = self.api.graphql("query { viewer { login } }", &json!({}))?;
        Ok(data["viewer"]["login"].as_str().unwrap_or("?").into())
    }

    fn pull(&self, number: u64) -> Result<Pull> {
        self.wire(number).map(Pull::from)
    }

    fn pulls_of(&self, branch: &str, state: &str) -> Result<Vec<WirePull>> {
        let head = format!("{}:{branch}", self.full_name()?.0);
        let pulls: Vec<WirePull> =
            decode("/pulls", self.list("/pulls", &[("head", &head), ("state", state)])?)?;
        Ok(pulls.into_iter().filter(|pull| pull.head.branch == branch).collect())
    }

    fn rules(&self, pull: &Pull) -> Result<Rules> {
        self.read_rules(pull)
    }

    fn merge(&self, pull: &Pull, method: Option<MergeMethod>) -> Result<Merged> {
        self.merge_or_enqueue(pull, method)
    }

    fn checks(&self, sha: &Sha) -> Result<Vec<Check>> {
        self.read_checks(sha)
    }

    fn workflow_folders(&self) -> &'static [&'static str] {
        &[".github/workflows"]
    }

    fn enabled(&self, mut workflows: Vec<String>) -> Result<Vec<String>> {
        let known = if_shown(self.list("/actions/workflows", &[]))?;
        let is_off = |it: &Value| it["state"].as_str().is_some_and(|state| state.starts_with("disabled"));
        workflows.retain(|file| !known.iter().any(|it| it["path"] == **file && is_off(it)));
        Ok(workflows)
    }

    fn reviews(&self, number: u64) -> Result<Vec<Review>> {
        #[derive(Deserialize)]
        struct Wire {
            state: String,
            #[serde(flatten)]
            post: Post,
        }
        let reviews: Vec<Wire> = decode("reviews", self.list(&format!("/pulls/{number}/reviews"), &[])?)?;
        let submitted = reviews.into_iter().filter_map(|Wire { state, post }| {
            let stance = match state.as_str() {
                "PENDING" => return None,
                "APPROVED" => Stance::Approves,
                "CHANGES_REQUESTED" => Stance::RequestsChanges,
                "DISMISSED" => Stance::Dismissed,
                _ => Stance::Comments,
            };
            Some(Review { post, stance })
        });
        Ok(submitted.collect())
    }

    fn threads(&self, number: u64) -> Result<Vec<Thread>> {
        self.read_threads(number)
    }

    fn nests_replies(&self) -> bool {
        true
    }

    fn reply(&self, number: u64, thread: &Thread, body: &str) -> Result<()> {
        let first = thread.posts.first().map_or(0, |post| post.id);
        let path = format!("/pulls/{number}/comments/{first}/replies");
        self.api.send(&Method::POST, &path, Some(&json!({"body": body}))).map(drop)
    }

    fn edited_at(&self, issue: &Issue, events: &[Event]) -> Result<Option<Timestamp>> {
        let edited =
            Option::deserialize(&self.query(EDITED, issue.number, None)?["issue"]["lastEditedAt"]).map_err(
                |why| Error::Unreadable { request: "POST /graphql".into(), reason: why.to_string() },
            )?;
        let renames = events.iter().filter(|event| event.change == Change::Renamed);
        Ok(renames.map(|event| event.at).chain(edited).max())
    }

    fn events(&self, number: u64) -> Result<Vec<Event>> {
        #[derive(Deserialize)]
        struct Wire {
            event: String,
            actor: Option<User>,
            created_at: Timestamp,
            label: Option<Label>,
        }
        let events: Vec<Wire> = decode("events", self.list(&format!("/issues/{number}/events"), &[])?)?;
        let known = events.into_iter().filter_map(|wire| {
            let change = match wire.event.as_str() {
                "labeled" => Change::Labelled(wire.label?.name),
                "renamed" => Change::Renamed,
                _ => return None,
            };
            Some(Event { by: wire.actor.map(|it| it.login).unwrap_or_default(), at: wire.created_at, change })
        });
        Ok(known.collect())
    }
}
