//! Where telemetry goes, from OpenTelemetry's variables and ours.

use std::time::Duration;

use anyhow::{Context, Result};
use percent_encoding::percent_decode_str;
use ureq::http::{HeaderMap, HeaderName, HeaderValue};
use url::Url;
use workhorse_runs::words::without_credentials;

const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
const USUAL_ENDPOINT: &str = "http://127.0.0.1:8787";
const SHORTEST: Duration = Duration::from_millis(50);

/// Gives the value of an environment variable.
type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// What is sent where, and how often.
#[derive(Clone)]
pub struct Settings {
    /// A signal that has none is not sent.
    pub(super) destinations: Vec<Destination>,
    pub(super) heartbeat: Duration,
    pub(super) metrics_every: Duration,
    pub(super) repo: Option<String>,
    pub(super) branch: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Signal {
    Traces,
    Metrics,
    Logs,
}

/// Where one kind of signal goes.
#[derive(Clone)]
pub struct Destination {
    pub(super) signal: Signal,
    pub(super) url: Url,
    /// They may hold a key, so they are never shown.
    pub(super) headers: HeaderMap,
    /// The endpoint as the operator gave it, less its credentials.
    pub(super) shown: String,
}

impl Settings {
    /// With no interval given, a heartbeat goes every ten seconds, and the metrics with it.
    pub fn new(
        variables: Variables,
        destinations: Vec<Destination>,
        heartbeat: Option<Duration>,
        metrics_every: Option<Duration>,
    ) -> Self {
        let heartbeat = heartbeat.unwrap_or(Duration::from_secs(10));
        Self {
            destinations,
            heartbeat: heartbeat.max(SHORTEST),
            metrics_every: metrics_every.unwrap_or(heartbeat).max(SHORTEST),
            repo: variables("REPO_NAME"),
            branch: variables("REPO_BRANCH"),
        }
    }

    /// Where it all goes, without credentials.
    pub fn shown_endpoints(&self) -> String {
        let mut shown: Vec<&str> = self.destinations.iter().map(|to| &*to.shown).collect();
        shown.sort_unstable();
        shown.dedup();
        shown.join(", ")
    }
}

impl Signal {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Traces => "traces",
            Self::Metrics => "metrics",
            Self::Logs => "logs",
        }
    }
}

impl Destination {
    /// None unless the operator asked for telemetry, with an endpoint or the `switch`: logs must not go to whatever
    /// happens to listen.
    pub fn all(variables: Variables, switch: Option<bool>) -> Result<Vec<Self>> {
        let is_disabled =
            variables("OTEL_SDK_DISABLED").is_some_and(|word| word.eq_ignore_ascii_case("true"));
        if is_disabled || switch == Some(false) {
            return Ok(Vec::new());
        }
        let base = variables(ENDPOINT).or_else(|| switch.map(|_| USUAL_ENDPOINT.into()));
        let of = |signal| Self::read(variables, signal, base.as_deref()).transpose();
        [Signal::Traces, Signal::Metrics, Signal::Logs].into_iter().filter_map(of).collect()
    }

    /// A signal's own endpoint is used as it is, and its own headers replace the common ones.
    fn read(variables: Variables, signal: Signal, base: Option<&str>) -> Result<Option<Self>> {
        let variable = |name: String| Some((variables(&name)?, name));
        let own = |what| variable(format!("OTEL_EXPORTER_OTLP_{}_{what}", signal.name().to_uppercase()));
        let (url, given) = match (own("ENDPOINT"), base) {
            (Some((given, name)), _) => (parse_url(&name, &given)?, given),
            (None, Some(base)) => {
                let mut url = parse_url(ENDPOINT, base)?;
                url.set_path(&format!("{}/v1/{}", url.path().trim_end_matches('/'), signal.name()));
                (url, base.to_owned())
            }
            (None, None) => return Ok(None),
        };
        let headers = match own("HEADERS").or_else(|| variable("OTEL_EXPORTER_OTLP_HEADERS".into())) {
            Some((list, name)) => parse_headers(&list).with_context(|| {
                format!("{name} must be a list such as `api-key=KEY,team=NAME`; correct it or unset it")
            })?,
            None => HeaderMap::new(),
        };
        Ok(Some(Self { signal, url, headers, shown: without_credentials(&given) }))
    }
}

fn parse_url(variable: &str, text: &str) -> Result<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).with_context(|| {
        format!("{variable} must be a URL that starts with http:// or https://; correct it or unset it")
    })
}

/// Pairs of `name=value` between commas, each value percent-encoded.
fn parse_headers(list: &str) -> Option<HeaderMap> {
    let header = |pair: &str| {
        let (name, value) = pair.split_once('=')?;
        let value: Vec<u8> = percent_decode_str(value.trim()).collect();
        Some((HeaderName::try_from(name.trim()).ok()?, HeaderValue::try_from(value).ok()?))
    };
    list.split(',').filter(|pair| !pair.trim().is_empty()).map(header).collect()
}
