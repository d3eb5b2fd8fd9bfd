mod stages;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::gate::OperatorMode;
use workhorse_kit::repair::Attempts;

pub(crate) use self::stages::{Stages, Terms};
use super::give_up::{GiveUp, Kept, commit_given_up};
use super::nodes::read_evidence;
use crate::dev::DevEnd;
use crate::docs::DocsEnd;
use crate::hook::HookRepairs;
use crate::land::{Landed, Made, Subject, stamp_passed};
use crate::proof::Unproved;
use crate::qa::{Pass, QaEnd};
use crate::review::ReviewEnd;
use crate::shared::backlog::file_backlog;
use crate::shared::branches::Branch;
use crate::shared::changes::code_digest;
use crate::shared::paper::bring_paper_back;
use crate::shared::pulls::{comment, repos_on};
use crate::shared::refuted::Refuted;
use crate::shared::schemas::{Rigor, TargetEnv};
use crate::shared::status::Spent;
use crate::shared::story::{Story, WRITERS};

/// How many passes may be void before the story is given up.
const VOID_PASSES: u32 = 3;

/// Takes one story through dev, review, docs and QA, and commits it. It knows nothing of the queue.
#[flow]
pub(crate) struct Build {
    story: Story,
    branch: Branch,
    baseline: Baseline,
    qa_stack_manifest: String,
    #[param(default)]
    operator_mode: OperatorMode,
    #[param(default)]
    target_env: TargetEnv,
    #[param(default)]
    rigor: Rigor,

    /// How often QA has widened the story.
    #[memory]
    rescopes: u32,
    /// The digest of the code that the book was last checked against.
    #[memory]
    documented: String,
    /// The receipt, between the pass and the commit.
    #[memory]
    proved: Option<Unproved>,
    /// Why the last candidate was not proved, until QA has been told.
    #[memory]
    refuted: Option<Refuted>,
    #[memory]
    void_passes: Attempts,
    #[memory]
    hook_repairs: HookRepairs,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(crate) enum BuildEnd {
    Passed {
        commits: Vec<Made>,
        /// What did not stand in the way, and a maintainer would want to know.
        #[serde(default)]
        notes: Vec<String>,
    },
    /// Nothing is committed.
    Replan { operator_notes: String },
    /// The work is committed, marked for review.
    GaveUp { reason: String },
}

#[flow(output = BuildEnd, forgets("is_retry"))]
impl Build {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        cx.share_chain(WRITERS)?;
        goto!(dev)
    }

    async fn dev(&mut self, cx: &mut Cx) -> Next<Self> {
        match cx.flow(self.stages().dev()).await? {
            DevEnd::Ready => goto!(review),
            DevEnd::Replan { operator_notes } => done(BuildEnd::Replan { operator_notes }),
            DevEnd::Blocked { why } => fail(why),
        }
    }

    async fn review(&mut self, cx: &mut Cx) -> Next<Self> {
        match cx.flow(self.stages().review()).await? {
            ReviewEnd::Approved => goto!(document),
            ReviewEnd::Replan { operator_notes } => done(BuildEnd::Replan { operator_notes }),
            ReviewEnd::Reported { .. } => bail!("the review was given no story"),
        }
    }

    async fn document(&mut self, cx: &mut Cx) -> Next<Self> {
        let documented = cx.flow(self.stages().docs()).await?;
        self.documented = cx.node(code_digest(&self.baseline)).await?;
        match documented {
            DocsEnd::Passed { .. } | DocsEnd::NotApplicable => goto!(qa),
            DocsEnd::Blocked { notes } => goto!(give_up { why: GiveUp::Docs { notes } }),
        }
    }

    async fn qa(&mut self, cx: &mut Cx) -> Next<Self> {
        let qa = self.stages().qa().with_refuted(self.refuted.take());
        match cx.flow(qa.with_triage_scope_count(self.rescopes)).await? {
            QaEnd::Passed { pass, .. } => goto!(receipt { pass }),
            QaEnd::Rescope { triage_scope } => {
                self.rescopes = triage_scope;
                goto!(dev)
            }
            QaEnd::Replan { operator_notes } => done(BuildEnd::Replan { operator_notes }),
            QaEnd::Exhausted { spent, notes, .. } => goto!(give_up { why: GiveUp::Qa { spent, notes } }),
        }
    }

    async fn receipt(&mut self, cx: &mut Cx, pass: Pass) -> Next<Self> {
        let Pass { seal, trial, is_confirmed } = pass;
        match cx.node(read_evidence(&self.stages().work, seal)).await? {
            Ok(receipt) => {
                let is_deployed = self.target_env == TargetEnv::Dev;
                self.proved =
                    Some(Unproved { receipt, trial: trial.map(|it| *it), is_confirmed, is_deployed });
                goto!(finalize)
            }
            Err(why) => self.void(&why, None),
        }
    }

    async fn finalize(&mut self, cx: &mut Cx) -> Next<Self> {
        match self.document_again(cx).await? {
            None | Some(DocsEnd::Passed { .. } | DocsEnd::NotApplicable) => goto!(commit),
            Some(DocsEnd::Blocked { notes }) => goto!(give_up { why: GiveUp::Docs { notes } }),
        }
    }

    #[discards("checks")]
    async fn commit(&mut self, cx: &mut Cx) -> Next<Self> {
        let Some(plan) = self.proved.clone() else { return self.void("- no receipt is on record", None) };
        let stages = self.stages();
        stages.put_paper_away(cx).await?;
        match cx.flow(stages.land(Subject::Story(Box::new(plan)))).await? {
            Ok(Landed { commits, proved }) => {
                cx.node(stamp_passed(&stages.work, Some(self.branch.clone()), &proved)).await?;
                let commits = stages.fold(cx, commits).await?;
                done(BuildEnd::Passed { commits, notes: proved.notes().to_vec() })
            }
            Err(refuted) => {
                cx.node(bring_paper_back(&self.story)).await?;
                self.void(&refuted.to_string(), Some(refuted))
            }
        }
    }

    async fn give_up(&mut self, cx: &mut Cx, why: GiveUp) -> Next<Self> {
        if matches!(why, GiveUp::Qa { .. }) {
            self.document_again(cx).await?;
        }
        // This commit is the baseline of the next attempt.
        cx.flow(self.stages().guard()).await?;
        cx.node(file_backlog(&self.story)).await?;
        let reason = match cx.node(commit_given_up(&self.story, &why, &self.baseline, &self.branch)).await? {
            Kept::Committed(reason) => reason,
            Kept::Refused(objection) => {
                self.hook_repairs = cx.flow(self.hook_repairs.repair(objection, Some(&self.story))).await?;
                return goto!(give_up { why });
            }
        };
        let branch = self.branch.name();
        for repo in cx.node(repos_on(&branch)).await? {
            cx.node(comment(&repo, &branch, None, &reason)).await?;
        }
        done(BuildEnd::GaveUp { reason })
    }

    /// The pass is not about what would be committed, so it must be earned again.
    fn void(&mut self, why: &str, refuted: Option<Refuted>) -> Next<Self> {
        let notes = format!("The QA pass no longer counts.\n\n{why}");
        warn!("{notes}");
        (self.proved, self.refuted) = (None, refuted);
        self.void_passes.count();
        if self.void_passes.has_left(VOID_PASSES) {
            goto!(qa)
        } else {
            goto!(give_up { why: GiveUp::Qa { spent: Spent::VoidPasses(self.void_passes.used()), notes } })
        }
    }

    /// Runs `docs` if the code has changed since it last ran.
    async fn document_again(&self, cx: &mut Cx) -> Result<Option<DocsEnd>> {
        if cx.node(code_digest(&self.baseline)).await? == self.documented {
            return Ok(None);
        }
        cx.flow(self.stages().docs()).await.map(Some)
    }

    fn stages(&self) -> Stages {
        let Self { operator_mode, target_env, rigor, .. } = *self;
        let qa_stack_manifest = self.qa_stack_manifest.clone();
        let terms = Terms { qa_stack_manifest, operator_mode, target_env, rigor, ..Terms::default() };
        terms.stages(self.story.clone(), Some(self.branch.clone()), self.baseline.clone())
    }

    fn labels(&self) -> Labels {
        [("work_id", self.story.slug.clone())].into()
    }
}
