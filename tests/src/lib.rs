//! The harness of the end-to-end tests, which drive the built commands as a user would.
//!
//! ```ignore
//! let sandbox = Sandbox::new();
//! let script = Script::new().reply("greet", json!({"greeting": "Hello"}));
//! sandbox.command("workhorse-hello-world").script(&script).run().success();
//! assert_eq!(sandbox.repo().run_dir().asked(), ["greet"]);
//! ```
//!
//! `tests/e2e` needs only git and a shell. `tests/real` needs outside programs (see [`real`]) and runs under
//! `cargo xtask test-real`.

#![allow(clippy::disallowed_methods, reason = "a test runs programs of its own choice")]
#![expect(
    clippy::unwrap_used,
    clippy::missing_panics_doc,
    reason = "a harness reports trouble by failing the test"
)]

mod bin;
mod command;
pub mod gitea;
pub mod github;
pub mod host;
mod loopback;
pub mod model;
pub mod night;
pub mod notes;
mod outcome;
pub mod real;
mod repo;
mod run_dir;
mod sandbox;
mod script;
pub mod stored;

pub use bin::{bin, coder_with_temporal, example};
pub use command::{Cmd, Running, wait_until};
pub use loopback::free_port;
pub use outcome::Outcome;
pub use repo::{Repo, demo, fixture};
pub use run_dir::{RunDir, Turn};
pub use rustix::process::Signal;
pub use sandbox::{Process, Sandbox};
pub use script::Script;
pub use serde_json::{Value, json};

/// The manual's examples compile.
#[cfg(doctest)]
#[doc = include_str!("../../docs/writing-a-workflow.md")]
struct WritingAWorkflow;
