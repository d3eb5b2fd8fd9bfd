use workhorse_engine::prelude::*;
use workhorse_kit::feedback;
use workhorse_kit::gate::{OperatorGate, OperatorMode, TakeAnswer, Unanswered};
use workhorse_kit::repair::{Repair, RepairEnd, Repaired};

use super::checks::{existing_file, story_exists};
use super::ledger::record_audit;
use super::turns::{AuditStory, DesignMockup, ReworkStory, StoryChecks, WriteStory, rework};
use crate::shared::backlog::guard_backlog;
use crate::shared::demands::list_demands;
use crate::shared::gate::{Blocks, Planner};
use crate::shared::paths::StoryJob;

/// Writes one story. It gives the story back only if it had to be parked.
#[flow]
pub(crate) struct Story {
    job: StoryJob,
    operator_mode: OperatorMode,
    #[param(default = true)]
    new_screen: bool,
    #[param(default)]
    unanswered: Unanswered,
    /// Its blocks so far, if it was parked.
    #[param(default)]
    parked: Option<Blocks>,
    #[memory]
    mockup: Option<String>,
    #[memory]
    blocks: Blocks,
    /// What the first audit of this draft found.
    #[memory]
    audited: Option<String>,
}

/// A story whose question is asked and not yet answered.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Parked {
    job: StoryJob,
    blocks: Blocks,
}

#[flow(output = Option<Parked>)]
impl Story {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        match self.parked {
            Some(blocks) => {
                self.blocks = blocks;
                goto!(take_answer)
            }
            None if self.new_screen => goto!(design),
            None => goto!(write),
        }
    }

    /// A mockup helps, but a story never waits for one.
    async fn design(&mut self, cx: &mut Cx) -> Next<Self> {
        let undo = guard_backlog(cx, &self.job.layout).await?;
        let mockup = cx.turn(DesignMockup { job: &self.job }).await?;
        undo.end(cx).await?;
        if let Some(claimed) = mockup.created() {
            self.mockup = cx.node(existing_file(&claimed)).await?;
        }
        goto!(write)
    }

    async fn write(&mut self, cx: &mut Cx) -> Next<Self> {
        self.audited = None;
        let undo = guard_backlog(cx, &self.job.layout).await?;
        let reply = cx.turn(WriteStory { job: &self.job() }).await?;
        undo.end(cx).await?;
        match reply.objection() {
            None => goto!(check),
            Some(why) => goto!(ask { why }),
        }
    }

    async fn check(&mut self, cx: &mut Cx) -> Next<Self> {
        match cx.flow(Repair::new(StoryChecks(self.job()), 3)).await? {
            RepairEnd::Passed => goto!(audit),
            RepairEnd::Spent(why) | RepairEnd::Blocked(why) => goto!(ask { why }),
        }
    }

    async fn audit(&mut self, cx: &mut Cx) -> Next<Self> {
        let prior_audit_findings = self.audited.as_deref().unwrap_or_default();
        let demands = &cx.node(list_demands(&self.job.layout, &[self.job.story_path.clone()].into())).await?;
        let undo = guard_backlog(cx, &self.job.layout).await?;
        let audit = cx.turn(AuditStory { job: &self.job(), prior_audit_findings, demands }).await?;
        undo.end(cx).await?;
        record_audit(cx, &self.job, &audit).await?;
        match audit.defects() {
            None => goto!(take_feedback),
            Some(defects) if self.audited.is_none() => goto!(mend { defects }),
            Some(why) => goto!(ask { why }),
        }
    }

    async fn mend(&mut self, cx: &mut Cx, defects: String) -> Next<Self> {
        let repaired = rework(cx, &self.job(), &defects).await?;
        self.audited = Some(defects);
        Self::after_rework(repaired)
    }

    async fn take_feedback(&mut self, cx: &mut Cx) -> Next<Self> {
        match feedback::take(cx, &self.job.feedback()).await? {
            Some(note) => goto!(apply_feedback { note }),
            None => done(None),
        }
    }

    async fn apply_feedback(&mut self, cx: &mut Cx, note: String) -> Next<Self> {
        self.audited = None;
        let job = &self.job();
        let turn = ReworkStory { job, validation_errors: "", prior_attempts: "", operator_feedback: &note };
        let undo = guard_backlog(cx, &job.layout).await?;
        let reply = cx.turn(turn).await?;
        undo.end(cx).await?;
        Self::after_rework(reply.repaired())
    }

    async fn ask(&mut self, cx: &mut Cx, why: String) -> Next<Self> {
        let block = self.blocks.next("write-story", &self.job.context_path, why);
        let gate = OperatorGate::new(block, Planner::new(&self.job.layout, &self.job.epic_dir));
        match cx.flow(gate.with_mode(self.operator_mode).with_unanswered(self.unanswered)).await? {
            Some(_) => goto!(answered),
            None => {
                let StoryJob { story_slug, context_path, .. } = &self.job;
                warn!("`{story_slug}` waits for your answer in `{context_path}`; the other stories go on");
                done(Some(Parked { job: self.job(), blocks: self.blocks }))
            }
        }
    }

    async fn take_answer(&mut self, cx: &mut Cx) -> Next<Self> {
        if cx.node(story_exists(&self.job)).await? {
            cx.flow(TakeAnswer::new(self.job.context_path.as_str().into())).await?;
        }
        goto!(answered)
    }

    /// The answer may have been to drop the story.
    async fn answered(&mut self, cx: &mut Cx) -> Next<Self> {
        if cx.node(story_exists(&self.job)).await? { goto!(write) } else { done(None) }
    }

    fn after_rework(repaired: Repaired) -> Next<Self> {
        match repaired {
            Repaired::Tried => goto!(check),
            Repaired::GaveUp(why) => goto!(ask { why }),
        }
    }

    /// The job, with the mockup if one was drawn.
    fn job(&self) -> StoryJob {
        let mockup_path = self.mockup.as_ref().unwrap_or(&self.job.mockup_path).clone();
        StoryJob { mockup_path, ..self.job.clone() }
    }

    fn labels(&self) -> Labels {
        [("work_id", self.job.story_slug.clone()), ("epic", self.job.epic.clone())].into_iter().collect()
    }
}

impl Parked {
    pub(crate) fn slug(&self) -> &str {
        &self.job.story_slug
    }

    pub(crate) fn gate(&self) -> &str {
        &self.job.context_path
    }

    /// The flow that waits for the answer, and then writes the story again.
    pub(crate) fn resume(self, operator_mode: OperatorMode) -> Story {
        Story::new(self.job, operator_mode).with_parked(Some(self.blocks))
    }
}
