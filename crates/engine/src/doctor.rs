//! What the `doctor` subcommand reports. A workflow adds its own part with [`Registry::checks`](crate::Registry::checks).

use std::fmt::Display;

use anyhow::Result;
use serde::Serialize;

/// One thing that a run needs, and how it stands.
///
/// ```
/// # use workhorse_engine::{Paths, doctor::Check};
/// fn todo_list(at: &Paths) -> Vec<Check> {
///     vec![if at.repo_dir.join("TODO.md").is_file() {
///         Check::ready("list", "TODO.md")
///     } else {
///         Check::blocked("list", "there is no TODO.md; write one, with a line for each job")
///     }]
/// }
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// What was looked at, in a word or two.
    pub subject: &'static str,
    /// How it stands.
    pub status: Status,
    /// What was found and, unless it is ready, what to do next.
    pub detail: String,
}

/// How a [`Check`] stands. There are just these three, which `doctor --json` prints.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// There is nothing to do.
    Ready,
    /// A run works without it, but does less.
    Advice,
    /// It would stop a run.
    Blocked,
}

impl Check {
    /// There is nothing to do.
    pub fn ready(subject: &'static str, detail: impl Display) -> Self {
        Self { subject, status: Status::Ready, detail: detail.to_string() }
    }

    /// A run works without it. Say what it would do less, and the next step.
    pub fn advice(subject: &'static str, detail: impl Display) -> Self {
        Self { subject, status: Status::Advice, detail: detail.to_string() }
    }

    /// It would stop a run. Say the next step. An error is shown with its causes.
    pub fn blocked(subject: &'static str, detail: impl Display) -> Self {
        Self { subject, status: Status::Blocked, detail: format!("{detail:#}") }
    }

    /// What `look` finds. An error would stop a run too, and so is blocked.
    pub fn all(subject: &'static str, look: impl FnOnce() -> Result<Vec<Self>>) -> Vec<Self> {
        look().unwrap_or_else(|error| vec![Self::blocked(subject, error)])
    }
}
