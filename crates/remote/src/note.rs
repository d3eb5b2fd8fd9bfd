//! What a saved run says about itself. These types are stored: a change needs a new [`VERSION`].

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use workhorse_engine::params::Params;

const VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Note {
    version: u32,
    pub(crate) job: Job,
    #[serde(rename = "situation")]
    pub(crate) status: SavedStatus,
    /// Who has the run, or last had it.
    pub(crate) holder: Option<Holder>,
    /// What has been asked and not answered.
    pub(crate) questions: Vec<Question>,
    /// Every question file that the run has waited on. They travel even where git ignores them.
    pub(crate) gates: BTreeSet<PathBuf>,
}

/// What was submitted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The workflow's name.
    pub workflow: String,
    /// The run's id.
    pub run_id: String,
    /// A sub-flow to run alone.
    pub flow: Option<String>,
    /// Its params, less those that name a folder of one machine.
    pub params: Params,
    /// The folder that it was submitted in, from the repository's root.
    pub launch_dir: PathBuf,
    /// The URL of the repository's `origin`.
    pub origin: Option<String>,
    /// Further options of `run`, for its first start.
    pub options: Vec<String>,
}

/// What had become of a run when it was saved.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "is")]
pub enum SavedStatus {
    /// No worker has taken it yet.
    Queued,
    /// A worker drove it when it was saved.
    Working,
    /// It goes on at an answer, or at the time.
    Waiting {
        /// When it goes on with no answer.
        until: Option<Timestamp>,
    },
    /// It can go on once its trouble is fixed.
    Stopped {
        /// Why.
        reason: String,
    },
    /// Its flow ended in a failure.
    Failed {
        /// Why.
        reason: String,
    },
    /// Its flow ended well.
    Done {
        /// The flow's output, for people.
        summary: String,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Holder {
    pub(crate) worker: String,
    /// Tells its checkout from any other.
    pub(crate) checkout: String,
    #[serde(rename = "leg")]
    pub(crate) assignment: String,
    pub(crate) issued: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Question {
    pub(crate) id: String,
    /// The question file, from the repository's root.
    pub(crate) gate: PathBuf,
    pub(crate) text: String,
}

impl Note {
    pub(crate) fn new(job: Job) -> Self {
        let (questions, gates) = Default::default();
        Self { version: VERSION, job, status: SavedStatus::Queued, holder: None, questions, gates }
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let Header { version } = serde_json::from_str(text).context("it is not a saved run")?;
        ensure!(
            version <= VERSION,
            "it has format {version}, and this program reads up to {VERSION}; upgrade it"
        );
        serde_json::from_str(text).context("it is damaged")
    }
}
