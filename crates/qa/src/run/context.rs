//! What every driver works with, and the ways in which it can be stopped.

use std::collections::{BTreeSet, HashSet};
use std::fs::TryLockError;
use std::io;
use std::path::Path;

use workhorse_process::{Job, Secret};

use super::ledger::Ledger;
use crate::host::Mark;
use crate::plan::tokens::{self, Tokens};
use crate::{Host, Interrupted, SpecDir, Verdict};

pub(super) struct Context<'a> {
    pub spec: &'a SpecDir,
    pub host: &'a Host,
    pub ledger: Ledger,
    pub tokens: Tokens,
    pub secrets: Vec<(String, Secret)>,
    /// Keys whose capture failed.
    pub missed: HashSet<String>,
    pub notes: Vec<String>,
    /// The scenarios with a command that the shell could not find.
    pub not_found: BTreeSet<String>,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        spec: &'a SpecDir,
        host: &'a Host,
        ledger: Ledger,
        mut tokens: Tokens,
        secrets: Vec<(String, Secret)>,
    ) -> Self {
        for (name, secret) in &secrets {
            tokens.set(format!("secret.{name}"), secret.expose());
        }
        Self {
            spec,
            host,
            ledger,
            tokens,
            secrets,
            missed: HashSet::new(),
            notes: Vec::new(),
            not_found: BTreeSet::new(),
        }
    }

    /// A program that belongs to this run.
    pub(super) fn exec(&self, program: &str) -> Job {
        self.own(self.host.runner.program(program, self.spec.repo()))
    }

    /// A command from the plan, with its tokens filled in.
    pub(super) fn bash(&self, cmd: &str, dir: &Path) -> Job {
        let script = self.tokens.script(cmd);
        self.own(self.host.bash(&script.text, dir).envs(script.env))
    }

    /// What it leaves running may serve a later step, and is ended with the run.
    pub(super) fn own(&self, exec: Job) -> Job {
        let exec = Mark::of(self.spec.dir()).on(exec).keep_leftovers();
        self.secrets.iter().fold(exec, |exec, (name, secret)| exec.secret(name, secret))
    }

    /// Why `text` cannot be used: it needs a value that an earlier action failed to capture.
    pub(super) fn unusable(&self, text: &str) -> Option<String> {
        let key = tokens::names(text).find(|name| self.missed.contains(*name))?;
        Some(format!("not run, because it uses `{{{{{key}}}}}`, which an earlier action failed to capture"))
    }
}

/// Why a scenario or a run could not go on. A failed assertion is not one of these.
#[derive(Debug, thiserror::Error)]
pub(super) enum Halt {
    /// The machine lacks something.
    #[error("{0}")]
    Blocked(String),
    /// The plan or the runner is at fault.
    #[error("{0}")]
    Fault(String),
    #[error("the run was interrupted")]
    Interrupted,
}

impl Halt {
    pub(super) fn verdict(&self) -> Verdict {
        match self {
            Self::Blocked(_) | Self::Interrupted => Verdict::Blocked,
            Self::Fault(_) => Verdict::Invalid,
        }
    }

    pub(super) fn within(self, place: &str) -> Self {
        match self {
            Self::Blocked(why) => Self::Blocked(format!("{place}: {why}")),
            Self::Fault(why) => Self::Fault(format!("{place}: {why}")),
            Self::Interrupted => Self::Interrupted,
        }
    }
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Fault(error.to_string())
    }
}

impl From<Interrupted> for Halt {
    fn from(_: Interrupted) -> Self {
        Self::Interrupted
    }
}

impl From<workhorse_process::Error> for Halt {
    fn from(error: workhorse_process::Error) -> Self {
        use workhorse_process::Error;
        match error {
            Error::Interrupted { .. } => Self::Interrupted,
            Error::NotFound { .. } => Self::Blocked(error.to_string()),
            _ => Self::Fault(error.to_string()),
        }
    }
}

/// Keeps a second run from wiping this one's files and ending its daemons. Released on drop, or on death.
pub(super) fn lock(spec: &SpecDir) -> Result<std::fs::File, Halt> {
    fs_err::create_dir_all(spec.dir())?;
    let folder = fs_err::File::open(spec.dir())?.into_file();
    // A child that another thread has forked holds the last run's lock until it starts its program.
    for _ in 0..20 {
        match folder.try_lock() {
            Err(TryLockError::WouldBlock) => crate::host::pause(std::time::Duration::from_millis(50))?,
            // Some network file systems cannot lock a folder.
            Ok(()) | Err(TryLockError::Error(_)) => return Ok(folder),
        }
    }
    Err(Halt::Blocked(format!("another QA run is using `{}`; wait for it to end", spec.dir().display())))
}
