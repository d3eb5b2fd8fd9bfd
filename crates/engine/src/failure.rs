//! A workflow's own verdict that the work has failed.

use std::any::Any;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Fails the run: a plain re-run starts over. Any other error only stops it.
pub fn fail<T>(reason: impl Into<String>) -> anyhow::Result<T> {
    Err(Failure::new(reason).into())
}

/// A panic of `culprit`, as an error that stops the run.
pub(crate) fn bug(culprit: &str, panic: &(dyn Any + Send)) -> anyhow::Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
    anyhow::anyhow!("{culprit} has a bug: {}", text.unwrap_or("it panicked"))
}

/// The error that fails a run. It passes up through every caller that does not take it with
/// [`Cx::try_flow`](crate::Cx::try_flow).
///
/// ```
/// # use workhorse_engine::prelude::*;
/// #[node]
/// fn require_green(red: u32) -> Result<()> {
///     ensure!(red == 0, Failure::new("the suite is red").class("tests").artifact("target/junit.xml"));
///     Ok(())
/// }
///
/// assert!(require_green(3).run(&Paths::default()).unwrap_err().is::<Failure>());
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{reason}")]
pub struct Failure {
    /// What went wrong, for the operator.
    pub reason: String,
    /// A word to sort failures by.
    pub class: String,
    /// The files worth looking at.
    pub artifacts: Vec<PathBuf>,
    /// The scope and the state that gave the verdict; the driver fills it in.
    pub(crate) origin: Option<(String, String)>,
}

impl Failure {
    /// A failure of the class `failed`.
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), class: "failed".into(), artifacts: Vec::new(), origin: None }
    }

    /// Sets the class.
    pub fn class(self, class: impl Into<String>) -> Self {
        Self { class: class.into(), ..self }
    }

    /// Adds a file worth looking at.
    pub fn artifact(mut self, path: impl Into<PathBuf>) -> Self {
        self.artifacts.push(path.into());
        self
    }
}
