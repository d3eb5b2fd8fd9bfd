//! A worker's share of a saved run, from its claim until the run ends or must wait.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// What a worker tells the process that drives a run for it. A worker may outlive an upgrade, so this is a
/// wire format.
#[derive(Serialize, Deserialize)]
pub struct Assignment {
    /// The run's name, `<workflow>-<id>`.
    pub(crate) run: String,
    /// The name of its repository's folder, which shows in prompts and commits.
    pub(crate) repo: String,
    pub(crate) remote: String,
    /// Where this worker keeps its checkouts.
    pub(crate) dir: PathBuf,
    /// The worker's name, for people.
    pub(crate) worker: String,
    /// The same in every attempt at one assignment.
    #[serde(rename = "leg")]
    pub(crate) id: String,
    /// When this attempt was handed out, on the queue's clock. An earlier one cannot take the run from a later.
    pub(crate) issued: Timestamp,
    /// The options of `run` that choose the agent.
    pub agent: Vec<String>,
    /// Operators' answers, each after the id of its question. Only the first to an open question counts.
    #[serde(default)]
    pub(crate) answers: Vec<(String, String)>,
}
