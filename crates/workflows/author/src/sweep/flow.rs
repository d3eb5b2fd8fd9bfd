use std::num::NonZeroUsize;

use serde::de::DeserializeOwned;
use workhorse_engine::prelude::*;
use workhorse_kit::repair::{Repair, RepairEnd};

use super::nodes::{Outcome, pick_units, settle_units};
use super::turns::RecordShape;
use crate::shared::paths::SurveyDir;
use crate::shared::record::RecordRules;
use crate::shared::survey::Unit;

/// One survey's way to assess a unit.
pub(crate) trait Assessor: Clone + Serialize + DeserializeOwned + 'static {
    const RULES: RecordRules;

    /// Takes the turn that writes the unit's record.
    async fn assess(&self, cx: &mut Cx, unit: &UnitJob) -> Result<Assessed>;
}

/// What an assessment did. What it found is for the record to say.
pub(crate) enum Assessed {
    Recorded,
    /// The unit is too big to read whole.
    TooBig,
}

/// One unit, as prompts know it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct UnitJob {
    pub unit_id: String,
    pub unit_path: String,
    pub unit_kind: String,
    pub record_path: String,
}

/// Works through the inventory a batch at a time, until no unit is pending.
#[flow]
pub(crate) struct Sweep<A: Assessor> {
    dir: SurveyDir,
    assessor: A,
    lanes: NonZeroUsize,
    #[memory]
    progress: String,
}

#[flow(progress("units"))]
impl<A: Assessor> Sweep<A> {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let (units, counts) = cx.node(pick_units(&self.dir, self.lanes.get())).await?;
        self.progress = counts.to_string();
        if units.is_empty() { done(()) } else { goto!(assess { units }) }
    }

    async fn assess(&mut self, cx: &mut Cx, units: Vec<Unit>) -> Next<Self> {
        let flow = |unit: &Unit| SurveyUnit::new(self.dir.clone(), self.assessor.clone(), unit.clone());
        let outcomes =
            cx.each(self.lanes.get(), units.iter().map(|unit| (unit.id.clone(), flow(unit)))).await?;
        let outcomes: Vec<_> = units.into_iter().zip(outcomes).collect();
        cx.node(settle_units(&self.dir, A::RULES, &outcomes)).await?;
        goto!(start)
    }

    fn labels(&self) -> Labels {
        [("progress", self.progress.clone())].into_iter().collect()
    }
}

/// Assesses one unit. It writes that unit's record and nothing else, so that several can run at once.
#[flow]
struct SurveyUnit<A: Assessor> {
    dir: SurveyDir,
    assessor: A,
    unit: Unit,
}

#[flow(output = Outcome)]
impl<A: Assessor> SurveyUnit<A> {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        match self.assessor.assess(cx, &self.job()).await? {
            Assessed::Recorded => goto!(check),
            Assessed::TooBig => done(Outcome::Split),
        }
    }

    async fn check(&mut self, cx: &mut Cx) -> Next<Self> {
        let shape = RecordShape { dir: self.dir.clone(), job: self.job(), rules: A::RULES };
        match cx.flow(Repair::new(shape, 2)).await? {
            RepairEnd::Passed => done(Outcome::Recorded),
            RepairEnd::Spent(why) | RepairEnd::Blocked(why) => done(Outcome::Blocked(why)),
        }
    }

    fn job(&self) -> UnitJob {
        let Unit { id, path, kind, .. } = self.unit.clone();
        UnitJob { record_path: self.dir.record(&id), unit_id: id, unit_path: path, unit_kind: kind }
    }

    fn labels(&self) -> Labels {
        [("work_id", self.unit.id.clone())].into_iter().collect()
    }
}
