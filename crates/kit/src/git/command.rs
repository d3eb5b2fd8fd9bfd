//! One run of the `git` command.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use workhorse_process::{Exec, Output, Secret};

use super::{Error, Remote, RepoPath, Result};

/// How long to wait each time that another process holds `index.lock`. The lock is never deleted.
const LOCK_WAITS_MS: [u64; 6] = [200, 500, 1000, 2000, 4000, 8000];
const OUTPUT_LIMIT: usize = 512 * 1024 * 1024;

/// Set when we run from a hook or an alias; each would point git at another repository.
const REDIRECTIONS: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_LITERAL_PATHSPECS"];
const NO_PROMPTS: [(&str, &str); 5] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GCM_INTERACTIVE", "never"),
    ("GIT_EDITOR", ":"),
];

const TOKEN_VARIABLE: &str = "WORKHORSE_GIT_TOKEN";
const TOKEN_HELPER: &str = r#"!f() { test "$1" != get || printf 'username=x-access-token\npassword=%s\n' "$WORKHORSE_GIT_TOKEN"; }; f"#;

/// A git command that never prompts and waits out a held index.
#[must_use]
pub(super) struct Git {
    dir: PathBuf,
    config: Vec<String>,
    action: String,
    args: Vec<OsString>,
    env: Vec<(&'static str, OsString)>,
    stdin: Option<Vec<u8>>,
    token: Option<Secret>,
    limit: Option<Duration>,
}

impl Git {
    pub(super) fn new(dir: &Path, config: &[String], action: &str) -> Self {
        let (dir, config, action) = (dir.to_owned(), config.to_vec(), action.to_owned());
        Self { dir, config, action, args: vec![], env: vec![], stdin: None, token: None, limit: None }
    }

    pub(super) fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub(super) fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Ends the arguments with paths, in which `*` and `[` stand for themselves.
    pub(super) fn paths(self, paths: &[RepoPath]) -> Self {
        let literal = |path: &RepoPath| OsString::from_iter([":(top,literal)".as_ref(), path.as_os_str()]);
        self.arg("--").args(paths.iter().map(literal))
    }

    pub(super) fn env(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name, value.as_ref().to_owned()));
        self
    }

    pub(super) fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { stdin: Some(bytes.into()), ..self }
    }

    /// Limits the time, and gives git the token through a helper that knows only a variable's name. The helper
    /// answers for the remote's host alone, and so not for a submodule's.
    pub(super) fn network(mut self, remote: Remote, limit: Duration) -> Self {
        if let Some((token, site)) = remote.token.zip(web_site(remote.url)) {
            // The empty value switches off the configured helpers, so none offers a stale token or stores ours.
            self.config.extend(["", TOKEN_HELPER].map(|helper| format!("credential.{site}.helper={helper}")));
            self.token = Some(token.secret().clone());
        }
        Self { limit: Some(limit), ..self }
    }

    /// Gives the output; any exit but 0 is a refusal.
    pub(super) fn run(self) -> Result<Vec<u8>> {
        let output = self.attempt()?;
        if output.success() {
            return Ok(output.stdout.bytes);
        }
        let message = match output.tail(4000) {
            said if said.is_empty() => format!("git {}", output.exit),
            said if output.timed_out() => format!("{said}\ngit {}", output.exit),
            said => said,
        };
        Err(Error::Refused { action: self.action, dir: self.dir, message })
    }

    pub(super) fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run()?).trim_end().to_owned())
    }

    /// Reads the output of a command that was given `-z`.
    pub(super) fn path_list(self) -> Result<Vec<RepoPath>> {
        Ok(self
            .run()?
            .split(|&byte| byte == 0)
            .filter(|name| !name.is_empty())
            .map(RepoPath::from_bytes)
            .collect())
    }

    /// Runs the command and leaves its exit to the caller.
    pub(super) fn attempt(&self) -> Result<Output> {
        let mut waits = LOCK_WAITS_MS.into_iter();
        loop {
            let output = self.attempt_once()?;
            match waits.next() {
                Some(wait) if !output.success() && output.stderr.text().contains("index.lock") => {
                    std::thread::sleep(Duration::from_millis(wait));
                }
                _ => return Ok(output),
            }
        }
    }

    /// As [`Self::attempt`], without waiting for a held index.
    pub(super) fn attempt_once(&self) -> Result<Output> {
        Ok(self.exec().run()?)
    }

    fn exec(&self) -> Exec {
        #[expect(clippy::disallowed_methods, reason = "our own git")]
        let mut exec = REDIRECTIONS.iter().fold(Exec::new("git"), Exec::env_remove);
        exec = exec.dir(&self.dir).envs(NO_PROMPTS).envs(self.env.iter().cloned()).complete(OUTPUT_LIMIT);
        exec = exec
            .args(self.config.iter().flat_map(|setting| ["-c", setting]))
            .arg(&self.action)
            .args(&self.args);
        if let Some(bytes) = &self.stdin {
            exec = exec.stdin(bytes.clone());
        }
        if let Some(token) = &self.token {
            exec = exec.secret(TOKEN_VARIABLE, token);
        }
        self.limit.into_iter().fold(exec, Exec::timeout)
    }
}

/// The scheme, host and port of an HTTP URL.
fn web_site(url: &str) -> Option<String> {
    let (scheme, rest) = url.split_once("://").filter(|(scheme, _)| ["http", "https"].contains(scheme))?;
    let host = rest.split('/').next()?.rsplit('@').next()?;
    Some(format!("{scheme}://{host}"))
}
