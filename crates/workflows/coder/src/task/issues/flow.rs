use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};

use workhorse_engine::prelude::*;

use super::lane::{Errand, IssueLane};
use super::nodes::{Source, find_issues};
use crate::task::summary::{Outcome, Summary};

/// The key of the lane that only waits, so that the next look is not held up by the work.
const PAUSE: &str = "pause";

/// Gives each issue a lane, and takes what comes of them.
#[flow]
pub(crate) struct Issues {
    source: Source,
    on: String,
    lanes: NonZeroUsize,
    poll_seconds: NonZeroU32,

    /// The seat of each issue that is under way. Those that share one take turns.
    #[memory]
    seats: BTreeMap<String, usize>,
    /// A watch has no end to keep them for.
    #[memory]
    outcomes: Vec<Outcome>,
    #[memory]
    ended: u64,
}

#[flow(output = Summary, progress("ended"))]
impl Issues {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        for number in cx.node(find_issues(&self.source)).await? {
            if !self.seats.contains_key(&number.to_string()) {
                let seat = self.emptiest_seat();
                cx.spawn(&number.to_string(), &self.lane(Errand::Take { number, seat }))?;
                self.seats.insert(number.to_string(), seat);
            }
        }
        if let Some(label) = self.source.watched() {
            if self.seats.is_empty() {
                cx.activity(format!("watching for issues with the label `{label}`"));
            }
            cx.spawn(PAUSE, &self.lane(Errand::Pause))?;
        }
        goto!(collect)
    }

    async fn collect(&mut self, cx: &mut Cx) -> Next<Self> {
        let Some((key, outcome)) = cx.next_lane::<IssueLane>().await? else {
            return done(Summary(self.outcomes.clone()));
        };
        self.ended += 1;
        if key == PAUSE {
            return goto!(start);
        }
        self.seats.remove(&key);
        match outcome {
            Some(outcome) if self.source.watched().is_some() => info!("#{key}: {outcome}"),
            outcome => self.outcomes.extend(outcome),
        }
        goto!(collect)
    }

    fn emptiest_seat(&self) -> usize {
        let seats = 0..self.lanes.get().min(self.seats.len() + 1);
        seats.min_by_key(|seat| self.seats.values().filter(|it| *it == seat).count()).unwrap_or_default()
    }

    fn lane(&self, errand: Errand) -> IssueLane {
        IssueLane::new(errand, self.source.label().map(str::to_owned), self.on.clone(), self.poll_seconds)
    }
}
