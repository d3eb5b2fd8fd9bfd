//! Requests to the collector.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use tracing::{debug, warn};
use ureq::http::header::{CONTENT_TYPE, RETRY_AFTER};
use ureq::http::{Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Error};

use super::settings::{Destination, Signal};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// Before the second and the third try.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
/// The most that a `Retry-After` can ask for.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// The answers that OTLP says are worth another try.
const BUSY: [u16; 4] = [429, 502, 503, 504];

pub(super) struct Collector {
    agent: Agent,
    destinations: Vec<Destination>,
    has_warned: bool,
}

impl Collector {
    pub(super) fn new(destinations: Vec<Destination>) -> Self {
        #[expect(deprecated, reason = "it steers to post-quantum key exchange, which ring does not have")]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .build();
        let config = Agent::config_builder()
            .tls_config(tls)
            .timeout_global(Some(REQUEST_TIMEOUT))
            .http_status_as_error(false)
            // The headers and the logs are for this collector alone.
            .max_redirects(0)
            .proxy(None)
            .build();
        Self { agent: config.into(), destinations, has_warned: false }
    }

    /// Sends one export, or drops it. `pause` waits between tries.
    pub(super) fn send(&mut self, signal: Signal, body: &[u8], pause: impl Fn(Duration)) {
        let Some(to) = self.destinations.iter().find(|to| to.signal == signal) else { return };
        let mut outcome = self.post(to, body);
        for usual in PAUSES {
            let Some(time) = pause_before_retry(&outcome, usual) else { break };
            pause(time);
            outcome = self.post(to, body);
        }
        let refusal = match outcome {
            Ok(response) if response.status().is_success() => return,
            Ok(response) => format!("it answered {}; {}", response.status(), advice(response.status())),
            Err(error) if is_down(&error) => return debug!("the collector is down: {error}"),
            Err(error) => format!("{error}; check its address, and that it takes OTLP over HTTP"),
        };
        if !std::mem::replace(&mut self.has_warned, true) {
            warn!("the collector at {} did not take the run's {}: {refusal}", to.shown, signal.name());
        }
    }

    fn post(&self, to: &Destination, body: &[u8]) -> Result<Response<Body>, Error> {
        let request = self.agent.post(to.url.as_str()).header(CONTENT_TYPE, "application/x-protobuf");
        to.headers.iter().fold(request, |request, (name, value)| request.header(name, value)).send(body)
    }
}

/// `None` if another try would not help. After a timeout the collector may have the export already.
fn pause_before_retry(outcome: &Result<Response<Body>, Error>, usual: Duration) -> Option<Duration> {
    match outcome {
        Ok(response) if BUSY.contains(&response.status().as_u16()) => {
            let asked = response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse().ok());
            Some(asked.map_or(usual, Duration::from_secs).min(LONGEST_PAUSE))
        }
        Ok(_) | Err(Error::Timeout(_)) => None,
        Err(error) => is_down(error).then_some(usual),
    }
}

/// A dashboard that is not running is nothing to warn of. A failure of TLS comes as invalid data.
fn is_down(error: &Error) -> bool {
    match error {
        Error::Io(error) => error.kind() != ErrorKind::InvalidData,
        other => matches!(other, Error::Timeout(_) | Error::ConnectionFailed),
    }
}

fn advice(status: StatusCode) -> &'static str {
    match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "give its key in OTEL_EXPORTER_OTLP_HEADERS",
        _ => "check its address and its log",
    }
}
