//! The check of one fix, and its repair.

use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::repair::{Judgement, RepairEnd, RepairLoop, Repaired};

use super::nodes::changed_files;
use crate::checks::Checks;
use crate::shared::changes::code_digest;
use crate::shared::plan::read_plan;
use crate::shared::qa_fixes::{QaVars, apply_qa_fixes};
use crate::shared::schemas::TargetEnv;
use crate::shared::story::Story;

const TAMPERED: &str = "The product's files changed while it was being checked, so the pass does not count. \
    Remove what does not belong to the fix, and have git ignore what the running product writes.";

#[derive(Serialize, Deserialize)]
pub(super) struct FixCheck {
    pub(super) story: Story,
    pub(super) baseline: Baseline,
    pub(super) target_env: TargetEnv,
}

impl RepairLoop for FixCheck {
    type Report = String;

    // The checks run again because a repair may have broken what `dev` left green.
    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<String>> {
        let plan = cx.node(read_plan(&self.story)).await?;
        let checks = Checks::of_story(&self.story, &self.baseline, None);
        match cx.flow(checks.with_services(plan.services).with_asks(false)).await?.end {
            RepairEnd::Passed => {}
            RepairEnd::Spent(red) => return Ok(Judgement::Fail(red)),
            RepairEnd::Blocked(why) => return Ok(Judgement::Blocked(why)),
        }
        let code = cx.node(code_digest(&self.baseline)).await?;
        let changed = cx.node(changed_files(&self.baseline)).await?;
        let changed = changed.iter().map(|path| cx.paths().absolute(path)).collect();
        let turn = QaFixItem { qa: QaVars::new(cx, &self.story, self.target_env), changed };
        let Checked { status, notes } = self.story.turn(cx, turn).await?;
        Ok(match status {
            Verdict::Passed if cx.node(code_digest(&self.baseline)).await? == code => Judgement::Pass,
            Verdict::Passed => Judgement::Fail(TAMPERED.into()),
            Verdict::Failed => Judgement::Fail(notes),
            Verdict::Blocked => Judgement::Blocked(notes),
        })
    }

    async fn repair(&self, cx: &mut Cx, notes: &String, _: Option<&str>) -> Result<Repaired> {
        apply_qa_fixes(cx, &self.story, self.target_env, notes, "").await
    }
}

#[turn(prompt = "qa-fix-item", reply = Checked, power = "high", stub = Checked::default())]
pub(crate) struct QaFixItem {
    #[serde(flatten)]
    pub(crate) qa: QaVars,
    pub(crate) changed: Vec<PathBuf>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Checked {
    status: Verdict,
    /// The outcome in one sentence. For a failure, then the steps, what you expected and what you saw.
    #[serde(default)]
    notes: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    /// You saw the criterion hold in the running product, and the change does nothing else.
    #[default]
    Passed,
    /// It does not hold, or the change goes beyond the item.
    Failed,
    /// You could not exercise it, for a reason that no change to the code would remove.
    Blocked,
}
