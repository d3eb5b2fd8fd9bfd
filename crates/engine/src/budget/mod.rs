//! Budgets: what a run may spend before it must ask.

mod amount;
pub(crate) mod question;
mod spending;

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::amount::{Amount, Limit};
use self::question::Reached;
pub(crate) use self::spending::Spending;
use crate::agent::Launch;

/// The bounds on one run. `None` is no bound.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Budget {
    /// In US dollars.
    pub usd: Option<f64>,
    /// In launches of the agent.
    pub turns: Option<u64>,
}

/// The bounds that a process was started with. `None` leaves one as it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BudgetFlags {
    /// In US dollars.
    pub usd: Option<Limit<f64>>,
    /// In launches of the agent.
    pub turns: Option<Limit<u64>>,
}

/// A budget that all of a user's runs share, and that starts afresh each day.
pub trait DailyBudget {
    /// How today stands; `None` if it has no bound. An error keeps the next launch from starting.
    fn today(&self) -> Result<Option<Today>>;

    /// Notes what a launch cost. It is on disk when this returns, and a repeat changes nothing.
    fn charge(&self, launch: &Launch, usd: f64) -> Result<()>;

    /// Raises the bound for the rest of today.
    fn raise(&self, limit: Limit<f64>) -> Result<()>;
}

/// One day of a [`DailyBudget`], in US dollars.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Today {
    /// What all runs have spent.
    pub spent: f64,
    /// What they may spend.
    pub limit: f64,
    /// When the next day begins.
    pub ends_at: Timestamp,
}

/// A run's budget as the journal holds it. This is a stored format.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct BudgetState {
    pub(crate) budget: Budget,
    /// The flags last given.
    pub(crate) flags: BudgetFlags,
    pub(crate) asked: Option<Asked>,
}

/// The open question. There is one for the whole run, however many flows wait on it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Asked {
    /// The question file, from the repository's root.
    pub(crate) gate: PathBuf,
    pub(crate) at: Timestamp,
    pub(crate) reached: Reached,
    pub(crate) question: String,
}

impl BudgetState {
    /// Why the open question would be asked again after this answer in this file, if it would.
    pub(crate) fn fault_in(&self, gate: &Path, answer: &str) -> Option<String> {
        self.asked.as_ref().filter(|asked| gate.ends_with(&asked.gate))?.reached.read(answer).err()
    }

    /// Takes up each flag that differs from the last one given. So running the same command again keeps
    /// what an answer has raised since.
    pub(crate) fn with(mut self, given: BudgetFlags) -> Self {
        fn take<T: Amount>(given: Option<Limit<T>>, last: &mut Option<Limit<T>>, bound: &mut Option<T>) {
            if let Some(limit) = given.filter(|limit| *last != Some(*limit)) {
                (*last, *bound) = (given, limit.bound());
            }
        }
        take(given.usd, &mut self.flags.usd, &mut self.budget.usd);
        take(given.turns, &mut self.flags.turns, &mut self.budget.turns);
        self
    }
}
