use std::fmt;
use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::gate::{OperatorMode, Scope};
use workhorse_kit::repair::{CHAIN, Judgement, Repair, RepairEnd, RepairLoop, Repaired};

use super::nodes::{accept_resolutions, commit_merges, merge_with_epic, move_epic};
use super::turns::RepairJoin;
use crate::checks::Checks;
use crate::lanes::CHECKOUT_LOCK;
use crate::lanes::worktrees::Worktrees;
use crate::proof::ProveCommit;
use crate::shared::branch_fix::BranchFixStatus;
use crate::shared::operator::story_question;
use crate::shared::paths::STACK_MANIFEST;
use crate::shared::plan::read_plan;
use crate::shared::refuted::Refuted;
use crate::shared::story::Story;

const REPAIRS: u32 = 2;
const MERGES: u32 = 4;

/// Gets a story that has passed in its lane onto the epic's branch.
#[flow]
pub(crate) struct Join {
    site: Worktrees,
    story: Story,
    operator_mode: OperatorMode,
    /// A join that the first release began has none.
    #[param(default)]
    qa_stack_manifest: Option<String>,
    #[memory]
    blocks: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(crate) enum JoinEnd {
    Joined,
    Replan { operator_notes: String },
}

#[flow(output = JoinEnd)]
impl Join {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(attempt { answer: None })
    }

    async fn attempt(&mut self, cx: &mut Cx, answer: Option<String>) -> Next<Self> {
        let joining = Joining {
            site: self.site.clone(),
            story: self.story.clone(),
            manifest: self.qa_stack_manifest.clone(),
        };
        match cx.flow(Repair::new(joining, REPAIRS).with_answer(answer)).await? {
            RepairEnd::Passed => done(JoinEnd::Joined),
            RepairEnd::Spent(why) | RepairEnd::Blocked(why) => goto!(gate { why }),
        }
    }

    async fn gate(&mut self, cx: &mut Cx, why: String) -> Next<Self> {
        let (epic, folder) = (self.site.epic_branch().name(), self.site.folder.display());
        let why =
            format!("The story passed alone, and cannot join `{epic}`. The merge is in `{folder}`.\n\n{why}");
        let question =
            story_question(&self.story, &mut self.blocks, "join", why).with_mode(self.operator_mode);
        let answer = cx.flow(question).await?.unwrap_or_default();
        cx.node(accept_resolutions(&self.site)).await?;
        match answer.scope {
            Scope::Story => goto!(attempt { answer: Some(answer.text) }),
            Scope::Epic => done(JoinEnd::Replan { operator_notes: answer.text }),
        }
    }
}

/// Merges, proves the result with no agent, and on a pass moves the epic.
#[derive(Serialize, Deserialize)]
struct Joining {
    site: Worktrees,
    story: Story,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    manifest: Option<String>,
}

/// Why the joined tree is not good enough.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Clash {
    Conflicts(Vec<PathBuf>),
    Red(String),
}

impl RepairLoop for Joining {
    type Report = Clash;

    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<Clash>> {
        // A merge is made again if a hook changed its code, or if another lane got in first after a crash.
        for _ in 0..MERGES {
            let conflicts = cx.node(merge_with_epic(&self.site)).await?;
            if !conflicts.is_empty() {
                return Ok(Judgement::Fail(Clash::Conflicts(conflicts)));
            }
            let manifest = self.manifest.as_deref().unwrap_or(STACK_MANIFEST);
            if self.manifest.is_none() {
                // A run of the first release may have been stopped in this flow, which has to end.
                let services = cx.node(read_plan(&self.story)).await?.services;
                let checks = Checks::new(Baseline::default()).with_story(Some(self.story.clone()));
                cx.flow(checks.with_services(services)).await?;
            }
            let Some(claim) = cx.node(commit_merges(&self.site, &self.story, manifest)).await? else {
                continue;
            };
            let proved = match cx.flow(ProveCommit::new(claim)).await? {
                Ok(proved) => proved,
                Err(Refuted::Outdated) => continue,
                Err(refuted) => return Ok(Judgement::Fail(Clash::Red(refuted.to_string()))),
            };
            let _checkout = cx.lock(CHECKOUT_LOCK).await;
            if cx.node(move_epic(&self.site, &proved)).await? {
                return Ok(Judgement::Pass);
            }
        }
        Ok(Judgement::Blocked(
            "The code keeps changing between its checks and its commit; see whether a commit hook does that."
                .into(),
        ))
    }

    async fn repair(&self, cx: &mut Cx, clash: &Clash, answer: Option<&str>) -> Result<Repaired> {
        let (conflicts, failure) = match clash {
            Clash::Conflicts(files) => (files.iter().map(|file| cx.paths().absolute(file)).collect(), ""),
            Clash::Red(why) => (Vec::new(), why.as_str()),
        };
        let turn = RepairJoin {
            story: self.story.vars(cx),
            epic_branch: &self.site.epic_branch().name(),
            lane_branch: &self.site.branch().name(),
            conflicts,
            failure,
            operator_context: answer.unwrap_or_default(),
        };
        let fix = self.story.turn_with(cx, turn, |ask| ask.chain(CHAIN)).await?;
        Ok(match fix.status {
            BranchFixStatus::Fixed => {
                cx.node(accept_resolutions(&self.site)).await?;
                Repaired::Tried
            }
            BranchFixStatus::Failed => {
                Repaired::GaveUp(format!("{clash}\n\nThe agent cannot fix that: {}", fix.notes))
            }
        })
    }
}

impl fmt::Display for Clash {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Conflicts(files) => {
                writeln!(f, "These files conflict:")?;
                files.iter().try_for_each(|file| write!(f, "\n- `{}`", file.display()))
            }
            Self::Red(why) => f.write_str(why),
        }
    }
}
