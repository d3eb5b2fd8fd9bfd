//! Runs a command in a sandbox, to its end or in the background.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::NamedTempFile;

use crate::{Outcome, Sandbox, Script};

/// How long any wait lasts before the test fails. It catches hangs, and is no measure of speed.
const PATIENCE: Duration = Duration::from_mins(5);

/// A command that has not started yet.
#[must_use = "a command does nothing until it is run"]
pub struct Cmd<'a> {
    sandbox: &'a Sandbox,
    command: Command,
}

/// A command in the background. Dropping it kills its process group and reaps it.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl<'a> Cmd<'a> {
    pub(crate) fn new(sandbox: &'a Sandbox, mut command: Command) -> Self {
        command.stdin(Stdio::null()).process_group(0);
        Self { sandbox, command }
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// Adds `--param KEY=VALUE`.
    pub fn param(self, key: &str, value: impl std::fmt::Display) -> Self {
        self.args(["--param", &format!("{key}={value}")])
    }

    /// Adds `--cli script --script FILE`. A sandbox has one such file, so a resume names the same one.
    pub fn script(self, script: &Script) -> Self {
        let file = self.sandbox.write("script.yml", script.to_string());
        self.args(["--cli", "script", "--script"]).arg(file)
    }

    /// Sets a variable.
    pub fn env(mut self, key: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(key, value);
        self
    }

    /// Starts it in another folder; a relative one is taken from the sandbox's repo.
    pub fn current_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(self.sandbox.repo().path(folder));
        self
    }

    /// Gives it input, where it would have none.
    pub fn stdin(mut self, input: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).unwrap();
        file.rewind().unwrap();
        self.command.stdin(file);
        self
    }

    /// Runs it to its end.
    #[track_caller]
    pub fn run(self) -> Outcome {
        self.spawn().wait()
    }

    /// Starts it in the background.
    #[track_caller]
    pub fn spawn(mut self) -> Running {
        // Files, not pipes: a descendant that outlives the command cannot hold up the test.
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        self.command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        match self.command.spawn() {
            Ok(child) => Running { child, stdout, stderr },
            Err(error) => panic!("cannot start {}: {error}", self.command.get_program().display()),
        }
    }
}

impl Running {
    /// Its process id.
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Its stdout so far.
    pub fn stdout(&self) -> String {
        text_of(self.stdout.path())
    }

    /// Its stderr so far.
    pub fn stderr(&self) -> String {
        text_of(self.stderr.path())
    }

    /// Whether it has not ended yet.
    pub fn is_alive(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Waits for a condition. Fails, showing the output so far, if the command ends first.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut condition: impl FnMut() -> bool) {
        let mut met = false;
        poll(|| {
            let alive = self.is_alive();
            met = condition();
            met || !alive
        });
        assert!(met, "waited in vain until {what}\n{}", self.report());
    }

    /// Waits until stderr holds some text.
    #[track_caller]
    pub fn wait_for_stderr(&mut self, text: &str) {
        self.wait_for_stderr_or(text, || false);
    }

    /// The same, or until a condition holds.
    #[track_caller]
    pub(crate) fn wait_for_stderr_or(&mut self, text: &str, condition: impl Fn() -> bool) {
        let file = self.stderr.path().to_owned();
        self.wait_until(&format!("stderr has {text:?}"), || condition() || text_of(&file).contains(text));
    }

    /// Sends a signal to the process, and not to its children.
    #[track_caller]
    pub fn signal(&mut self, signal: Signal) {
        assert!(self.is_alive(), "the command has already ended\n{}", self.report());
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// `kill -9`: ends the process at once and leaves its children running, as a crash would.
    #[track_caller]
    pub fn kill(mut self) -> Outcome {
        self.signal(Signal::KILL);
        self.wait()
    }

    /// Waits for its end.
    #[track_caller]
    pub fn wait(mut self) -> Outcome {
        assert!(poll(|| !self.is_alive()), "the command did not end\n{}", self.report());
        Outcome { status: self.child.wait().unwrap(), stdout: self.stdout(), stderr: self.stderr() }
    }

    fn report(&mut self) -> String {
        let status =
            self.child.try_wait().unwrap().map_or("still running".into(), |status| status.to_string());
        format!("{status}\n--- stdout\n{}--- stderr\n{}", self.stdout(), self.stderr())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
            self.child.wait().ok();
        }
    }
}

/// Waits for a condition, and fails the test if it never holds.
#[track_caller]
pub fn wait_until(what: &str, condition: impl FnMut() -> bool) {
    assert!(poll(condition), "waited in vain until {what}");
}

fn poll(mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > PATIENCE {
            return false;
        }
        // Short commands are seen at once, and long waits cost little.
        std::thread::sleep((start.elapsed() / 4).clamp(Duration::from_millis(1), Duration::from_millis(25)));
    }
    true
}

fn text_of(file: &Path) -> String {
    String::from_utf8_lossy(&fs_err::read(file).unwrap()).into_owned()
}
