//! Pull requests, CI runs and token pushes, on github.com or GitHub Enterprise.
//!
//! Working **offline** is a decision made from local facts alone ([`Offline`]). Once online, whatever goes
//! wrong is an [`Error`]: an outage or a 403 never reads as "no such PR" or "no CI".

mod api;
mod ci;
mod host;
mod pulls;

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use ci::{Ci, FailedRun, JobLog, Verdict};
pub use pulls::{Merged, NewPull, Opened, Pull, PullState};

use crate::credentials::{self, Token};
use crate::git::{self, Remote, Repo, Sha, Synced};
use crate::workspace::{self, Settings};
use api::Api;
use host::Host;

/// One repo on GitHub, with its checkout. The methods block, so call them from a node, not from async code.
pub struct GitHub {
    api: Api,
    repo: Repo,
    slug: String,
    git_url: String,
    token: Token,
}

/// Why a repo is worked on locally, with no push, PR or merge.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each message says what its variant and fields mean")]
#[non_exhaustive]
pub enum Offline {
    #[error("the folder is not in a git repository")]
    NoRepo,
    #[error("the repository has no `origin`")]
    NoOrigin,
    #[error(
        "`origin` is not a repository on {host}; for GitHub Enterprise set `workflow.githubUrl` in agents.yml"
    )]
    OtherHost { host: String },
    #[error("there is no GitHub token in {}", variables.join(" or "))]
    NoToken { variables: Vec<String> },
}

/// Why a GitHub operation did not happen.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// GitHub said no, and would again.
    #[error("GitHub refused `{request}` with status {status}: {message}")]
    #[expect(missing_docs, reason = "the message says what the fields are")]
    Refused { request: String, status: u16, message: String },
    /// An outage, a rate limit or the network, still so after every retry.
    #[error("GitHub did not serve `{request}`: {reason}; try again later")]
    Unavailable {
        /// The method and path.
        request: String,
        /// What went wrong the last time.
        reason: String,
        /// How long GitHub asked us to stay away, if it did.
        wait: Option<Duration>,
    },
    /// The reply is not what GitHub's API gives.
    #[error("the reply to `{request}` cannot be read: {reason}; check `workflow.githubApiUrl` in agents.yml")]
    #[expect(missing_docs, reason = "the message says what the fields are")]
    Unreadable { request: String, reason: String },
    /// The URLs in `agents.yml`, the token or this machine's certificates cannot be used.
    #[error("cannot connect to GitHub: {0}")]
    Setup(String),
    /// `agents.yml` cannot be read.
    #[error(transparent)]
    Settings(#[from] workspace::Error),
    /// Git refused.
    #[error(transparent)]
    Git(#[from] git::Error),
    /// A log could not be saved.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// The result of a GitHub operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl GitHub {
    /// The GitHub repo behind the checkout at `repo_dir`, or why there is none. It sends no request.
    pub fn connect(repo_dir: &Path) -> Result<Result<Self, Offline>> {
        Self::connect_with(repo_dir, credentials::github_token(repo_dir))
    }

    /// As [`connect`](Self::connect), with a token of the caller's.
    pub fn connect_with(repo_dir: &Path, token: Option<Token>) -> Result<Result<Self, Offline>> {
        let Some(repo) = Repo::find(repo_dir)? else { return Ok(Err(Offline::NoRepo)) };
        let Some(origin) = upstream_url(&repo)? else { return Ok(Err(Offline::NoOrigin)) };
        let host = Host::new(&Settings::load(repo_dir)?.workflow).map_err(Error::Setup)?;
        let Some(slug) = host.slug(&origin) else {
            return Ok(Err(Offline::OtherHost { host: host.name().to_owned() }));
        };
        let Some(token) = token else {
            return Ok(Err(Offline::NoToken { variables: credentials::github_variables(repo_dir) }));
        };
        let api = Api::new(&host.api, &slug, &token)?;
        Ok(Ok(Self { api, repo, git_url: host.git_url(&slug), slug, token }))
    }

    /// For our tests: replaces the pauses between tries, which are 1, 2, 4, 8 and 16 seconds.
    #[doc(hidden)]
    pub fn with_retry_pauses(mut self, pauses: &[Duration]) -> Self {
        self.api.pauses = pauses.to_vec();
        self
    }

    /// `owner/repo`.
    pub fn slug(&self) -> &str {
        &self.slug
    }

    pub(crate) fn token_variable(&self) -> &str {
        self.token.variable()
    }

    /// The repo over HTTPS with the token, for [`Repo::fetch`] and its kin.
    pub fn remote(&self) -> Remote<'_> {
        Remote { url: &self.git_url, token: Some(&self.token) }
    }

    /// Pushes a branch with the token and returns its head: the commit to read CI for and to merge.
    pub fn push(&self, branch: &str) -> Result<Sha> {
        Ok(self.repo.push(self.remote(), branch)?)
    }

    /// Moves the local base to GitHub's, as after a merge; see [`Repo::sync_base`].
    pub fn sync_base(&self, base: &str) -> Result<Synced> {
        Ok(self.repo.sync_base(self.remote(), base)?)
    }
}

/// The URL of `origin`; if that is a clone on this machine, the URL of its `origin`.
fn upstream_url(repo: &Repo) -> git::Result<Option<String>> {
    let Some(url) = repo.origin_url()? else { return Ok(None) };
    let source = git::local_path(&url).and_then(|path| Repo::trusted(&repo.root().join(path)).ok());
    Ok(source.map(|source| source.origin_url()).transpose()?.flatten().or(Some(url)))
}
