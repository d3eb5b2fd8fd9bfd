//! What all the flows of a run share, and the bounds on them.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde_json::Value;

use super::Activities;
use super::locks::Locks;
use crate::agent::Agent;
use crate::budget::Spending;
use crate::event::Observer;
use crate::prompts::Prompter;
use crate::store::Store;

/// The operator's bounds on a run.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Limits {
    /// How long the run may last, counted from its first start.
    pub max_runtime: Option<Duration>,
    /// What the operator sets that with, for messages.
    #[doc(hidden)]
    pub max_runtime_setting: &'static str,
    /// How many transitions may pass without progress, in a flow that sets no figure of its own.
    pub max_transitions: u32,
    /// How often a gate file is read. On Linux it is also read as soon as it is saved.
    pub gate_poll: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_runtime: None,
            max_runtime_setting: "`max_runtime`",
            max_transitions: 1000,
            gate_poll: Duration::from_millis(500),
        }
    }
}

/// The error with which a run stops after it was asked to pause.
#[derive(Debug, thiserror::Error)]
#[error("paused between two states")]
pub struct Paused;

pub(crate) type Keep = Box<dyn Fn() -> Result<()>>;
pub(crate) type Swap = Box<dyn Fn(&Value) -> Result<Value>>;

/// What all the flows of a run share.
pub(crate) struct Shared {
    pub(crate) store: RefCell<Store>,
    pub(crate) agent: Rc<dyn Agent>,
    pub(crate) observer: Rc<dyn Observer>,
    pub(crate) prompter: Prompter,
    pub(crate) limits: Limits,
    pub(crate) spending: Spending,
    pub(crate) deadline: Option<Timestamp>,
    pub(crate) dry_run: bool,
    pub(crate) describe_repo: fn(&Path) -> Value,
    pub(crate) head_of: fn(&Path) -> Option<String>,
    pub(crate) build: String,
    pub(crate) keep: Keep,
    pub(crate) workplace: Rc<OnceCell<Arc<dyn super::Workplace>>>,
    pub(crate) activities: Activities,
    pub(crate) swaps: BTreeMap<String, Swap>,
    pub(crate) locks: Rc<Locks>,
    /// The flows that have met an error, and wait for their lanes to stop.
    pub(crate) halting: RefCell<BTreeSet<String>>,
    /// The flows that are to be parked at a shut gate.
    pub(crate) parkable: RefCell<BTreeSet<String>>,
    /// The parked flows whose questions this process has told its watchers of.
    pub(crate) announced: RefCell<BTreeSet<String>>,
    /// A flow waits for its parked ones.
    pub(crate) is_idle: Cell<bool>,
    pub(crate) pause: Cell<bool>,
}

impl Shared {
    /// Whether the run may go on from a point where nothing is in flight.
    pub(crate) fn check_boundary(&self) -> Result<()> {
        ensure!(!self.pause.get(), Paused);
        self.check_deadline()
    }

    pub(crate) fn check_deadline(&self) -> Result<()> {
        let in_time = self.deadline.is_none_or(|deadline| Timestamp::now() < deadline);
        ensure!(
            in_time,
            "the run is past its time limit; raise or unset {} to go on",
            self.limits.max_runtime_setting
        );
        Ok(())
    }

    /// In a dry run, adds to a call's event which kind of stand-in answers it.
    pub(crate) fn with_stub(&self, mut extras: Value, declared: bool) -> Value {
        if self.dry_run {
            extras["stub"] = if declared { "declared" } else { "blank" }.into();
        }
        extras
    }
}
