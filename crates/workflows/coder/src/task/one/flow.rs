use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;

use super::catch_up::{Ground, catch_up, lay_out};
use super::finish::{hand_over, keep_unproved};
use super::push::push;
use super::worktree::{open_worktree, remove_worktrees, set_up, take_baseline};
use crate::task::job::{Job, Tree};
use crate::task::make::{Made, Make};
use crate::task::summary::Outcome;

/// Builds one task in a worktree of its own, and puts the result on its branch.
#[flow]
pub(crate) struct Task {
    job: Job,
    pr: bool,
}

#[flow(output = Outcome)]
impl Task {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let (job, there) = (&self.job, || self.job.paths(Tree::Work));
        cx.node(open_worktree(job, Tree::Work, job.head.as_ref().unwrap_or(&job.start))).await?;
        let ground = match job.request {
            Some(_) => Ground { start: job.start.clone(), conflicts: Vec::new() },
            None => cx.node(catch_up(job).at(there())).await?,
        };
        cx.node(set_up(job, Tree::Work)).await?;
        let baseline = cx.node(take_baseline(&job.base).at(there())).await?;
        cx.node(lay_out(job, &ground).at(there())).await?;
        cx.remember(job.earlier.iter().flat_map(|earlier| earlier.account.accepted.clone()))?;
        goto!(make { ground, baseline })
    }

    async fn make(&mut self, cx: &mut Cx, ground: Ground, baseline: Baseline) -> Next<Self> {
        let (job, there) = (&self.job, || self.job.paths(Tree::Work));
        cx.node(open_worktree(job, Tree::Work, &ground.start)).await?;
        cx.node(set_up(job, Tree::Work)).await?;
        let make = Make::new(job.clone(), ground.clone(), baseline.clone(), cx.paths().repo_dir.clone());
        let Made { end, account } = cx.flow_at(there(), make).await?;
        let outcome = match end {
            Ok(proved) => cx.node(hand_over(job, &ground.start, &proved, &account)).await?,
            Err(_) if account.is_only_words() => Outcome::unchanged(job, account),
            Err(why) => cx.node(keep_unproved(job, &ground, &baseline, &why, &account).at(there())).await?,
        };
        goto!(leave { outcome })
    }

    async fn leave(&mut self, cx: &mut Cx, outcome: Outcome) -> Next<Self> {
        cx.node(remove_worktrees(&self.job)).await?;
        if self.pr && outcome.is_proved() {
            let pushed = cx.node(push(&outcome.receipt)).await?;
            return done(Outcome { pushed, ..outcome });
        }
        done(outcome)
    }

    fn labels(&self) -> Labels {
        [("work_id", self.job.branch.clone())].into()
    }
}
