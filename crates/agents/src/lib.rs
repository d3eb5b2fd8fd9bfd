//! Launches, supervises and recovers coding-agent CLIs.
//!
//! [`Agents`] is the engine's [`Agent`](workhorse_engine::agent::Agent). It has three layers:
//!
//! - the *retry loop* decides what to send next, how long to wait and when to give up;
//! - a [`Launcher`] makes one attempt and classes its [`Outcome`];
//! - a *backend*, one small file for each CLI, knows that CLI's arguments and stream.
//!
//! Nothing here reads the environment or a config file: all of it arrives in [`Settings`].
//!
//! This crate serves `workhorse-cli` alone, and may change in any release.

mod agents;
mod backend;
mod clock;
mod failure;
mod launcher;
mod manual;
mod payer;
mod price;
mod reset;
mod retry;
mod run;
mod script;
mod settings;

pub use agents::{Agents, SetupError, cli_named, known_clis};
pub use backend::belongings;
pub use clock::Clock;
pub use failure::{Class, Failure};
pub use launcher::{Kind, Launcher, Outcome, Request, Watch};
pub use price::{Billing, Price};
pub use settings::{BadVariable, Limits, RetryPolicy, Settings, Tuning, TuningSource};

/// The power tier of a second opinion. Such a turn goes to the first fallback CLI, if there is one.
pub const REVIEW_POWER: &str = "review";
