//! The one way to start code that is not ours.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::sandbox::{Belongings, Denials, Grants, Rules, Sandbox};
use crate::{Child, Error, Exec, Output, Pipes, Secret};

/// Starts code that is not ours: an agent, a repository's commands, a QA step, a browser.
///
/// A caller says what to run, where, and for how long. The runner decides the environment and which
/// secrets stay out of it, puts a command in the sandbox, and ends what it leaves running. A node gets its own from
/// `workhorse_kit::runner`. The default withholds nothing and has no sandbox, and is for commands that the user typed.
///
/// ```
/// use std::time::Duration;
/// use workhorse_process::Runner;
///
/// let runner = Runner::default().withhold(["HOME"]);
/// let output = runner.shell("echo ${HOME:-unset}", "/").run(Duration::from_mins(1))?;
/// assert_eq!(output.stdout.text(), "unset\n");
/// # Ok::<(), workhorse_process::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Runner {
    /// `None` stands for this process's environment.
    inherited: Option<BTreeMap<OsString, OsString>>,
    withheld: BTreeSet<OsString>,
    set: BTreeMap<OsString, OsString>,
    sandbox: Option<Arc<Sandbox>>,
    grants: Grants,
}

impl Runner {
    /// Has commands inherit these variables, in place of this process's.
    pub fn inheriting(mut self, vars: BTreeMap<OsString, OsString>) -> Self {
        self.inherited = Some(vars);
        self
    }

    /// Keeps commands from inheriting these variables.
    pub fn withhold(mut self, names: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.withheld.extend(names.into_iter().map(Into::into));
        self
    }

    /// Sets a variable for every command.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.set.insert(name.into(), value.into());
        self
    }

    /// Puts commands in this sandbox.
    #[doc(hidden)]
    pub fn within(self, sandbox: Option<Arc<Sandbox>>) -> Self {
        Self { sandbox, ..self }
    }

    /// In the sandbox, lets commands write the checkouts that these absolute folders are in, and no other. Git can
    /// only be read there, unless a checkout's `.git` is named too; its hooks and config stay read-only even then.
    pub fn with_checkouts(mut self, folders: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        let folders = folders.into_iter().map(Into::into).collect();
        self.grants.former.extend(std::mem::replace(&mut self.grants.checkouts, folders));
        self
    }

    /// The folders that [`Self::with_checkouts`] was given.
    pub fn checkouts(&self) -> &[PathBuf] {
        &self.grants.checkouts
    }

    /// In the sandbox, also lets commands write all that is in these absolute folders, which must exist.
    pub fn writing(mut self, folders: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        self.grants.folders.extend(folders.into_iter().map(Into::into));
        self
    }

    /// In the sandbox, gives commands an agent CLI's own state, logins and keys.
    #[doc(hidden)]
    pub fn owning(mut self, own: Belongings) -> Self {
        self.grants.own = own;
        self
    }

    /// Whether commands are kept from inheriting this variable.
    pub fn withholds(&self, name: impl AsRef<OsStr>) -> bool {
        self.all_withheld().any(|withheld| withheld == name.as_ref())
    }

    fn all_withheld(&self) -> impl Iterator<Item = &OsString> {
        self.withheld.iter().chain(self.sandbox.iter().flat_map(|sandbox| sandbox.withheld(self.grants.own)))
    }

    /// The value that a command would find in this variable.
    #[doc(hidden)]
    pub fn var(&self, name: impl AsRef<OsStr>) -> Option<OsString> {
        let name = name.as_ref();
        self.set.get(name).cloned().or_else(|| match &self.inherited {
            _ if self.withholds(name) => None,
            Some(vars) => vars.get(name).cloned(),
            None => crate::exported::inherited(name),
        })
    }

    /// Prepares `program`, looked up on the command's `PATH`, to run in `dir`.
    pub fn program(&self, program: impl AsRef<OsStr>, dir: impl AsRef<Path>) -> Job {
        let (program, dir) = (program.as_ref(), dir.as_ref());
        let rules = self.sandbox.as_ref().map(|it| Rules::new(it, &self.grants, &|name| self.var(name)));
        #[expect(clippy::disallowed_methods, reason = "this is the runner")]
        let mut exec = rules.map_or_else(|| Exec::new(program), |it| Exec::confined(program, dir, it));
        if let Some(vars) = &self.inherited {
            exec = exec.env_clear().envs(vars);
        }
        let exec = self.all_withheld().fold(exec, Exec::env_remove).envs(&self.set).dir(dir);
        Job { exec, keeps_leftovers: false }
    }

    /// Prepares `text` to run in `dir` with `sh -c`. Arguments become `$1`, `$2`, …, which is how data
    /// stays out of the shell's grammar.
    pub fn shell(&self, text: impl AsRef<OsStr>, dir: impl AsRef<Path>) -> Job {
        self.program("sh", dir).arg("-c").arg(text).arg("sh")
    }

    /// The file that a command would start for `program`.
    pub fn find(&self, program: impl AsRef<OsStr>) -> Option<PathBuf> {
        let ask = self.program("/bin/sh", ".").args(["-c", r#"command -v -- "$1""#, "sh"]).arg(program);
        let output = ask.keep_leftovers().run(Duration::from_mins(1)).ok()?;
        Some(PathBuf::from(output.stdout.text().trim_end_matches('\n'))).filter(|found| found.is_file())
    }
}

/// Values are left out, since any may be a secret.
impl fmt::Debug for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner").field("withheld", &self.withheld).finish_non_exhaustive()
    }
}

/// A command of a [`Runner`]'s that has not started yet. It reads nothing from stdin.
#[must_use]
pub struct Job {
    exec: Exec,
    keeps_leftovers: bool,
}

impl Job {
    /// Adds an argument.
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.with(|exec| exec.arg(arg))
    }

    /// Adds arguments.
    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.with(|exec| exec.args(args))
    }

    /// Sets a variable.
    pub fn env(self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.with(|exec| exec.env(name, value))
    }

    /// Sets variables.
    pub fn envs(self, vars: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        self.with(|exec| exec.envs(vars))
    }

    /// Hands over a secret, as [`Exec::secret`] does.
    pub fn secret(self, name: impl AsRef<OsStr>, secret: &Secret) -> Self {
        self.with(|exec| exec.secret(name, secret))
    }

    /// Marks the tree, as [`Exec::marker`] does.
    pub fn marker(self, name: &str, unique_value: &str) -> Self {
        self.with(|exec| exec.marker(name, unique_value))
    }

    /// Feeds `bytes` to the command's stdin, then closes it.
    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.with(|exec| exec.stdin(bytes))
    }

    /// Sends stderr into stdout, in the order written.
    pub fn merged(self) -> Self {
        self.with(Exec::merged)
    }

    /// Keeps only the last `bytes` of each stream. The default is 8 MiB.
    pub fn keep_last(self, bytes: usize) -> Self {
        self.with(|exec| exec.keep_last(bytes))
    }

    /// Keeps all the output, or fails once a stream passes `limit` bytes: for output that is parsed.
    pub fn complete(self, limit: usize) -> Self {
        self.with(|exec| exec.complete(limit))
    }

    /// Lets what the command starts outlive it, for one whose purpose is to start a server.
    pub fn keep_leftovers(mut self) -> Self {
        self.keeps_leftovers = true;
        self
    }

    /// Puts it out of reach of [`end_all`](crate::end_all), for a command that reports the stop itself.
    #[doc(hidden)]
    pub fn despite_stop(self) -> Self {
        self.with(Exec::despite_stop)
    }

    /// Runs the command to its end, and ends what it left running. After `limit` it is ended too, and
    /// gives [`Exit::TimedOut`](crate::Exit::TimedOut) and its output so far. If it fails and complains of a write
    /// that the sandbox refused, a last line says how to allow that.
    pub fn run(self, limit: Duration) -> Result<Output, Error> {
        let exec = self.exec.timeout(limit);
        if self.keeps_leftovers { exec.run() } else { exec.end_leftovers().run() }
    }

    /// The command as it stands, for our own git when it starts code that is not ours.
    #[doc(hidden)]
    pub fn into_exec(self) -> Exec {
        self.exec
    }

    /// For a caller that reads the output itself.
    #[doc(hidden)]
    pub fn denials(&self) -> Denials {
        self.exec.denials.clone()
    }

    /// Starts the command and returns at once. Its stdout and stderr are appended to `log`.
    pub fn background(self, log: &Path) -> Result<Child, Error> {
        self.exec.background(log)
    }

    /// Starts the command with three pipes, for a caller that supervises it and keeps its time limit.
    #[doc(hidden)]
    pub fn piped(self) -> Result<(Child, Pipes), Error> {
        self.exec.piped()
    }

    fn with(self, change: impl FnOnce(Exec) -> Exec) -> Self {
        Self { exec: change(self.exec), ..self }
    }
}
