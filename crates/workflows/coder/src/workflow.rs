//! The main machine.

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::gate::OperatorMode;
use workhorse_kit::workspace::Workspace;

use crate::dev::{Dev, DevEnd};
use crate::nodes::commit::{claim_story_branch, commit_story, docs_repo};
use crate::nodes::replan::{list_stories, settle_replan};
use crate::nodes::report::Report;
use crate::review::{Review, ReviewEnd};
use crate::shared::changes::take_baseline;
use crate::shared::schemas::{Progress, TargetEnv};
use crate::shared::story::{Story, find_story};
use crate::turns::ReplanEpic;

const REPLANS: u32 = 3;

/// Builds a story on a branch of its own: plan, implement, review, commit.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Coder {
    /// What to build.
    #[param(default)]
    mode: Mode,
    /// The story's slug.
    #[param(default)]
    story: String,
    /// The story's epic. Default: the first that has the story.
    #[param(default)]
    epic: String,
    /// Who is asked first when the work is blocked.
    #[param(default)]
    operator_mode: OperatorMode,
    /// Where the product runs.
    #[param(default)]
    target_env: TargetEnv,

    #[memory]
    current: Option<Story>,
    #[memory]
    baseline: Baseline,
    #[memory]
    replans: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    /// One story.
    #[default]
    Story,
}

#[flow(output = Report, transitions = 4000, progress("current"), ambient("docs_path", "workspace_file"))]
impl Coder {
    fn setup(&self, at: &Paths) -> Result<()> {
        docs_repo(&Workspace::of(at)?)?;
        Story::find(at, &self.story, &self.epic).map(drop)
    }

    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let story = cx.node(find_story(&self.story, &self.epic)).await?;
        cx.node(claim_story_branch(&story)).await?;
        self.baseline = cx.node(take_baseline()).await?;
        goto!(prepare)
    }

    async fn prepare(&mut self, cx: &mut Cx) -> Next<Self> {
        self.current = Some(cx.node(find_story(&self.story, &self.epic)).await?);
        goto!(dev)
    }

    async fn dev(&mut self, cx: &mut Cx) -> Next<Self> {
        let Story { slug, epic, .. } = self.current()?.clone();
        let dev = Dev::new().with_story(slug).with_epic(epic).with_target_env(self.target_env);
        match cx.flow(dev.with_operator_mode(self.operator_mode)).await? {
            DevEnd::Ready => goto!(review),
            DevEnd::Replan { operator_notes } => goto!(replan { operator_notes }),
            DevEnd::Blocked { why } => fail(why),
        }
    }

    async fn review(&mut self, cx: &mut Cx) -> Next<Self> {
        let Story { slug, epic, .. } = self.current()?.clone();
        let review = Review::new().with_story(slug).with_epic(epic).with_preexisting(self.baseline.clone());
        match cx.flow(review.with_operator_mode(self.operator_mode)).await? {
            ReviewEnd::Approved => goto!(commit),
            ReviewEnd::Replan { operator_notes } => goto!(replan { operator_notes }),
            ReviewEnd::Reported { .. } => bail!("the review was given no story"),
        }
    }

    async fn commit(&mut self, cx: &mut Cx) -> Next<Self> {
        let story = self.current()?;
        let commits = cx.node(commit_story(story, &self.baseline)).await?;
        done(Report::Committed { story: story.slug.clone(), commits })
    }

    // The baseline is kept, so code that is already written goes through the next checks too.
    async fn replan(&mut self, cx: &mut Cx, operator_notes: String) -> Next<Self> {
        self.replans += 1;
        let story = self.current()?;
        if self.replans > REPLANS {
            return fail(format!("`{}` was planned again {REPLANS} times and is still blocked", story.epic));
        }
        let before = cx.node(list_stories(&story.epic)).await?;
        let turn = ReplanEpic { story: story.vars(cx), epic: &story.epic, operator_context: &operator_notes };
        let replanned = cx.turn(turn).in_dir(&story.docs_root).with_dirs(&story.repo_dirs).await?;
        let still_open = cx.node(settle_replan(story, &before, &replanned.reopen, &self.baseline)).await?;
        match replanned.status {
            Progress::Blocked => {
                fail(format!("`{}` could not be planned again: {}", story.epic, replanned.notes))
            }
            Progress::Done if still_open => goto!(prepare),
            Progress::Done => done(Report::Dropped { story: story.slug.clone() }),
        }
    }

    fn current(&self) -> Result<&Story> {
        self.current.as_ref().context("no story is selected; rewind the run to `prepare`")
    }

    fn labels(&self) -> Labels {
        let epic = self.current.as_ref().map(|story| story.epic.clone()).unwrap_or_default();
        [("work_id", self.story.clone()), ("epic", epic), ("mode", "story".into())].into()
    }
}
