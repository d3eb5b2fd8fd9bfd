//! The turn that compares one legacy surface with the new app.

use workhorse_engine::prelude::*;

use crate::shared::paths::SurveyDir;
use crate::shared::record::RecordRules;
use crate::shared::reply::Reply;
use crate::sweep::{Assessed, Assessor, UnitJob};

/// One parity survey, as prompts know it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ParityJob {
    pub baseline_inventory: String,
    pub target_features: String,
    pub backlog: String,
    pub epics_dir: String,
    pub survey_dir: SurveyDir,
}

#[turn(prompt = "surveyor/assess-parity-unit", reply = Reply<Parity>, power = "medium")]
pub(crate) struct AssessParityUnit<'a> {
    #[serde(flatten)]
    pub job: &'a ParityJob,
    #[serde(flatten)]
    pub unit: &'a UnitJob,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Parity {
    /// The new app lacks some or all of it, and the record has the one finding.
    Assessed,
    /// The new app covers it.
    #[default]
    Clean,
}

impl Assessor for ParityJob {
    const RULES: RecordRules = RecordRules::OneFinding;

    async fn assess(&self, cx: &mut Cx, unit: &UnitJob) -> Result<Assessed> {
        cx.turn(AssessParityUnit { job: self, unit }).await?;
        Ok(Assessed::Recorded)
    }
}
