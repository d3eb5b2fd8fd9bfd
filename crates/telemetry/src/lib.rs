//! OpenTelemetry traces, metrics and logs, as OTLP over HTTP with protobuf.
//!
//! The run's thread only notes what happens. A thread of its own sends it, and what the collector
//! does not take is dropped, so a dead collector costs the run nothing.

mod collector;
mod export;
mod metrics;
mod otlp;
mod settings;
mod spans;

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use serde_json::json;
use tracing::{Level, warn};
use workhorse_engine::event::Event;
use workhorse_engine::run::{Ending, Position};

use self::export::Exporter;
pub use self::settings::{Destination, Settings};
use self::spans::Recorder;

/// A static, since log lines come from any thread. `None` while telemetry is off.
static RECORDER: Mutex<Option<Recorder>> = Mutex::new(None);
static EXPORTER: Mutex<Option<Exporter>> = Mutex::new(None);

/// How a process leaves the run, in a dashboard's words.
pub enum Outcome {
    /// The run is done.
    Done,
    /// The run has failed.
    Failed {
        /// The kind of failure.
        class: String,
        /// Its cause.
        reason: String,
    },
    /// It stopped at an error, and can be resumed.
    Aborted,
    /// A signal stopped it.
    Interrupted,
    /// Another process takes it over.
    Reload,
}

impl Outcome {
    /// The one that an ending stands for.
    pub fn of(ending: &Ending) -> Self {
        match ending {
            Ending::Done { .. } => Self::Done,
            Ending::Failed(failure) => {
                Self::Failed { class: failure.class.clone(), reason: failure.reason.clone() }
            }
            Ending::Stopped(_) => Self::Aborted,
        }
    }

    fn word(&self) -> &'static str {
        match self {
            Self::Done => "terminal",
            Self::Failed { .. } => "fail",
            Self::Aborted => "aborted",
            Self::Interrupted => "interrupted",
            Self::Reload => "reload",
        }
    }
}

/// Begins to record this run, and to send what is recorded.
pub fn start(settings: &Settings, run: &Position, run_dir: &Path) {
    let resource = otlp::attributes(json!({
        "service.name": "workhorse",
        "run_id": run.run_id,
        "workflow": run.workflow,
        "run_dir": run_dir.to_string_lossy(),
        "workspace": run.repo_dir.to_string_lossy(),
        "repo": settings.repo,
        "branch": settings.branch,
        "process.pid": run.pid,
        "workhorse.resume_generation": run.generation,
    }));
    *RECORDER.lock().unwrap_or_else(PoisonError::into_inner) = Some(Recorder::new(run));
    match Exporter::start(settings.clone(), resource) {
        Ok(exporter) => *EXPORTER.lock().unwrap_or_else(PoisonError::into_inner) = Some(exporter),
        Err(error) => warn!("the run goes on without telemetry: {error}"),
    }
}

/// Records an event of the flow at `scope`.
pub fn observe(scope: &str, event: &Event) {
    with_recorder(|recorder| recorder.observe(scope, event));
}

/// A log line. `event` also marks it on the span in progress.
pub fn log(level: Level, text: &str, is_activity: bool, event: Option<&str>) {
    with_recorder(|recorder| recorder.log_line(level, text, is_activity, event));
}

/// Ends every span, and gives the collector a moment to take what is left.
pub fn finish(outcome: &Outcome) {
    with_recorder(|recorder| recorder.finish(outcome));
    if let Some(exporter) = EXPORTER.lock().unwrap_or_else(PoisonError::into_inner).take() {
        exporter.finish();
    }
}

fn with_recorder<T>(work: impl FnOnce(&mut Recorder) -> T) -> Option<T> {
    RECORDER.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map(work)
}
