use std::num::NonZeroUsize;

use workhorse_engine::prelude::*;
use workhorse_kit::git::Sha;

use super::nodes::{emit_gaps, freeze_surfaces, require_inputs};
use super::turns::ParityJob;
use crate::shared::paths::{self, Layout};
use crate::shared::survey::{Surveyed, check_survey, head_commit};
use crate::sweep::{Assessor, Sweep};

/// Writes a backlog item for each surface of a legacy app that the new app's feature book lacks.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct ParitySurveyor {
    /// The JSON list of the legacy app's surfaces.
    #[param(default)]
    baseline_inventory: String,
    /// The new app's feature book, if not the configured one.
    #[param(default)]
    target_features: String,
    /// Where the survey keeps its files.
    #[param(default = paths::PARITY_SURVEY.into())]
    survey_dir: String,
    /// The backlog file, if not the usual one.
    #[param(default)]
    backlog: String,
    /// The folder of epics, if not the configured one.
    #[param(default)]
    epics_dir: String,
    /// How many surfaces are assessed at once.
    #[param(default = NonZeroUsize::MIN)]
    lanes: NonZeroUsize,

    #[memory]
    began_at: Option<Sha>,
}

#[flow(output = Surveyed)]
impl ParitySurveyor {
    fn setup(&self, at: &Paths) -> Result<ParityJob> {
        let layout = Layout::resolve(at, &self.backlog, &self.epics_dir)?;
        let [baseline_inventory, target_features] =
            require_inputs(at, &layout, &self.baseline_inventory, &self.target_features)?;
        let survey_dir = paths::given_or(at, &self.survey_dir, paths::PARITY_SURVEY).as_str().into();
        let Layout { backlog, epics_dir, .. } = layout;
        Ok(ParityJob { baseline_inventory, target_features, backlog, epics_dir, survey_dir })
    }

    async fn start(&mut self, cx: &mut Cx, job: &ParityJob) -> Next<Self> {
        self.began_at = cx.node(head_commit()).await?;
        cx.node(freeze_surfaces(&job.survey_dir, &job.baseline_inventory)).await?;
        goto!(assess)
    }

    async fn assess(&mut self, cx: &mut Cx, job: &ParityJob) -> Next<Self> {
        cx.flow(Sweep::new(job.survey_dir.clone(), job.clone(), self.lanes)).await?;
        goto!(verify)
    }

    async fn verify(&mut self, cx: &mut Cx, job: &ParityJob) -> Next<Self> {
        let findings =
            cx.node(check_survey(&job.survey_dir, ParityJob::RULES, self.began_at.clone())).await?;
        if findings.is_empty() {
            goto!(emit)
        } else {
            fail(format!(
                "the survey is incomplete; fix this and run again, which keeps the rest:\n{findings}"
            ))
        }
    }

    async fn emit(&mut self, cx: &mut Cx, job: &ParityJob) -> Next<Self> {
        done(cx.node(emit_gaps(job)).await?)
    }
}
