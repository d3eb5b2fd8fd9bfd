//! The turn that fixes a record's shape.

use workhorse_engine::prelude::*;
use workhorse_kit::findings::Findings;
use workhorse_kit::repair::{CHAIN, Judgement, RepairLoop, Repaired};

use super::UnitJob;
use super::nodes::check_record;
use crate::shared::paths::SurveyDir;
use crate::shared::record::RecordRules;
use crate::shared::reply::{Reply, explained};

#[turn(prompt = "surveyor/fix-record", reply = Reply<Fixing>, power = "medium", check = explained)]
pub(crate) struct FixRecord<'a> {
    #[serde(flatten)]
    pub job: &'a UnitJob,
    pub record_errors: &'a str,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fixing {
    /// The record now has the right shape.
    #[default]
    Fixed,
    /// There is no record, or nothing in it to work from.
    Unfixable,
}

/// The unit must have a valid record.
#[derive(Serialize, Deserialize)]
pub(super) struct RecordShape {
    pub dir: SurveyDir,
    pub job: UnitJob,
    pub rules: RecordRules,
}

impl RepairLoop for RecordShape {
    type Report = Findings;

    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<Findings>> {
        Ok(cx.node(check_record(&self.dir, &self.job.unit_id, self.rules)).await?.judgement())
    }

    async fn repair(&self, cx: &mut Cx, findings: &Findings, _: Option<&str>) -> Result<Repaired> {
        let turn = FixRecord { job: &self.job, record_errors: &findings.to_string() };
        Ok(cx.turn(turn).chain(CHAIN).await?.repaired())
    }
}
