use std::fmt;
use std::path::PathBuf;

use workhorse_engine::Turn;
use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::clean::Commits;
use workhorse_kit::feedback;
use workhorse_kit::gate::{Answer, OperatorMode, Scope};
use workhorse_kit::repair::{Attempts, RepairEnd};
use workhorse_kit::workspace::Workspace;

use super::nodes::{
    Settled, changed_expectations, check_out, draft_work, list_changes, record_verdict, settle,
};
use super::turns::{
    Applied, ApplyReview, ApplyStatus, CodeReuse, CodeReview, Defects, Duplicates, Finding,
    ReviewImplementation, UnderReview, Verdict,
};
use crate::checks::Checks;
use crate::shared::changes::{baseline_if_alone, given_baseline};
use crate::shared::findings::{Findings, run_findings, settle_findings};
use crate::shared::operator::story_question;
use crate::shared::paths::FEEDBACK_FILE;
use crate::shared::plan::{read_plan, skill_files};
use crate::shared::pulls::comment;
use crate::shared::schemas::Rigor;
use crate::shared::status::{Status, set_status};
use crate::shared::story::{Story, StoryVars};

const APPLY_ROUNDS: u32 = 3;
const CHECK_REPAIRS: u32 = 2;

/// Reviews a story's changes and has the findings fixed. With no story it only reports. Commits nothing.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Review {
    /// The story's slug.
    #[param(default)]
    story: String,
    /// The story's epic. Default: the first that has the story.
    #[param(default)]
    epic: String,
    /// Who is asked first when the work is blocked.
    #[param(default)]
    operator_mode: OperatorMode,
    /// With `lean`, one turn reviews the changes and gives the verdict.
    #[param(default)]
    rigor: Rigor,
    /// The one repository to review. Default: all that have changes.
    #[param(default)]
    repo: String,
    /// A branch to check out first. All that it adds to the base branch is reviewed.
    #[param(default)]
    branch: String,
    /// The pull request that the changes belong to.
    #[param(default)]
    pr_number: Option<u64>,
    /// Unfinished work to leave out, as a calling flow recorded it.
    #[param(default, internal)]
    preexisting: Baseline,
    /// The revision that changes are measured from.
    #[param(default = "HEAD")]
    diff_base: String,

    #[memory]
    baseline: Baseline,
    /// What the tests are compared with, when the flow runs alone.
    #[memory]
    alone: Option<Baseline>,
    #[memory]
    defects: Defects,
    #[memory]
    duplicates: Duplicates,
    /// The findings of the last verdict that must be settled, and that no command shows.
    #[memory]
    required: Vec<Finding>,
    /// Those that one does.
    #[memory]
    shown: Findings,
    /// The work that the reviewer saw. Only a change after it can be a fix.
    #[memory]
    seen: Commits,
    #[memory]
    laps: Attempts,
    #[memory]
    blocks: u32,
}

/// What is reviewed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Subject {
    story: Option<Story>,
    baseline: Baseline,
}

/// Whose notes are applied.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum NotesFrom {
    Answer,
    Feedback,
}

#[flow(output = ReviewEnd, ambient("docs_path", "workspace_file"))]
impl Review {
    #[stub(Subject { story: Some(Story::stub()), baseline: Baseline::default() })]
    fn setup(&self, at: &Paths) -> Result<Subject> {
        if !self.repo.is_empty() {
            Workspace::of(at)?.member(&self.repo)?;
        }
        let story = (!self.story.is_empty()).then(|| Story::find(at, &self.story, &self.epic)).transpose()?;
        Ok(Subject { story, baseline: given_baseline(at, &self.preexisting, &self.diff_base)? })
    }

    async fn start(&mut self, cx: &mut Cx, subject: &Subject) -> Next<Self> {
        self.baseline = subject.baseline.clone();
        if !self.branch.is_empty() {
            self.baseline =
                cx.node(check_out(&self.repo, &self.branch, &self.baseline, &self.diff_base)).await?;
        }
        if subject.story.is_some() {
            self.alone = baseline_if_alone(cx, &self.preexisting).await?;
        }
        goto!(code_review)
    }

    async fn code_review(&mut self, cx: &mut Cx, subject: &Subject) -> Next<Self> {
        if self.rigor == Rigor::Lean {
            return goto!(review);
        }
        let work = self.under_review(cx, subject).await?;
        let repos: Vec<_> = work.changes.iter().map(|it| (it.name.clone(), it.path.clone())).collect();
        self.defects =
            subject.judge(cx, CodeReview { work, branch: &self.branch, pr_number: self.pr_number }).await?;

        // With several repositories a number could be any one's, and a finding is for its own alone.
        let alone = repos.len() == 1;
        for (name, path) in &repos {
            if let Some(text) =
                self.defects.comment(|repo| alone || repo == name || path.file_name() == Some(repo.as_ref()))
            {
                cx.node(comment(name, &self.branch, self.pr_number.filter(|_| alone), &text)).await?;
            }
        }
        goto!(reuse)
    }

    async fn reuse(&mut self, cx: &mut Cx, subject: &Subject) -> Next<Self> {
        let work = self.under_review(cx, subject).await?;
        self.duplicates = subject.judge(cx, CodeReuse { work }).await?;
        goto!(review)
    }

    async fn review(&mut self, cx: &mut Cx, subject: &Subject) -> Next<Self> {
        let work = self.under_review(cx, subject).await?;
        let report = work.story.spec_dir.join("review.md");
        let skills = match &subject.story {
            Some(story) => cx.node(read_plan(story)).await?.skills(),
            None => Vec::new(),
        };
        let turn = ReviewImplementation {
            work,
            rigor: self.rigor,
            code_review_result: self.defects.to_string(),
            code_reuse_result: self.duplicates.to_string(),
            changed_expectations: cx.node(changed_expectations(&self.repo, &self.baseline)).await?,
            instruction_paths: skill_files(cx, &skills)?,
        };
        let judged = subject.judge(cx, turn).await?;
        self.required = judged.required().cloned().collect();

        let Some(story) = &subject.story else {
            return done(ReviewEnd::Reported {
                verdict: judged.status,
                required: self.required.len(),
                report,
            });
        };
        if judged.status == Verdict::Blocked {
            return goto!(gate { why: judged.notes });
        }
        self.shown = Findings::default();
        if !self.required.is_empty() {
            self.seen = cx.node(draft_work(&self.baseline)).await?;
        }
        if self.required.iter().any(Finding::has_command) {
            self.shown = cx.node(run_findings(&self.seen, &self.shown, &judged.to_run())).await?;
            self.required.retain(|finding| !finding.has_command());
        }
        cx.node(record_verdict(story, &self.required)).await?;
        cx.node(set_status(story, &Status::Reviewed)).await?;
        let open: Vec<_> = self.required.iter().map(Finding::to_string).chain(self.shown.open()).collect();
        if open.is_empty() { goto!(poll_feedback) } else { self.apply_or_ask(open.join("\n\n")) }
    }

    async fn apply(&mut self, cx: &mut Cx, subject: &Subject, open: String) -> Next<Self> {
        self.laps.count();
        match subject.apply(cx, &open, "").await? {
            Applied { status: ApplyStatus::Blocked, notes } => goto!(gate { why: notes }),
            Applied { status: ApplyStatus::Applied | ApplyStatus::NoChangesNeeded, .. } => goto!(settle),
        }
    }

    // Once every finding is proved there is no second review, which would only move the goalposts.
    async fn settle(&mut self, cx: &mut Cx, subject: &Subject) -> Next<Self> {
        let story = subject.story()?;
        if self.shown != Findings::default() {
            let work = cx.node(draft_work(&self.baseline)).await?;
            self.shown = cx.node(settle_findings(&work, &self.shown, &[])).await?;
        }
        let settled = if self.required.is_empty() {
            Settled::Verified
        } else {
            cx.node(settle(story, &self.required, &self.baseline, &self.seen)).await?
        };
        match (settled, self.shown.open()) {
            (Settled::Open(open), Some(shown)) => self.apply_or_ask(format!("{open}\n\n{shown}")),
            (Settled::Open(open), None) | (Settled::Verified, Some(open)) => self.apply_or_ask(open),
            (Settled::Blocked(why), _) => {
                cx.node(set_status(story, &Status::Blocked)).await?;
                goto!(gate { why })
            }
            (Settled::Verified, None) => {
                if let RepairEnd::Spent(red) | RepairEnd::Blocked(red) = self.check(cx, story, 0).await? {
                    return self.apply_or_ask(format!("Every finding is settled, but {red}"));
                }
                cx.node(set_status(story, &Status::ReviewFixesApplied)).await?;
                goto!(poll_feedback)
            }
        }
    }

    async fn poll_feedback(&mut self, cx: &mut Cx, subject: &Subject) -> Next<Self> {
        match feedback::take(cx, &subject.story()?.spec_dir.join(FEEDBACK_FILE)).await? {
            Some(notes) => goto!(apply_notes { notes, from: NotesFrom::Feedback }),
            None => done(ReviewEnd::Approved),
        }
    }

    async fn apply_notes(
        &mut self,
        cx: &mut Cx,
        subject: &Subject,
        notes: String,
        from: NotesFrom,
    ) -> Next<Self> {
        match subject.apply(cx, "", &notes).await? {
            Applied { status: ApplyStatus::Blocked, notes } => goto!(gate { why: notes }),
            Applied { status: ApplyStatus::Applied | ApplyStatus::NoChangesNeeded, .. } => {
                goto!(gates { from })
            }
        }
    }

    // The notes may have changed code, and an approval that follows runs no command.
    async fn gates(&mut self, cx: &mut Cx, subject: &Subject, from: NotesFrom) -> Next<Self> {
        match (self.check(cx, subject.story()?, CHECK_REPAIRS).await?, from) {
            (RepairEnd::Passed, NotesFrom::Answer) => goto!(code_review),
            (RepairEnd::Passed, NotesFrom::Feedback) => goto!(review),
            (RepairEnd::Spent(why) | RepairEnd::Blocked(why), _) => goto!(gate { why }),
        }
    }

    async fn gate(&mut self, cx: &mut Cx, subject: &Subject, why: String) -> Next<Self> {
        let question = story_question(subject.story()?, &mut self.blocks, "review", why.clone());
        let Answer { text, scope, .. } =
            cx.flow(question.with_mode(self.operator_mode)).await?.unwrap_or_default();
        self.laps = Attempts::default();
        match scope {
            Scope::Story => {
                let notes = format!("The review was blocked on this:\n\n{why}\n\nThe answer:\n\n{text}");
                goto!(apply_notes { notes, from: NotesFrom::Answer })
            }
            Scope::Epic => done(ReviewEnd::Replan { operator_notes: text }),
        }
    }

    async fn check(&self, cx: &mut Cx, story: &Story, lint_repairs: u32) -> Result<RepairEnd> {
        let services = cx.node(read_plan(story)).await?.services;
        let checks = Checks::of_story(story, &self.preexisting, self.alone.as_ref()).with_services(services);
        Ok(cx.flow(checks.with_lint_repairs(lint_repairs)).await?.end)
    }

    fn apply_or_ask(&self, open: String) -> Next<Self> {
        if self.laps.has_left(APPLY_ROUNDS) {
            goto!(apply { open })
        } else {
            goto!(gate { why: format!("This is still open after {APPLY_ROUNDS} rounds of fixes:\n\n{open}") })
        }
    }

    async fn under_review(&self, cx: &mut Cx, subject: &Subject) -> Result<UnderReview> {
        let changes = cx.node(list_changes(
            subject.story.as_ref().map(|it| it.slug.clone()),
            &self.repo,
            &self.baseline,
        ));
        let changes = changes.await?;
        let without_story = || StoryVars { spec_dir: cx.paths().run_dir.clone(), ..StoryVars::default() };
        let story = subject.story.as_ref().map_or_else(without_story, |story| story.vars(cx));
        Ok(UnderReview::new(cx.paths(), story, changes))
    }

    fn labels(&self) -> Labels {
        [("work_id", self.story.clone())].into()
    }
}

impl Subject {
    fn story(&self) -> Result<&Story> {
        self.story.as_ref().context("a review with no story ends at its verdict; rewind the run to `review`")
    }

    async fn judge<T: Turn>(&self, cx: &mut Cx, turn: T) -> Result<T::Reply> {
        match &self.story {
            Some(story) => story.turn_with(cx, turn, |ask| ask.in_dir(&story.docs_root)).await,
            None => cx.turn(turn).await,
        }
    }

    async fn apply(&self, cx: &mut Cx, review_notes: &str, operator_feedback: &str) -> Result<Applied> {
        let story = self.story()?;
        let turn = ApplyReview { story: story.vars(cx), review_notes, operator_feedback };
        story.write(cx, turn, "").await
    }
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(crate) enum ReviewEnd {
    Approved,
    Replan {
        operator_notes: String,
    },
    /// The verdict of a review with no story.
    Reported {
        verdict: Verdict,
        required: usize,
        report: PathBuf,
    },
}

impl fmt::Display for ReviewEnd {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Approved => write!(f, "The story's changes are approved, and not committed."),
            Self::Replan { operator_notes } => write!(f, "The epic must be planned again: {operator_notes}"),
            Self::Reported { verdict, required, report } => {
                match verdict {
                    Verdict::Approved => write!(f, "Approved.")?,
                    Verdict::NeedsChanges => write!(f, "Needs changes: {required} to fix.")?,
                    Verdict::Blocked => write!(f, "The reviewer could not reach a verdict.")?,
                }
                write!(f, " The review is in {}", report.display())
            }
        }
    }
}
