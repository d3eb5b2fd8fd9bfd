use std::time::Duration;

use jiff::Timestamp;
use workhorse_engine::agent::LocalBoxFuture;

/// The time that waits are measured by. A simulation brings its own.
pub trait Clock {
    /// The time now.
    fn now(&self) -> Timestamp;

    /// Returns once [`now`](Self::now) has reached `time`.
    fn sleep_until(&self, time: Timestamp) -> LocalBoxFuture<'_, ()>;
}

/// The real time of day.
pub(crate) struct WallClock;

impl Clock for WallClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn sleep_until(&self, time: Timestamp) -> LocalBoxFuture<'_, ()> {
        Box::pin(async move {
            // Timers stand still while a laptop is suspended, so no one sleep is long.
            while self.now() < time {
                tokio::time::sleep(between(self.now(), time).min(Duration::from_secs(5))).await;
            }
        })
    }
}

/// The time from `start` to `end`; zero if `end` is the earlier.
pub(crate) fn between(start: Timestamp, end: Timestamp) -> Duration {
    start.duration_until(end).try_into().unwrap_or_default()
}

pub(crate) fn after(start: Timestamp, wait: Duration) -> Timestamp {
    start.checked_add(wait).unwrap_or(Timestamp::MAX)
}
