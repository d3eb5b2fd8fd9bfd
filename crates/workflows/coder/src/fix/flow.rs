use std::fmt;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::repair::{Repair, RepairEnd};
use workhorse_kit::workspace::Workspace;

use super::check::FixCheck;
use super::items::{Drawn, draw_item, mark_blocked, open_items, remove_item};
use super::nodes::{Shelved, commit_stuck, restore_product, shelve};
use crate::build::{Stages, Terms};
use crate::dev::DevEnd;
use crate::docs::DocsEnd;
use crate::land::{Landed, Subject, stamp_passed};
use crate::shared::backlog::file_backlog;
use crate::shared::branches::{Branch, docs_repo};
use crate::shared::changes::take_baseline;
use crate::shared::paths::STACK_MANIFEST;
use crate::shared::schemas::{Rigor, TargetEnv};
use crate::shared::status::{Status, set_status};
use crate::shared::story::WRITERS;
use crate::start::StartingPoint;

const REPAIRS: u32 = 1;

/// Fixes each item under "Filed by coder" in the backlog, in a commit of its own.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Fix {
    /// Where the product runs.
    #[param(default)]
    target_env: TargetEnv,
    /// With `lean`, the pages are checked by code alone.
    #[param(default)]
    rigor: Rigor,
    /// The file that says how to start the product, from the docs root.
    #[param(default = STACK_MANIFEST.into())]
    qa_stack_manifest: String,
    /// The story or epic whose branch the fixes go on. Default: every repository stays where it is.
    #[param(default, internal)]
    branch: Option<Branch>,

    /// How many of the items that were open at the start have been looked at.
    #[memory]
    seen: usize,
    #[memory]
    current: Option<Drawn>,
    #[memory]
    baseline: Baseline,
    #[memory]
    drained: FixSummary,
}

/// The ids to work on. They are fixed at the start, so the flow ends even if fixes file more.
#[derive(Serialize, Deserialize)]
pub(crate) struct Items(Vec<String>);

#[flow(output = FixSummary, progress("seen"), ambient("docs_path", "workspace_file"))]
impl Fix {
    #[stub(Items(vec!["an-item".into()]))]
    fn setup(&self, at: &Paths) -> Result<Items> {
        docs_repo(&Workspace::of(at)?)?;
        open_items(at).map(Items)
    }

    async fn start(&mut self, cx: &mut Cx, items: &Items) -> Next<Self> {
        if !items.0.is_empty() {
            cx.flow(StartingPoint::new().with_branch(self.branch.clone())).await?;
        }
        goto!(draw)
    }

    async fn draw(&mut self, cx: &mut Cx, items: &Items) -> Next<Self> {
        let Some(id) = items.0.get(self.seen) else { return done(self.drained.clone()) };
        self.seen += 1;
        self.baseline = cx.node(take_baseline()).await?;
        self.current = cx.node(draw_item(id)).await?;
        cx.share_chain(WRITERS)?;
        if self.current.is_some() { goto!(build) } else { goto!(draw) }
    }

    async fn build(&mut self, cx: &mut Cx) -> Next<Self> {
        // With no check for reuse, the rigor makes no difference here.
        let dev = self.stages()?.dev().with_rigor(Rigor::Full);
        match cx.flow(dev.with_operator_gates(false).with_max_reuse_reworks(0)).await? {
            DevEnd::Ready => goto!(check),
            DevEnd::Blocked { why } | DevEnd::Replan { operator_notes: why } => goto!(stuck { why }),
        }
    }

    async fn check(&mut self, cx: &mut Cx) -> Next<Self> {
        let (story, baseline) = (self.current()?.story.clone(), self.baseline.clone());
        let check = FixCheck { story, baseline, target_env: self.target_env };
        match cx.flow(Repair::new(check, REPAIRS)).await? {
            RepairEnd::Passed => goto!(document),
            RepairEnd::Spent(why) | RepairEnd::Blocked(why) => goto!(stuck { why }),
        }
    }

    async fn document(&mut self, cx: &mut Cx) -> Next<Self> {
        match cx.flow(self.stages()?.docs()).await? {
            DocsEnd::Passed { .. } | DocsEnd::NotApplicable => goto!(commit),
            DocsEnd::Blocked { notes } => goto!(stuck { why: notes }),
        }
    }

    #[discards("checks")]
    async fn commit(&mut self, cx: &mut Cx) -> Next<Self> {
        let (Drawn { id, text, .. }, stages) = (self.current()?.clone(), self.stages()?);
        stages.put_paper_away(cx).await?;
        let Landed { commits, proved } = match cx.flow(stages.land(Subject::Fix(text))).await? {
            Ok(landed) => landed,
            Err(refuted) => return goto!(stuck { why: refuted.to_string() }),
        };
        cx.node(remove_item(&id)).await?;
        cx.node(stamp_passed(&stages.work, self.branch.clone(), &proved)).await?;
        stages.fold(cx, commits).await?;
        self.drained.fixed.push(id);
        goto!(draw)
    }

    // Nothing leaves the tree before the commit that keeps it is in the journal.
    async fn stuck(&mut self, cx: &mut Cx, why: String) -> Next<Self> {
        let item = self.current()?.clone();
        cx.flow(self.stages()?.guard().with_commits_only(true)).await?;
        let shelved = cx.node(shelve(&item.story, &self.baseline, &why)).await?;
        cx.node(restore_product(&item.story, &self.baseline)).await?;
        let reason = cx.node(mark_blocked(&item, &why)).await?;
        cx.node(file_backlog(&item.story)).await?;
        cx.node(set_status(&item.story, &Status::Blocked)).await?;
        cx.node(commit_stuck(&item.story, &self.baseline, self.branch.clone(), &why)).await?;
        self.drained.stuck.push(Stuck { id: item.id, reason, shelved });
        goto!(draw)
    }

    fn stages(&self) -> Result<Stages> {
        let Self { target_env, rigor, .. } = *self;
        let terms = Terms {
            qa_stack_manifest: self.qa_stack_manifest.clone(),
            target_env,
            rigor,
            ..Terms::default()
        };
        Ok(terms.stages(self.current()?.story.clone(), self.branch.clone(), self.baseline.clone()))
    }

    fn current(&self) -> Result<&Drawn> {
        self.current.as_ref().context("no backlog item is chosen; rewind the run to `draw`")
    }

    fn labels(&self) -> Labels {
        self.current.iter().map(|item| ("work_id", item.story.slug.clone())).collect()
    }
}

/// What became of the items.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct FixSummary {
    fixed: Vec<String>,
    pub(crate) stuck: Vec<Stuck>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Stuck {
    pub(crate) id: String,
    reason: String,
    #[serde(flatten)]
    shelved: Shelved,
}

impl fmt::Display for FixSummary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let fixed = self.fixed.iter().map(|id| format!("`{id}` is fixed and committed."));
        let mut lines: Vec<_> = fixed.chain(self.stuck.iter().map(Stuck::to_string)).collect();
        if lines.is_empty() {
            lines.push("The backlog has no open `- [id] text` item under `## Filed by coder`.".into());
        } else if !self.stuck.is_empty() {
            lines.push("To try a stuck item again, delete its `(blocked: …)` note in the backlog.".into());
        }
        f.write_str(&lines.join("\n"))
    }
}

impl fmt::Display for Stuck {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` is stuck: {}", self.id, self.reason)?;
        if let Some(branch) = &self.shelved.branch {
            write!(f, "\n  The attempt is on the branch `{branch}`.")?;
        }
        self.shelved.mixed.iter().try_for_each(|path| {
            write!(f, "\n  `{path}` had edits of yours, so it still holds the attempt too, uncommitted.")
        })
    }
}
