//! The thread that talks to the collector.

use std::io;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use http_body_util::Full;
use hyper::Request;
use hyper::body::Bytes;
use hyper::header::CONTENT_TYPE;
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::Connect;
use hyper_util::rt::TokioExecutor;
use tokio::runtime::Runtime;

use super::metrics::Meter;
use super::otlp::{self, Attributes, Message};
use super::{Settings, with_recorder};

/// How often spans and log records are sent.
const BATCH: Duration = Duration::from_secs(1);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// The most that a collector which hangs can add to a run, once, at its end.
const LAST_CALL: Duration = Duration::from_secs(3);

/// Both channels only ever close: one to ask for the last export, the other to say that it is made.
pub(super) struct Exporter {
    running: Sender<()>,
    finished: Receiver<()>,
}

impl Exporter {
    pub(super) fn start(settings: Settings, resource: Attributes) -> io::Result<Self> {
        let mut client = Client::builder(TokioExecutor::new());
        // Nothing polls a kept connection between exports, so its closing would go unseen.
        client.pool_max_idle_per_host(0);
        if settings.endpoint.to_lowercase().starts_with("https") {
            #[expect(deprecated, reason = "it steers to post-quantum key exchange, which ring does not have")]
            let tls = HttpsConnectorBuilder::new().with_native_roots()?.https_only().enable_http1().build();
            Self::spawn(client.build(tls), settings, resource)
        } else {
            Self::spawn(client.build_http(), settings, resource)
        }
    }

    fn spawn<C>(client: Client<C, Full<Bytes>>, settings: Settings, resource: Attributes) -> io::Result<Self>
    where
        C: Connect + Clone + Send + Sync + 'static,
    {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let collector = Collector { runtime, client, settings, resource };
        let ((running, until), (working, finished)) = (channel(), channel());
        std::thread::Builder::new().name("telemetry".into()).spawn(move || {
            collector.feed(&until);
            drop(working);
        })?;
        Ok(Self { running, finished })
    }

    pub(super) fn finish(self) {
        drop(self.running);
        let _ = self.finished.recv_timeout(LAST_CALL);
    }
}

struct Collector<C> {
    runtime: Runtime,
    client: Client<C, Full<Bytes>>,
    settings: Settings,
    resource: Attributes,
}

impl<C: Connect + Clone + Send + Sync + 'static> Collector<C> {
    fn feed(&self, until: &Receiver<()>) {
        let Settings { heartbeat, metrics_every, .. } = self.settings;
        let mut meter = Meter::new();
        let (mut beaten, mut metered) = (None, None);
        loop {
            let is_last =
                until.recv_timeout(BATCH.min(heartbeat).min(metrics_every)) != Err(RecvTimeoutError::Timeout);
            let batches = with_recorder(|run| {
                if is_due(&mut beaten, heartbeat) || is_last {
                    meter.beat(run);
                }
                let is_wanted = is_due(&mut metered, metrics_every) || is_last || meter.has_news(run);
                let metrics = if is_wanted { meter.read(run) } else { Vec::new() };
                [
                    ("metrics", metrics),
                    ("logs", std::mem::take(&mut run.logs)),
                    ("traces", std::mem::take(&mut run.spans)),
                ]
            });
            for (signal, items) in batches.into_iter().flatten().filter(|(_, items)| !items.is_empty()) {
                self.send(signal, items);
            }
            if is_last {
                return;
            }
        }
    }

    fn send(&self, signal: &str, items: Vec<Message>) {
        let request = Request::post(format!("{}/v1/{signal}", self.settings.endpoint))
            .header(CONTENT_TYPE, "application/x-protobuf")
            .body(Full::from(otlp::request(&self.resource, items)));
        let Ok(request) = request else { return };
        let sent = self
            .runtime
            .block_on(async { tokio::time::timeout(REQUEST_TIMEOUT, self.client.request(request)).await });
        match sent {
            Ok(Ok(response)) if response.status().is_success() => {}
            Ok(Ok(response)) => tracing::debug!("the collector answered {} to {signal}", response.status()),
            Ok(Err(error)) => tracing::debug!("the collector did not take {signal}: {error}"),
            Err(_) => tracing::debug!("the collector did not answer in time"),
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
