//! The repair loop: judge, hand the findings to a repair turn, and judge again, within a budget.
//!
//! ```
//! use workhorse_engine::prelude::*;
//! use workhorse_kit::repair::{CHAIN, Judgement, Repair, RepairEnd, RepairLoop, Repaired};
//! # #[node]
//! # fn lint() -> Result<Option<String>> { Ok(None) }
//! # #[turn(prompt = "fix", reply = String)]
//! # struct Fix<'a> { report: &'a str, answer: Option<&'a str> }
//!
//! #[derive(Serialize, Deserialize)]
//! struct Lint;
//!
//! impl RepairLoop for Lint {
//!     type Report = String;
//!
//!     async fn judge(&self, cx: &mut Cx) -> Result<Judgement<String>> {
//!         Ok(cx.node(lint()).await?.into())
//!     }
//!
//!     async fn repair(&self, cx: &mut Cx, report: &String, answer: Option<&str>) -> Result<Repaired> {
//!         cx.turn(Fix { report, answer }).chain(CHAIN).await?;
//!         Ok(Repaired::Tried)
//!     }
//! }
//!
//! async fn is_clean(cx: &mut Cx) -> Result<bool> {
//!     Ok(cx.flow(Repair::new(Lint, 2)).await? == RepairEnd::Passed)
//! }
//! ```

use std::fmt::Display;

use serde::de::DeserializeOwned;
use workhorse_engine::prelude::*;

/// The session chain for a loop's repair turns, so that the second does not rediscover what the first found. It ends
/// with the loop.
pub const CHAIN: &str = "repair";

/// One kind of loop: how its work is judged, and how it is repaired.
#[expect(async_fn_in_trait, reason = "flows run on one thread, so their futures need not be `Send`")]
pub trait RepairLoop: Serialize + DeserializeOwned + 'static {
    /// What a failed judgement hands to the repair turn. Its text is what an operator is shown.
    type Report: Serialize + DeserializeOwned + Display;

    /// Runs the check, or the judging turn.
    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<Self::Report>>;

    /// Takes the repair turn, on [`CHAIN`]. `answer` is the operator's, if one restarted the loop.
    async fn repair(&self, cx: &mut Cx, report: &Self::Report, answer: Option<&str>) -> Result<Repaired>;
}

/// What a judge found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Judgement<R> {
    /// Nothing is wrong.
    Pass,
    /// This is.
    Fail(R),
    /// No repair can help, for this reason.
    Blocked(String),
}

/// No report is a pass.
impl<R> From<Option<R>> for Judgement<R> {
    fn from(report: Option<R>) -> Self {
        report.map_or(Self::Pass, Self::Fail)
    }
}

/// How a repair turn ended. Whether it worked is for the judge to say, so there is no word for that.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Repaired {
    /// It did what it could.
    Tried,
    /// It gives up, for this reason.
    GaveUp(String),
}

/// How a loop ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RepairEnd {
    /// The judge passed the work.
    Passed,
    /// The budget is spent, and these findings stand.
    Spent(String),
    /// The judge or a repair turn gave up, for this reason.
    Blocked(String),
}

/// How many repairs a loop has had. Every loop counts with this, and keeps it in its flow's memory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Attempts(u32);

impl Attempts {
    /// The budget of a loop that a person may have restarted: their answer buys one repair even with no budget.
    pub fn budget(usual: u32, answer: Option<&str>) -> u32 {
        usual.max(answer.is_some().into())
    }

    /// Whether the budget allows another.
    pub fn has_left(self, budget: u32) -> bool {
        self.0 < budget
    }

    /// Counts one, if the budget allows it.
    pub fn take(&mut self, budget: u32) -> bool {
        let allowed = self.has_left(budget);
        self.0 += u32::from(allowed);
        allowed
    }

    /// Counts one that was allowed earlier.
    pub fn count(&mut self) {
        self.0 = self.0.saturating_add(1);
    }

    /// Sets the count so that the budget allows just this many more.
    pub fn leave(&mut self, left: u32, budget: u32) {
        self.0 = budget.saturating_sub(left);
    }

    /// How many there have been.
    pub fn used(self) -> u32 {
        self.0
    }

    /// The label by which a run shows that it is repairing, once it is.
    pub fn labels(self) -> Labels {
        (self.0 > 0).then(|| ("lap", self.0.to_string())).into_iter().collect()
    }
}

impl std::ops::Add for Attempts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

/// Judges, and repairs at most `budget` times.
#[flow]
pub struct Repair<L: RepairLoop> {
    of: L,
    budget: u32,
    /// What an operator said when the last round ended at a question. It buys a repair even with no budget.
    #[param(default)]
    answer: Option<String>,
    #[memory]
    laps: Attempts,
}

#[flow(output = RepairEnd)]
impl<L: RepairLoop> Repair<L> {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let budget = Attempts::budget(self.budget, self.answer.as_deref());
        match self.of.judge(cx).await? {
            Judgement::Pass => done(RepairEnd::Passed),
            Judgement::Blocked(why) => done(RepairEnd::Blocked(why)),
            Judgement::Fail(report) if self.laps.take(budget) => goto!(repair { report }),
            Judgement::Fail(report) => done(RepairEnd::Spent(report.to_string())),
        }
    }

    async fn repair(&mut self, cx: &mut Cx, report: L::Report) -> Next<Self> {
        match self.of.repair(cx, &report, self.answer.as_deref()).await? {
            Repaired::Tried => goto!(start),
            Repaired::GaveUp(why) => done(RepairEnd::Blocked(why)),
        }
    }

    fn labels(&self) -> Labels {
        self.laps.labels()
    }
}
