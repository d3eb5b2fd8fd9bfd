//! The main machine.

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::gate::OperatorMode;
use workhorse_kit::workspace::Workspace;

use crate::dev::{Dev, DevEnd};
use crate::docs::{Docs, DocsEnd};
use crate::nodes::commit::{claim_story_branch, commit_story, docs_repo, is_done};
use crate::nodes::give_up::{GiveUp, commit_given_up};
use crate::nodes::replan::{list_stories, settle_replan};
use crate::nodes::report::Report;
use crate::qa::{Qa, QaEnd};
use crate::review::{Review, ReviewEnd};
use crate::shared::backlog::file_backlog;
use crate::shared::branches::STORY_TRAILER;
use crate::shared::changes::{code_digest, take_baseline};
use crate::shared::paths::STACK_MANIFEST;
use crate::shared::schemas::{Progress, TargetEnv};
use crate::shared::status::stamp_passed;
use crate::shared::story::{Story, find_story};
use crate::turns::ReplanEpic;

const REPLANS: u32 = 3;

/// Builds a story on a branch of its own: plan, implement, review, document, prove, commit.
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
    /// The file that says how to start the product, from the docs root.
    #[param(default = STACK_MANIFEST.into())]
    qa_stack_manifest: String,

    #[memory]
    current: Option<Story>,
    #[memory]
    baseline: Baseline,
    #[memory]
    replans: u32,
    /// How often QA has widened the story.
    #[memory]
    rescopes: u32,
    /// The digest of the code that the book was last checked against.
    #[memory]
    documented: String,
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
        if !cx.node(is_done(&story)).await? {
            cx.node(claim_story_branch(&story)).await?;
        }
        // Asked again, since the story's branch may know better than the one that the run began on.
        if cx.node(is_done(&story)).await? {
            return done(Report::AlreadyDone { story: story.slug });
        }
        self.baseline = cx.node(take_baseline()).await?;
        goto!(prepare)
    }

    async fn prepare(&mut self, cx: &mut Cx) -> Next<Self> {
        self.current = Some(cx.node(find_story(&self.story, &self.epic)).await?);
        self.rescopes = 0;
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
            ReviewEnd::Approved => goto!(document),
            ReviewEnd::Replan { operator_notes } => goto!(replan { operator_notes }),
            ReviewEnd::Reported { .. } => bail!("the review was given no story"),
        }
    }

    async fn document(&mut self, cx: &mut Cx) -> Next<Self> {
        let documented = cx.flow(self.docs()?).await?;
        self.documented = cx.node(code_digest(&self.baseline)).await?;
        match documented {
            DocsEnd::Passed { .. } | DocsEnd::NotApplicable => goto!(qa),
            DocsEnd::Blocked { notes } => goto!(give_up { why: GiveUp::Docs { notes } }),
        }
    }

    async fn qa(&mut self, cx: &mut Cx) -> Next<Self> {
        let Story { slug, epic, .. } = self.current()?.clone();
        let qa = Qa::new().with_story(slug).with_epic(epic).with_preexisting(self.baseline.clone());
        let qa = qa.with_operator_mode(self.operator_mode).with_target_env(self.target_env);
        let qa = qa.with_qa_stack_manifest(self.qa_stack_manifest.clone());
        match cx.flow(qa.with_triage_scope_count(self.rescopes)).await? {
            QaEnd::Passed { .. } => goto!(finalize),
            QaEnd::Rescope { triage_scope } => {
                self.rescopes = triage_scope;
                goto!(dev)
            }
            QaEnd::Replan { operator_notes } => goto!(replan { operator_notes }),
            QaEnd::Exhausted { spent, notes, .. } => goto!(give_up { why: GiveUp::Qa { spent, notes } }),
        }
    }

    // `docs` does not pass if it changes code, so what is committed is what QA proved.
    async fn finalize(&mut self, cx: &mut Cx) -> Next<Self> {
        match self.document_again(cx).await? {
            None | Some(DocsEnd::Passed { .. } | DocsEnd::NotApplicable) => goto!(commit),
            Some(DocsEnd::Blocked { notes }) => goto!(give_up { why: GiveUp::Docs { notes } }),
        }
    }

    async fn commit(&mut self, cx: &mut Cx) -> Next<Self> {
        let story = self.current()?;
        cx.node(file_backlog(story)).await?;
        let commits = cx.node(commit_story(story, &self.baseline)).await?;
        cx.node(stamp_passed(story, &self.trailers()?)).await?;
        done(Report::Committed { story: story.slug.clone(), commits })
    }

    async fn give_up(&mut self, cx: &mut Cx, why: GiveUp) -> Next<Self> {
        if matches!(why, GiveUp::Qa { .. }) {
            self.document_again(cx).await?;
        }
        let story = self.current()?;
        cx.node(file_backlog(story)).await?;
        let reason = cx.node(commit_given_up(story, &why, &self.baseline, &self.trailers()?)).await?;
        fail(format!(
            "{reason}\n\nThe work is committed on the branch `{}`, marked for review. Mend what is named \
             above, then run the same command again.",
            story.slug
        ))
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

    /// Runs `docs` if the code has changed since it last ran.
    async fn document_again(&self, cx: &mut Cx) -> Result<Option<DocsEnd>> {
        if cx.node(code_digest(&self.baseline)).await? == self.documented {
            return Ok(None);
        }
        cx.flow(self.docs()?).await.map(Some)
    }

    fn docs(&self) -> Result<Docs> {
        let Story { slug, epic, .. } = self.current()?.clone();
        let docs = Docs::new().with_story(slug).with_epic(epic).with_preexisting(self.baseline.clone());
        Ok(docs.with_qa_stack_manifest(self.qa_stack_manifest.clone()).with_target_env(self.target_env))
    }

    fn trailers(&self) -> Result<Vec<(String, String)>> {
        Ok(vec![(STORY_TRAILER.into(), self.current()?.slug.clone())])
    }

    fn current(&self) -> Result<&Story> {
        self.current.as_ref().context("no story is selected; rewind the run to `prepare`")
    }

    fn labels(&self) -> Labels {
        let epic = self.current.as_ref().map(|story| story.epic.clone()).unwrap_or_default();
        [("work_id", self.story.clone()), ("epic", epic), ("mode", "story".into())].into()
    }
}
