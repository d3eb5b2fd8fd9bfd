use workhorse_engine::Flow;
use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;

use super::close::{close_site, keep_site};
use super::open::{catch_up, is_lost, open_site, set_up_site};
use crate::build::{BuildEnd, Terms};
use crate::lanes::CHECKOUT_LOCK;
use crate::lanes::join::{Join, JoinEnd};
use crate::lanes::worktrees::Worktrees;
use crate::shared::story::{Story, find_story};

/// Held from a story's merge until the epic has moved, so that no repair is made against a stale head.
const JOIN_LOCK: &str = "join";
const LOST: &str = "its worktree is gone, and is made again";

/// Builds a story in worktrees of its own, and joins it to the epic's branch.
#[flow]
pub(crate) struct Lane {
    story: Story,
    terms: Terms,

    /// The story has passed, and its commits are on the lane's branch.
    #[memory]
    has_passed: bool,
    #[memory]
    notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(crate) enum LaneEnd {
    Joined {
        /// What did not stand in the way, and a maintainer would want to know.
        #[serde(default)]
        notes: Vec<String>,
    },
    /// The work stays on the lane's branch, as it does when the story is given up.
    Replan {
        operator_notes: String,
    },
    GaveUp {
        reason: String,
    },
}

#[flow(output = LaneEnd, forgets("is_idle"))]
impl Lane {
    #[stub(Worktrees::default())]
    fn setup(&self, at: &Paths) -> Result<Worktrees> {
        Worktrees::plan(at, &self.terms.lanes_dir, &self.story)
    }

    async fn start(&mut self, cx: &mut Cx, site: &Worktrees) -> Next<Self> {
        let checkout = cx.lock(CHECKOUT_LOCK).await;
        let tips = cx.node(open_site(site, &self.story)).await?;
        drop(checkout);
        cx.node(set_up_site(site)).await?;
        if self.has_passed {
            return goto!(join);
        }
        goto!(build { baseline: cx.node(catch_up(site, &tips)).await? })
    }

    async fn build(&mut self, cx: &mut Cx, site: &Worktrees, baseline: Baseline) -> Next<Self> {
        if cx.node(is_lost(site)).await? {
            return goto!(start, because = LOST);
        }
        let build = self.terms.build(self.story_in(cx, site).await?, site.branch(), baseline);
        match work_at(cx, site, build).await? {
            BuildEnd::Passed { notes, .. } => {
                (self.has_passed, self.notes) = (true, notes);
                goto!(join)
            }
            BuildEnd::Replan { operator_notes } => goto!(replan { operator_notes }),
            BuildEnd::GaveUp { reason } => done(LaneEnd::GaveUp {
                reason: format!(
                    "{reason}\n\nThat work is on the branch `{}`, checked out under `{}`.",
                    site.branch().name(),
                    site.folder.display()
                ),
            }),
        }
    }

    async fn join(&mut self, cx: &mut Cx, site: &Worktrees) -> Next<Self> {
        if cx.node(is_lost(site)).await? {
            return goto!(start, because = LOST);
        }
        let join = Join::new(site.clone(), self.story_in(cx, site).await?, self.terms.operator_mode);
        let join = join.with_qa_stack_manifest(Some(self.terms.qa_stack_manifest.clone()));
        let _join = cx.lock(JOIN_LOCK).await;
        match work_at(cx, site, join).await? {
            JoinEnd::Joined => goto!(close),
            JoinEnd::Replan { operator_notes } => goto!(replan { operator_notes }),
        }
    }

    async fn close(&mut self, cx: &mut Cx, site: &Worktrees) -> Next<Self> {
        let _checkout = cx.lock(CHECKOUT_LOCK).await;
        cx.node(close_site(site, &self.story)).await?;
        done(LaneEnd::Joined { notes: self.notes.clone() })
    }

    async fn replan(&mut self, cx: &mut Cx, site: &Worktrees, operator_notes: String) -> Next<Self> {
        cx.node(keep_site(site)).await?;
        done(LaneEnd::Replan { operator_notes })
    }

    /// The story with the paths that it has in the lane.
    async fn story_in(&self, cx: &mut Cx, site: &Worktrees) -> Result<Story> {
        cx.node(find_story(&self.story.slug, &self.story.epic).at(site.paths())).await
    }

    fn labels(&self) -> Labels {
        [("work_id", self.story.slug.clone())].into()
    }
}

/// Runs a flow in the lane. A worktree that vanishes under it shows as any kind of error, so that is named.
async fn work_at<F: Flow>(cx: &mut Cx, site: &Worktrees, flow: F) -> Result<F::Output> {
    cx.flow_at(site.paths(), flow).await.map_err(|error| {
        match site.trees.iter().find(|tree| !tree.exists()) {
            Some(lost) => error.context(format!(
                "the worktree `{}` is gone; resume to have it made again from its branch",
                lost.path.display()
            )),
            None => error,
        }
    })
}
