mod fold;
mod ready;
mod stamp;

use workhorse_engine::prelude::*;
use workhorse_kit::repair::Attempts;

pub(crate) use self::fold::fold_status;
pub(crate) use self::stamp::stamp_passed;
use super::nodes::{Candidate, Unmade, advance_branches, make_candidate};
use crate::checks::Checks;
use crate::hook::{HookRepairs, Objection};
use crate::proof::{Claim, ProveCommit, Proved, Unproved};
use crate::shared::backlog::file_backlog;
use crate::shared::branches::Branch;
use crate::shared::refuted::Refuted;
use crate::shared::work::Work;

/// How often a candidate is made again because the code or the branch changed under it.
const REMAKES: u32 = 3;

/// Commits the work, hooks included, proves those commits, and only then moves the branch to them.
#[flow]
pub(crate) struct Land {
    work: Work,
    /// With none, every repository stays where it is.
    branch: Option<Branch>,
    subject: Subject,
    #[memory]
    remakes: Attempts,
    #[memory]
    hook_repairs: HookRepairs,
}

/// What kind of work it is.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Subject {
    Story(Box<Unproved>),
    /// The backlog item with this text.
    Fix(String),
}

/// A commit of a story's work.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Made {
    pub(super) repo: String,
    pub(crate) commit: String,
    pub(crate) subject: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Landed {
    pub(crate) commits: Vec<Made>,
    pub(crate) proved: Proved,
}

#[flow(output = Result<Landed, Refuted>)]
impl Land {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let Work { story, baseline, .. } = self.work.clone();
        cx.flow(Checks::new(baseline).with_story(Some(story.clone())).with_commits_only(true)).await?;
        cx.node(file_backlog(&story)).await?;
        match cx.node(make_candidate(&self.work, self.branch.clone(), &self.subject)).await? {
            Ok(candidate) => goto!(prove { candidate }),
            Err(Unmade::Refuted(refuted)) => done(Err(refuted)),
            Err(Unmade::Hook(objection)) => goto!(repair { objection }),
        }
    }

    async fn repair(&mut self, cx: &mut Cx, objection: Objection) -> Next<Self> {
        self.hook_repairs = cx.flow(self.hook_repairs.repair(objection, Some(&self.work.story))).await?;
        goto!(start)
    }

    async fn prove(&mut self, cx: &mut Cx, candidate: Candidate) -> Next<Self> {
        let plan = match &self.subject {
            Subject::Story(plan) => Some((**plan).clone()),
            Subject::Fix(_) => None,
        };
        let (asks, manifest) = (plan.is_some(), self.work.manifest.clone());
        let Candidate { span, epic, branches, commits } = candidate;
        let claim = Claim { span, work: Some(self.work.clone()), plan, epic, manifest };
        match cx.flow(ProveCommit::new(claim).with_asks(asks)).await? {
            Ok(proved) if cx.node(advance_branches(&proved, &branches)).await? => {
                done(Ok(Landed { commits, proved }))
            }
            Ok(_) | Err(Refuted::Outdated) if self.remakes.take(REMAKES) => goto!(start),
            Ok(_) => {
                done(Err(Refuted::Code("The branch keeps moving between the commit and its proof.".into())))
            }
            Err(refuted) => done(Err(refuted)),
        }
    }
}
