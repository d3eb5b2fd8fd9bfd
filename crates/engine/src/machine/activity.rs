//! Telling the host who may be changing the run's checkout.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Shared;
use crate::Cx;

/// What a run is doing in the checkout that it was started in. A host may store it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// Nothing: it is stopped, or waits for a person, a budget, a time, or an agent that works in a copy.
    Waiting,
    /// Its own code is at work.
    Nodes,
    /// An agent is.
    Turn,
}

pub(crate) type OnActivity = Box<dyn Fn(Activity) -> Result<()>>;

/// Who is told, and how much is in flight there.
pub(crate) struct Activities {
    tell: OnActivity,
    nodes: Cell<u32>,
    turns: Cell<u32>,
}

impl Activities {
    pub(crate) fn new(tell: OnActivity) -> Self {
        Self { tell, nodes: Cell::new(0), turns: Cell::new(0) }
    }

    fn count(&self, activity: Activity) -> &Cell<u32> {
        if activity == Activity::Turn { &self.turns } else { &self.nodes }
    }
}

/// A node or a launch in flight.
pub(crate) struct Busy(Rc<Shared>, Activity);

impl Drop for Busy {
    fn drop(&mut self) {
        let count = self.0.activities.count(self.1);
        count.set(count.get() - 1);
    }
}

impl Cx {
    /// Announces a node or a launch, which lasts until the result is dropped.
    pub(crate) fn busy(&self, activity: Activity) -> Result<Option<Busy>> {
        if !self.is_in_first_checkout() {
            return Ok(None);
        }
        let count = self.run.activities.count(activity);
        count.set(count.get() + 1);
        let busy = Busy(self.run.clone(), activity);
        self.tell_activity(activity).map(|()| Some(busy))
    }

    /// Announces what this flow does next, unless another has something in flight.
    pub(crate) fn tell_activity(&self, own: Activity) -> Result<()> {
        let Activities { tell, nodes, turns } = &self.run.activities;
        match (turns.get(), nodes.get()) {
            _ if !self.is_in_first_checkout() => Ok(()),
            (0, 0) => tell(own),
            (0, _) => tell(Activity::Nodes),
            _ => tell(Activity::Turn),
        }
    }

    pub(super) fn is_in_first_checkout(&self) -> bool {
        self.paths.repo_dir == self.run.store.borrow().state.repo_dir()
    }
}
