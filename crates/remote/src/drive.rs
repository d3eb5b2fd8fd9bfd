//! Carrying out an assignment.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Result, ensure};
use workhorse_engine::run::{Phase, Position};

use crate::lease::Claim;
use crate::{Assignment, Lease, Machine, SavedStatus, WorkerPipe};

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
