//! Cloning, fetching and pushing. Nothing here prompts, forces a push, or waits without a limit.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;
use workhorse_process::{Output, is_stopping};

use super::command::Git;
use super::{Error, Repo, Result, Sha, operand};
use crate::credentials::Token;

pub(super) const CLONE_LIMIT: Duration = Duration::from_mins(10);
const TRANSFER_LIMIT: Duration = Duration::from_mins(5);

/// Where to fetch from or push to, and as whom.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Remote<'a> {
    /// A remote's name, or a URL that stands for `origin`.
    pub url: &'a str,
    /// It goes to the host of an HTTP `url`, and nowhere else. With none, git's own credentials apply.
    pub token: Option<&'a Token>,
}

impl<'a> Remote<'a> {
    /// `origin`, with the checkout's own credentials.
    pub const ORIGIN: Remote<'static> = Remote { url: "origin", token: None };

    /// The remote with this name or URL.
    pub fn new(url: &'a str, token: Option<&'a Token>) -> Self {
        Self { url, token }
    }

    /// The ref that follows one of its branches.
    fn tracking(&self, branch: &str) -> String {
        let is_name = self.url.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        format!("refs/remotes/{}/{branch}", if is_name { self.url } else { "origin" })
    }
}

/// How to clone.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct CloneOptions<'a> {
    /// The branch to check out, in place of the remote's default.
    pub branch: Option<&'a str>,
    /// The SSH command for this call only.
    pub ssh_command: Option<&'a str>,
}

/// What came of bringing a base up to the remote's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[must_use]
pub enum Synced {
    /// The local base is at the remote's head.
    Moved(Sha),
    /// Another worktree has the base checked out, so it stays put; this head stands in for it.
    HeldElsewhere(Sha),
    /// The local base has commits that the remote's lacks, and was left alone.
    Diverged {
        /// How many would have been dropped.
        unpushed: usize,
    },
}

impl Repo {
    /// Clones one branch into `dir`, which must be absent or empty. An interrupted clone leaves nothing there.
    pub fn clone_from(remote: Remote, dir: &Path, options: CloneOptions) -> Result<Self> {
        let dir = std::path::absolute(dir)?;
        let parent = dir.parent().unwrap_or(&dir);
        fs_err::create_dir_all(parent)?;
        if dir.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            let message = "the folder is not empty; move it away, or clone to another".to_owned();
            return Err(Error::Refused { action: "clone".to_owned(), dir, message });
        }
        let staging = tempfile::Builder::new().prefix(".workhorse-clone-").tempdir_in(parent)?;
        let staged = staging.path().join("repo");

        let mut clone =
            Git::new(parent, &[], "clone").network(remote, CLONE_LIMIT).usual_format().arg("--quiet");
        if let Some(ssh) = options.ssh_command {
            clone = clone.env("GIT_SSH_COMMAND", ssh);
        }
        if let Some(branch) = options.branch {
            clone = clone.args(["--branch", operand(branch)?]);
        }
        clone.args(["--single-branch", "--origin=origin", "--", operand(remote.url)?]).arg(&staged).run()?;
        fs_err::rename(&staged, &dir)?;
        Self::open(&dir)
    }

    /// Points `origin` at a URL, adding the remote if there is none.
    pub fn set_origin(&self, url: &str) -> Result<()> {
        let how = if self.origin_url()?.is_some() { "set-url" } else { "add" };
        self.git("remote").args([how, "origin", operand(url)?]).run().map(drop)
    }

    /// A URL after the `insteadOf` rules of git's config.
    #[cfg(feature = "github")]
    pub(crate) fn expanded_url(&self, url: &str) -> Result<String> {
        self.git("ls-remote").args(["--get-url", operand(url)?]).text()
    }

    /// The head of a branch on the remote, asked now; `None` if it has no such branch.
    pub fn remote_head(&self, remote: Remote, branch: &str) -> Result<Option<Sha>> {
        self.remote_ref(remote, &format!("refs/heads/{branch}"))
    }

    pub(super) fn remote_ref(&self, remote: Remote, name: &str) -> Result<Option<Sha>> {
        let listing = self.transfer("ls-remote", remote)?.arg(operand(name)?).text()?;
        let mut heads = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(heads.find(|(_, listed)| *listed == name).map(|(sha, _)| Sha::new(sha)))
    }

    /// Brings `origin/<branch>` up to date and returns its head; `None` if the remote has no such branch.
    pub fn fetch(&self, remote: Remote, branch: &str) -> Result<Option<Sha>> {
        if self.remote_head(remote, branch)?.is_none() {
            return Ok(None);
        }
        let tracking = remote.tracking(branch);
        let fetch = self.transfer("fetch", remote)?.arg("--no-recurse-submodules");
        fetch.arg(format!("+refs/heads/{branch}:{tracking}")).run()?;
        self.resolve(&tracking)
    }

    /// Gives a branch that only the remote has a local counterpart. Returns whether it now exists here.
    pub fn adopt_branch(&self, remote: Remote, branch: &str) -> Result<bool> {
        if self.has_branch(branch)? {
            return Ok(true);
        }
        let Some(head) = self.fetch(remote, branch)? else { return Ok(false) };
        self.git("branch").args([operand(branch)?, &head]).run()?;
        Ok(true)
    }

    /// Pushes a branch, never by force. It succeeds only once the remote's head is seen to be ours.
    /// It is refused if an unpushed commit adds a secret, an environment file or a file that is too large.
    pub fn push(&self, remote: Remote, branch: &str) -> Result<Sha> {
        self.push_as(remote, branch, branch)
    }

    /// As [`Self::push`], from a local branch of another name.
    pub fn push_as(&self, remote: Remote, local: &str, branch: &str) -> Result<Sha> {
        let (source, name) = (format!("refs/heads/{local}"), format!("refs/heads/{branch}"));
        let ours = self.require(&source)?;
        let push = self.transfer("push", remote)?;
        self.require_fit_to_push(&ours)?;
        self.before_push(remote, &source, &name, &ours)?;
        push.arg(format!("{source}:{name}")).run()?;

        let pushed_to = self.remote_urls(remote.url).unwrap_or_default().into_iter().next();
        let theirs =
            self.remote_head(Remote { url: pushed_to.as_deref().unwrap_or(remote.url), ..remote }, branch)?;
        if theirs.as_ref() != Some(&ours) {
            let found = theirs.as_ref().map_or("absent", Sha::short);
            let why =
                format!("git reported success, but the remote's `{branch}` is {found}, not {}", ours.short());
            return Err(self.refusal("push", why));
        }
        // Git does this itself only for a push by remote name, and only in a clone of all branches.
        self.git("update-ref").args([&remote.tracking(branch), &*ours]).run()?;
        Ok(ours)
    }

    /// Fetches `base` and moves the local branch to it, unless that would drop commits. It does not switch.
    pub fn sync_base(&self, remote: Remote, base: &str) -> Result<Synced> {
        let theirs = self.fetch_existing(remote, base)?;
        let here = self.current_branch()?.as_deref() == Some(base);
        if !here && self.branch_owner(base)?.is_some() {
            return Ok(Synced::HeldElsewhere(theirs));
        }
        if let Some(unpushed @ 1..) = self.commits_ahead(&format!("refs/heads/{base}"), base)? {
            return Ok(Synced::Diverged { unpushed });
        }
        if here {
            self.moving("merge").args(["--ff-only", "--no-autostash", &theirs]).run()?;
        } else {
            self.git("branch").args(["--quiet", "--force", operand(base)?, &theirs]).run()?;
        }
        Ok(Synced::Moved(theirs))
    }

    pub(crate) fn fetch_existing(&self, remote: Remote, branch: &str) -> Result<Sha> {
        let absent = || self.refusal("fetch", format!("the remote has no branch `{branch}`"));
        self.fetch(remote, branch)?.ok_or_else(absent)
    }

    pub(super) fn transfer(&self, action: &str, remote: Remote) -> Result<Git> {
        Ok(self.git(action).network(remote, TRANSFER_LIMIT).args(["--quiet", operand(remote.url)?]))
    }
}

/// Tries a transfer again after an outage or a dropped connection. Each is safe to repeat. With no token of
/// ours it may be a laptop that is simply offline, so that is given up on sooner.
pub(super) fn despite_outage(has_token: bool, transfer: impl Fn() -> Result<Output>) -> Result<Output> {
    const SIGNS: [&str; 14] = [
        "returned error: 5",
        "returned error: 429",
        "rpc failed; http 5",
        "rpc failed; curl",
        "could not resolve host",
        "failed to connect",
        "connection refused",
        "connection reset",
        "connection closed by",
        "timed out",
        "empty reply from server",
        "early eof",
        "terminated",
        "internal server error",
    ];
    for seconds in if has_token { &[1, 2, 4, 8, 16][..] } else { &[1] } {
        let output = transfer()?;
        let said = output.stderr.text().to_lowercase();
        if output.success() || is_stopping() || !SIGNS.iter().any(|sign| said.contains(sign)) {
            return Ok(output);
        }
        tracing::warn!("git could not reach the remote, and tries again in {seconds} s");
        std::thread::sleep(Duration::from_secs(*seconds));
    }
    transfer()
}

/// The folder that a remote's URL names, if it is one on this machine.
pub(crate) fn local_path(url: &str) -> Option<PathBuf> {
    // Git takes `host:path` for SSH, unless a slash comes before the colon.
    if url.split('/').next().is_some_and(|first| first.contains(':')) {
        Url::parse(url).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
    } else {
        Some(url.into())
    }
}
