use std::fmt::Display;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::gate::{Block, Nobody, Opening, OperatorGate};
use workhorse_kit::git::Sha;
use workhorse_kit::repair::{Attempts, RepairEnd, Repaired};

use super::nodes::{Evidence, Watch, gather_evidence, inspect_tests};
use super::question::{self, question};
use super::running::{draft_commits, run_replaced_commands};
use super::turns::{RestoreStatus, RestoreTests};
use super::unfinished::{self, CommittedFile, find_swept};
use crate::shared::numbered::{accepted_by, listed, untested_is_accepted};
use crate::shared::paths::QUESTION_FILE;
use crate::shared::plan::Service;
use crate::shared::service_checks::FailedCheck;
use crate::shared::span::Span;
use crate::shared::story::Story;
use crate::shared::suites::{Flagged, Judged, inspect_new_tests, run_checks};
use crate::shared::topic::Topic;

const RESTORES: u32 = 2;
const RESTORE_CHAIN: &str = "restore";

/// Checks that nobody's unfinished work was committed, compares the tests with the baseline's, then runs the
/// services' lint and test commands.
///
/// A weakened test is restored, or else a person accepts it: no resolver is asked. The acceptance is
/// kept in the journal, and never read back from the tree.
#[flow]
pub(crate) struct Checks {
    baseline: Baseline,
    /// `None` for a fix to a branch.
    #[param(default)]
    story: Option<Story>,
    /// The services that a plan names. With any, their lint and tests run, and those of all that the work touches.
    #[param(default)]
    services: Vec<Service>,
    /// How often a failed check is repaired. That takes a story.
    #[param(default)]
    lint_repairs: u32,
    /// What was said about a failed check. It buys a repair even with no budget.
    #[param(default)]
    answer: Option<String>,
    /// The one repository to look at. Default: all of them.
    #[param(default)]
    repo: String,
    /// The commit that has been merged into that repository since the baseline.
    #[param(default)]
    merged: Option<Sha>,
    /// Whether a weakened test that stands waits for a person. If not, the flow ends as blocked.
    #[param(default = true)]
    asks: bool,
    /// Look only for unfinished work in commits, as after turns that may not touch the code.
    #[param(default)]
    commits_only: bool,
    /// What lint and tests run on.
    #[param(default)]
    on: On,
    /// For work whose own builder is told of weakened tests first, so that no other turn restores them unasked.
    #[param(default)]
    builder: Option<Builder>,

    #[memory]
    lint_laps: Attempts,
    #[memory]
    restore_laps: Attempts,
    #[memory]
    restored: bool,
    /// The last restoring turn's case for leaving things as they are.
    #[memory]
    plea: String,
    /// What the person last said.
    #[memory]
    ruling: String,
    #[memory]
    blocks: u32,
    #[memory]
    notes: Vec<String>,
}

/// The builder of work that is no story.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Builder {
    /// Names the work, among others of the run.
    pub(crate) work: String,
    /// Its case for leaving the tests as they are.
    pub(crate) plea: String,
}

/// The code that is put in the clean checkout.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum On {
    /// All that the working tree holds and git does not ignore, for a flow that commits nothing.
    #[default]
    Tree,
    /// The work as it would be committed now, without the uncommitted files of the baseline.
    Draft,
    /// These commits. Every service that they touch is checked, with or without a plan.
    Commits(Span),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Checked {
    /// Anything but a pass is about a lint or test command, unless nobody could be asked.
    pub(crate) end: RepairEnd,
    /// A turn has edited files to satisfy the guard.
    pub(crate) restored: bool,
    /// What did not stand in the way, and a maintainer would want to know.
    #[serde(default)]
    pub(crate) notes: Vec<String>,
}

impl Checks {
    /// For a flow that a calling flow gave its `preexisting` work, or that runs `alone` and took its own baseline.
    pub(crate) fn of_story(story: &Story, preexisting: &Baseline, alone: Option<&Baseline>) -> Self {
        let checks = Self::new(alone.unwrap_or(preexisting).clone()).with_story(Some(story.clone()));
        checks.with_on(if alone.is_some() { On::Tree } else { On::Draft })
    }
}

#[flow(output = Checked)]
impl Checks {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        // A fix to a branch names its repository, and has a check of its own for this.
        if self.repo.is_empty() {
            let swept = cx.node(find_swept(&self.baseline)).await?;
            let swept = self.not_accepted(cx, swept, |it| it)?;
            if !swept.is_empty() {
                return goto!(ask_of_swept { swept });
            }
        }
        if self.commits_only {
            return self.end(RepairEnd::Passed);
        }
        let slug = self.story.as_ref().map(|story| story.slug.clone()).unwrap_or_default();
        let mut inspection = cx.node(inspect_tests(&self.watch(), &self.services)).await?;
        if !matches!(self.on, On::Tree) {
            let mut own = cx.node(inspect_new_tests(&self.baseline, &slug)).await?;
            own.retain(|new| !inspection.findings.iter().any(|old| old.is_like(new)));
            inspection.findings.extend(own);
        }
        let mut findings = self.not_accepted(cx, inspection.findings, |it| it)?;
        let is_committed = matches!(self.on, On::Commits(_));
        // What a turn has put back is not in those commits.
        if findings.is_empty() && self.restored && is_committed {
            return self.end(RepairEnd::Passed);
        }
        if findings.is_empty() && (is_committed || !self.services.is_empty()) {
            let span = match &self.on {
                On::Commits(span) => span.clone(),
                On::Draft => cx.node(draft_commits(&self.baseline, true, &slug)).await?,
                On::Tree => cx.node(draft_commits(&self.baseline, false, &slug)).await?,
            };
            let Judged { red, mut untested, lost, notes, .. } =
                cx.node(run_checks(&span, &self.services, &slug)).await?;
            self.notes = notes;
            if !untested.is_empty() {
                let accepted = cx.remembered()?;
                untested.retain(|red| !accepted.contains(&untested_is_accepted(&red.service)));
            }
            if let Some(red) = red.or(untested.pop()) {
                let budget = Attempts::budget(self.lint_repairs, self.answer.as_deref());
                return if self.lint_laps.has_left(budget) {
                    goto!(fix_lint { red })
                } else {
                    self.end(RepairEnd::Spent(red.to_string()))
                };
            }
            let replaced = self.not_accepted(cx, inspection.replaced, |it| &it.if_red)?;
            if !replaced.is_empty() {
                findings = cx.node(run_replaced_commands(&span, &replaced)).await?;
            }
            findings.extend(self.not_accepted(cx, lost, |it| it)?);
        }
        if findings.is_empty() {
            self.end(RepairEnd::Passed)
        } else if self.restore_laps.has_left(RESTORES) && (self.builder.is_none() || self.blocks > 0) {
            goto!(restore { findings })
        } else if self.asks {
            goto!(ask { findings })
        } else {
            self.end(RepairEnd::Blocked(format!("Only a person can accept this:\n\n{}", listed(&findings))))
        }
    }

    async fn fix_lint(&mut self, cx: &mut Cx, red: FailedCheck) -> Next<Self> {
        self.lint_laps.count();
        let story = self.story.as_ref().context("a failed check is repaired only for a story")?;
        match red.repair(cx, story, self.answer.as_deref()).await? {
            Repaired::Tried => goto!(start),
            Repaired::GaveUp(why) => self.end(RepairEnd::Blocked(why)),
        }
    }

    async fn restore(&mut self, cx: &mut Cx, findings: Vec<Flagged>) -> Next<Self> {
        warn!("the tests are weaker than they were:\n{}", listed(&findings));
        let Evidence { repos, patch } = cx.node(gather_evidence(&self.watch(), &findings)).await?;
        let dir = repos.first().map(|repo| repo.path.clone()).unwrap_or_default();
        let turn = RestoreTests {
            story: self.story.as_ref().map(|story| story.vars(cx)).unwrap_or_default(),
            repos: repos.into_iter().map(|repo| repo.absolute(cx.paths())).collect(),
            findings: listed(&findings),
            patch,
            operator_context: &self.ruling,
        };
        let reply = match &self.story {
            Some(story) => story.write(cx, turn, "").await?,
            None => cx.turn(turn).in_dir(&dir).chain(RESTORE_CHAIN).await?,
        };
        self.restored = true;
        self.restore_laps.count();
        self.plea = match reply.status {
            RestoreStatus::Restored => String::new(),
            RestoreStatus::Needed => {
                self.restore_laps.leave(0, RESTORES);
                reply.notes
            }
        };
        goto!(start)
    }

    async fn ask(&mut self, cx: &mut Cx, findings: Vec<Flagged>) -> Next<Self> {
        let evidence = cx.node(gather_evidence(&self.watch(), &findings)).await?;
        let plea = self.builder.as_ref().filter(|_| !self.restored).map_or(&self.plea, |it| &it.plea);
        let answer = self
            .answer_to(cx, "test guard", question::opening(), question(&findings, plea, &evidence.patch))
            .await?;

        let accepted = accepted_by(&answer, &findings);
        info!("the answer accepts {} of {} findings", accepted.len(), findings.len());
        cx.remember(accepted.iter().map(|finding| self.acceptance(finding)))?;
        self.ruling = match accepted[..] {
            [] => answer,
            _ => {
                format!("{answer}\n\nThat accepts these, so leave them as they are:\n\n{}", listed(accepted))
            }
        };
        self.restore_laps.leave(1, RESTORES);
        goto!(start)
    }

    async fn ask_of_swept(&mut self, cx: &mut Cx, swept: Vec<CommittedFile>) -> Next<Self> {
        let answer = self
            .answer_to(cx, "unfinished work", unfinished::opening(), unfinished::question(&swept))
            .await?;
        cx.remember(accepted_by(&answer, &swept).iter().map(|file| self.acceptance(file)))?;
        goto!(start)
    }

    async fn answer_to(
        &mut self,
        cx: &mut Cx,
        stage: &str,
        opening: Opening,
        question: String,
    ) -> Result<String> {
        self.blocks += 1;
        let file = match &self.story {
            Some(story) => story.file.with_file_name(QUESTION_FILE),
            None => Topic::TestGuard.file(cx.paths(), self.builder.as_ref().map_or("", |it| &it.work)),
        };
        let gate = OperatorGate::new(Block::new(self.blocks, stage, question, file), Nobody);
        Ok(cx.flow(gate.with_opening(Some(opening))).await?.unwrap_or_default().text)
    }

    fn not_accepted<T, F: Display>(
        &self,
        cx: &mut Cx,
        mut all: Vec<T>,
        finding: fn(&T) -> &F,
    ) -> Result<Vec<T>> {
        if !all.is_empty() {
            let accepted = cx.remembered()?;
            all.retain(|it| !accepted.contains(&self.acceptance(finding(it))));
        }
        Ok(all)
    }

    /// The fact that a finding is accepted. It holds for one story, or for the fixes to one repository.
    fn acceptance(&self, finding: &impl Display) -> String {
        let story = self.story.as_ref().map(|story| &story.slug);
        let work = story.or(self.builder.as_ref().map(|it| &it.work)).unwrap_or(&self.repo);
        format!("accepted for `{work}`: {finding}")
    }

    fn watch(&self) -> Watch {
        Watch { baseline: self.baseline.clone(), repo: self.repo.clone(), merged: self.merged.clone() }
    }

    fn end(&self, end: RepairEnd) -> Next<Self> {
        done(Checked { end, restored: self.restored, notes: self.notes.clone() })
    }

    fn labels(&self) -> Labels {
        (self.lint_laps + self.restore_laps).labels()
    }
}
