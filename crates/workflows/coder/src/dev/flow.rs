use std::fmt;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::gate::{Answer, OperatorMode, Scope};
use workhorse_kit::repair::{Attempts, Repair, RepairEnd};

use super::nodes::{claim_repos, describe_workspace, follow_heads};
use super::turns::{CheckCodeReuse, ImplementPlan, PlanStory, RefinePlan, Reuse};
use super::validity::PlanValidity;
use crate::checks::Checks;
use crate::shared::changes::baseline_if_alone;
use crate::shared::operator::story_question;
use crate::shared::paths::STACK_MANIFEST;
use crate::shared::plan::{Plan, Service, read_plan};
use crate::shared::schemas::{Progress, Rigor, TargetEnv};
use crate::shared::story::Story;
use crate::start::StartingPoint;

const PLAN_REPAIRS: u32 = 3;

/// Plans one story and implements it, until its lint and test commands pass. Commits nothing.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Dev {
    /// The story's slug.
    #[param(default)]
    story: String,
    /// The story's epic. Default: the first that has the story.
    #[param(default)]
    epic: String,
    /// Who is asked first when the work is blocked.
    #[param(default)]
    operator_mode: OperatorMode,
    /// Whether a block asks anyone at all. If not, it ends the flow.
    #[param(default = true, internal)]
    operator_gates: bool,
    /// Where the product runs.
    #[param(default)]
    target_env: TargetEnv,
    /// With `lean`, the plan is not checked for reuse.
    #[param(default)]
    rigor: Rigor,
    /// The branch for the plan's repositories. Default: the story's slug.
    #[param(default)]
    branch: String,
    /// Whether to put them on that branch. If not, every repository stays where it is.
    #[param(default = true, internal)]
    switch_branch: bool,
    /// How often a failing lint or test command is repaired, per service, before someone is asked.
    #[param(default = 2)]
    max_lint_reworks: u32,
    /// How often the plan is revised to reuse existing code. 0 turns that check off.
    #[param(default = 2)]
    max_reuse_reworks: u32,
    /// The file that says how to start the product, from the docs root.
    #[param(default = STACK_MANIFEST.into())]
    qa_stack_manifest: String,
    /// Unfinished work to leave out, as a calling flow recorded it.
    #[param(default, internal)]
    preexisting: Baseline,

    /// What the tests are compared with, when the flow runs alone.
    #[memory]
    alone: Option<Baseline>,
    #[memory]
    plan: Plan,
    /// How many of the plan's services are built.
    #[memory]
    built: usize,
    #[memory]
    reuse_reworks: Attempts,
    #[memory]
    blocks: u32,
}

/// The state that takes the operator's answer.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Back {
    Refine,
    Validate,
    Implement,
    Gates,
}

#[flow(output = DevEnd, ambient("docs_path", "workspace_file"))]
impl Dev {
    #[stub(Story::stub())]
    fn setup(&self, at: &Paths) -> Result<Story> {
        Story::find(at, &self.story, &self.epic)
    }

    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        if self.preexisting == Baseline::default() {
            cx.flow(StartingPoint::new().with_story(self.story.clone())).await?;
        }
        self.alone = baseline_if_alone(cx, &self.preexisting).await?;
        goto!(plan)
    }

    async fn plan(&mut self, cx: &mut Cx, story: &Story) -> Next<Self> {
        let repos = cx.node(describe_workspace()).await?;
        let planned = story.write(cx, PlanStory::new(cx, story, repos), "").await?;
        match planned.status {
            Progress::Done => goto!(check_reuse),
            Progress::Blocked => goto!(gate { why: planned.summary, back: Back::Refine }),
        }
    }

    // The one advisory loop: when it is spent the work goes on, and review looks at reuse again.
    async fn check_reuse(&mut self, cx: &mut Cx, story: &Story) -> Next<Self> {
        if self.rigor == Rigor::Full && self.reuse_reworks.has_left(self.max_reuse_reworks) {
            let check = story.turn(cx, CheckCodeReuse { story: story.vars(cx) }).await?;
            if check.status == Reuse::NeedsRework {
                self.reuse_reworks.count();
                return goto!(refine { notes: check.to_string(), answer: None });
            }
        }
        goto!(validate { answer: None })
    }

    async fn refine(
        &mut self,
        cx: &mut Cx,
        story: &Story,
        notes: String,
        answer: Option<String>,
    ) -> Next<Self> {
        let repos = cx.node(describe_workspace()).await?;
        let planned =
            story.write(cx, RefinePlan::new(cx, story, repos, &notes, answer.as_deref()), "").await?;
        match planned.status {
            Progress::Done => goto!(check_reuse),
            Progress::Blocked => goto!(gate { why: planned.summary, back: Back::Refine }),
        }
    }

    async fn validate(&mut self, cx: &mut Cx, story: &Story, answer: Option<String>) -> Next<Self> {
        match cx.flow(Repair::new(PlanValidity(story.clone()), PLAN_REPAIRS).with_answer(answer)).await? {
            RepairEnd::Passed => goto!(dispatch),
            RepairEnd::Spent(why) | RepairEnd::Blocked(why) => goto!(gate { why, back: Back::Validate }),
        }
    }

    async fn dispatch(&mut self, cx: &mut Cx, story: &Story) -> Next<Self> {
        self.plan = cx.node(read_plan(story)).await?;
        if self.switch_branch {
            let branch = if self.branch.is_empty() { &story.slug } else { &self.branch };
            cx.node(claim_repos(story, &self.plan, branch)).await?;
            if let Some(baseline) = &self.alone {
                self.alone = Some(cx.node(follow_heads(baseline)).await?);
            }
        }
        goto!(implement { answer: None })
    }

    async fn implement(&mut self, cx: &mut Cx, story: &Story, answer: Option<String>) -> Next<Self> {
        let service = self.service()?;
        let turn = ImplementPlan::new(
            cx,
            story,
            &self.plan,
            service,
            self.target_env,
            &self.qa_stack_manifest,
            answer,
        )
        .await?;
        let work = story.write(cx, turn, &service.repo_dir).await?;
        match work.status {
            Progress::Done => goto!(gates { answer: None }),
            Progress::Blocked => goto!(gate { why: work.notes, back: Back::Implement }),
        }
    }

    async fn gates(&mut self, cx: &mut Cx, story: &Story, answer: Option<String>) -> Next<Self> {
        let checks = Checks::of_story(story, &self.preexisting, self.alone.as_ref())
            .with_services(vec![self.service()?.clone()]);
        let checks = checks.with_lint_repairs(self.max_lint_reworks).with_answer(answer);
        match cx.flow(checks.with_asks(self.operator_gates)).await?.end {
            RepairEnd::Passed if self.built + 1 == self.plan.services.len() => done(DevEnd::Ready),
            RepairEnd::Passed => {
                self.built += 1;
                goto!(implement { answer: None })
            }
            RepairEnd::Spent(why) | RepairEnd::Blocked(why) => goto!(gate { why, back: Back::Gates }),
        }
    }

    async fn gate(&mut self, cx: &mut Cx, story: &Story, why: String, back: Back) -> Next<Self> {
        if !self.operator_gates {
            return done(DevEnd::Blocked { why });
        }
        let stage = match back {
            Back::Refine | Back::Validate => "plan",
            Back::Implement | Back::Gates => "dev",
        };
        let question =
            story_question(story, &mut self.blocks, stage, why.clone()).with_mode(self.operator_mode);
        let answer = match cx.flow(question).await? {
            Some(Answer { text, scope: Scope::Story, .. }) => Some(text),
            Some(Answer { text, scope: Scope::Epic, .. }) => {
                return done(DevEnd::Replan { operator_notes: text });
            }
            None => return done(DevEnd::Blocked { why }),
        };
        match back {
            Back::Refine => goto!(refine { notes: why, answer }),
            Back::Validate => goto!(validate { answer }),
            Back::Implement => goto!(implement { answer }),
            Back::Gates => goto!(gates { answer }),
        }
    }

    fn service(&self) -> Result<&Service> {
        self.plan
            .services
            .get(self.built)
            .context("no service is left to build; rewind the run to `dispatch`")
    }

    fn labels(&self) -> Labels {
        [("work_id", self.story.clone())].into()
    }
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(crate) enum DevEnd {
    Ready,
    Replan { operator_notes: String },
    Blocked { why: String },
}

impl fmt::Display for DevEnd {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ready => {
                write!(f, "The story is implemented and not committed. Next: run the `review` flow on it.")
            }
            Self::Replan { operator_notes } => write!(f, "The epic must be planned again: {operator_notes}"),
            Self::Blocked { why } => write!(f, "The story is blocked: {why}"),
        }
    }
}
