use std::fmt;
use std::path::PathBuf;

use workhorse_engine::prelude::*;

use crate::qa::turns::{Noted, ProductVars};
use crate::shared::qa_fixes::QaVars;
use crate::shared::schemas::Rigor;
use crate::shared::text::bullets;

#[turn(prompt = "plan-qa", reply = Noted, power = "medium", stub = Noted::default())]
pub(crate) struct PlanQa<'a> {
    #[serde(flatten)]
    pub(crate) qa: QaVars,
    #[serde(flatten)]
    pub(crate) product: ProductVars,
    pub(crate) notes_dir: PathBuf,
    /// What is wrong with the plan on disk.
    pub(crate) findings: String,
    pub(crate) refusals: &'a [String],
}

// What all three judges give beside their verdict.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct Remarks {
    #[serde(default)]
    findings: Vec<Finding>,
    /// Your verdict and its grounds, in a few sentences.
    #[serde(default)]
    notes: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Finding {
    scope: Owner,
    kind: Kind,
    /// The scenario or id, what is wrong, and the change that would fix it.
    text: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Owner {
    /// A change to `qa-plan.yml` would fix it.
    Plan,
    /// It takes a change to the product's code or its own tests.
    ProductTest,
    /// It takes a change to how the product is started or seeded.
    Stack,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    /// Something that must be proved is not: no assertion would catch it, or its scenario cannot run.
    Coverage,
    /// A scenario claims more than it shows, and another one shows the rest.
    Overclaim,
    /// It does not bear on the proof.
    Cosmetic,
}

impl Remarks {
    /// Whether a finding that matters is for this owner.
    pub(super) fn concern(&self, owner: Owner) -> bool {
        self.findings.iter().any(|finding| finding.scope == owner && finding.kind != Kind::Cosmetic)
    }

    pub(super) fn listed(&self) -> String {
        bullets(self.findings.iter().map(|finding| &finding.text))
    }
}

impl fmt::Display for Remarks {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(format!("{}\n\n{}", self.notes, self.listed()).trim())
    }
}

#[turn(
    prompt = "review-qa-plan",
    reply = PlanReview,
    power = "high",
    stub = PlanReview { disposition: Opinion::Approved, remarks: Remarks::default() }
)]
pub(crate) struct ReviewPlan<'a> {
    #[serde(flatten)]
    pub(crate) qa: QaVars,
    pub(crate) refusals: &'a [String],
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct PlanReview {
    disposition: Opinion,
    #[serde(flatten)]
    pub(super) remarks: Remarks,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Opinion {
    /// If this plan passes, the story works.
    Approved,
    /// It could pass over a broken product, or fail over a sound one.
    Revise,
}

impl PlanReview {
    /// Only a gap that the plan's author can close is worth another draft.
    pub(super) fn sends_back(&self) -> bool {
        let is_gap = |finding: &Finding| finding.scope == Owner::Plan && finding.kind == Kind::Coverage;
        self.disposition == Opinion::Revise && self.remarks.findings.iter().any(is_gap)
    }
}

#[turn(
    prompt = "qa-story",
    reply = Assessment,
    power = "medium",
    stub = Assessment {
        disposition: Disposition::Confirmed,
        failure_class: FailureClass::None,
        objective_reached: true,
        remarks: Remarks::default(),
    }
)]
pub(crate) struct AssessRun<'a> {
    #[serde(flatten)]
    pub(crate) qa: QaVars,
    pub(crate) runner_notes: &'a str,
    pub(crate) unresolved: &'a str,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Assessment {
    pub(super) disposition: Disposition,
    pub(super) failure_class: FailureClass,
    /// Whether the run got to the behaviour that it was meant to test, whatever it found there.
    pub(super) objective_reached: bool,
    #[serde(flatten)]
    pub(super) remarks: Remarks,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Disposition {
    /// The run was a fair test, whether the product passed it or failed it.
    Confirmed,
    /// A scenario is wrong.
    RepairPlan,
    /// The scenarios are right, and one is missing.
    ExtendPlan,
    /// Something outside the plan kept the product from being tested.
    RepairSetup,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum FailureClass {
    /// Nothing is wrong.
    None,
    /// The product does not do what the story or the book says.
    Product,
    /// The plan asks for the wrong thing, or in the wrong way.
    Plan,
    /// A tool, a service or seed data is missing or broken.
    Environment,
    /// What was recorded does not show what it is meant to.
    Evidence,
}

#[turn(
    prompt = "audit-qa",
    reply = Audited,
    power = "high",
    stub = Audited { verdict: AuditVerdict::Stands, refutation_class: Refutation::None, story_asks_for_that: false, remarks: Remarks::default() }
)]
pub(crate) struct Audit<'a> {
    #[serde(flatten)]
    pub(crate) qa: QaVars,
    pub(crate) rigor: Rigor,
    pub(crate) qa_notes: &'a str,
    pub(crate) earlier_findings: &'a str,
    pub(crate) without_change: String,
    pub(crate) to_confirm: String,
    pub(crate) unresolved: &'a str,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Audited {
    pub(super) verdict: AuditVerdict,
    pub(super) refutation_class: Refutation,
    /// Only if the brief has a section "To confirm": true if the story's own words ask for just that.
    #[serde(default)]
    pub(super) story_asks_for_that: bool,
    #[serde(flatten)]
    pub(super) remarks: Remarks,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum AuditVerdict {
    /// You tried to break the pass and could not.
    Stands,
    /// You could, and `findings` says how.
    Refuted,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Refutation {
    /// The pass stands.
    None,
    /// The plan would pass even if a required behaviour were missing.
    PlanDefect,
    /// The artifacts do not show what the assertions claim.
    EvidenceDefect,
    /// The artifacts show the product doing the wrong thing.
    ProductContradiction,
}
