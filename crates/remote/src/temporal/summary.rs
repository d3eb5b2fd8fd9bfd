//! The summary of a submitted run: the remote says how far it is, and Temporal who has it.

use std::path::Path;

use anyhow::Result;
use tracing::warn;
use workhorse_engine::history::History;
use workhorse_engine::run::{Phase, Position};
use workhorse_runs::{Question, Status, Summary, words};

use super::control::{Queue, Submitted};
use crate::{Machine, SavedStatus};

/// The row of `status` for the run that `dir` follows.
pub fn summary(machine: &dyn Machine, dir: &Path) -> Summary {
    let row = match Position::read(dir) {
        // It will not change again, and its ref may be gone.
        Ok(Some(run)) if run.phase == Phase::Done => Ok(Summary::of(dir, &run, &History::read(dir, false))),
        _ => Submitted::fetch(machine, dir).and_then(|run| run.summary()),
    };
    Summary { submitted: true, ..row.unwrap_or_else(|error| Summary::damaged(dir, &error)) }
}

impl Submitted<'_> {
    fn summary(&self) -> Result<Summary> {
        let (dir, note) = (&self.dir, &self.note);
        let mut row = match Position::read(dir)? {
            Some(run) => Summary::of(dir, &run, &History::read(dir, false)),
            None => Summary { workflow: Some(note.job.workflow.clone()), ..Summary::unread(dir) },
        };
        let queue = self.queue().inspect_err(|error| warn!("{} is shown as last saved: {error:#}", row.name));
        (row.status, row.reason, row.worker) = match (&note.status, queue.ok()) {
            (SavedStatus::Done { .. }, _) => (Status::Done, None, None),
            (_, Some(Queue::Taken(worker))) => (Status::Live, None, Some(worker)),
            (_, Some(Queue::Queued(error))) => (Status::Queued, error, None),
            (SavedStatus::Failed { reason }, _) => (Status::Failed, Some(reason.clone()), None),
            (SavedStatus::Stopped { reason }, _) => (Status::Stopped, Some(reason.clone()), None),
            (_, Some(Queue::Absent)) => (Status::Stopped, Some("it is not in Temporal's queue".into()), None),
            (SavedStatus::Queued, _) => (Status::Queued, None, None),
            (SavedStatus::Working, _) => {
                (Status::Live, None, note.holder.as_ref().map(|it| it.worker.clone()))
            }
            (SavedStatus::Waiting { .. }, _) => (Status::Waiting, None, None),
        };
        if let (Status::Waiting, SavedStatus::Waiting { until }) = (row.status, &note.status) {
            for stage in &mut row.stages {
                stage.waiting_for = Some(until.map_or_else(|| "your answer".into(), words::clock));
            }
        }
        // While an assignment is due, a question may have its answer on the way.
        let open = note.questions.iter().filter(|_| matches!(row.status, Status::Waiting | Status::Stopped));
        row.questions = open
            .map(|asked| Question {
                path: self.question_path(&asked.gate).to_string_lossy().into_owned(),
                work_id: None,
                text: asked.text.clone(),
            })
            .collect();
        Ok(row)
    }
}
