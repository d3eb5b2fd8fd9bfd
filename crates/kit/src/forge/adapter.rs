//! What differs from one code host to the next. Each method makes one try, and decides nothing.

use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::Api;
use super::ci::{Check, FailedRun};
use super::review::Place;
use super::{Error, Merged, Pull, PullState, Result};
use crate::git::Sha;
use crate::workspace::MergeMethod;

/// One kind of code host. The provided methods use the routes that Gitea took over from GitHub.
pub(super) trait Forge: Send + Sync {
    fn api(&self) -> &Api;

    /// Every item of a listing.
    fn list(&self, path: &str, query: &[(&str, &str)]) -> Result<Vec<Value>>;

    /// Whose token it is.
    fn own_login(&self) -> Result<String>;

    fn pull(&self, number: u64) -> Result<Pull>;

    /// Those of a branch of this repo, not of a fork's with that name.
    fn pulls_of(&self, branch: &str, state: &str) -> Result<Vec<WirePull>>;

    /// The host's own view of whether an open pull request may be merged.
    fn rules(&self, pull: &Pull) -> Result<Rules>;

    /// Merges it, or puts it in the queue. It never asks for a bypass.
    fn merge(&self, pull: &Pull, method: Option<MergeMethod>) -> Result<Merged>;

    /// The latest result of each run, check and status of a commit.
    fn checks(&self, sha: &Sha) -> Result<Vec<Check>>;

    /// The folders that workflow files are read from. Only the first that has any counts.
    fn workflow_folders(&self) -> &'static [&'static str];

    /// Those of these files whose workflows are switched on.
    fn enabled(&self, workflows: Vec<String>) -> Result<Vec<String>>;

    /// Has the failed jobs of a run start again. Only a host that reports such runs is asked.
    fn run_again(&self, run: &FailedRun) -> Result<()> {
        self.api().send(&Method::POST, &format!("/actions/runs/{}/rerun-failed-jobs", run.id), None).map(drop)
    }

    fn reviews(&self, number: u64) -> Result<Vec<Review>>;

    fn threads(&self, number: u64) -> Result<Vec<Thread>>;

    /// Whether a reply is shown below what it answers. If not, it has to quote that.
    fn nests_replies(&self) -> bool;

    fn reply(&self, number: u64, thread: &Thread, body: &str) -> Result<()>;

    /// The latest moment at which an issue's title or text may have changed.
    fn edited_at(&self, issue: &Issue, events: &[Event]) -> Result<Option<Timestamp>>;

    /// An issue's history, oldest first.
    fn events(&self, number: u64) -> Result<Vec<Event>>;

    fn may_write(&self, login: &str) -> Result<bool> {
        match self.api().get::<Value>(&format!("/collaborators/{login}/permission")) {
            Err(Error::Refused { status: 404, .. }) => Ok(false),
            reply => Ok(matches!(reply?["permission"].as_str(), Some("write" | "admin" | "owner"))),
        }
    }

    fn comments(&self, number: u64) -> Result<Vec<Post>> {
        decode("comments", self.list(&format!("/issues/{number}/comments"), &[])?)
    }

    fn add_comment(&self, number: u64, body: &str) -> Result<()> {
        let path = format!("/issues/{number}/comments");
        self.api().send(&Method::POST, &path, Some(&json!({"body": body}))).map(drop)
    }

    fn edit_comment(&self, id: u64, body: &str) -> Result<()> {
        let path = format!("/issues/comments/{id}");
        self.api().send(&Method::PATCH, &path, Some(&json!({"body": body}))).map(drop)
    }
}

pub(super) fn decode<T: serde::de::DeserializeOwned>(what: &str, items: Vec<Value>) -> Result<Vec<T>> {
    serde_json::from_value(items.into())
        .map_err(|why| Error::Unreadable { request: format!("GET {what}"), reason: why.to_string() })
}

/// What the host's own rules say of an open pull request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Rules {
    Met,
    /// It has not worked out whether there is a conflict.
    Undecided,
    Conflict,
    Behind,
    Draft,
    NeedsReview,
    Queued,
    /// For this reason, which may pass by itself.
    Unmet(String),
}

#[derive(Deserialize)]
pub(super) struct WirePull {
    pub(super) number: u64,
    html_url: String,
    state: String,
    pub(super) head: Side,
    pub(super) base: Side,
    pub(super) body: Option<String>,
    pub(super) merged_at: Option<String>,
    /// Null while GitHub is still working it out, and absent from its listings.
    pub(super) mergeable: Option<bool>,
    pub(super) mergeable_state: Option<String>,
    pub(super) draft: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct Side {
    #[serde(rename = "ref")]
    pub(super) branch: String,
    pub(super) sha: Sha,
    pub(super) label: Option<String>,
    pub(super) repo_id: Option<i64>,
}

impl From<WirePull> for Pull {
    fn from(wire: WirePull) -> Self {
        let state = match (wire.merged_at, wire.state.as_str()) {
            (Some(_), _) => PullState::Merged,
            (None, "open") => PullState::Open,
            (None, _) => PullState::Closed,
        };
        let WirePull { number, html_url: url, head, base, .. } = wire;
        Self { number, url, branch: head.branch, base: base.branch, head: head.sha, state }
    }
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct User {
    pub(super) login: String,
}

/// A comment of any kind, or the text of a review or an issue.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Post {
    pub(super) id: u64,
    /// `None` for an account that is gone.
    pub(super) user: Option<User>,
    body: Option<String>,
    pub(super) html_url: String,
    pub(super) updated_at: Option<Timestamp>,
    /// For a comment on a line, the review that it came with.
    #[serde(rename = "pull_request_review_id")]
    pub(super) review: Option<u64>,
}

impl Post {
    pub(super) fn author(&self) -> &str {
        self.user.as_ref().map_or("", |user| &user.login)
    }

    pub(super) fn body(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }
}

/// A review that has been submitted.
pub(super) struct Review {
    pub(super) post: Post,
    pub(super) stance: Stance,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stance {
    Approves,
    RequestsChanges,
    Comments,
    Dismissed,
}

/// The comments on one place in a diff, oldest first.
pub(super) struct Thread {
    pub(super) place: Place,
    /// The commit whose line it is.
    pub(super) commit: String,
    pub(super) is_resolved: bool,
    pub(super) posts: Vec<Post>,
}

#[derive(Deserialize)]
pub(super) struct Issue {
    pub(super) number: u64,
    pub(super) title: String,
    pub(super) state: String,
    pub(super) labels: Vec<Label>,
    pub(super) pull_request: Option<Value>,
    #[serde(flatten)]
    pub(super) post: Post,
}

#[derive(Deserialize)]
pub(super) struct Label {
    pub(super) name: String,
}

pub(super) struct Event {
    pub(super) by: String,
    pub(super) at: Timestamp,
    pub(super) change: Change,
}

#[derive(PartialEq, Eq)]
pub(super) enum Change {
    Labelled(String),
    Renamed,
}
