//! A headless Chromium, driven over the Chrome `DevTools` protocol with blocking calls.
//!
//! [`launch`] starts one, and a [`Page`] is one of its tabs. Elements are found as a user of assistive technology
//! finds them: by role and name in the browser's own accessibility tree.

mod act;
mod link;
mod locate;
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
use crate::text::log_tail;
use crate::{Host, Interrupted};

const START_TIMEOUT: Duration = Duration::from_mins(1);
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
    let (program, port_file) =
        (host.find_browser().map_err(Error::Browser)?, profile.join("DevToolsActivePort"));
    let cannot =
        |why: &dyn std::fmt::Display| Error::Browser(format!("`{}` did not start: {why}", program.display()));
    for file in [port_file.as_path(), log] {
        workhorse_files::replace_unsynced(file, "").map_err(|error| cannot(&error))?;
    }

    // Chromium overwrites its own environment, so a shell stays as its parent to carry our marks.
    let exec =
        host.runner.program("/bin/sh", ".").args(["-c", r#""$@"; exit"#, "sh"]).arg(&program).args(FLAGS);
    let exec = exec.arg(format!("--user-data-dir={}", profile.display()));
    // As root, Chromium refuses to start with its sandbox on.
    let exec = exec.args(rustix::process::geteuid().is_root().then_some("--no-sandbox")).arg("about:blank");
    let child = unless_interrupted(own(exec).background(log))?.map_err(|why| cannot(&why))?;

    let began = Instant::now();
    loop {
        let written = fs_err::read_to_string(&port_file).unwrap_or_default();
        if let Some(port) = written.split_once('\n').and_then(|(port, _)| port.parse::<u16>().ok()) {
            return Ok((child, format!("http://127.0.0.1:{port}")));
        }
        pause(Duration::from_millis(50))?;
        if !matches!(child.exit(), Ok(None)) || began.elapsed() > START_TIMEOUT {
            return Err(cannot(&log_tail(log, 10, str::to_owned)));
        }
    }
}
