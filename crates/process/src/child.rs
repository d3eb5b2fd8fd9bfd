//! A running child, and the list of them all that a signal handler ends.

use std::cell::Cell;
use std::io::{self, ErrorKind, PipeReader, PipeWriter};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{ChildStdin, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::tree::{self, Marker};
use crate::{Error, Exit, GRACE, Identity};

static LIVE: Mutex<Vec<Identity>> = Mutex::new(Vec::new());
static STOPPING: AtomicBool = AtomicBool::new(false);

thread_local!(static IS_TIDYING_UP: Cell<bool> = const { Cell::new(false) });

/// A running process and its descendants. Dropping it ends them all; [`detach`](Self::detach) does not.
///
/// The process is not reaped until then, so its pid and group cannot pass to a stranger.
#[derive(Debug)]
pub struct Child {
    process: Option<std::process::Child>,
    pid: Pid,
    tree: Identity,
    end_on_drop: bool,
    /// Files that it must not leave behind.
    strays: Vec<PathBuf>,
}

/// Our ends of a child's standard streams.
#[derive(Debug)]
#[expect(missing_docs, reason = "the names say it")]
#[non_exhaustive]
pub struct Pipes {
    pub stdin: PipeWriter,
    pub stdout: PipeReader,
    pub stderr: PipeReader,
}

impl Child {
    pub(crate) fn spawn(
        mut command: Command,
        marker: Option<Marker>,
        stoppable: bool,
        strays: Vec<PathBuf>,
    ) -> Result<Self, Error> {
        let marker = marker.unwrap_or_else(Marker::fresh);
        command.env(&marker.name, &marker.value);
        #[expect(unsafe_code, reason = "std has no stable way to start a session")]
        // SAFETY: the closure makes one async-signal-safe system call and allocates nothing.
        unsafe {
            command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
        }

        // Held across the launch, so that `end_all` sees every child that got past the check.
        let mut live = live();
        if stoppable && is_stopping() {
            return Err(Error::Interrupted { program: command.get_program().display().to_string() });
        }
        let launch = SystemTime::now();
        let process = command.spawn().map_err(|cause| refusal(&command, cause))?;
        let tree = Identity::held(process.id(), marker, launch);
        live.extend(stoppable.then(|| tree.clone()));
        Ok(Self { pid: Pid::from_child(&process), process: Some(process), tree, end_on_drop: true, strays })
    }

    /// Its process id.
    pub fn pid(&self) -> u32 {
        self.pid.as_raw_pid().unsigned_abs()
    }

    /// What to store so that this or a later process can end the tree.
    pub fn identity(&self) -> Identity {
        self.tree.storable()
    }

    /// How it ended, or `None` while it runs. Its descendants may still be running either way.
    pub fn exit(&self) -> io::Result<Option<Exit>> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(waitid(WaitId::Pid(self.pid), options)?.and_then(|status| {
            status.exit_status().map(Exit::Code).or_else(|| status.terminating_signal().map(Exit::Signal))
        }))
    }

    /// Ends it and every descendant: SIGTERM, then SIGKILL after five seconds.
    pub fn end(&self) {
        tree::end(std::slice::from_ref(&self.tree), GRACE);
    }

    /// Lets it run on, even past this process's own normal exit. A stop of the run still ends it.
    pub fn detach(mut self) -> Identity {
        let identity = self.identity();
        live().push(identity.clone());
        self.end_on_drop = false;
        identity
    }

    pub(crate) fn release(mut self) {
        self.end_on_drop = false;
    }

    pub(crate) fn take_stdin(&mut self) -> Option<ChildStdin> {
        self.process.as_mut()?.stdin.take()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if self.end_on_drop {
            self.end();
        }
        for stray in &self.strays {
            // As a rule there is none.
            let _ = std::fs::remove_file(stray);
        }
        forget(&self.tree);
        if let Some(mut process) = self.process.take()
            && matches!(process.try_wait(), Ok(None))
        {
            // With no thread to reap it, it is merely a zombie until we exit.
            let _ = std::thread::Builder::new().spawn(move || process.wait());
        }
    }
}

/// Ends every child of this process, with SIGTERM and then SIGKILL, and returns when they are gone.
///
/// From then on no child starts, and a command that was cut gives [`Error::Interrupted`] instead of
/// an exit, so that it is never taken for a failed test.
pub fn end_all() {
    stop(GRACE);
}

/// As [`end_all`], with SIGKILL at once: for a second signal.
pub fn kill_all() {
    stop(Duration::ZERO);
}

/// Whether the run is stopping, so that no command starts any more.
pub fn is_stopping() -> bool {
    STOPPING.load(Ordering::SeqCst) && !IS_TIDYING_UP.get()
}

/// Lets `work` start commands after [`end_all`], to record what the stop has left.
pub fn tidying_up<T>(work: impl FnOnce() -> T) -> T {
    IS_TIDYING_UP.set(true);
    let result = work();
    IS_TIDYING_UP.set(false);
    result
}

fn stop(grace: Duration) {
    STOPPING.store(true, Ordering::SeqCst);
    let trees = live().clone();
    tree::end(&trees, grace);
}

pub(crate) fn forget(tree: &Identity) {
    live().retain(|other| other != tree);
}

fn live() -> MutexGuard<'static, Vec<Identity>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn refusal(command: &Command, cause: io::Error) -> Error {
    let program = command.get_program().display().to_string();
    if let Some(cause) = crate::os::sandbox_failure(&cause) {
        return Error::NoSandbox { program, cause };
    }
    match command.get_current_dir() {
        Some(dir) if !dir.is_dir() => Error::NoDirectory { program, dir: dir.to_owned() },
        _ if cause.kind() == ErrorKind::NotFound => Error::NotFound { program },
        _ => Error::Io { program, cause },
    }
}
