//! Child processes with time limits, bounded output and secrets.
//!
//! A [`Runner`] starts code that is not ours, and [`Exec`] a program that we trust. Either waits for
//! the command, or leaves it running and gives an [`Identity`] by which even a later process can end it.
//!
//! Every child leads a session
//! of its own, so it cannot prompt on the terminal, and carries a marker in its environment, so
//! that its descendants are found after they are orphaned.
//!
//! ```
//! use std::time::Duration;
//! use workhorse_process::Exec;
//!
//! let output = Exec::shell("tr a-z A-Z").stdin("hi").timeout(Duration::from_mins(1)).run()?;
//! assert!(output.success());
//! assert_eq!(output.stdout.text(), "HI");
//! # Ok::<(), workhorse_process::Error>(())
//! ```

mod child;
mod environment;
mod error;
mod exec;
mod exported;
mod os;
mod output;
mod pump;
mod quote;
mod redact;
mod runner;
mod sandbox;
mod secret;
mod tree;

pub use child::{Child, is_stopping};
pub use error::Error;
pub use exec::{Exec, find_program};
pub use output::{Captured, Exit, Output};
pub use quote::shell_word;
pub use redact::redact;
pub use runner::{Job, Runner};
pub use secret::Secret;
pub use tree::Identity;

// For the other workhorse crates. These may change in any release.
#[doc(hidden)]
pub use {
    child::{Pipes, end_all, kill_all, tidying_up},
    environment::secrets_in,
    exported::{export, export_marker},
    os::{Changes, Saves},
    redact::Redactor,
    sandbox::{Allowed, Belongings, Denials, Sandbox},
    tree::GRACE,
};
