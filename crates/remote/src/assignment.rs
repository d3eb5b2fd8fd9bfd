//! A worker's share of a saved run, from its claim until the run ends or must wait.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use workhorse_engine::run::{Phase, Position};

use crate::lease::Claim;
use crate::{Lease, Machine, SavedStatus, WorkerPipe};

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

impl Assignment {
    /// Claims the run, has `drive` go on with it if it is unfinished, and saves what came of that.
    ///
    /// An error means that the assignment is to be tried again, here or elsewhere.
    pub fn carry_out(
        &self,
        machine: &dyn Machine,
        our_workflow: &str,
        pipe: &WorkerPipe,
        drive: impl FnOnce(&Rc<RefCell<Lease>>) -> Result<SavedStatus>,
    ) -> Result<SavedStatus> {
        let mut lease = match Lease::claim(machine, self, pipe)? {
            Claim::Settled(status) => return Ok(status),
            Claim::Leased(lease) => *lease,
        };
        let workflow = &lease.job().workflow;
        ensure!(workflow == our_workflow, "`{}` is a run of `{workflow}`; give each its own queue", self.run);
        lease.deliver(&self.answers)?;

        // A crash may have come between the run's end and its last save.
        let status = match Position::read(lease.run_dir()).ok().flatten().map(|run| run.phase) {
            Some(Phase::Done) => Some(SavedStatus::Done { summary: String::new() }),
            Some(Phase::Failed(reason)) if lease.follows_a_crash => Some(SavedStatus::Failed { reason }),
            _ => None,
        };
        let lease = Rc::new(RefCell::new(lease));
        let status = status.map_or_else(|| drive(&lease), Ok)?;
        let status = lease.borrow_mut().release(status);
        workhorse_process::end_all();
        lease.borrow().tidy();
        status
    }
}
