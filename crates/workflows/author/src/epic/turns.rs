//! The turns that research an epic and split it, and the loops around them.

use workhorse_engine::prelude::*;
use workhorse_kit::findings::Findings;
use workhorse_kit::repair::{CHAIN, Judgement, RepairLoop, Repaired};

use super::nodes::{check_coverage, check_epic, note_screenless};
use crate::shared::backlog::guard_backlog;
use crate::shared::paths::EpicJob;
use crate::shared::reply::{Reply, Work, explained};

#[turn(prompt = "write-epic", reply = Reply<Work>, power = "high", check = explained)]
pub(crate) struct WriteEpic<'a> {
    #[serde(flatten)]
    pub job: &'a EpicJob,
    pub rework_notes: &'a str,
}

/// The epic must load and have a seed.
#[derive(Serialize, Deserialize)]
pub(super) struct Seeding(pub EpicJob);

impl RepairLoop for Seeding {
    type Report = Findings;

    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<Findings>> {
        Ok(cx.node(check_epic(&self.0)).await?.judgement())
    }

    async fn repair(&self, cx: &mut Cx, findings: &Findings, _: Option<&str>) -> Result<Repaired> {
        let turn = WriteEpic { job: &self.0, rework_notes: &findings.to_string() };
        let undo = guard_backlog(cx, &self.0.layout).await?;
        let reply = cx.turn(turn).chain(CHAIN).await?;
        undo.end(cx).await?;
        Ok(reply.repaired())
    }
}

#[turn(prompt = "split-stories", reply = Split, power = "high", check = Self::stands_off_from_something)]
pub(crate) struct SplitStories<'a> {
    #[serde(flatten)]
    pub job: &'a EpicJob,
    pub rework_notes: &'a str,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Split {
    #[serde(flatten)]
    reply: Reply<Splitting>,
    /// The slug of every story of this epic that adds no new graphical screen. Each other story gets a mockup.
    #[serde(default)]
    no_new_screen: Vec<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Splitting {
    /// The stories are listed.
    #[default]
    Complete,
    /// Only if you were given review notes: you hold that they are wrong, and `notes` says why.
    Standoff,
    /// You cannot go on without a decision; `notes` asks for it and gives the options.
    Blocked,
}

impl SplitStories<'_> {
    fn stands_off_from_something(&self, split: &Split) -> Result<(), String> {
        if split.reply.status == Splitting::Standoff && self.rework_notes.is_empty() {
            return Err("you were given no review notes to dispute: reply `complete` or `blocked`".into());
        }
        explained(self, &split.reply)
    }
}

/// Has the epic split, or with `rework_notes` its split corrected.
pub(super) async fn split(cx: &mut Cx, job: &EpicJob, rework_notes: &str) -> Result<Repaired> {
    let undo = guard_backlog(cx, &job.layout).await?;
    let turn = cx.turn(SplitStories { job, rework_notes });
    let Split { reply, no_new_screen } =
        if rework_notes.is_empty() { turn } else { turn.chain(CHAIN) }.await?;
    undo.end(cx).await?;
    Ok(match reply.status {
        Splitting::Complete => {
            cx.node(note_screenless(job, &no_new_screen)).await?;
            Repaired::Tried
        }
        Splitting::Standoff => Repaired::GaveUp(format!(
            "The review of the split says:\n\n{rework_notes}\n\nThe agent that made the split disagrees:\n\n{}",
            reply.notes
        )),
        Splitting::Blocked => Repaired::GaveUp(reply.notes),
    })
}

#[turn(prompt = "review-coverage", reply = Reply<Covered>, power = "high", check = explained)]
pub(crate) struct ReviewCoverage<'a> {
    #[serde(flatten)]
    pub job: &'a EpicJob,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Covered {
    /// Built in this order, the stories deliver the epic.
    #[default]
    Ok,
    /// `notes` lists every change that is needed.
    Gaps,
    /// Only a person can settle it; `notes` asks the question.
    Blocked,
}

/// The stories must cover the seeds, and then a reviewer must agree that they deliver the epic.
#[derive(Serialize, Deserialize)]
pub(super) struct Coverage(pub EpicJob);

impl RepairLoop for Coverage {
    type Report = String;

    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<String>> {
        let findings = cx.node(check_coverage(&self.0)).await?;
        if !findings.is_empty() {
            return Ok(Judgement::Fail(findings.to_string()));
        }
        let undo = guard_backlog(cx, &self.0.layout).await?;
        let Reply { status, notes } = cx.turn(ReviewCoverage { job: &self.0 }).await?;
        undo.end(cx).await?;
        Ok(match status {
            Covered::Ok => Judgement::Pass,
            Covered::Gaps => Judgement::Fail(notes),
            Covered::Blocked => Judgement::Blocked(notes),
        })
    }

    async fn repair(&self, cx: &mut Cx, notes: &String, _: Option<&str>) -> Result<Repaired> {
        split(cx, &self.0, notes).await
    }
}
