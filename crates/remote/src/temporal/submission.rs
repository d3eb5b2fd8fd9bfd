//! `submitted.json`: where a submitted run is, kept in the run directory that follows it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use temporalio_client::errors::WorkflowStartError;
use temporalio_client::{Client, WorkflowStartOptions};
use workhorse_files::{MIB, json, read_text};
use workhorse_runs::SUBMISSION;

use super::server::Server;
use super::workflow::{Answer, Format, Input, SubmittedRun};

pub(super) const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Submission {
    pub(super) version: u32,
    /// The run's name, which is also its workflow's id.
    pub(super) run: String,
    /// The repository that it was submitted from.
    pub(super) repo_dir: PathBuf,
    pub(super) remote: String,
    pub(super) server: Server,
    pub(super) worker_timeout_s: u32,
}

impl Submission {
    pub(super) fn read(dir: &Path) -> Result<Self> {
        let path = dir.join(SUBMISSION);
        let submission: Self = json::from_str(&read_text(&path, MIB)?)
            .with_context(|| format!("`{}` is damaged; submit the run again to fix it", path.display()))?;
        ensure!(
            submission.version <= VERSION,
            "`{}` is of a later version; upgrade this program",
            path.display()
        );
        Ok(submission)
    }

    pub(super) fn write(&self, dir: &Path) -> Result<()> {
        workhorse_runs::private::create_dir(dir)?;
        workhorse_files::replace(&dir.join(".gitignore"), "*\n")?;
        Ok(workhorse_files::replace(&dir.join(SUBMISSION), json::to_string(self)?)?)
    }

    /// Puts the run in the queue. `false` if it is there already.
    pub(super) async fn start(&self, client: &Client) -> Result<bool> {
        match self.server.call(client.start_workflow(SubmittedRun::run, self.input(), self.options())).await?
        {
            Ok(_) => Ok(true),
            Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(false),
            Err(error) => Err(self.refused(error)),
        }
    }

    /// Sends an answer, and puts the run in the queue if it was stopped.
    pub(super) async fn answer(&self, client: &Client, answer: Answer) -> Result<()> {
        let (run, signal) = (SubmittedRun::run, SubmittedRun::answer);
        let sent = client.signal_with_start_workflow(run, self.input(), signal, answer, self.options());
        self.server.call(sent).await?.map(drop).map_err(|error| self.refused(error))
    }

    fn refused(&self, error: WorkflowStartError) -> anyhow::Error {
        let why = match error {
            WorkflowStartError::Rpc(status) => status.message().to_owned(),
            other => other.to_string(),
        };
        anyhow::anyhow!("Temporal at `{}` did not take the run: {why}", self.server.address)
    }

    fn input(&self) -> Input {
        Input {
            format: Format::present(),
            run: self.run.clone(),
            repo: self.repo_dir.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            worker_timeout_s: self.worker_timeout_s,
            answers: Vec::new(),
        }
    }

    fn options(&self) -> WorkflowStartOptions {
        WorkflowStartOptions::new(self.server.queue.clone(), self.run.clone()).build()
    }
}
