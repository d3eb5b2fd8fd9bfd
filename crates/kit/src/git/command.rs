//! One run of the `git` command.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use url::Url;
use workhorse_process::{Exec, Output, Runner, Sandbox, Secret};

use super::{Error, Remote, RepoPath, Result, local_path};
use crate::credentials::without_tokens;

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

/// No hook runs under these settings.
const NO_HOOKS: [&str; 2] = ["core.hooksPath=/dev/null", "core.fsmonitor="];

/// A git command that never prompts and waits out a held index. Either it runs hooks or it has tokens, never both.
#[must_use]
pub(super) struct Git {
    dir: PathBuf,
    config: Vec<String>,
    action: String,
    args: Vec<OsString>,
    env: Vec<(&'static str, OsString)>,
    stdin: Option<Vec<u8>>,
    token: Option<Secret>,
    /// The user's credential helper may read a token from the environment.
    inherits_tokens: bool,
    limit: Option<Duration>,
    /// Starts it, if it starts or obeys what an agent may have written.
    runner: Option<Runner>,
}

impl Git {
    pub(super) fn new(dir: &Path, config: &[String], action: &str) -> Self {
        let (dir, config, action) = (dir.to_owned(), config.to_vec(), action.to_owned());
        Self {
            dir,
            config,
            action,
            args: vec![],
            env: vec![],
            stdin: None,
            token: None,
            inherits_tokens: false,
            limit: None,
            runner: None,
        }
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

    /// Sets `key=value` for this command alone.
    pub(super) fn setting(mut self, setting: &str) -> Self {
        self.config.push(setting.to_owned());
        self
    }

    /// Puts it in the sandbox, where it may write what `grant` allows.
    pub(super) fn confined(self, grant: impl FnOnce(Runner) -> Runner) -> Self {
        Self { runner: Some(grant(Runner::default().within(Sandbox::installed()))), ..self }
    }

    /// Has a new repository made in the format that every host and tool reads, whatever git's default is.
    pub(super) fn usual_format(self) -> Self {
        self.env("GIT_DEFAULT_HASH", "sha1").env("GIT_DEFAULT_REF_FORMAT", "files")
    }

    /// Feeds paths to a command that was given `-z --stdin`.
    pub(super) fn listed<'a>(self, paths: impl IntoIterator<Item = &'a RepoPath>) -> Self {
        self.stdin(paths.into_iter().flat_map(|path| [path.as_bytes(), b"\0"].concat()).collect::<Vec<_>>())
    }

    pub(super) fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { stdin: Some(bytes.into()), ..self }
    }

    /// Limits the time, and gives git the token through a helper that knows only a variable's name. The helper
    /// answers for the remote's host alone, and so not for a submodule's. No hook runs.
    pub(super) fn network(mut self, remote: Remote, limit: Duration) -> Self {
        if let Some((token, site)) = remote.token.zip(web_site(remote.url)) {
            // The empty value switches off the configured helpers, so none offers a stale token or stores ours.
            self.config.extend(["", TOKEN_HELPER].map(|helper| format!("credential.{site}.helper={helper}")));
            // A checkout in CI leaves the job's own token in a header, which git would send in place of ours.
            self.config.push(format!("http.{site}/.extraheader="));
            self.token = Some(token.secret().clone());
        }
        self.config.extend(NO_HOOKS.map(str::to_owned));
        // A remote on this machine asks for no token, and its hooks are children of this command.
        let is_here = local_path(remote.url).is_some_and(|path| path.is_absolute());
        Self { inherits_tokens: self.token.is_none() && !is_here, limit: Some(limit), ..self }
    }

    /// Gives the output; any exit but 0 is a refusal.
    pub(super) fn run(self) -> Result<Vec<u8>> {
        let output = self.attempt()?;
        if output.success() { Ok(output.stdout.bytes) } else { Err(self.refused(&output)) }
    }

    /// Gives the output of a question to which git says "there is none" by exiting with 1.
    pub(super) fn answer(self) -> Result<Option<String>> {
        let output = self.attempt()?;
        match output.exit.code() {
            0 => Ok(Some(output.stdout.text().trim_end().to_owned())),
            1 => Ok(None),
            _ => Err(self.refused(&output)),
        }
    }

    fn refused(self, output: &Output) -> Error {
        let message = match output.tail(4000) {
            said if said.is_empty() => format!("git {}", output.exit),
            said if output.timed_out() => format!("{said}\ngit {}", output.exit),
            said => said,
        };
        Error::Refused { action: self.action, dir: self.dir, message }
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
            let output = match self.limit {
                Some(_) => super::remote::despite_outage(self.token.is_some(), || self.attempt_once())?,
                None => self.attempt_once()?,
            };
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
        let git = self
            .runner
            .as_ref()
            .map_or_else(|| Exec::new("git"), |it| it.program("git", &self.dir).into_exec());
        let mut exec = REDIRECTIONS.iter().fold(git, Exec::env_remove);
        if !self.inherits_tokens {
            exec = without_tokens(exec, [&self.dir]);
        }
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
    let url = Url::parse(url).ok().filter(|url| ["http", "https"].contains(&url.scheme()))?;
    Some(url.origin().ascii_serialization())
}
