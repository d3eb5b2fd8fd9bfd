//! Checkpointed state machines that drive a coding agent.
//!
//! A workflow is a [`Registry`] of flows. A **flow** is a struct whose `async` methods are its
//! states. A state only decides: each effect goes through its [`Cx`], which journals the result, so
//! after a crash the state runs again and gets the same answers without repeating the work.
//!
//! ```
//! use workhorse_engine::prelude::*;
//!
//! #[flow]
//! struct Countdown {
//!     /// Where to begin.
//!     #[param(default = 3)]
//!     from: u32,
//!     #[memory]
//!     attempts: u32,
//! }
//!
//! #[flow(output = u32)]
//! impl Countdown {
//!     async fn start(&mut self, _: &mut Cx) -> Next<Self> {
//!         goto!(tick { left: self.from })
//!     }
//!
//!     async fn tick(&mut self, cx: &mut Cx, left: u32) -> Next<Self> {
//!         self.attempts += 1;
//!         match cx.node(one_less(left)).await? {
//!             Some(left) => goto!(tick { left }),
//!             None => done(self.attempts),
//!         }
//!     }
//! }
//!
//! #[node]
//! fn one_less(than: u32) -> Result<Option<u32>> {
//!     Ok(than.checked_sub(1))
//! }
//! ```
//!
//! The attributes are described with what they make: [`Flow`], [`Node`] and [`Turn`]. A workflow
//! needs the [`prelude`] and, for its tests, [`testing`]. It may add to its command's [`doctor`], and
//! leave an [`exhibit`] for the run's report.
//!
//! # What stays the same
//!
//! A later release keeps all that these pages show, and may add to it. What they hide serves the other
//! workhorse crates, which are released together with this one, and may change in any release.

mod command;
#[doc(hidden)]
mod declared;
mod digest;
pub mod doctor;
pub mod exhibit;
mod failure;
mod file_names;
pub mod gate;
mod machine;
mod paths;
mod prompts;
mod registry;
mod reply;
mod store;
pub mod testing;
mod usage;

// For the host, which is the command line and its agents, and for the attributes. A workflow needs none of these.
#[doc(hidden)]
pub mod agent;
#[doc(hidden)]
pub mod budget;
#[doc(hidden)]
pub mod event;
#[doc(hidden)]
pub mod graph;
#[doc(hidden)]
pub mod history;
#[doc(hidden)]
pub mod macro_support;
#[doc(hidden)]
pub mod params;
#[doc(hidden)]
pub mod run;
#[doc(hidden)]
pub mod told;

pub use anyhow::{Context, Error, Result, anyhow, bail, ensure};
pub use include_dir::Dir as PromptDir;
pub use workhorse_macros::{flow, node, turn};

pub use command::{Command, Invocation, Printed};
#[doc(inline)]
pub use event::Labels;
pub use failure::{Failure, fail};
pub use gate::Gate;
#[doc(hidden)]
pub use machine::Answers;
pub use machine::{Ask, Conversation, Cx, Flow, Held, Next, Node, OrParked, Step, Turn, done};
pub use paths::Paths;
pub use prompts::fenced;
pub use registry::Registry;

/// Everything that a workflow's code needs.
pub mod prelude {
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};
    pub use tracing::{info, warn};

    pub use crate::{Context, Cx, Failure, Gate, Labels, Next, Paths, Registry, Result};
    pub use crate::{anyhow, bail, done, ensure, fail, goto};
    pub use workhorse_macros::{flow, node, turn};
}
