//! A headless Chromium, driven over the Chrome `DevTools` protocol with blocking calls.
//!
//! [`launch`] starts one, and a [`Page`] is one of its tabs. Elements are found as a user of assistive technology
//! finds them: by role and name in the browser's own accessibility tree.

mod act;
mod keys;
mod link;
mod locate;
mod mask;
mod page;
mod screencast;
mod tree;
mod watch;

use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use workhorse_process::{Child, Identity, Job};

pub use self::page::Page;
pub(crate) use self::screencast::Screencast;
pub use self::tree::Node;
use crate::host::{Mark, pause, unless_interrupted};
use crate::text::{last_lines, log_tail, pattern};
use crate::{Host, Interrupted};

const START_TIMEOUT: Duration = Duration::from_mins(1);
const NO_SANDBOX: &str = "this system denies the browser its sandbox; use the system's own package of it, or \
    set `browser_sandbox = false` in the config (`WORKHORSE_BROWSER_SANDBOX=off` for `ostler`)";
const FLAGS: [&str; 15] = [
    "--headless",
    "--remote-debugging-port=0",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-back-forward-cache",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    "--password-store=basic",
    "--use-mock-keychain",
    "--window-size=1440,900",
];

/// Why the browser did not do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The page was not as expected: no such element, a wrong value, an address that does not load.
    #[error("{0}")]
    Page(String),
    /// The browser is missing, did not start or has gone.
    #[error("{0}")]
    Browser(String),
    /// This process is stopping.
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
}

/// A browser that [`launch`] left running.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Launched {
    /// Its address on loopback, for [`Page::attach`].
    pub cdp_url: String,
    /// Ends it, or tells whether it still runs.
    pub identity: Identity,
}

/// Starts a browser that outlives the call, keeping its data in `profile` and its output in `log`.
///
/// A browser that an earlier launch left on that profile is ended first. No other is ever adopted.
pub fn launch(host: &Host, profile: &Path, log: &Path) -> Result<Launched, Error> {
    end_launched(profile);
    let (child, cdp_url) = start(host, profile, log, |exec| Mark::of(profile).on(exec))?;
    Ok(Launched { cdp_url, identity: child.detach() })
}

/// Ends any browser that [`launch`] started on this profile, also one that a killed process left.
pub fn end_launched(profile: &Path) {
    Mark::of(profile).end();
}

/// Starts a browser that ends when the child is dropped.
pub(crate) fn start(
    host: &Host,
    profile: &Path,
    log: &Path,
    own: impl FnOnce(Job) -> Job,
) -> Result<(Child, String), Error> {
    let program = host.find_browser().map_err(Error::Browser)?;
    let cannot =
        |why: &dyn std::fmt::Display| Error::Browser(format!("`{}` did not start: {why}", program.display()));
    fs_err::create_dir_all(profile).map_err(|error| cannot(&error))?;
    workhorse_files::replace_unsynced(log, "").map_err(|error| cannot(&error))?;

    // Chromium overwrites its own environment, so a shell stays as its parent to carry our marks.
    let runner = host.runner.clone().writing([profile]);
    let job = runner.program("/bin/sh", ".").args(["-c", r#""$@"; exit"#, "sh"]).arg(&program).args(FLAGS);
    let job = job.arg(format!("--user-data-dir={}", profile.display()));
    // As root, Chromium refuses to start with its sandbox on.
    let unconfined = rustix::process::geteuid().is_root()
        || host.runner.var("WORKHORSE_BROWSER_SANDBOX").is_some_and(|value| value == "off");
    let job = job.args(unconfined.then_some("--no-sandbox")).arg("about:blank");
    let child = unless_interrupted(own(job).background(log))?.map_err(|why| cannot(&why))?;

    let began = Instant::now();
    loop {
        let is_over = !matches!(child.exit(), Ok(None)) || began.elapsed() > START_TIMEOUT;
        // The port is also in a file in the profile, but a snap keeps that in a `/tmp` of its own.
        let said = log_tail(log, 1000, str::to_owned);
        if let Some(found) = pattern!(r"DevTools listening on ws://([^/\s]+)/").captures(&said) {
            return Ok((child, format!("http://{}", &found[1])));
        }
        pause(Duration::from_millis(25))?;
        if is_over
            && pattern!("No usable sandbox|SUID sandbox helper|Failed to move to new namespace")
                .is_match(&said)
        {
            return Err(cannot(&NO_SANDBOX));
        } else if is_over {
            return Err(cannot(&last_lines(&said, 10)));
        }
    }
}

/// Starts the browser and ends it again, to learn whether it can run here.
pub fn try_out(host: &Host) -> Result<(), Error> {
    let profile = tempfile::tempdir().map_err(|error| Error::Browser(error.to_string()))?;
    start(host, profile.path(), &profile.path().join("browser.log"), |job| job).map(drop)
}
