//! The main machine: from a backlog to a committed plan.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use workhorse_engine::prelude::*;
use workhorse_kit::gate::{OperatorGate, OperatorMode};
use workhorse_kit::repair::{Repair, RepairEnd};

use crate::epic::{Epic, Unfinished};
use crate::nodes::closing::{
    accepted_in, check_artifacts, check_integrity, check_reconciled, question_on, unaccepted,
};
use crate::nodes::intake::{give_ids, pick_epic, require_epic, require_items, seed_story};
use crate::nodes::ship::{Branch, Wording, claim_branch, commit_plan, open_pull};
use crate::nodes::summary::{Summary, take_stock};
use crate::nodes::whole::{Stories, prune_whole, written_stories};
use crate::parity::{self, ParitySurveyor};
use crate::shared::backlog::prune_backlog;
use crate::shared::gate::{Blocks, Planner, first_answered};
use crate::shared::paths::{self, Layout, PlanJob};
use crate::shared::survey::Surveyed;
use crate::story::Story;
use crate::surveyor::{self, Surveyor};
use crate::turns::{DecomposeEpics, EpicReview, Relinker, WholeReview};

/// The most items that one turn plans whole.
const SMALL_BACKLOG: usize = 5;

/// Plans the backlog as ordered epics of stories, and commits the plan on a branch.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Author {
    /// What to plan from.
    #[param(default)]
    mode: Mode,
    /// Story mode: the existing epic that gets the story.
    #[param(default)]
    epic: String,
    /// Story mode: a backlog item's id or text, or the work in your own words.
    #[param(default)]
    bullet: String,
    /// The backlog file, if not the usual one.
    #[param(default)]
    backlog: String,
    /// The folder of epics, if not the configured one.
    #[param(default)]
    epics_dir: String,
    /// Survey mode: the file that says what to look for.
    #[param(default = paths::RUBRIC.into())]
    rubric: String,
    /// Survey mode: where the survey keeps its files.
    #[param(default = paths::SURVEY.into())]
    survey_dir: String,
    /// Parity mode: the JSON list of the legacy app's surfaces.
    #[param(default)]
    baseline_inventory: String,
    /// Parity mode: the new app's feature book, if not the configured one.
    #[param(default)]
    target_features: String,
    /// Parity mode: where the survey keeps its files.
    #[param(default = paths::PARITY_SURVEY.into())]
    parity_survey_dir: String,
    /// Survey and parity modes: how many units are assessed at once.
    #[param(default = NonZeroUsize::MIN)]
    lanes: NonZeroUsize,
    /// Who is asked first when work is blocked.
    #[param(default)]
    operator_mode: OperatorMode,
    /// How a backlog of up to five items is planned. A longer one always goes stage by stage.
    #[param(default)]
    rigor: Rigor,

    /// If one turn is to plan the whole backlog, the stories that were written before it.
    #[memory]
    whole: Option<Stories>,
    #[memory]
    branch: Option<Branch>,
    #[memory]
    surveyed: Option<Surveyed>,
    /// The epics that have nothing left but parked stories.
    #[memory]
    unfinished: Vec<Unfinished>,
    /// The keys of the problems that an answer has waived.
    #[memory]
    accepted: BTreeSet<String>,
    #[memory]
    split_blocks: Blocks,
    #[memory]
    reconcile_blocks: Blocks,
    #[memory]
    integrity_blocks: Blocks,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Mode {
    /// The whole backlog.
    #[default]
    Epic,
    /// One bullet, as one more story of an existing epic.
    Story,
    /// What a survey of the repository against a rubric finds, and the rest of the backlog.
    Survey,
    /// Nothing: only list in the backlog what a rewrite still lacks.
    ParitySurvey,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Rigor {
    /// One turn writes the epics and their stories, and one reviews them.
    #[default]
    Lean,
    /// Each epic and each story has turns of its own, and a new screen gets a mockup.
    Full,
}

#[flow(output = Summary, progress("epic"))]
impl Author {
    fn setup(&self, at: &Paths) -> Result<PlanJob> {
        let layout = Layout::resolve(at, &self.backlog, &self.epics_dir)?.with_survey(at, &self.survey_dir);
        match self.mode {
            Mode::Epic => require_items(at, &layout)?,
            Mode::Story => require_epic(at, &layout, &self.epic, &self.bullet)?,
            Mode::Survey => drop(surveyor::require_rubric(at, &self.rubric)?),
            Mode::ParitySurvey => {
                parity::require_inputs(at, &layout, &self.baseline_inventory, &self.target_features)?;
            }
        }
        Ok(PlanJob::new(layout))
    }

    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        if self.mode != Mode::ParitySurvey {
            self.branch = cx.node(claim_branch()).await?;
        }
        match self.mode {
            Mode::Epic => goto!(intake),
            Mode::Story => goto!(one_story),
            Mode::Survey => goto!(survey),
            Mode::ParitySurvey => goto!(parity_survey),
        }
    }

    async fn survey(&mut self, cx: &mut Cx) -> Next<Self> {
        let surveyor = Surveyor::new()
            .with_rubric(self.rubric.clone())
            .with_survey_dir(self.survey_dir.clone())
            .with_backlog(self.backlog.clone())
            .with_lanes(self.lanes)
            .with_operator_mode(self.operator_mode);
        self.surveyed = Some(cx.flow(surveyor).await?);
        goto!(intake)
    }

    async fn parity_survey(&mut self, cx: &mut Cx) -> Next<Self> {
        let surveyor = ParitySurveyor::new()
            .with_baseline_inventory(self.baseline_inventory.clone())
            .with_target_features(self.target_features.clone())
            .with_survey_dir(self.parity_survey_dir.clone())
            .with_backlog(self.backlog.clone())
            .with_epics_dir(self.epics_dir.clone())
            .with_lanes(self.lanes);
        done(Summary::of_survey(cx.flow(surveyor).await?))
    }

    async fn one_story(&mut self, cx: &mut Cx, job: &PlanJob) -> Next<Self> {
        let (story, item) = cx.node(seed_story(&job.layout, &self.epic, &self.bullet)).await?;
        let epic_dir = story.epic_dir.clone();
        cx.flow(Story::new(story, self.operator_mode)).await?;
        cx.node(prune_backlog(&job.layout, &epic_dir, item.as_slice())).await?;
        goto!(ship)
    }

    async fn intake(&mut self, cx: &mut Cx, job: &PlanJob) -> Next<Self> {
        match cx.node(give_ids(&job.layout)).await? {
            0 => goto!(ship, because = "the backlog has no open item"),
            items if items <= SMALL_BACKLOG && self.rigor == Rigor::Lean => {
                self.whole = Some(cx.node(written_stories(&job.layout)).await?);
                goto!(split_epics)
            }
            _ => goto!(split_epics),
        }
    }

    async fn split_epics(&mut self, cx: &mut Cx, job: &PlanJob) -> Next<Self> {
        let turn = DecomposeEpics { job, whole: self.whole.is_some(), to_root: job.story_to_root() };
        match cx.turn(turn).await?.objection() {
            None => goto!(review_epics),
            Some(why) => goto!(ask_about_epics { why }),
        }
    }

    async fn review_epics(&mut self, cx: &mut Cx, job: &PlanJob) -> Next<Self> {
        let end = match self.whole.clone() {
            Some(earlier) => cx.flow(Repair::new(WholeReview { job: job.clone(), earlier }, 3)).await?,
            None => cx.flow(Repair::new(EpicReview(job.clone()), 3)).await?,
        };
        match end {
            RepairEnd::Passed => {
                if let Some(earlier) = &self.whole {
                    cx.node(prune_whole(&job.layout, earlier)).await?;
                }
                goto!(next_epic)
            }
            RepairEnd::Spent(why) | RepairEnd::Blocked(why) => goto!(ask_about_epics { why }),
        }
    }

    async fn ask_about_epics(&mut self, cx: &mut Cx, job: &PlanJob, why: String) -> Next<Self> {
        let block = self.split_blocks.next("epic-split", &job.context_path, why);
        cx.flow(OperatorGate::new(block, Planner::new(&job.layout, "")).with_mode(self.operator_mode))
            .await?;
        goto!(split_epics)
    }

    async fn next_epic(&mut self, cx: &mut Cx, job: &PlanJob) -> Next<Self> {
        let skip: Vec<_> = self.unfinished.iter().map(|epic| epic.name().to_owned()).collect();
        if let Some(epic) = cx.node(pick_epic(&job.layout, &skip)).await? {
            return goto!(plan_epic { epic: Epic::new(epic, self.operator_mode) });
        }
        if self.unfinished.is_empty() {
            return goto!(reconcile);
        }
        let gates: Vec<_> = self.unfinished.iter().map(Unfinished::gates).collect();
        let unfinished = self.unfinished.remove(cx.node(first_answered(&gates)).await?);
        goto!(
            plan_epic { epic: unfinished.resume(self.operator_mode) },
            because = "only parked stories are left"
        )
    }

    async fn plan_epic(&mut self, cx: &mut Cx, epic: Epic) -> Next<Self> {
        self.unfinished.extend(cx.flow(epic).await?);
        goto!(next_epic)
    }

    async fn reconcile(&mut self, cx: &mut Cx, job: &PlanJob) -> Next<Self> {
        let start = self.branch.as_ref().and_then(|branch| branch.start.clone());
        let findings = cx.node(check_reconciled(&job.layout, start)).await?;
        let Some(open) = unaccepted(findings, &self.accepted) else { return goto!(integrity) };

        let block = self.reconcile_blocks.next("reconciliation", &job.context_path, question_on(&open));
        let gate = OperatorGate::new(block, Planner::new(&job.layout, "")).with_mode(self.operator_mode);
        self.accepted.extend(accepted_in(&cx.flow(gate).await?.unwrap_or_default().text, &open));
        // What the answer put back may still have to be written.
        goto!(next_epic)
    }

    async fn integrity(&mut self, cx: &mut Cx, job: &PlanJob) -> Next<Self> {
        let findings = cx.node(check_integrity(&job.layout)).await?;
        let Some(open) = unaccepted(findings, &self.accepted) else { return goto!(close) };

        let block = self.integrity_blocks.next("integrity", &job.context_path, question_on(&open));
        let gate = OperatorGate::new(block, Relinker(job.layout.clone())).with_mode(self.operator_mode);
        self.accepted.extend(accepted_in(&cx.flow(gate).await?.unwrap_or_default().text, &open));
        goto!(integrity)
    }

    async fn close(&mut self, cx: &mut Cx, job: &PlanJob) -> Next<Self> {
        let findings = cx.node(check_artifacts(&job.layout)).await?;
        if findings.is_empty() {
            return goto!(ship);
        }
        cx.node(commit_plan(&job.layout, &Wording::incomplete(&self.epic))).await?;
        fail(format!("the plan is incomplete; fix this and run again:\n{findings}"))
    }

    async fn ship(&mut self, cx: &mut Cx, job: &PlanJob) -> Next<Self> {
        let wording = match self.mode {
            Mode::Epic => Wording::of_backlog(),
            Mode::Story => Wording::of_story(&self.epic, &self.bullet),
            Mode::Survey | Mode::ParitySurvey => Wording::of_survey(),
        };
        cx.node(commit_plan(&job.layout, &wording.subject)).await?;
        let stock = cx.node(take_stock(&job.layout)).await?;
        let pull =
            cx.node(open_pull(&job.layout, self.branch.clone(), &wording.title, &stock.to_string())).await?;
        done(Summary { pull, branch: self.branch.take(), plan: Some(stock), survey: self.surveyed.take() })
    }
}
