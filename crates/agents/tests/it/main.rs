//! Turns through the public API: on real processes, and on a virtual clock.

#![allow(clippy::disallowed_methods, reason = "a test runs programs of its own choice")]
#![expect(clippy::unwrap_used, reason = "a helper reports trouble by failing the test")]

mod recorder;
mod retry;
mod simulation;
mod stand_ins;
mod supervision;
mod virtual_time;
