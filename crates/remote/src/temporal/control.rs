//! Following and steering a submitted run. None of it needs a worker.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use temporalio_client::errors::WorkflowInteractionError;
use temporalio_client::{Client, WorkflowCancelOptions, WorkflowDescribeOptions, WorkflowExecutionStatus};
use temporalio_common::protos::temporal::api::enums::v1::PendingActivityState;
use workhorse_kit::git::Repo;
use workhorse_runs::paths::absolute;
use workhorse_runs::words;

use super::submission::Submission;
use super::workflow::{Answer, Format, SubmittedRun};
use crate::note::Note;
use crate::run_files::unpack;
use crate::saved::SavedRun;
use crate::{Machine, SavedStatus};

/// Temporal takes no large payload.
const LONGEST_ANSWER: usize = 64 * 1024;

/// A submitted run, as it was last saved.
pub struct Submitted<'a> {
    machine: &'a dyn Machine,
    submission: Submission,
    pub(super) dir: PathBuf,
    pub(super) note: Note,
}

/// What Temporal is doing about a run.
pub(super) enum Queue {
    /// Its workflow has ended, or the server has forgotten it.
    Absent,
    /// An assignment waits for a worker. An attempt before it may have ended in this error.
    Queued(Option<String>),
    /// This worker has an assignment.
    Taken(String),
    /// No assignment is due.
    Idle,
}

impl<'a> Submitted<'a> {
    /// Brings the run directory, and the refs under `workhorse/<run>/`, up to the last save.
    pub fn fetch(machine: &'a dyn Machine, dir: &Path) -> Result<Self> {
        let submission = Submission::read(dir)?;
        let saved =
            SavedRun::new(machine, Repo::open(&submission.repo_dir)?, &submission.remote, &submission.run)?;
        let (save, note) = saved.fetch()?;
        // The branches first: once the directory says that the run is done, nothing is fetched again.
        saved.repo.show_branches(&save, &format!("refs/workhorse/{}", submission.run))?;
        unpack(&saved, &save, dir)?;
        Ok(Self { machine, submission, dir: dir.to_owned(), note })
    }

    /// Where a question file of the run would be in this checkout.
    pub(super) fn question_path(&self, gate: &Path) -> PathBuf {
        self.submission.repo_dir.join(gate)
    }

    pub(super) fn queue(&self) -> Result<Queue> {
        self.with_client(async |client| {
            let handle = client.get_workflow_handle::<SubmittedRun>(&self.submission.run);
            let described =
                match self.submission.server.call(handle.describe(WorkflowDescribeOptions::default())).await?
                {
                    Err(WorkflowInteractionError::NotFound(_)) => return Ok(Queue::Absent),
                    described => described?,
                };
            Ok(match described.raw().pending_activities.first() {
                _ if described.status() != WorkflowExecutionStatus::Running => Queue::Absent,
                Some(activity) if activity.state() == PendingActivityState::Started => {
                    Queue::Taken(activity.last_worker_identity.clone())
                }
                Some(activity) => {
                    Queue::Queued(activity.last_failure.as_ref().map(|failure| failure.message.clone()))
                }
                None if described.raw().pending_workflow_task.is_some() => Queue::Queued(None),
                None => Queue::Idle,
            })
        })
    }

    /// Sends an answer to the question in `gate`, or to the only one. Gives what to tell the operator.
    pub fn answer(&self, gate: Option<&Path>, text: &str) -> Result<String> {
        let questions = &self.note.questions;
        let listed =
            || words::joined(questions.iter().map(|asked| Some(format!("`{}`", asked.gate.display()))), ", ");
        let question = match (gate, questions.as_slice()) {
            (_, []) => bail!("the run is not waiting for an answer"),
            (None, [only]) => only,
            (None, _) => bail!("the run has questions in {}; choose one with --gate", listed()),
            (Some(gate), _) => questions
                .iter()
                .find(|asked| self.question_path(&asked.gate) == absolute(gate, self.machine.launch_dir()))
                .with_context(|| format!("the run waits at {}, not at `{}`", listed(), gate.display()))?,
        };
        ensure!(text.len() <= LONGEST_ANSWER, "the answer is longer than {} KiB", LONGEST_ANSWER / 1024);
        ensure!(
            workhorse_process::redact(text) == text,
            "the answer holds a secret, and Temporal would keep it; set it in each worker's environment"
        );
        let answer =
            Answer { format: Format::present(), question: question.id.clone(), text: text.to_owned() };
        self.with_client(async |client| self.submission.answer(client, answer).await)?;
        Ok(format!("Your answer is sent, and {} goes on with the next free worker.", self.submission.run))
    }

    /// Cancels the run's workflow. Gives what to tell the operator.
    pub fn stop(&self) -> Result<String> {
        let name = &self.submission.run;
        ensure!(!matches!(self.queue()?, Queue::Absent), "{name} is not running");
        self.with_client(async |client| {
            let handle = client.get_workflow_handle::<SubmittedRun>(name);
            Ok(self.submission.server.call(handle.cancel(WorkflowCancelOptions::default())).await??)
        })?;
        Ok(format!("{name} is stopping."))
    }

    /// Puts the run in the queue again. Gives what to tell the operator.
    pub fn resume(&self) -> Result<String> {
        let name = &self.submission.run;
        ensure!(!matches!(self.note.status, SavedStatus::Done { .. }), "{name} is done");
        ensure!(
            self.with_client(async |client| self.submission.start(client).await)?,
            "{name} is running already"
        );
        Ok(format!("{name} is in the queue `{}`.", self.submission.server.queue))
    }

    fn with_client<T>(&self, work: impl AsyncFnOnce(&Client) -> Result<T>) -> Result<T> {
        super::runtime()?.block_on(async { work(&self.submission.server.connect(self.machine).await?).await })
    }
}
