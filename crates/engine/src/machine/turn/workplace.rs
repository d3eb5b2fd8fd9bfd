//! Taking a turn in a copy of the run's checkout, so that what changes in the checkout meanwhile is not the agent's.

use std::sync::Arc;

use anyhow::Result;

use crate::Cx;
use crate::agent::Task;
use crate::machine::Activity;

/// The host's copy of the checkout that the run was started in.
pub trait Workplace: Send + Sync {
    /// Whether this turn can be taken there.
    fn fits(&self, task: &Task) -> bool;

    /// Brings the copy up to date, which may take minutes, and moves the turn's folders and paths there.
    fn lend(self: Arc<Self>, task: &mut Task) -> Result<Box<dyn Loan>>;
}

/// One turn's use of a [`Workplace`].
pub trait Loan: Send {
    /// A launch is about to start there.
    fn begin(&self);

    /// Makes in the checkout the changes that have been made in the copy. It is safe to repeat.
    fn take_back(&self) -> Result<()>;

    /// An agent's words, with the checkout's paths in place of the copy's.
    fn in_users_terms(&self, text: &str) -> String;
}

impl Cx {
    /// Moves the turn to the host's copy, if there is one that fits.
    pub(super) async fn move_to_copy(&self, mut task: Task) -> Result<(Task, Option<Box<dyn Loan>>)> {
        let workplace = self.run.workplace.get().cloned();
        let Some(workplace) = workplace.filter(|it| self.is_in_first_checkout() && it.fits(&task)) else {
            return Ok((task, None));
        };
        self.tell_activity(Activity::Waiting)?;
        let lend = move || workplace.lend(&mut task).map(|loan| (task, Some(loan)));
        tokio::task::spawn_blocking(lend).await?
    }
}
