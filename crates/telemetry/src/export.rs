//! The thread that talks to the collector.

use std::io;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use super::collector::Collector;
use super::metrics::Meter;
use super::otlp::{self, Attributes};
use super::settings::Signal;
use super::{Settings, with_recorder};

/// How often spans and log records are sent.
const BATCH: Duration = Duration::from_secs(1);
/// The most that a collector which hangs can add to a run, once, at its end.
const LAST_CALL: Duration = Duration::from_secs(3);

/// Both channels only ever close: one to ask for the last export, the other to say that it is made.
pub(super) struct Exporter {
    running: Sender<()>,
    finished: Receiver<()>,
}

impl Exporter {
    pub(super) fn start(settings: Settings, resource: Attributes) -> io::Result<Self> {
        let ((running, until), (working, finished)) = (channel(), channel());
        std::thread::Builder::new().name("telemetry".into()).spawn(move || {
            feed(settings, &resource, &until);
            drop(working);
        })?;
        Ok(Self { running, finished })
    }

    pub(super) fn finish(self) {
        drop(self.running);
        let _ = self.finished.recv_timeout(LAST_CALL);
    }
}

fn feed(settings: Settings, resource: &Attributes, until: &Receiver<()>) {
    let Settings { destinations, heartbeat, metrics_every, .. } = settings;
    let (mut collector, mut meter) = (Collector::new(destinations), Meter::new());
    let (mut beaten, mut metered) = (None, None);
    // Every wait ends with the run.
    let ends_within = |time| until.recv_timeout(time) != Err(RecvTimeoutError::Timeout);
    loop {
        let is_last = ends_within(BATCH.min(heartbeat).min(metrics_every));
        let batches = with_recorder(|run| {
            if is_due(&mut beaten, heartbeat) || is_last {
                meter.beat(run);
            }
            let is_wanted = is_due(&mut metered, metrics_every) || is_last || meter.has_news(run);
            let metrics = if is_wanted { meter.read(run) } else { Vec::new() };
            (metrics, std::mem::take(&mut run.logs), std::mem::take(&mut run.spans))
        });
        let (metrics, logs, spans) = batches.unwrap_or_default();
        let exports = [
            (!metrics.is_empty()).then(|| (Signal::Metrics, otlp::metrics(resource, metrics))),
            (!logs.is_empty()).then(|| (Signal::Logs, otlp::logs(resource, logs))),
            (!spans.is_empty()).then(|| (Signal::Traces, otlp::traces(resource, spans))),
        ];
        for (signal, body) in exports.into_iter().flatten() {
            collector.send(signal, &body, |time| _ = ends_within(time));
        }
        if is_last {
            return;
        }
    }
}

/// Whether `every` has passed since `last`, which then becomes now.
fn is_due(last: &mut Option<Instant>, every: Duration) -> bool {
    let is_due = last.is_none_or(|last| last.elapsed() >= every);
    if is_due {
        *last = Some(Instant::now());
    }
    is_due
}
