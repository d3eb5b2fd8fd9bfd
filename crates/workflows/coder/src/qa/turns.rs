//! The turns that repair or report. Those that make and judge a proof are in [`super::prove`].

use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::qa::regression::SuiteRun;

use super::case::Case;
use crate::shared::plan::{Service, read_plan, skill_files};
use crate::shared::product::{Product, describe_product};
use crate::shared::qa_fixes::QaVars;
use crate::shared::schemas::TargetEnv;

/// The reply of a turn whose work is judged by what it leaves on disk.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Noted {
    /// What you did, in a sentence or two.
    notes: String,
}

/// How the product is started and driven.
#[derive(Serialize)]
pub(crate) struct ProductVars {
    pub(crate) stack_manifest: PathBuf,
    /// The repository's guides to testing the plan's services.
    pub(crate) qa_skills: Vec<PathBuf>,
    /// What the story's plan says that QA needs.
    pub(crate) qa_stack: String,
    #[serde(flatten)]
    pub(crate) has: Product,
    /// Nothing suggests that it has screens.
    pub(crate) without_screens: bool,
}

impl ProductVars {
    pub(super) async fn new(cx: &mut Cx, case: &Case) -> Result<Self> {
        let plan = cx.node(read_plan(case.story())).await?;
        let mut skills: Vec<_> = plan.runnable().flat_map(|it| it.qa_skills_for(case.target_env)).collect();
        skills.sort();
        skills.dedup();
        let has = cx.node(describe_product(case.story(), &case.work.manifest)).await?;
        let is_plain = |it: &Service| it.qa_mode == "cli" && !["web", "mobile"].contains(&it.kind.as_str());
        Ok(Self {
            has,
            without_screens: !has.has_stack
                && case.target_env == TargetEnv::Local
                && plan.runnable().all(is_plain),
            stack_manifest: case.manifest(cx.paths()),
            qa_skills: skill_files(cx, &skills)?,
            qa_stack: plan.qa_stack,
        })
    }
}

#[turn(prompt = "repair-qa-context", reply = ContextRepair, power = "medium", stub = ContextRepair::default())]
pub(crate) struct RepairContext<'a> {
    #[serde(flatten)]
    pub(crate) qa: QaVars,
    pub(crate) context_notes: &'a str,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ContextRepair {
    pub(super) status: ContextStatus,
    /// What you changed; if blocked, the question for a person.
    #[serde(default)]
    pub(super) notes: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum ContextStatus {
    /// Every problem is fixed.
    #[default]
    Repaired,
    /// The code contradicts the book, or a product decision is needed.
    Blocked,
}

#[turn(prompt = "triage-qa", reply = Triaged, power = "medium", stub = Triaged::default())]
pub(crate) struct Triage<'a> {
    #[serde(flatten)]
    pub(crate) qa: QaVars,
    pub(crate) qa_notes: &'a str,
    pub(crate) may_rescope: bool,
    pub(crate) notes_dir: PathBuf,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Triaged {
    pub(super) triage_action: TriageAction,
    pub(super) qa_failure_class: Cause,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum TriageAction {
    /// The story's criteria stand, and the failures go to a fixer.
    #[default]
    QaFix,
    /// You added criteria to the story, so it must be planned and built again.
    Rescope,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cause {
    /// The product does the wrong thing.
    #[default]
    Code,
    /// The product may be right, and the proof falls short.
    Evidence,
    /// Something around the product is broken.
    Environment,
}

#[turn(prompt = "setup-fix", reply = SetUp, power = "high", timeout_s = 2400, stub = SetUp::default())]
pub(crate) struct SetupFix<'a> {
    #[serde(flatten)]
    pub(crate) qa: QaVars,
    #[serde(flatten)]
    pub(crate) product: ProductVars,
    pub(crate) qa_notes: &'a str,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct SetUp {
    pub(super) status: SetupStatus,
    /// The cause and what you changed; if unfixable, exactly what a person must supply.
    #[serde(default)]
    pub(super) notes: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum SetupStatus {
    /// The product starts from cold, whether or not the feature works.
    #[default]
    Ready,
    /// It takes a real secret, a deployment or hardware.
    Unfixable,
}

#[turn(prompt = "fix-regression", reply = Noted, power = "high", timeout_s = 5400, stub = Noted::default())]
pub(crate) struct FixRegression<'a> {
    #[serde(flatten)]
    pub(crate) qa: QaVars,
    pub(crate) stack_manifest: PathBuf,
    /// The suites that failed.
    pub(crate) suites: &'a [SuiteRun],
    pub(crate) attempt: u32,
}

#[turn(prompt = "report-qa-dev", reply = Noted, power = "medium", stub = Noted::default())]
pub(crate) struct ReportFailure<'a> {
    #[serde(flatten)]
    pub(crate) qa: QaVars,
    pub(crate) qa_notes: &'a str,
}

#[turn(prompt = "report-qa-dev-pass", reply = Noted, power = "medium", stub = Noted::default())]
pub(crate) struct ReportPass<'a> {
    #[serde(flatten)]
    pub(crate) qa: QaVars,
    pub(crate) qa_notes: &'a str,
}
