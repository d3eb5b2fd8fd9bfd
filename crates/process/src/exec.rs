use std::ffi::OsStr;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::output::{Keep, Output};
use crate::sandbox::{Denials, Rules};
use crate::tree::Marker;
use crate::{Child, Error, Pipes, Secret, pump};

/// A trusted command, such as git. It inherits this process's whole environment, tokens included, and
/// reads nothing from stdin. Start all other code with a [`Runner`](crate::Runner).
#[must_use]
pub struct Exec {
    command: Command,
    marker: Option<Marker>,
    stdin: Option<Vec<u8>>,
    timeout: Option<Duration>,
    keep: Keep,
    merged: bool,
    end_leftovers: bool,
    stoppable: bool,
    strays: Vec<PathBuf>,
    pub(crate) denials: Denials,
}

impl Exec {
    /// Runs `program`, looked up on the child's `PATH`.
    #[expect(clippy::disallowed_methods, reason = "every child starts here")]
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self::of(Command::new(program))
    }

    /// Runs `program` in `dir`, held to `rules`.
    pub(crate) fn confined(program: &OsStr, dir: &Path, rules: Rules) -> Self {
        let exec = Self::of(crate::os::confined(program, dir, &rules));
        Self { strays: rules.strays.clone(), denials: Denials::of(rules, dir), ..exec }
    }

    fn of(command: Command) -> Self {
        Self {
            command: crate::exported::apply(command),
            marker: None,
            stdin: None,
            timeout: None,
            keep: Keep::Last(8 * 1024 * 1024),
            merged: false,
            end_leftovers: false,
            stoppable: true,
            strays: Vec::new(),
            denials: Denials::default(),
        }
    }

    /// Runs `text` with `sh -c`. Further arguments become `$1`, `$2`, …, which is how data stays
    /// out of the shell's grammar.
    #[expect(clippy::disallowed_methods, reason = "it only builds on `new`")]
    pub fn shell(text: impl AsRef<OsStr>) -> Self {
        Self::new("sh").arg("-c").arg(text).arg("sh")
    }

    /// Adds an argument.
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// Sets the working directory, and `PWD` to match: some programs trust the variable.
    pub fn dir(mut self, dir: impl AsRef<Path>) -> Self {
        let dir = dir.as_ref();
        let pwd = std::path::absolute(dir).unwrap_or_else(|_| dir.to_owned());
        self.command.current_dir(dir).env("PWD", pwd).env_remove("OLDPWD");
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Sets variables.
    pub fn envs(mut self, vars: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        self.command.envs(vars);
        self
    }

    /// Removes a variable.
    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.command.env_remove(name);
        self
    }

    /// Removes every variable, inherited or set so far.
    pub fn env_clear(mut self) -> Self {
        self.command.env_clear();
        self
    }

    /// Hands over a secret in the variable `name`. Arguments may name the variable; they must never
    /// hold the value, since any user of the machine can read them.
    pub fn secret(self, name: impl AsRef<OsStr>, secret: &Secret) -> Self {
        self.env(name, secret.expose())
    }

    /// Marks the tree with this variable instead of a generated one. A caller that stores the
    /// marker before the launch can end the tree whenever it crashed: see
    /// [`Identity::marked`](crate::Identity::marked).
    pub fn marker(mut self, name: &str, unique_value: &str) -> Self {
        self.marker = Some(Marker::new(name, unique_value));
        self
    }

    /// Feeds `bytes` to the command's stdin, then closes it.
    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = Some(bytes.into());
        self
    }

    /// Ends the command and all its descendants after `limit`; it then gives
    /// [`Exit::TimedOut`](crate::Exit::TimedOut) and its output so far.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout = Some(limit);
        self
    }

    /// Sends stderr into stdout, in the order written.
    pub fn merged(mut self) -> Self {
        self.merged = true;
        self
    }

    /// Keeps only the last `bytes` of each stream. The default is 8 MiB.
    pub fn keep_last(mut self, bytes: usize) -> Self {
        self.keep = Keep::Last(bytes);
        self
    }

    /// Keeps all the output, or fails once a stream passes `limit` bytes: for output that is parsed.
    pub fn complete(mut self, limit: usize) -> Self {
        self.keep = Keep::All(limit);
        self
    }

    /// After a normal exit, also ends whatever the command left running. By default such processes
    /// live on (a command may start a server), but cannot delay [`run`](Self::run).
    pub fn end_leftovers(mut self) -> Self {
        self.end_leftovers = true;
        self
    }

    /// Puts it out of reach of [`end_all`](crate::end_all), for a command that reports the stop itself.
    /// Give it a timeout.
    #[doc(hidden)]
    pub fn despite_stop(mut self) -> Self {
        self = crate::exported::run_marker().into_iter().fold(self, Self::env_remove);
        self.stoppable = false;
        self
    }

    /// Runs the command to its end.
    pub fn run(mut self) -> Result<Output, Error> {
        let program = self.program();
        let failed = |cause| Error::Io { program: program.clone(), cause };
        let (stdout, stdout_end) = io::pipe().map_err(failed)?;
        let (stderr, stderr_end) = io::pipe().map_err(failed)?;
        let stderr_end = if self.merged {
            // Left open, it would look like a descendant that has more to write.
            drop(stderr_end);
            stdout_end.try_clone().map_err(failed)?
        } else {
            stderr_end
        };
        let input = if self.stdin.is_some() { Stdio::piped() } else { Stdio::null() };
        self.command.stdin(input).stdout(stdout_end).stderr(stderr_end);

        let mut child = Child::spawn(self.command, self.marker, self.stoppable, self.strays)?;
        let stdin = child.take_stdin().zip(self.stdin.as_deref());
        let output = pump::run(&child, stdin, [stdout, stderr], self.timeout, self.keep).map_err(failed)?;
        if self.stoppable && crate::is_stopping() {
            return Err(Error::Interrupted { program });
        }
        let mut output = output.ok_or(Error::TooMuchOutput { program, limit: self.keep.limit() })?;
        self.denials.annotate(&mut output);
        if !self.end_leftovers {
            child.release();
        }
        Ok(output)
    }

    /// Starts the command and returns at once. Its stdout and stderr are appended to `log`.
    /// Stdin, the timeout and the output limits do not apply.
    pub fn background(mut self, log: &Path) -> Result<Child, Error> {
        let failed = |cause| Error::Io { program: self.program(), cause };
        let stdout = fs_err::File::options().create(true).append(true).open(log).map_err(failed)?.into_file();
        let stderr = stdout.try_clone().map_err(failed)?;
        self.command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        Child::spawn(self.command, self.marker, self.stoppable, self.strays)
    }

    /// Starts the command with three pipes, for a caller that supervises it itself.
    /// Stdin, the timeout and the output limits do not apply.
    #[doc(hidden)]
    pub fn piped(mut self) -> Result<(Child, Pipes), Error> {
        let program = self.program();
        let failed = |cause| Error::Io { program: program.clone(), cause };
        let (stdin_end, stdin) = io::pipe().map_err(failed)?;
        let (stdout, stdout_end) = io::pipe().map_err(failed)?;
        let (stderr, stderr_end) = io::pipe().map_err(failed)?;
        self.command.stdin(stdin_end).stdout(stdout_end).stderr(stderr_end);
        Ok((
            Child::spawn(self.command, self.marker, self.stoppable, self.strays)?,
            Pipes { stdin, stdout, stderr },
        ))
    }

    fn program(&self) -> String {
        self.command.get_program().to_string_lossy().into_owned()
    }
}

/// The executable file called `name` in one of the folders of `path`, a value of `PATH`.
pub fn find_program(name: &str, path: &OsStr) -> Option<PathBuf> {
    std::env::split_paths(path).map(|folder| folder.join(name)).find(|file| {
        file.metadata().is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
    })
}
