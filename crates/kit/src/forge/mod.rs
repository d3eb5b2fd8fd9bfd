//! A repository on its code host: GitHub, GitHub Enterprise, Gitea or Forgejo.
//!
//! [`Client`] holds all that is the same on every host: what is safe to repeat, whose words count, and what
//! allows a merge. What differs is behind the trait `Forge`.
//!
//! Working **offline** is a decision made from local facts alone ([`Offline`]). Once online, whatever goes
//! wrong is an [`Error`]: an outage or a 403 never reads as "no such PR" or "no CI".

mod adapter;
mod api;
mod ci;
mod error;
mod gitea;
mod github;
mod issues;
mod merge;
mod posts;
mod pulls;
mod review;
mod server;
mod template;
mod text;
mod transport;
mod triggers;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

pub use ci::{Ci, FailedRun, JobLog, Verdict};
pub use error::{Error, Offline, Result};
pub use issues::Request;
pub use merge::{Merged, Readiness};
pub use pulls::{NewPull, Opened, Pull, PullState};
pub use review::{Place, Point};
pub use text::{harmless, visible};

use crate::credentials::{self, Token};
use crate::git::{self, Remote, Repo, Sha, Synced};
use crate::workspace::{MergeMethod, Settings};
use adapter::Forge;
use api::Api;
use server::{Kind, Server};

/// One repo on its host, with its checkout. The methods block, so call them from a node, not from async code.
pub struct Client {
    forge: Box<dyn Forge>,
    repo: Repo,
    slug: String,
    page: String,
    git_url: String,
    token: Token,
    merge_method: Option<MergeMethod>,
    pauses: Vec<Duration>,
    own_login: OnceLock<String>,
    writers: Mutex<BTreeMap<String, bool>>,
}

impl Client {
    /// The hosted repo behind the checkout at `repo_dir`, or why there is none. It sends no request.
    pub fn connect(repo_dir: &Path) -> Result<Result<Self, Offline>> {
        Self::connect_by(repo_dir, |server| server.token(repo_dir))
    }

    /// As [`connect`](Self::connect), with a token of the caller's.
    pub fn connect_with(repo_dir: &Path, token: Option<Token>) -> Result<Result<Self, Offline>> {
        Self::connect_by(repo_dir, |_| token)
    }

    fn connect_by(
        repo_dir: &Path,
        token: impl FnOnce(&Server) -> Option<Token>,
    ) -> Result<Result<Self, Offline>> {
        let Some(repo) = Repo::find(repo_dir)? else { return Ok(Err(Offline::NoRepo)) };
        let Some(origin) = upstream_url(&repo)? else { return Ok(Err(Offline::NoOrigin)) };
        let settings = Settings::load(repo_dir)?.workflow;
        let servers = Server::all(&settings).map_err(Error::Setup)?;
        let Some((server, slug)) = server::locate(&servers, &repo, &origin)? else {
            return Ok(Err(Offline::OtherHost { host: servers[0].name().to_owned() }));
        };
        let Some(token) = token(server) else {
            let variables = credentials::variables(repo_dir, server.usual_variables());
            return Ok(Err(Offline::NoToken { variables }));
        };
        let api = Api::new(&server.api, &slug, &token)?;
        let forge: Box<dyn Forge> = match server.kind {
            Kind::GitHub => Box::new(github::GitHub::new(api, &slug)),
            Kind::Gitea => Box::new(gitea::Gitea::new(api)),
        };
        let page = server.page(&slug);
        Ok(Ok(Self {
            forge,
            repo,
            git_url: format!("{page}.git"),
            page,
            slug,
            token,
            merge_method: settings.merge_method,
            pauses: [1, 2, 4, 8, 16].map(Duration::from_secs).to_vec(),
            own_login: OnceLock::new(),
            writers: Mutex::default(),
        }))
    }

    /// For our tests: replaces the pauses between tries, which are 1, 2, 4, 8 and 16 seconds.
    #[doc(hidden)]
    pub fn with_retry_pauses(mut self, pauses: &[Duration]) -> Self {
        self.pauses = pauses.to_vec();
        self
    }

    /// `owner/repo`.
    pub fn slug(&self) -> &str {
        &self.slug
    }

    /// The number in `123`, `#123`, or the address of one of this repo's issues or pull requests.
    pub fn number_in(&self, text: &str) -> Option<u64> {
        let text = text.trim().to_lowercase();
        let number = match text.strip_prefix(&format!("{}/", self.page.to_lowercase())) {
            Some(path) => ["issues/", "pull/", "pulls/"]
                .iter()
                .find_map(|kind| path.strip_prefix(kind))?
                .split(['/', '#', '?'])
                .next()?,
            None => text.strip_prefix('#').unwrap_or(&text),
        };
        number.parse().ok()
    }

    pub(crate) fn token_variable(&self) -> &str {
        self.token.variable()
    }

    /// Another app's token has the same prefix, and does start CI.
    pub(crate) fn has_a_jobs_token(&self) -> bool {
        self.token.secret().expose().starts_with("ghs_") && credentials::is_in_actions()
    }

    /// The repo over HTTPS with the token, for [`Repo::fetch`] and its kin.
    pub fn remote(&self) -> Remote<'_> {
        Remote { url: &self.git_url, token: Some(&self.token) }
    }

    /// Pushes a branch with the token and returns its head: the commit to read CI for and to merge.
    pub fn push(&self, branch: &str) -> Result<Sha> {
        self.push_as(branch, branch)
    }

    /// As [`push`](Self::push), from a local branch of another name.
    pub fn push_as(&self, local: &str, branch: &str) -> Result<Sha> {
        self.repo.push_as(self.remote(), local, branch).map_err(|error| match error {
            git::Error::Refused { message, .. } if message.contains("to create or update workflow") => {
                Error::MayNotPushWorkflows { branch: local.into(), token: self.token_variable().into() }
            }
            other => other.into(),
        })
    }

    /// Moves the local base to the host's, as after a merge; see [`Repo::sync_base`].
    pub fn sync_base(&self, base: &str) -> Result<Synced> {
        Ok(self.repo.sync_base(self.remote(), base)?)
    }

    /// Goes around a whole operation, so that a write whose reply was lost is looked for before it is sent again.
    fn retrying<T>(&self, operation: impl Fn() -> Result<T>) -> Result<T> {
        api::retrying(&self.pauses, operation)
    }
}

/// The URL of `origin`; if that is a clone on this machine, the URL of its `origin`.
fn upstream_url(repo: &Repo) -> git::Result<Option<String>> {
    let Some(url) = repo.origin_url()? else { return Ok(None) };
    let source = git::local_path(&url).and_then(|path| Repo::trusted(&repo.root().join(path)).ok());
    Ok(source.map(|source| source.origin_url()).transpose()?.flatten().or(Some(url)))
}
