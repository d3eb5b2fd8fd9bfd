//! The machine that QA runs on, as far as the caller describes it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use workhorse_process::{Identity, Job, Runner, is_stopping};

use crate::text::sha256;

const BROWSERS: [&str; 4] = ["chromium-browser", "chromium", "google-chrome", "google-chrome-stable"];
/// Where macOS keeps them, below `/` or the home folder.
const APPS: [&str; 2] = [
    "Applications/Chromium.app/Contents/MacOS/Chromium",
    "Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

/// How to start programs. The default inherits this process's environment unchanged.
#[derive(Debug, Clone, Default)]
pub struct Host {
    /// The browser to drive, instead of the one in the runner's `WORKHORSE_BROWSER` or the first Chromium found.
    pub browser: Option<PathBuf>,
    /// Starts every program. Its `PATH` also decides where tools are found.
    pub runner: Runner,
}

/// The process is shutting down, so the work was cut short. It is not a result: do it again on resume.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("QA was interrupted; run the same command again")]
pub struct Interrupted;

impl Host {
    /// A host whose programs `runner` starts.
    pub fn new(runner: Runner) -> Self {
        Self { browser: None, runner }
    }

    /// The browser that is named, or else the first Chromium that is installed. An error says why there is none.
    pub fn find_browser(&self) -> Result<PathBuf, String> {
        if !cfg!(feature = "browser") {
            return Err("this build drives no browser; install it with the feature `browser`".to_owned());
        }
        let var = |name| self.runner.var(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        if let Some(named) = self.browser.clone().or_else(|| var("WORKHORSE_BROWSER")) {
            let absent = || format!("the configured browser `{}` does not exist", named.display());
            return self.runner.find(&named).ok_or_else(absent);
        }
        let roots = [PathBuf::from("/")].into_iter().chain(var("HOME"));
        let mut apps = roots.flat_map(|root| APPS.map(|app| root.join(app)));
        let found = BROWSERS.into_iter().find_map(|name| self.runner.find(name));
        found.or_else(|| apps.find(|app| app.is_file())).ok_or_else(|| {
            "no browser was found; install Chromium, or name one as `browser` in the config".to_owned()
        })
    }

    /// A recipe for Bash in which a failure anywhere in a pipeline counts.
    pub(crate) fn bash(&self, script: &str, dir: &Path) -> Job {
        self.runner.program("bash", dir).args(["-o", "pipefail", "-c", script])
    }
}

/// Marks processes as started on behalf of one file or folder.
///
/// The mark follows from the path alone, so that after `kill -9` the next run can end what this one left.
#[derive(Debug, Clone)]
pub(crate) struct Mark(String);

impl Mark {
    pub(crate) fn of(owner: &Path) -> Self {
        Self(format!("OSTLER_OWNER_{}", &sha256(owner.as_os_str().as_encoded_bytes())[..16]))
    }

    pub(crate) fn on(&self, job: Job) -> Job {
        job.env(&self.0, "1")
    }

    pub(crate) fn is_running(&self) -> bool {
        Identity::marked(&self.0, "1").is_running()
    }

    /// Ends every marked process and its descendants.
    pub(crate) fn end(&self) {
        Identity::marked(&self.0, "1").end();
    }
}

/// Sleeps, unless the process is told to stop.
pub(crate) fn pause(length: Duration) -> Result<(), Interrupted> {
    let until = Instant::now() + length;
    while !is_stopping() {
        match until.checked_duration_since(Instant::now()) {
            Some(left) => std::thread::sleep(left.min(Duration::from_millis(50))),
            None => return Ok(()),
        }
    }
    Err(Interrupted)
}

/// Sets an interruption apart from the ways in which a program can fail to run.
pub(crate) fn unless_interrupted<T>(
    result: Result<T, workhorse_process::Error>,
) -> Result<Result<T, String>, Interrupted> {
    match result {
        Err(workhorse_process::Error::Interrupted { .. }) => Err(Interrupted),
        other => Ok(other.map_err(|error| error.to_string())),
    }
}
