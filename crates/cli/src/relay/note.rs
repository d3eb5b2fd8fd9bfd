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
    pub(crate) situation: Situation,
    /// Who has the run, or last had it.
    pub(crate) holder: Option<Holder>,
    /// What has been asked and not answered.
    pub(crate) questions: Vec<Question>,
    /// Every gate file that the run has waited at. They travel even where git ignores them.
    pub(super) gates: BTreeSet<PathBuf>,
}

/// What was submitted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) workflow: String,
    pub(crate) run_id: String,
    pub(crate) flow: Option<String>,
    pub(crate) params: Params,
    /// The folder that it was submitted in, from the repository's root.
    pub(crate) launch_dir: PathBuf,
    /// The URL of the repository's `origin`.
    pub(crate) origin: Option<String>,
    /// Further options of `run`, for its first start.
    pub(crate) options: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "is")]
pub(crate) enum Situation {
    /// No worker has taken it yet.
    Queued,
    /// A worker drove it when it was saved.
    Working,
    /// It goes on at an answer, or at the time.
    Waiting {
        until: Option<Timestamp>,
    },
    Stopped {
        reason: String,
    },
    Failed {
        reason: String,
    },
    Done {
        summary: String,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Holder {
    pub(crate) worker: String,
    /// Tells its checkout from any other.
    pub(super) checkout: String,
    pub(super) leg: String,
    pub(super) issued: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Question {
    pub(crate) id: String,
    /// The gate file, from the repository's root.
    pub(crate) gate: PathBuf,
    pub(crate) text: String,
}

impl Note {
    pub(super) fn new(job: Job) -> Self {
        let (questions, gates) = Default::default();
        Self { version: VERSION, job, situation: Situation::Queued, holder: None, questions, gates }
    }

    pub(super) fn parse(text: &str) -> Result<Self> {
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
