//! The surveyor's turns, and the loops around them.

use workhorse_engine::prelude::*;
use workhorse_kit::findings::Findings;
use workhorse_kit::gate::{Authority, Block, Resolution, Resolver};
use workhorse_kit::repair::{CHAIN, Judgement, RepairLoop, Repaired};

use super::nodes::freeze_units;
use super::partition::check_partition;
use crate::shared::gate::RESOLVER_TURNS;
use crate::shared::paths::{Layout, SurveyDir};
use crate::shared::record::RecordRules;
use crate::shared::reply::{Reply, Work, explained};
use crate::sweep::{Assessed, Assessor, UnitJob};

/// One survey, as prompts know it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct SurveyJob {
    rubric: String,
    pub(super) backlog: String,
    pub(super) survey_dir: SurveyDir,
    pub(super) context_path: String,
    rules_path: String,
    inventory: String,
    findings_dir: String,
    partition_path: String,
}

impl SurveyJob {
    pub(crate) fn new(layout: &Layout, rubric: String) -> Self {
        let dir = SurveyDir::from(layout.survey_dir.as_str());
        Self {
            rubric,
            backlog: layout.backlog.clone(),
            context_path: dir.gate(),
            rules_path: dir.rules(),
            inventory: dir.inventory(),
            findings_dir: dir.records(),
            partition_path: dir.partition(),
            survey_dir: dir,
        }
    }
}

#[turn(prompt = "surveyor/plan-units", reply = Reply<Work>, power = "high", check = explained, stub = Reply::default())]
pub(crate) struct PlanUnits<'a> {
    #[serde(flatten)]
    pub job: &'a SurveyJob,
    pub plan_errors: &'a str,
}

/// The rules must expand to an inventory.
#[derive(Serialize, Deserialize)]
pub(super) struct Planning(pub SurveyJob);

impl RepairLoop for Planning {
    type Report = Findings;

    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<Findings>> {
        Ok(cx.node(freeze_units(&self.0.survey_dir)).await?.judgement())
    }

    async fn repair(&self, cx: &mut Cx, findings: &Findings, _: Option<&str>) -> Result<Repaired> {
        let turn = PlanUnits { job: &self.0, plan_errors: &findings.to_string() };
        Ok(cx.turn(turn).chain(CHAIN).await?.repaired())
    }
}

#[turn(prompt = "surveyor/assess-unit", reply = Reply<Assessment>, power = "medium")]
pub(crate) struct AssessUnit<'a> {
    #[serde(flatten)]
    pub job: &'a SurveyJob,
    #[serde(flatten)]
    pub unit: &'a UnitJob,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Assessment {
    /// The record has one finding or more.
    Assessed,
    /// The record has none.
    #[default]
    Clean,
    /// The unit is a folder that is too big to read whole, and you wrote no record.
    Split,
    /// The record says what kept you from judging it.
    Blocked,
}

impl Assessor for SurveyJob {
    const RULES: RecordRules = RecordRules::AnyFindings;

    async fn assess(&self, cx: &mut Cx, unit: &UnitJob) -> Result<Assessed> {
        Ok(match cx.turn(AssessUnit { job: self, unit }).await?.status {
            Assessment::Split => Assessed::TooBig,
            Assessment::Assessed | Assessment::Clean | Assessment::Blocked => Assessed::Recorded,
        })
    }
}

#[turn(prompt = "surveyor/partition-findings", reply = Reply<Work>, power = "high", check = explained)]
pub(crate) struct PartitionFindings<'a> {
    #[serde(flatten)]
    pub job: &'a SurveyJob,
    pub partition_errors: &'a str,
}

/// The clusters must hold every unit that has a finding.
#[derive(Serialize, Deserialize)]
pub(super) struct Partitioning(pub SurveyJob);

impl RepairLoop for Partitioning {
    type Report = Findings;

    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<Findings>> {
        Ok(cx.node(check_partition(&self.0.survey_dir)).await?.judgement())
    }

    async fn repair(&self, cx: &mut Cx, findings: &Findings, _: Option<&str>) -> Result<Repaired> {
        let turn = PartitionFindings { job: &self.0, partition_errors: &findings.to_string() };
        Ok(cx.turn(turn).chain(CHAIN).await?.repaired())
    }
}

#[turn(prompt = "surveyor/resolve-operator", reply = Resolution, power = "high")]
pub(crate) struct ResolveSurvey<'a> {
    #[serde(flatten)]
    pub job: &'a SurveyJob,
    pub block_stage: &'a str,
    pub block_notes: &'a str,
}

impl Resolver for SurveyJob {
    const TURNS: u32 = RESOLVER_TURNS;
    const AUTHORITY: Authority = Authority::Choose;

    async fn resolve(&self, cx: &mut Cx, block: &Block) -> Result<Resolution> {
        cx.turn(ResolveSurvey { job: self, block_stage: &block.stage, block_notes: &block.reason }).await
    }
}
