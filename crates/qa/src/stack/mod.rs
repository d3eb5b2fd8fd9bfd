//! The app under test. A service that an agent starts dies with its turn, so the workflow owns the stack.

mod manifest;
mod record;

use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use workhorse_process::{Child, redact};

pub use self::manifest::{Manifest, Reuse, Step};
use self::record::Launch;
use crate::host::{Mark, pause, unless_interrupted};
use crate::text::{first_chars, log_tail};
use crate::{Host, Interrupted, http, port};

const PROBE_TIMEOUT: Duration = Duration::from_secs(3);
const PROBE_EVERY: Duration = Duration::from_millis(250);

/// What became of the stack.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "ready")]
pub enum Stack {
    /// There is no manifest, so there is nothing to start.
    #[serde(rename = "skip")]
    Skipped,
    /// It is up.
    #[serde(rename = "yes")]
    Ready {
        /// The run had launched it earlier, and nothing was done to it.
        adopted: bool,
        /// Where it answers.
        entry_url: Option<String>,
        /// The process of `launch`, if that stayed in the foreground.
        pid: Option<u32>,
    },
    /// It is not up, and the processes of `launch` have been ended.
    #[serde(rename = "no")]
    Failed {
        /// `manifest`, `launch`, or a step such as `seed[1]`, counted from 0.
        failed_step: String,
        /// What that step saw.
        error: String,
    },
}

/// Brings up the stack that the manifest at `manifest`, under `root`, describes. `launch` writes to `log`, which
/// should lie outside any `qa/` folder.
pub fn ensure(root: &Path, manifest: &Path, log: &Path, host: &Host) -> Result<Stack, Interrupted> {
    match Manifest::load(root, manifest) {
        Ok(Some(manifest)) => manifest.ensure(log, host),
        Ok(None) => Ok(Stack::Skipped),
        Err(problems) => Ok(Stack::Failed { failed_step: "manifest".to_owned(), error: problems.join("\n") }),
    }
}

/// Ends the processes that any run launched from this manifest, whatever the manifest says now.
pub fn end_launched(root: &Path, manifest: &Path) {
    Mark::of(&crate::spec_dir::resolve(&root.join(manifest))).end();
}

enum Setback {
    At { step: String, error: String },
    Interrupted,
}

impl From<Interrupted> for Setback {
    fn from(_: Interrupted) -> Self {
        Self::Interrupted
    }
}

impl From<std::io::Error> for Setback {
    fn from(error: std::io::Error) -> Self {
        Self::At { step: "launch".to_owned(), error: error.to_string() }
    }
}

impl Manifest {
    /// Adopts the run's own app if `reuse` allows, or else runs `prepare`, `launch`, `seed` and `health`.
    ///
    /// Whatever an earlier `launch` of this manifest left running is ended first, also after a crash. If
    /// another server holds the port then, nothing is started.
    pub fn ensure(&self, log: &Path, host: &Host) -> Result<Stack, Interrupted> {
        let ready = |adopted, pid| Stack::Ready { adopted, entry_url: self.entry_url.clone(), pid };
        if self.adoptable(host)? {
            return Ok(ready(true, None));
        }
        match self.boot(log, host) {
            Ok(launched) => {
                let pid = launched.as_ref().filter(|child| matches!(child.exit(), Ok(None))).map(Child::pid);
                launched.map(Child::detach);
                Ok(ready(false, pid))
            }
            Err(Setback::At { step, error }) => Ok(Stack::Failed { failed_step: step, error }),
            Err(Setback::Interrupted) => Err(Interrupted),
        }
    }

    /// Whether the app answers now, with its identity if it has one.
    pub fn is_serving(&self) -> bool {
        self.entry_url.is_some() && self.probe().is_ok()
    }

    /// Runs any `stop` recipe and ends what `launch` left running. Returns what went wrong, if anything.
    pub fn shut_down(&self, host: &Host) -> Result<Option<String>, Interrupted> {
        let recorded = self.recorded();
        let is_ours = self.launch_record.is_none() || recorded.is_some();
        let step = self.stop.clone().filter(|_| is_ours).map(|run| Step {
            run,
            dir: self.app_cwd.clone(),
            timeout: Duration::from_mins(5),
        });
        let stopped = step.map(|step| step.attempt(host)).transpose();
        Mark::of(&self.source).end();
        let problem = stopped?.and_then(Result::err);
        let lives_on = recorded == Some(Launch::HandedOff) && self.held_port().is_some();
        let forgotten = if lives_on { Ok(()) } else { self.record(None) };
        Ok(problem.or(forgotten.err().map(|error| error.to_string())))
    }

    fn held_port(&self) -> Option<u16> {
        port::held(&self.probed_url()?)
    }

    /// Frees the port of what the run launched earlier. Tells whether the run's own app still holds it, as one
    /// does that was handed off and has no `stop`.
    fn make_way(&self, host: &Host) -> Result<bool, Setback> {
        Mark::of(&self.source).end();
        if self.recorded().is_some() && self.held_port().is_some() {
            self.shut_down(host)?;
        }
        match self.held_port() {
            None => Ok(false),
            Some(_) if self.stop.is_none() && self.recorded() == Some(Launch::HandedOff) => Ok(true),
            Some(held) => {
                self.record(None)?;
                Err(Setback::At { step: "launch".to_owned(), error: port::refusal(held) })
            }
        }
    }

    fn adoptable(&self, host: &Host) -> Result<bool, Interrupted> {
        let is_ours = |how| how == Launch::HandedOff || Mark::of(&self.source).is_running();
        let serving = || self.identity.is_some() && self.recorded().is_some_and(is_ours) && self.is_serving();
        Ok(match (self.reuse, &self.fresh) {
            (Reuse::Always, _) => serving(),
            (Reuse::IfFresh, Some(fresh)) => serving() && fresh.attempt(host)?.is_ok(),
            (Reuse::IfFresh, None) | (Reuse::Never, _) => false,
        })
    }

    fn boot(&self, log: &Path, host: &Host) -> Result<Option<Child>, Setback> {
        let failed = |key: &str, n, error| Setback::At { step: format!("{key}[{n}]"), error };
        let replaces = self.make_way(host)?;
        self.record(Some(if replaces { Launch::HandedOff } else { Launch::Marked }))?;
        for (n, step) in self.prepare.iter().enumerate() {
            step.attempt(host)?.map_err(|error| failed("prepare", n, error))?;
        }
        let launched = self.launch(log, host, replaces)?;
        for (n, step) in self.seed.iter().enumerate() {
            step.attempt(host)?.map_err(|error| failed("seed", n, error))?;
        }
        let deadline = Instant::now() + self.health_timeout;
        for (n, step) in self.health.iter().enumerate() {
            let left = || deadline.saturating_duration_since(Instant::now());
            let mut wait = PROBE_EVERY;
            while let Err(error) =
                (Step { timeout: step.timeout.min(left().max(PROBE_TIMEOUT)), ..step.clone() })
                    .attempt(host)?
            {
                if left().is_zero() {
                    return Err(failed(
                        "health",
                        n,
                        format!("after {} s, {error}", self.health_timeout.as_secs_f64()),
                    ));
                }
                pause(wait.min(left()))?;
                wait = Duration::from_secs(5).min(wait * 2);
            }
        }
        if !Mark::of(&self.source).is_running() {
            self.record(Some(Launch::HandedOff))?;
        }
        Ok(launched)
    }

    /// If it `replaces` an app that still answers, only the end of `launch` shows that the new one is up.
    fn launch(&self, log: &Path, host: &Host, replaces: bool) -> Result<Option<Child>, Setback> {
        let failed = |error| Setback::At { step: "launch".to_owned(), error };
        let start = |recipe: &String| {
            workhorse_files::replace_unsynced(log, "").map_err(|error| failed(error.to_string()))?;
            let exec =
                Mark::of(&self.source).on(host.runner.program("bash", &self.app_cwd).args(["-c", recipe]));
            unless_interrupted(exec.background(log))?
                .map_err(|why| failed(format!("`launch` could not start: {why}")))
        };
        let child = self.launch.as_ref().map(start).transpose()?;
        let with_log = |why: String| match child {
            Some(_) => failed(format!(
                "{why}. The end of `{}`:\n{}",
                log.display(),
                log_tail(log, 15, |text| redact(text).into_owned())
            )),
            None => failed(format!("{why}, and the manifest has no `launch`")),
        };

        let began = Instant::now();
        loop {
            let probed = self.probe();
            let exit =
                child.as_ref().map(Child::exit).transpose().map_err(|error| failed(error.to_string()))?;
            pause(Duration::ZERO)?;
            let waiting_for = match (exit, probed) {
                (Some(Some(exit)), _) if !exit.success() => return Err(with_log(format!("`launch` {exit}"))),
                (_, Err(why)) => why,
                (Some(None), Ok(())) if self.entry_url.is_none() => {
                    "with no `entry_url`, `launch` must exit, and it has not".to_owned()
                }
                (Some(None), Ok(())) if replaces => "the app that was launched earlier still answers, and `launch` has not exited; add a `stop`".to_owned(),
                (_, Ok(())) => return Ok(child),
            };
            if began.elapsed() >= self.boot_timeout {
                return Err(with_log(format!("after {} s, {waiting_for}", self.boot_timeout.as_secs_f64())));
            }
            pause(PROBE_EVERY)?;
        }
    }

    fn probed_url(&self) -> Option<String> {
        let entry = self.entry_url.as_ref()?;
        Some(if self.health_path == "/" { entry.clone() } else { http::below(entry, &self.health_path) })
    }

    /// Passes at once if there is no `entry_url`.
    fn probe(&self) -> Result<(), String> {
        let Some(url) = self.probed_url() else { return Ok(()) };
        let response =
            http::get(&url, PROBE_TIMEOUT).map_err(|why| format!("nothing answers at `{url}` ({why})"))?;
        match &self.identity {
            _ if !(200..400).contains(&response.status) => {
                Err(format!("`{url}` answers with HTTP {}", response.status))
            }
            Some(identity) if !response.body.contains(identity) => Err(format!(
                "`{url}` is serving, but its body lacks the `identity` `{identity}`, so either that is not text from \
                 the page or another app holds the port; the body starts `{}`",
                first_chars(&redact(&response.body), 80)
            )),
            _ => Ok(()),
        }
    }
}

impl Step {
    /// Runs the step; the inner error says how it failed.
    fn attempt(&self, host: &Host) -> Result<Result<(), String>, Interrupted> {
        // A step may start a service, such as a database.
        let exec = host.runner.program("bash", &self.dir).args(["-c", &self.run]).keep_leftovers().merged();
        Ok(match unless_interrupted(exec.keep_last(64 * 1024).run(self.timeout))? {
            Ok(output) if output.success() => Ok(()),
            Ok(output) => Err(format!("`{}` {}\n{}", self.run.trim(), output.exit, output.tail(2000))
                .trim_end()
                .to_owned()),
            Err(why) => Err(format!("`{}` could not start: {why}", self.run.trim())),
        })
    }
}
