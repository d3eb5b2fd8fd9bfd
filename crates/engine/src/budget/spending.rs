//! What a process knows of its spending.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;
use tracing::warn;

use super::{Amount, Budget, DailyBudget, Today};
use crate::agent::Launch;

/// What the flows of one process share about spending, besides the journal.
#[derive(Default)]
pub(crate) struct Spending {
    pub(crate) daily: Option<Rc<dyn DailyBudget>>,
    /// Launches that are open. They count as turns, or flows that run at once would overdraw together.
    pub(crate) in_flight: Cell<u64>,
    /// The question that watchers were last told of.
    pub(crate) announced: Cell<Option<Timestamp>>,
    pub(crate) told_to_stop: Cell<bool>,
}

impl Spending {
    pub(crate) fn new(daily: Option<Rc<dyn DailyBudget>>) -> Self {
        Self { daily, ..Self::default() }
    }

    /// Whether money is bounded, so that every launch must have a cost.
    pub(crate) fn counts_money(&self, budget: Budget) -> Result<bool> {
        Ok(self.today()?.is_some() || budget.usd.is_some())
    }

    pub(crate) fn launch_started(&self) {
        self.in_flight.update(|count| count + 1);
    }

    pub(crate) fn launch_ended(&self) {
        self.in_flight.update(|count| count.saturating_sub(1));
    }

    /// Trouble is only a warning: the launch is paid for, and its reply must reach the journal.
    pub(crate) fn charge(&self, launch: &Launch, usd: Option<f64>) {
        if let (Some(daily), Some(usd)) = (&self.daily, usd.filter(|usd| *usd > 0.0))
            && let Err(error) = daily.charge(launch, usd)
        {
            warn!("{} is missing from today's spend: {error:#}", usd.shown());
        }
    }

    pub(crate) fn today(&self) -> Result<Option<Today>> {
        self.daily.as_ref().map_or(Ok(None), |daily| daily.today())
    }
}
