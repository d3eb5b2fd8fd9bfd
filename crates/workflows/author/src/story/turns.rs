//! The turns that draw, write, audit and rework a story.

use std::fmt;

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::one_line;
use workhorse_kit::findings::Findings;
use workhorse_kit::repair::{CHAIN, Judgement, RepairLoop, Repaired};

use super::checks::check_story;
use super::ledger::record_attempt;
use crate::shared::backlog::guard_backlog;
use crate::shared::demands::{Delivery, Demand, check_deliveries};
use crate::shared::paths::StoryJob;
use crate::shared::reply::{Reply, explained};

#[turn(prompt = "design-mockup", reply = Mockup, power = "high", stub = Mockup::default())]
pub(crate) struct DesignMockup<'a> {
    #[serde(flatten)]
    pub job: &'a StoryJob,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Mockup {
    #[serde(flatten)]
    reply: Reply<Drawing>,
    /// The screen's key, such as `order-history`.
    #[serde(default)]
    surface: Option<String>,
    /// The mockup's path from the repository's root.
    #[serde(default, rename = "mockup")]
    path: Option<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Drawing {
    /// The mockup is written.
    Created,
    /// The story adds no new screen.
    #[default]
    Skipped,
    /// It needs one, and you could not draw it. The story is written without.
    Failed,
}

impl Mockup {
    pub(super) fn created(self) -> Option<String> {
        self.path.filter(|_| self.reply.status == Drawing::Created)
    }
}

#[turn(prompt = "write-story", reply = Reply<Writing>, power = "high", check = explained, stub = Reply::default())]
pub(crate) struct WriteStory<'a> {
    #[serde(flatten)]
    pub job: &'a StoryJob,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Writing {
    /// The story is saved.
    #[default]
    Written,
    /// It would change the epic's scope, or the sources conflict; `notes` asks the question and gives the options.
    Blocked,
}

#[turn(prompt = "rework-story", reply = Reply<Writing>, power = "high", check = explained)]
pub(crate) struct ReworkStory<'a> {
    #[serde(flatten)]
    pub job: &'a StoryJob,
    pub validation_errors: &'a str,
    pub prior_attempts: &'a str,
    pub operator_feedback: &'a str,
}

/// Puts a failure in the story's ledger, and has it fixed.
pub(super) async fn rework(cx: &mut Cx, job: &StoryJob, validation_errors: &str) -> Result<Repaired> {
    let prior_attempts = &record_attempt(cx, job, validation_errors).await?;
    let turn = ReworkStory { job, validation_errors, prior_attempts, operator_feedback: "" };
    let undo = guard_backlog(cx, &job.layout).await?;
    let reply = cx.turn(turn).chain(CHAIN).await?;
    undo.end(cx).await?;
    Ok(reply.repaired())
}

/// The story must be whole, decided and grounded.
#[derive(Serialize, Deserialize)]
pub(super) struct StoryChecks(pub StoryJob);

impl RepairLoop for StoryChecks {
    type Report = Findings;

    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<Findings>> {
        Ok(cx.node(check_story(&self.0)).await?.judgement())
    }

    async fn repair(&self, cx: &mut Cx, findings: &Findings, _: Option<&str>) -> Result<Repaired> {
        rework(cx, &self.0, &findings.to_string()).await
    }
}

#[turn(prompt = "audit-story", reply = Audit, power = "high", check = actionable, stub = Audit::default())]
pub(crate) struct AuditStory<'a> {
    #[serde(flatten)]
    pub job: &'a StoryJob,
    pub prior_audit_findings: &'a str,
    pub demands: &'a [Demand],
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Audit {
    /// Every defect. An empty list passes the story.
    findings: Vec<Defect>,
    /// To pass the story: one for each entry in the list of what the backlog asks.
    #[serde(default)]
    delivered: Vec<Delivery>,
    /// What you checked the story against, in a sentence or two.
    #[serde(default)]
    notes: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Defect {
    /// A short name, such as `A1`. One that an earlier audit found keeps its name.
    id: String,
    kind: DefectKind,
    /// The criterion or sentence, quoted; or the section that lacks something.
    target: String,
    /// What would go wrong for whoever builds or tests it.
    issue: String,
    /// The change that would fix it.
    repair: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum DefectKind {
    Unobservable,
    Ungrounded,
    HiddenDecision,
    Journey,
}

fn actionable(turn: &AuditStory, audit: &Audit) -> Result<(), String> {
    if audit.findings.is_empty() {
        return check_deliveries(turn.demands, &audit.delivered);
    }
    let mut texts = audit.findings.iter().flat_map(|it| [&it.id, &it.target, &it.issue, &it.repair]);
    if texts.any(|text| text.trim().is_empty()) {
        return Err("each finding needs an `id`, a `target`, an `issue` and a `repair`".into());
    }
    Ok(())
}

impl Audit {
    /// The findings as a list, if there are any.
    pub(super) fn defects(&self) -> Option<String> {
        let lines: Vec<_> = self.findings.iter().map(|defect| one_line(&defect.to_string())).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.defects().unwrap_or_else(|| "No defect found.".into()))?;
        match one_line(&self.notes).as_str() {
            "" => Ok(()),
            notes => write!(f, "\n\nNotes: {notes}"),
        }
    }
}

impl fmt::Display for Defect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { id, kind, target, issue, repair } = self;
        let kind = match kind {
            DefectKind::Unobservable => "unobservable",
            DefectKind::Ungrounded => "ungrounded",
            DefectKind::HiddenDecision => "hidden-decision",
            DefectKind::Journey => "journey",
        };
        write!(f, "- {id} ({kind}), at {target}: {issue} Repair: {repair}")
    }
}
