//! Finding, opening, commenting on and merging pull requests. Each is safe to repeat.

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use workhorse_process::redact;

use super::{Error, GitHub, Result};
use crate::git::Sha;

/// GitHub refuses a longer body or comment, and a longer title.
const TEXT_LIMIT: usize = 65_536;
const TITLE_LIMIT: usize = 256;

/// A pull request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pull {
    /// Its number in the repo.
    pub number: u64,
    /// Its page.
    pub url: String,
    /// The branch that it would merge.
    pub branch: String,
    /// The branch that it would merge into.
    pub base: String,
    /// Its head commit. Just after a push this can still be the one before.
    pub head: Sha,
    /// Where it stands.
    pub state: PullState,
}

/// Where a pull request stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PullState {
    /// It awaits a merge.
    Open,
    /// It was merged.
    Merged,
    /// It was closed without a merge.
    Closed,
}

/// A pull request to open.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct NewPull<'a> {
    /// The branch, already pushed.
    pub branch: &'a str,
    /// The branch to merge it into.
    pub base: &'a str,
    /// The title, which a squash turns into the commit's subject.
    pub title: &'a str,
    /// The description, in Markdown.
    pub body: &'a str,
}

impl<'a> NewPull<'a> {
    /// One that would merge `branch` into `base`, with no description.
    pub const fn new(branch: &'a str, base: &'a str, title: &'a str) -> Self {
        Self { branch, base, title, body: "" }
    }

    /// Gives it a description.
    pub const fn with_body(self, body: &'a str) -> Self {
        Self { body, ..self }
    }
}

/// The open pull request of a branch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Opened {
    /// The pull request.
    pub pull: Pull,
    /// It was there already.
    pub existed: bool,
}

/// What came of asking for a merge. Unless it is `Yes`, nothing has changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[must_use]
pub enum Merged {
    /// It is merged, by this call or before it.
    Yes,
    /// It conflicts with its base.
    Conflict,
    /// The base must be merged into it first.
    Behind,
    /// Its head is not the commit that was judged.
    HeadMoved,
    /// A protection rule, or its being a draft or closed, stands in the way, for this reason.
    Blocked(String),
}

#[derive(Deserialize)]
struct Wire {
    number: u64,
    html_url: String,
    state: String,
    head: Side,
    base: Side,
    merged_at: Option<String>,
    /// Null while GitHub is still working it out, and absent from listings.
    mergeable: Option<bool>,
    mergeable_state: Option<String>,
}

#[derive(Deserialize)]
struct Side {
    #[serde(rename = "ref")]
    branch: String,
    sha: Sha,
}

impl GitHub {
    /// The pull request with this number, in whatever state.
    pub fn pull(&self, number: u64) -> Result<Pull> {
        self.api.retrying(|| self.wire(number)).map(Pull::from)
    }

    /// The open pull request of a branch.
    pub fn find_open(&self, branch: &str) -> Result<Option<Pull>> {
        Ok(self.api.retrying(|| self.list(branch, "open"))?.into_iter().next().map(Pull::from))
    }

    /// The pull request of a branch that was merged last. Compare its `head` with the branch's: the
    /// name may have been used before.
    pub fn find_merged(&self, branch: &str) -> Result<Option<Pull>> {
        let closed = self.api.retrying(|| self.list(branch, "closed"))?;
        let merged = closed.into_iter().filter(|pull| pull.merged_at.is_some());
        Ok(merged.max_by_key(|pull| (pull.merged_at.clone(), pull.number)).map(Pull::from))
    }

    /// Whether a pull request's head is `commit` or builds on it, even if its branch has been deleted.
    pub fn includes(&self, pull: &Pull, commit: &Sha) -> Result<bool> {
        if self.repo.resolve(&pull.head)?.is_none() {
            self.repo.fetch_ref(self.remote(), &format!("refs/pull/{}/head", pull.number))?;
        }
        Ok(self.repo.is_ancestor(commit, &pull.head)?)
    }

    /// Opens a pull request, unless the branch has an open one.
    pub fn open(&self, new: &NewPull) -> Result<Opened> {
        let (title, body) = (outgoing(new.title, TITLE_LIMIT), outgoing(new.body, TEXT_LIMIT));
        let fields = json!({"head": new.branch, "base": new.base, "title": title, "body": body});
        self.api.retrying(|| {
            if let Some(pull) = self.list(new.branch, "open")?.into_iter().next() {
                return Ok(Opened { pull: pull.into(), existed: true });
            }
            match self.api.send(&Method::POST, "/pulls", Some(&fields)) {
                // The listing can lag behind a pull request that was just made.
                Err(Error::Refused { request, status: 422, message })
                    if message.contains("already exists") =>
                {
                    Err(Error::Unavailable { request, reason: message, wait: None })
                }
                reply => Ok(Opened { pull: reply?.json::<Wire>()?.into(), existed: false }),
            }
        })
    }

    /// Comments on a pull request, unless it has a comment with this very text.
    pub fn comment(&self, number: u64, text: &str) -> Result<()> {
        let (path, text) = (format!("/issues/{number}/comments"), outgoing(text, TEXT_LIMIT));
        self.api.retrying(|| {
            let comments = self.api.pages::<Value>(&path, &[])?;
            if !comments
                .iter()
                .flatten()
                .any(|comment| comment["body"].as_str().map(str::trim) == Some(&text))
            {
                self.api.send(&Method::POST, &path, Some(&json!({"body": text})))?;
            }
            Ok(())
        })
    }

    /// Merges a pull request if its head is still `head`, the commit that CI judged, by the first method
    /// that the repo allows of merge, squash and rebase. Protection rules are kept even by an admin's token.
    pub fn merge(&self, number: u64, head: &Sha) -> Result<Merged> {
        self.api.retrying(|| {
            let pull = self.wire(number)?;
            if pull.merged_at.is_some() {
                // Commits pushed after somebody else's merge are not in the base.
                return Ok(if pull.head.sha == *head { Merged::Yes } else { Merged::HeadMoved });
            }
            if let Some(held) = pull.held_back()? {
                return Ok(held);
            }
            let mut methods = self.merge_methods()?.into_iter().peekable();
            loop {
                let fields = json!({"sha": head, "merge_method": methods.next().unwrap_or("merge")});
                return match self.api.send(&Method::PUT, &format!("/pulls/{number}/merge"), Some(&fields)) {
                    Ok(_) => Ok(Merged::Yes),
                    Err(Error::Refused { status: 409, .. }) => Ok(Merged::HeadMoved),
                    // A branch rule can forbid a method that the repo's settings allow.
                    Err(Error::Refused { status: 405, message, .. })
                        if message.contains("are not allowed") && methods.peek().is_some() =>
                    {
                        continue;
                    }
                    Err(Error::Refused { request, status: 405, message }) => {
                        self.explain(number, request, message)
                    }
                    Err(other) => Err(other),
                };
            }
        })
    }

    /// Every refusal is a 405, often with the same words; only the pull request says which it was.
    fn explain(&self, number: u64, request: String, message: String) -> Result<Merged> {
        let pull = self.wire(number)?;
        let open = pull.state == "open";
        if pull.merged_at.is_some()
            || (open && pull.mergeable.is_none())
            || message.contains("try the merge again")
        {
            return Err(Error::Unavailable { request, reason: message, wait: None });
        }
        Ok(match pull.mergeable_state.as_deref() {
            Some("dirty") if open => Merged::Conflict,
            Some("behind") if open => Merged::Behind,
            _ => Merged::Blocked(message),
        })
    }

    /// A token without write access to the settings is not shown them, and then all are tried.
    fn merge_methods(&self) -> Result<Vec<&'static str>> {
        let settings = match self.api.get::<Value>("") {
            Err(Error::Refused { .. }) => Value::Null,
            other => other?,
        };
        let methods = [
            ("merge", "allow_merge_commit"),
            ("squash", "allow_squash_merge"),
            ("rebase", "allow_rebase_merge"),
        ];
        Ok(methods.into_iter().filter(|(_, key)| settings[key] != false).map(|(method, _)| method).collect())
    }

    fn wire(&self, number: u64) -> Result<Wire> {
        self.api.get(&format!("/pulls/{number}"))
    }

    fn list(&self, branch: &str, state: &str) -> Result<Vec<Wire>> {
        let head = format!("{}:{branch}", self.slug.split('/').next().unwrap_or_default());
        let pages = self.api.pages::<Wire>("/pulls", &[("head", &head), ("state", state)])?;
        Ok(pages.into_iter().flatten().filter(|pull| pull.head.branch == branch).collect())
    }
}

impl Wire {
    /// Why it is not to be merged, though GitHub would let an admin do so.
    fn held_back(&self) -> Result<Option<Merged>> {
        Ok(match (self.mergeable, self.mergeable_state.as_deref()) {
            _ if self.state != "open" => None,
            (None, _) => {
                let request = format!("GET /pulls/{}", self.number);
                let reason = "it has not worked out whether the pull request can be merged".into();
                return Err(Error::Unavailable { request, reason, wait: None });
            }
            (_, Some("behind")) => Some(Merged::Behind),
            (_, Some("blocked")) => Some(Merged::Blocked(
                "a protection rule is not met, such as a required review or check".into(),
            )),
            _ => None,
        })
    }
}

impl From<Wire> for Pull {
    fn from(wire: Wire) -> Self {
        let state = match (wire.merged_at, wire.state.as_str()) {
            (Some(_), _) => PullState::Merged,
            (None, "open") => PullState::Open,
            (None, _) => PullState::Closed,
        };
        let Wire { number, html_url: url, head, base, .. } = wire;
        Self { number, url, branch: head.branch, base: base.branch, head: head.sha, state }
    }
}

/// Text for others to read: with no secret in it, and of a length that GitHub takes.
fn outgoing(text: &str, limit: usize) -> String {
    redact(text).chars().take(limit).collect::<String>().trim().to_owned()
}
