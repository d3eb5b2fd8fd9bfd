//! Figures as the page shows them.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use workhorse_engine::agent::Usage;
use workhorse_engine::budget::Amount;

use crate::words;

/// A share of a width, from 0 to 1.
pub(super) struct Percent(pub(super) f64);

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.2}%", if self.0.is_finite() { self.0.clamp(0.0, 1.0) * 100.0 } else { 0.0 })
    }
}

pub(super) fn length(time: Duration) -> String {
    match time.as_millis() {
        0..100 => format!("{}ms", time.as_millis()),
        100..10_000 => format!("{:.1}s", time.as_secs_f64()),
        _ => words::span(time),
    }
}

pub(super) fn date(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S %Z").to_string()
}

pub(super) fn dollars(usage: &Usage) -> Option<String> {
    usage.total_cost_usd.map(Amount::shown)
}

/// Such as `12,345`.
pub(super) fn thousands(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
}
