//! The named checks of a manual session.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::{Duration, Instant};

use serde_json::Value;
use workhorse_files::phrase::listed;

use crate::host::pause;
use crate::http;
use crate::plan::NO_CLOUDWATCH;
use crate::run::context::Halt;

/// What a session can assert.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    /// `a` equals `b`.
    FieldEqual,
    /// `actual` equals `expected`.
    HttpStatus,
    /// `url` yields at least one event within `timeout_seconds`.
    EventPresent,
    /// `url` yields exactly one event.
    NoDuplicate,
}

impl Check {
    const ALL: [Self; 4] = [Self::FieldEqual, Self::HttpStatus, Self::EventPresent, Self::NoDuplicate];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::FieldEqual => "field_equal",
            Self::HttpStatus => "http_status",
            Self::EventPresent => "event_present",
            Self::NoDuplicate => "no_duplicate",
        }
    }

    /// Whether it passes, and what it saw.
    pub(super) fn make(self, params: &BTreeMap<String, String>) -> Result<(bool, String), Halt> {
        let need = |key: &str| {
            params.get(key).ok_or_else(|| Halt::Fault(format!("`{}` needs `{key}=…`", self.name())))
        };
        let equal = |one, other| {
            need(one)
                .and_then(|a| need(other).map(|b| (a == b, format!("{one} is `{a}` and {other} is `{b}`"))))
        };
        let count = |passes: fn(usize) -> bool| {
            Ok::<_, Halt>(
                events(need("url")?).map_or_else(|why| (false, why), |n| (passes(n), format!("{n} events"))),
            )
        };
        match self {
            Self::FieldEqual => equal("a", "b"),
            Self::HttpStatus => equal("expected", "actual"),
            Self::NoDuplicate => count(|n| n == 1),
            Self::EventPresent => {
                let seconds = params.get("timeout_seconds").map_or(Ok(10.0), |text| text.parse::<f64>());
                let seconds =
                    seconds.map_err(|_| Halt::Fault("`timeout_seconds` must be a number".to_owned()))?;
                let began = Instant::now();
                loop {
                    let (passed, seen) = count(|n| n > 0)?;
                    if passed || seconds.is_nan() || began.elapsed().as_secs_f64() >= seconds {
                        return Ok((passed, seen));
                    }
                    pause(Duration::from_millis(500))?;
                }
            }
        }
    }
}

/// The length of the array that `url` serves, bare or under `events`.
fn events(url: &str) -> Result<usize, String> {
    let response =
        http::get(url, Duration::from_secs(5)).map_err(|why| format!("`{url}` did not answer: {why}"))?;
    let json: Value = serde_json::from_str(&response.body).unwrap_or_default();
    let events =
        json.get("events").unwrap_or(&json).as_array().filter(|_| (200..300).contains(&response.status));
    events
        .map(Vec::len)
        .ok_or_else(|| format!("`{url}` answered {} without an array of events", response.status))
}

impl FromStr for Check {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if name.starts_with("cloudwatch_") {
            return Err(NO_CLOUDWATCH.to_owned());
        }
        let known = Self::ALL.into_iter().find(|check| check.name() == name);
        known.ok_or_else(|| format!("use one of {}", listed(Self::ALL.map(Self::name))))
    }
}
