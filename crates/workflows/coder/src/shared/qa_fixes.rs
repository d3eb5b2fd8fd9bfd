//! The turn that fixes what QA found, and the variables of every QA prompt.

use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::repair::Repaired;

use super::paths::QA_DIR;
use super::schemas::TargetEnv;
use super::status::{Status, set_status};
use super::story::{Story, StoryVars, WRITERS};

#[derive(Debug, Clone, Serialize)]
pub(crate) struct QaVars {
    #[serde(flatten)]
    pub(crate) story: StoryVars,
    pub(crate) qa_dir: PathBuf,
    pub(crate) docs_path: PathBuf,
    pub(crate) target_env: TargetEnv,
}

impl QaVars {
    pub(crate) fn new(cx: &Cx, story: &Story, target_env: TargetEnv) -> Self {
        Self {
            story: story.vars(cx),
            qa_dir: cx.paths().absolute(story.spec_dir.join(QA_DIR)),
            docs_path: cx.paths().absolute(&story.docs_root),
            target_env,
        }
    }
}

/// Has the failures in `qa_notes` fixed, or the operator's words carried out, and sets the status.
pub(crate) async fn apply_qa_fixes(
    cx: &mut Cx,
    story: &Story,
    target_env: TargetEnv,
    qa_notes: &str,
    operator_feedback: &str,
) -> Result<Repaired> {
    let turn = ApplyQaFixes { qa: QaVars::new(cx, story, target_env), qa_notes, operator_feedback };
    // Finding a cause takes more than following an instruction.
    let power = if operator_feedback.is_empty() { "high" } else { "medium" };
    let fixes = story.turn_with(cx, turn, |ask| ask.power(power).chain(WRITERS)).await?;
    let (status, repaired) = match fixes.status {
        FixesStatus::Passed | FixesStatus::Failed => (Status::QaFixesApplied, Repaired::Tried),
        FixesStatus::Blocked => (Status::Blocked, Repaired::GaveUp(fixes.notes)),
    };
    cx.node(set_status(story, &status)).await?;
    Ok(repaired)
}

#[turn(prompt = "apply-qa-fixes", reply = Fixes, power = "high", stub = Fixes::default())]
pub(crate) struct ApplyQaFixes<'a> {
    #[serde(flatten)]
    pub(crate) qa: QaVars,
    pub(crate) qa_notes: &'a str,
    pub(crate) operator_feedback: &'a str,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Fixes {
    status: FixesStatus,
    /// Each cause and what you changed; if blocked, the question for a person.
    #[serde(default)]
    notes: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum FixesStatus {
    /// You made the changes and saw them work.
    #[default]
    Passed,
    /// Something still fails, and another try could help.
    Failed,
    /// It takes something outside the repository, or a person's decision.
    Blocked,
}
