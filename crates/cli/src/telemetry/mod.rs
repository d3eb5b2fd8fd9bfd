//! OpenTelemetry traces, metrics and logs, as OTLP over HTTP with protobuf.
//!
//! The run's thread only notes what happens. A thread of its own sends it, and what the collector
//! does not take is dropped, so a dead collector costs the run nothing.

mod export;
mod metrics;
mod otlp;
mod spans;

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use hyper::Uri;
use serde_json::json;
use tracing::{Level, warn};
use workhorse_engine::event::Event;
use workhorse_engine::run::{Ending, Position};
use workhorse_runs::words::without_credentials;

use self::export::Exporter;
use self::spans::Recorder;
use crate::environment::Environment;

/// A static, since log lines come from any thread. `None` while telemetry is off.
static RECORDER: Mutex<Option<Recorder>> = Mutex::new(None);
static EXPORTER: Mutex<Option<Exporter>> = Mutex::new(None);

#[derive(Debug, Clone)]
pub(crate) struct Settings {
    endpoint: String,
    heartbeat: Duration,
    metrics_every: Duration,
    repo: Option<String>,
    branch: Option<String>,
}

impl Settings {
    /// `None` unless the operator asked for telemetry: logs must not go to whatever happens to listen.
    pub(crate) fn read(env: &Environment) -> Result<Option<Self>> {
        const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
        const SHORTEST: Duration = Duration::from_millis(50);
        if !env.flag("WORKHORSE_OTEL").unwrap_or(env.text(ENDPOINT).is_some()) {
            return Ok(None);
        }
        let endpoint = env.text(ENDPOINT).unwrap_or_else(|| "http://127.0.0.1:8787".into());
        let is_http = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https"));
        endpoint.parse().ok().filter(is_http).with_context(|| {
            format!("{ENDPOINT} must be a URL that starts with http:// or https://; correct it or unset it")
        })?;
        let heartbeat = env.seconds("WORKHORSE_OTEL_HEARTBEAT_S")?.unwrap_or(Duration::from_secs(10));
        let standard = env.parsed("OTEL_METRIC_EXPORT_INTERVAL", "a whole number of milliseconds")?;
        let metrics_every =
            env.seconds("WORKHORSE_OTEL_METRIC_EXPORT_S")?.or(standard.map(Duration::from_millis));
        Ok(Some(Self {
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            heartbeat: heartbeat.max(SHORTEST),
            metrics_every: metrics_every.unwrap_or(heartbeat).max(SHORTEST),
            repo: env.text("REPO_NAME"),
            branch: env.text("REPO_BRANCH"),
        }))
    }

    pub(crate) fn shown_endpoint(&self) -> String {
        without_credentials(&self.endpoint)
    }
}

/// How a process leaves the run, in a dashboard's words.
pub(crate) enum Terminal {
    Done,
    Failed { class: String, reason: String },
    Aborted,
    Interrupted,
    Reload,
}

impl Terminal {
    pub(crate) fn of(ending: &Ending) -> Self {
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

pub(crate) fn start(settings: &Settings, run: &Position, run_dir: &Path) {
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

pub(crate) fn observe(scope: &str, event: &Event) {
    with_recorder(|recorder| recorder.observe(scope, event));
}

/// A log line. `event` also marks it on the span in progress.
pub(crate) fn log(level: Level, text: &str, is_activity: bool, event: Option<&str>) {
    with_recorder(|recorder| recorder.log_line(level, text, is_activity, event));
}

/// Ends every span, and gives the collector a moment to take what is left.
pub(crate) fn finish(terminal: &Terminal) {
    with_recorder(|recorder| recorder.finish(terminal));
    if let Some(exporter) = EXPORTER.lock().unwrap_or_else(PoisonError::into_inner).take() {
        exporter.finish();
    }
}

fn with_recorder<T>(work: impl FnOnce(&mut Recorder) -> T) -> Option<T> {
    RECORDER.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map(work)
}
