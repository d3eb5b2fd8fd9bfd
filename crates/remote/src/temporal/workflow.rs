//! The Temporal workflow of one run: an assignment, a wait, and so on to the end.
//!
//! Its history holds names, times and the operator's answers. These types are stored there.

#![allow(unreachable_pub, reason = "the SDK's macros write public items")]

use std::time::Duration;

use anyhow::ensure;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use temporalio_client::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityOptions, ContinueAsNewOptions, SyncWorkflowContext, WorkflowContext, WorkflowResult,
};

use super::worker::Activities;

const VERSION: u32 = 1;
/// An assignment has no limit of its own, but Temporal wants one.
const LONGEST_ASSIGNMENT: Duration = Duration::from_hours(365 * 24);
const LONGEST_RETRY: Duration = Duration::from_secs(30);

/// What the workflow, and each of its assignments, is given.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Input {
    #[serde(flatten)]
    pub(super) format: Format,
    pub(super) run: String,
    pub(super) repo: String,
    /// How long a worker may be silent before the run goes to another.
    pub(super) worker_timeout_s: u32,
    pub(super) answers: Vec<Answer>,
}

/// An operator's answer, and the id of its question.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Answer {
    #[serde(flatten)]
    pub(super) format: Format,
    pub(super) question: String,
    pub(super) text: String,
}

/// A payload's version, and what a later one adds. A worker passes that on whole, for one that is upgraded.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Format {
    version: u32,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl Format {
    pub(super) fn present() -> Self {
        Self { version: VERSION, unknown: Map::new() }
    }
}

impl Input {
    pub(super) fn check_version(&self) -> anyhow::Result<()> {
        let formats = self.answers.iter().map(|answer| &answer.format);
        let version = formats.fold(self.format.version, |latest, format| latest.max(format.version));
        ensure!(
            version <= VERSION,
            "the assignment has format {version}, and the worker reads up to {VERSION}; upgrade it"
        );
        Ok(())
    }
}

/// How an assignment left the run.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// For an answer, or at most this long.
    Waiting {
        seconds: Option<u64>,
    },
    Stopped,
    Failed,
    Done,
}

#[workflow]
#[derive(Default)]
pub struct SubmittedRun {
    answers: Vec<Answer>,
}

#[workflow_methods]
impl SubmittedRun {
    #[run(name = "workhorse-run")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, mut input: Input) -> WorkflowResult<Outcome> {
        loop {
            input.answers.extend(ctx.state_mut(|run| std::mem::take(&mut run.answers)));
            if ctx.continue_as_new_suggested() {
                ctx.continue_as_new(input.clone(), ContinueAsNewOptions::default())?;
            }
            let options = ActivityOptions::with_start_to_close_timeout(LONGEST_ASSIGNMENT)
                .heartbeat_timeout(Duration::from_secs(input.worker_timeout_s.into()))
                .retry_policy(RetryPolicy::builder().maximum_interval(LONGEST_RETRY).build())
                .build();
            let outcome = ctx.execute_activity(Activities::drive, input.clone(), options).await?;
            input.answers.clear();

            let is_answered = |run: &Self| !run.answers.is_empty();
            match outcome {
                Outcome::Waiting { seconds: None } => ctx.wait_condition(is_answered).await?,
                Outcome::Waiting { seconds: Some(seconds) } => temporalio_sdk::workflows::select! {
                    answered = ctx.wait_condition(is_answered) => answered?,
                    _ = ctx.timer(Duration::from_secs(seconds)) => {}
                },
                Outcome::Stopped | Outcome::Failed | Outcome::Done => return Ok(outcome),
            }
        }
    }

    #[signal]
    pub fn answer(&mut self, _: &mut SyncWorkflowContext<Self>, answer: Answer) {
        self.answers.push(answer);
    }
}
