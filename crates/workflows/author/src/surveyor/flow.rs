use std::num::NonZeroUsize;

use workhorse_engine::prelude::*;
use workhorse_kit::gate::{OperatorGate, OperatorMode};
use workhorse_kit::git::Sha;
use workhorse_kit::repair::{Repair, RepairEnd};

use super::nodes::{has_findings, is_planned, require_rubric};
use super::partition::emit_clusters;
use super::turns::{PartitionFindings, Partitioning, PlanUnits, Planning, SurveyJob};
use crate::shared::gate::Blocks;
use crate::shared::paths::{self, Layout};
use crate::shared::survey::{Surveyed, check_survey, head_commit};
use crate::sweep::{Assessor, Sweep};

/// Assesses every unit of the repository against a rubric, and writes the findings to the backlog.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Surveyor {
    /// The file that says what to look for.
    #[param(default = paths::RUBRIC.into())]
    rubric: String,
    /// Where the survey keeps its files.
    #[param(default = paths::SURVEY.into())]
    survey_dir: String,
    /// The backlog file, if not the usual one.
    #[param(default)]
    backlog: String,
    /// How many units are assessed at once.
    #[param(default = NonZeroUsize::MIN)]
    lanes: NonZeroUsize,
    /// Who is asked first when work is blocked.
    #[param(default)]
    operator_mode: OperatorMode,

    #[memory]
    began_at: Option<Sha>,
    #[memory]
    plan_blocks: Blocks,
    #[memory]
    coverage_blocks: Blocks,
    #[memory]
    partition_blocks: Blocks,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Stage {
    PlanUnits,
    SurveyCoverage,
    Partition,
}

#[flow(output = Surveyed)]
impl Surveyor {
    fn setup(&self, at: &Paths) -> Result<SurveyJob> {
        let layout = Layout::resolve(at, &self.backlog, "")?.with_survey(at, &self.survey_dir);
        Ok(SurveyJob::new(&layout, require_rubric(at, &self.rubric)?))
    }

    async fn start(&mut self, cx: &mut Cx, job: &SurveyJob) -> Next<Self> {
        self.began_at = cx.node(head_commit()).await?;
        if cx.node(is_planned(&job.survey_dir)).await? { goto!(expand) } else { goto!(plan) }
    }

    async fn plan(&mut self, cx: &mut Cx, job: &SurveyJob) -> Next<Self> {
        match cx.turn(PlanUnits { job, plan_errors: "" }).await?.objection() {
            None => goto!(expand),
            Some(why) => goto!(ask { stage: Stage::PlanUnits, why }),
        }
    }

    async fn expand(&mut self, cx: &mut Cx, job: &SurveyJob) -> Next<Self> {
        match cx.flow(Repair::new(Planning(job.clone()), 2)).await? {
            RepairEnd::Passed => goto!(assess),
            RepairEnd::Spent(why) | RepairEnd::Blocked(why) => goto!(ask { stage: Stage::PlanUnits, why }),
        }
    }

    async fn assess(&mut self, cx: &mut Cx, job: &SurveyJob) -> Next<Self> {
        cx.flow(Sweep::new(job.survey_dir.clone(), job.clone(), self.lanes)).await?;
        goto!(verify)
    }

    async fn verify(&mut self, cx: &mut Cx, job: &SurveyJob) -> Next<Self> {
        let findings =
            cx.node(check_survey(&job.survey_dir, SurveyJob::RULES, self.began_at.clone())).await?;
        if !findings.is_empty() {
            goto!(ask { stage: Stage::SurveyCoverage, why: findings.to_string() })
        } else if cx.node(has_findings(&job.survey_dir)).await? {
            goto!(partition)
        } else {
            goto!(emit, because = "no unit has a finding")
        }
    }

    async fn partition(&mut self, cx: &mut Cx, job: &SurveyJob) -> Next<Self> {
        if let Some(why) = cx.turn(PartitionFindings { job, partition_errors: "" }).await?.objection() {
            return goto!(ask { stage: Stage::Partition, why });
        }
        match cx.flow(Repair::new(Partitioning(job.clone()), 3)).await? {
            RepairEnd::Passed => goto!(emit),
            RepairEnd::Spent(why) | RepairEnd::Blocked(why) => goto!(ask { stage: Stage::Partition, why }),
        }
    }

    async fn emit(&mut self, cx: &mut Cx, job: &SurveyJob) -> Next<Self> {
        done(cx.node(emit_clusters(&job.survey_dir, &job.backlog)).await?)
    }

    async fn ask(&mut self, cx: &mut Cx, job: &SurveyJob, stage: Stage, why: String) -> Next<Self> {
        let (blocks, name) = match stage {
            Stage::PlanUnits => (&mut self.plan_blocks, "plan-units"),
            Stage::SurveyCoverage => (&mut self.coverage_blocks, "survey-coverage"),
            Stage::Partition => (&mut self.partition_blocks, "partition"),
        };
        let block = blocks.next(name, &job.context_path, why);
        cx.flow(OperatorGate::new(block, job.clone()).with_mode(self.operator_mode)).await?;
        match stage {
            Stage::PlanUnits => goto!(plan),
            // An answer at either may have set a unit back to pending.
            Stage::SurveyCoverage | Stage::Partition => goto!(assess),
        }
    }
}
