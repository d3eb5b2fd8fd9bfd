//! Why nothing was sent to the host, and why something failed there.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{git, workspace};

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
        "`origin` is not a repository on {host}; in agents.yml set `workflow.githubUrl` for GitHub \
         Enterprise, or `workflow.giteaUrl` for Gitea or Forgejo"
    )]
    OtherHost { host: String },
    #[error("there is no token in {}", variables.join(" or "))]
    NoToken { variables: Vec<String> },
}

/// Why an operation on the host did not happen.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The host said no, and would again.
    #[error("the code host refused `{request}` with status {status}: {message}")]
    #[expect(missing_docs, reason = "the message says what the fields are")]
    Refused { request: String, status: u16, message: String },
    /// An outage, a rate limit or the network, still so after every retry.
    #[error("the code host did not serve `{request}`: {reason}; try again later")]
    Unavailable {
        /// The method and path.
        request: String,
        /// What went wrong the last time.
        reason: String,
        /// How long the host asked us to stay away, if it did.
        wait: Option<Duration>,
    },
    /// The reply is not what the host's API gives.
    #[error(
        "the reply to `{request}` cannot be read: {reason}; check the host's URL under `workflow` in agents.yml"
    )]
    #[expect(missing_docs, reason = "the message says what the fields are")]
    Unreadable { request: String, reason: String },
    /// GitHub wants a permission of its own for that.
    #[error(
        "`{branch}` changes a workflow file, and the token from {token} may not; give it the `workflow` scope \
         (`gh auth refresh --scopes workflow`) or the Workflows permission, or push the branch yourself"
    )]
    #[expect(missing_docs, reason = "the message says what the fields are")]
    MayNotPushWorkflows { branch: String, token: String },
    /// The URLs in `agents.yml`, the token or this machine's certificates cannot be used.
    #[error("cannot connect to the code host: {0}")]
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

/// The result of an operation on the host.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// For what a token, a plan or an older server may lack, and that the host enforces or reports in another way too.
pub(super) fn if_shown<T: Default>(result: Result<T>) -> Result<T> {
    match result {
        Err(Error::Refused { status: 403 | 404, .. }) => Ok(T::default()),
        other => other,
    }
}
