//! Finding and opening pull requests. Each is safe to repeat.

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::adapter::WirePull;
use super::text::{TEXT_LIMIT, TITLE_LIMIT, cut, harmless};
use super::{Client, Error, Result, template};
use crate::git::Sha;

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
    /// The issue that its merge closes. No word of the title or the description closes one.
    pub closes: Option<u64>,
}

impl<'a> NewPull<'a> {
    /// One that would merge `branch` into `base`, with no description.
    pub const fn new(branch: &'a str, base: &'a str, title: &'a str) -> Self {
        Self { branch, base, title, body: "", closes: None }
    }

    /// Gives it a description.
    pub const fn with_body(self, body: &'a str) -> Self {
        Self { body, ..self }
    }

    /// Has its merge close an issue, if one is given.
    pub const fn closing(self, closes: Option<u64>) -> Self {
        Self { closes, ..self }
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

impl Client {
    /// The pull request with this number, in whatever state.
    pub fn pull(&self, number: u64) -> Result<Pull> {
        self.retrying(|| self.forge.pull(number))
    }

    /// The open pull request of a branch.
    pub fn find_open(&self, branch: &str) -> Result<Option<Pull>> {
        Ok(self.retrying(|| self.forge.pulls_of(branch, "open"))?.into_iter().next().map(Pull::from))
    }

    /// Whether an open pull request is that of a branch of this repo, and not of a fork's.
    pub fn is_from_here(&self, pull: &Pull) -> Result<bool> {
        let pulls = self.retrying(|| self.forge.pulls_of(&pull.branch, "open"))?;
        Ok(pulls.iter().any(|it| it.number == pull.number))
    }

    /// The pull request of a branch that was merged last. Compare its `head` with the branch's: the
    /// name may have been used before.
    pub fn find_merged(&self, branch: &str) -> Result<Option<Pull>> {
        let closed = self.retrying(|| self.forge.pulls_of(branch, "closed"))?;
        let merged = closed.into_iter().filter_map(|pull| Some((pull.merged_at?, pull.number)));
        merged.max().map(|(_, number)| self.pull(number)).transpose()
    }

    /// Whether a pull request's head is `commit` or builds on it, even if its branch has been deleted.
    pub fn includes(&self, pull: &Pull, commit: &Sha) -> Result<bool> {
        self.fetch_head(pull)?;
        Ok(self.repo.is_ancestor(commit, &pull.head)?)
    }

    pub(super) fn fetch_head(&self, pull: &Pull) -> Result<()> {
        if self.repo.resolve(&pull.head)?.is_none() {
            self.repo.fetch_ref(self.remote(), &format!("refs/pull/{}/head", pull.number))?;
        }
        Ok(())
    }

    /// Opens a pull request, unless the branch has an open one. Its description goes into the repo's template.
    pub fn open(&self, new: &NewPull) -> Result<Opened> {
        let described = template::filled(&self.repo, new.base, &harmless(new.body))?;
        let closes = new.closes.map(|issue| format!("Closes #{issue}\n\n")).unwrap_or_default();
        let (title, body) = (cut(&harmless(new.title), TITLE_LIMIT), cut(&(closes + &described), TEXT_LIMIT));
        let fields = json!({"head": new.branch, "base": new.base, "title": title, "body": body});
        self.retrying(|| {
            if let Some(pull) = self.forge.pulls_of(new.branch, "open")?.into_iter().next() {
                return Ok(Opened { pull: pull.into(), existed: true });
            }
            match self.forge.api().send(&Method::POST, "/pulls", Some(&fields)) {
                // The listing can lag behind a pull request that was just made.
                Err(Error::Refused { request, status: 409 | 422, message })
                    if message.contains("already exists") =>
                {
                    Err(Error::Unavailable { request, reason: message, wait: None })
                }
                reply => Ok(Opened { pull: reply?.json::<WirePull>()?.into(), existed: false }),
            }
        })
    }
}
