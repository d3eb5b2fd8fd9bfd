//! The turns that split the backlog into epics, and the one that fixes references at the end.

use workhorse_engine::prelude::*;
use workhorse_kit::findings::Findings;
use workhorse_kit::gate::{Acceptance, Authority, Block, Decision, Resolution, Resolver};
use workhorse_kit::repair::{CHAIN, Judgement, RepairLoop, Repaired};

use crate::nodes::intake::check_queue;
use crate::nodes::whole::{Claims, Stories, check_whole, read_claims};
use crate::shared::backlog::guard_backlog;
use crate::shared::demands::{Delivery, Demand, check_deliveries, list_demands};
use crate::shared::gate::{Blocked, RESOLVER_TURNS};
use crate::shared::paths::{Layout, PlanJob};
use crate::shared::reply::{Reply, Work, explained};

#[turn(prompt = "decompose-epics", reply = Reply<Work>, power = "high", check = explained, stub = Reply::default())]
pub(crate) struct DecomposeEpics<'a> {
    #[serde(flatten)]
    pub job: &'a PlanJob,
    /// The turn writes the seeds and the stories too.
    pub whole: bool,
    /// The way from a story's folder up to the root.
    pub to_root: String,
}

#[turn(prompt = "review-epics", reply = Reviewed, power = "high", check = rests_on_criteria, stub = Reviewed::default())]
pub(crate) struct ReviewEpics<'a> {
    #[serde(flatten)]
    pub job: &'a PlanJob,
    /// Those that were written along with the epics.
    pub stories: &'a Stories,
    pub claims: &'a Claims,
    pub demands: &'a [Demand],
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Reviewed {
    #[serde(flatten)]
    reply: Reply<Review>,
    /// To approve stories: one for each entry in the list of what the backlog asks.
    #[serde(default)]
    delivered: Vec<Delivery>,
}

fn rests_on_criteria(turn: &ReviewEpics, Reviewed { reply, delivered }: &Reviewed) -> Result<(), String> {
    if reply.status == Review::Approved {
        check_deliveries(turn.demands, delivered)
    } else {
        explained(turn, reply)
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Review {
    /// The epics can be planned in detail as they stand.
    #[default]
    Approved,
    /// `notes` lists every change that is needed.
    NeedsRework,
    /// Only a person can settle it; `notes` asks the question.
    Blocked,
}

#[turn(prompt = "rework-epics", reply = Reply<Work>, power = "high", check = explained)]
pub(crate) struct ReworkEpics<'a> {
    #[serde(flatten)]
    pub job: &'a PlanJob,
    pub review_notes: &'a str,
    /// The seeds and the stories are this turn's too.
    pub whole: bool,
}

/// The queue must load, and then a reviewer must approve of it.
#[derive(Serialize, Deserialize)]
pub(crate) struct EpicReview(pub PlanJob);

impl RepairLoop for EpicReview {
    type Report = String;

    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<String>> {
        let findings = cx.node(check_queue(&self.0.layout)).await?;
        review(cx, &self.0, &findings, &Stories::new()).await
    }

    async fn repair(&self, cx: &mut Cx, review_notes: &String, _: Option<&str>) -> Result<Repaired> {
        rework(cx, ReworkEpics { job: &self.0, review_notes, whole: false }).await
    }
}

/// As [`EpicReview`], for a plan whose stories were written along with its epics.
#[derive(Serialize, Deserialize)]
pub(crate) struct WholeReview {
    pub job: PlanJob,
    /// The stories that were there before.
    pub earlier: Stories,
}

impl RepairLoop for WholeReview {
    type Report = String;

    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<String>> {
        let (stories, findings) = cx.node(check_whole(&self.job.layout, &self.earlier)).await?;
        review(cx, &self.job, &findings, &stories).await
    }

    async fn repair(&self, cx: &mut Cx, review_notes: &String, _: Option<&str>) -> Result<Repaired> {
        rework(cx, ReworkEpics { job: &self.job, review_notes, whole: true }).await
    }
}

async fn rework(cx: &mut Cx, turn: ReworkEpics<'_>) -> Result<Repaired> {
    let undo = guard_backlog(cx, &turn.job.layout).await?;
    let reply = cx.turn(turn).chain(CHAIN).await?;
    undo.end(cx).await?;
    Ok(reply.repaired())
}

/// A reviewer is paid only once code has no `findings`.
async fn review(
    cx: &mut Cx,
    job: &PlanJob,
    findings: &Findings,
    stories: &Stories,
) -> Result<Judgement<String>> {
    if !findings.is_empty() {
        return Ok(Judgement::Fail(findings.to_string()));
    }
    let claims = &cx.node(read_claims(&job.layout, stories)).await?;
    let demands = &mut cx.node(list_demands(&job.layout, stories)).await?;
    if !stories.is_empty() {
        demands.extend(claims.set_aside.keys().map(|item| Demand::set_aside(item)));
    }
    let undo = guard_backlog(cx, &job.layout).await?;
    let Reply { status, notes } = cx.turn(ReviewEpics { job, stories, claims, demands }).await?.reply;
    undo.end(cx).await?;
    Ok(match status {
        Review::Approved => Judgement::Pass,
        Review::NeedsRework => Judgement::Fail(notes),
        Review::Blocked => Judgement::Blocked(notes),
    })
}

#[turn(prompt = "resolve-integrity", reply = Resolution, power = "high", check = Self::waives_nothing)]
pub(crate) struct ResolveIntegrity<'a> {
    #[serde(flatten)]
    pub layout: &'a Layout,
    #[serde(flatten)]
    pub block: Blocked<'a>,
}

impl ResolveIntegrity<'_> {
    #[expect(clippy::unused_self, reason = "a turn's check is given the turn")]
    fn waives_nothing(&self, reply: &Resolution) -> Result<(), String> {
        if reply.decision == Decision::Answered && !Acceptance::read(&reply.answer).is_empty() {
            return Err("only a person may accept one of these problems: fix it, or escalate".into());
        }
        Ok(())
    }
}

/// The resolver of broken references.
#[derive(Serialize, Deserialize)]
pub(crate) struct Relinker(pub Layout);

impl Resolver for Relinker {
    const TURNS: u32 = RESOLVER_TURNS;
    const AUTHORITY: Authority = Authority::Choose;
    const FIXES: bool = true;

    async fn resolve(&self, cx: &mut Cx, block: &Block) -> Result<Resolution> {
        let undo = guard_backlog(cx, &self.0).await?;
        let resolution = cx.turn(ResolveIntegrity { layout: &self.0, block: block.into() }).await?;
        undo.end(cx).await?;
        Ok(resolution)
    }
}
