//! Turns through the public API: on real processes, and on a virtual clock.

#![expect(clippy::unwrap_used, reason = "a helper reports trouble by failing the test")]

mod desk;
mod ladder;
mod simulation;
mod stand_ins;
mod supervision;
mod virtual_time;
