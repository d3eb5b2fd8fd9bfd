//! The main machine: it walks the queue, and hands each story to `build` and each finished epic to `ship`.

use std::num::NonZeroUsize;

use workhorse_engine::OrParked;
use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::book::markdown::one_line;
use workhorse_kit::gate::{OperatorMode, Scope, TakeAnswer};
use workhorse_kit::repair::Attempts;
use workhorse_kit::workspace::Workspace;

use crate::build::{BuildEnd, Terms};
use crate::fix::Fix;
use crate::fix_ci::{POLL_SECONDS, WAIT_SECONDS, check_pace};
use crate::land::Made;
use crate::lanes::{Halt, Lanes, check_workspace};
use crate::nodes::claim::{claim_branch, find_homes, find_queue, reclaim_branch, require_branch};
use crate::nodes::park::{clear_work, has_other_work, keep_work, kept_on, release_work, take_up_work};
use crate::nodes::parked::Parked;
use crate::nodes::replan::{list_stories, settle_replan};
use crate::nodes::report::{Finished, Report, SetAside, Tally};
use crate::nodes::select::{Upcoming, is_done, look_ahead, next_epic, next_story};
use crate::nodes::set_aside::{commit_leftovers, leave_epic, return_to_tips};
use crate::nodes::stacking::leave_other_story;
use crate::nodes::story_pr::propose_story;
use crate::shared::branches::{Branch, Homes, docs_repo};
use crate::shared::changes::take_baseline;
use crate::shared::paths::{self, SET_ASIDE_FILE, STACK_MANIFEST};
use crate::shared::queue;
use crate::shared::schemas::{Progress, Rigor, TargetEnv};
use crate::shared::story::{Story, add_follow_up, as_criterion, find_story, lacks_follow_up};
use crate::ship::Ship;
use crate::start::StartingPoint;
use crate::turns::ReplanEpic;

const REPLANS: u32 = 3;
const UNCHECKED: &str = "Planning the epic again left work that nothing has checked. It is the branch's last \
                         commit: revert it, or the next run will put it through the checks and the \
                         epic's proofs.";

/// Builds the queued epics story by story and ships each, or builds one story.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Coder {
    /// What to build.
    #[param(default)]
    mode: Mode,
    /// The slug of the one story to build. It implies story mode.
    #[param(default)]
    story: String,
    /// What a finished story is to do as well. It becomes one more criterion, and all are proved again.
    #[param(default)]
    follow_up: String,
    /// The one epic to build, or in story mode to look in. Default: all of them.
    #[param(default)]
    epic: String,
    /// Who is asked first when the work is blocked.
    #[param(default)]
    operator_mode: OperatorMode,
    /// Whether other stories and epics go on while one waits for your answer.
    #[param(default = true)]
    park: bool,
    /// Where the product runs.
    #[param(default)]
    target_env: TargetEnv,
    /// `lean` drops the advisory turns and keeps every check that code makes.
    #[param(default)]
    rigor: Rigor,
    /// How many of an epic's stories are built at once, each in a git worktree of its own.
    #[param(default = NonZeroUsize::MIN)]
    lanes: NonZeroUsize,
    /// The folder in which those worktrees are made. Default: the one that holds the repository.
    #[param(default)]
    lanes_dir: String,
    /// The file that says how to start the product, from the docs root.
    #[param(default = STACK_MANIFEST.into())]
    qa_stack_manifest: String,
    /// The pause between two polls of CI, in seconds.
    #[param(default = POLL_SECONDS)]
    ci_poll_seconds: u32,
    /// How long one commit's CI may take before a person is asked, in seconds.
    #[param(default = WAIT_SECONDS)]
    ci_wait_seconds: u32,

    /// A story is named, whatever `mode` says.
    #[memory]
    is_one_story: bool,
    #[memory]
    homes: Homes,
    /// The epic at hand.
    #[memory]
    working_on: String,
    /// How many of its stories are done, of how many.
    #[memory]
    progress: String,
    #[memory]
    replans: Attempts,
    #[memory]
    current: Option<Story>,
    /// Held only while a story's work is uncommitted, so that no later edit passes for the run's own.
    #[memory]
    baseline: Option<Baseline>,
    /// The commits of the current story, once it has passed.
    #[memory]
    commits: Option<Vec<Made>>,
    #[memory]
    tally: Tally,
    #[memory]
    parked: Parked,
    /// There is other work to do if the current story asks a question.
    #[memory]
    may_park: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    /// The queue, from stories to merged pull requests.
    #[default]
    Epic,
    /// One story, as far as its pull request.
    Story,
}

#[flow(
    output = Report,
    transitions = 4000,
    forgets("idle_stories", "blocks"),
    progress("current", "working_on"),
    ambient("docs_path", "workspace_file")
)]
impl Coder {
    fn setup(&self, at: &Paths) -> Result<()> {
        check_pace(self.ci_poll_seconds)?;
        docs_repo(&Workspace::of(at)?)?;
        if !self.follow_up.is_empty() {
            ensure!(self.names_a_story(), "name the story that the follow-up is for with --param story=SLUG");
            as_criterion(&self.follow_up)?;
        }
        if self.names_a_story() {
            return Story::find(at, &self.story, &self.epic).map(drop);
        }
        if self.has_lanes() {
            check_workspace(at, &self.lanes_dir)?;
        }
        match self.only_epic() {
            None => queue::queued(&paths::book(at)?).map(drop),
            Some(epic) => {
                let found = paths::book(at)?.epic(&epic)?;
                found.map(drop).with_context(|| format!("there is no epic `{epic}`; check the param `epic`"))
            }
        }
    }

    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        self.is_one_story = self.names_a_story();
        if self.is_one_story {
            return goto!(claim_story);
        }
        self.homes = cx.node(find_homes(None)).await?;
        cx.node(find_queue(&self.homes)).await?;
        goto!(select_epic)
    }

    async fn claim_story(&mut self, cx: &mut Cx) -> Next<Self> {
        let story = cx.node(find_story(&self.story, &self.epic)).await?;
        self.homes = cx.node(find_homes(Some(story.slug.clone()))).await?;
        let stacked;
        (self.homes, stacked) = cx.node(leave_other_story(&story, &self.homes)).await?;
        self.tally.notes.extend(stacked);
        self.working_on.clone_from(&story.epic);
        self.current = Some(story.clone());
        if !self.follow_up.is_empty() || !cx.node(is_done(&story)).await? {
            cx.node(require_branch(&self.branch()?, &self.homes)).await?;
        }
        // Asked again, since the story's branch may know better than the one that the run began on.
        let is_done = cx.node(is_done(&story)).await?;
        if is_done
            && (self.follow_up.is_empty() || !cx.node(lacks_follow_up(&story, &self.follow_up)).await?)
        {
            goto!(story_pr)
        } else {
            goto!(check_start { slug: story.slug })
        }
    }

    async fn select_epic(&mut self, cx: &mut Cx) -> Next<Self> {
        let epic = match self.parked.answered_epic(cx)? {
            None => cx.node(next_epic(self.only_epic(), &self.passed_over())).await?,
            answered => answered,
        };
        let Some(epic) = epic else {
            return if self.parked.is_empty() { goto!(finish) } else { goto!(await_answer) };
        };
        (self.working_on, self.current, self.commits, self.replans) = (epic, None, None, Attempts::default());
        self.progress.clear();
        let refusal = if self.parked.epics().any(|epic| epic == self.working_on) {
            let claimed = cx.node(reclaim_branch(&self.branch()?, &self.homes)).await?;
            claimed.map(|note| self.tally.notes.extend(note)).err()
        } else {
            cx.node(claim_branch(&self.branch()?, &self.homes)).await?
        };
        match refusal {
            None => goto!(select_story),
            Some(refusal) => goto!(set_aside { reason: refusal.to_string() }),
        }
    }

    async fn select_story(&mut self, cx: &mut Cx) -> Next<Self> {
        let passed = self.commits.as_ref().and(self.current.as_ref()).map(|story| story.slug.clone());
        let waiting = self.parked.unanswered(cx)?;
        let upcoming;
        (upcoming, self.progress) = cx.node(next_story(&self.working_on, passed, &waiting)).await?;
        let reason = match upcoming {
            Upcoming::Story(slug) => return goto!(check_start { slug }),
            Upcoming::Nothing(reason) => Some(reason),
            Upcoming::AllDone => None,
        };
        // A new plan may have left no place for a story that is parked.
        self.give_up_parked(cx, if reason.is_some() { &waiting } else { &[] })?;
        let is_waiting = self.parked.epics().any(|epic| epic == self.working_on);
        match reason {
            Some(reason) if !is_waiting => goto!(set_aside { reason }),
            _ if self.keep_leftovers(cx).await? => goto!(set_aside { reason: UNCHECKED.into() }),
            Some(_) => goto!(hold),
            None => goto!(ship),
        }
    }

    async fn check_start(&mut self, cx: &mut Cx, slug: String) -> Next<Self> {
        if self.baseline.is_none() {
            cx.flow(StartingPoint::new().with_story(slug.clone()).with_branch(Some(self.branch()?))).await?;
        }
        if self.has_lanes() { goto!(build_in_lanes) } else { goto!(prepare { slug }) }
    }

    // After a replan the baseline is kept, so code that is already written goes through these checks too.
    async fn prepare(&mut self, cx: &mut Cx, slug: String) -> Next<Self> {
        self.current = Some(cx.node(find_story(&slug, &self.working_on)).await?);
        self.commits = None;
        if self.baseline.is_none() {
            self.baseline = Some(cx.node(take_baseline()).await?);
        }
        if let Some(story) = self.current.as_mut().filter(|_| !self.follow_up.is_empty()) {
            if cx.node(is_done(story)).await? {
                story.heading = one_line(&self.follow_up);
            }
            cx.node(add_follow_up(story, &self.follow_up)).await?;
        }
        let was_parked = self.parked.remove(&slug);
        self.may_park = self.could_go_on_without(cx, Some(slug.clone())).await?;
        let left_out = cx.node(take_up_work(&slug)).await?;
        if !left_out.is_empty() {
            self.tally.notes.extend(cx.node(release_work(&slug, &left_out)).await?);
        }
        if was_parked && left_out.values().any(|paths| !paths.is_empty()) {
            return goto!(start_over, because = "its files have changed while it was parked");
        }
        goto!(build)
    }

    // The new attempt reads the answer beside the story.
    async fn start_over(&mut self, cx: &mut Cx) -> Next<Self> {
        let slug = self.current()?.slug.clone();
        let gate = cx.recall_gate(&slug)?;
        cx.drop_parked(&slug)?;
        let Some(gate) = gate else { return goto!(build) };
        let answer = cx.flow(TakeAnswer::new(gate)).await?;
        match answer.scope {
            Scope::Story => goto!(build),
            Scope::Epic => goto!(replan { operator_notes: answer.text }),
        }
    }

    async fn build(&mut self, cx: &mut Cx) -> Next<Self> {
        let (story, baseline) = (self.current()?.clone(), self.baseline()?.clone());
        let (slug, build) = (story.slug.clone(), self.terms().build(story, self.branch()?, baseline));
        let OrParked::Ended(end) = cx.flow_or_park(&slug, build, self.may_park).await? else {
            return goto!(park_story);
        };
        match end {
            BuildEnd::Passed { commits, notes } => {
                (self.baseline, self.commits) = (None, Some(commits));
                self.tally.stories += 1;
                self.tally.notes.extend(notes);
                goto!(drain)
            }
            BuildEnd::Replan { operator_notes } => goto!(replan { operator_notes }),
            BuildEnd::GaveUp { reason } if self.mode() == Mode::Story => fail(format!(
                "{reason}\n\nThe work is committed on the branch `{}`, marked for review. Fix what is named \
                 above, then run the same command again.",
                self.branch()?.name()
            )),
            BuildEnd::GaveUp { reason } => {
                self.baseline = None;
                goto!(set_aside { reason })
            }
        }
    }

    async fn park_story(&mut self, cx: &mut Cx) -> Next<Self> {
        let slug = self.current()?.slug.clone();
        if let Some(why) = cx.node(keep_work(&slug, self.baseline()?)).await? {
            self.may_park = false;
            return goto!(build, because = format!("`{slug}` cannot be parked, since {why}"));
        }
        cx.node(clear_work(&slug, self.baseline()?)).await?;
        self.parked.add(&slug, &self.working_on);
        (self.baseline, self.current) = (None, None);
        goto!(select_story, because = format!("`{slug}` is parked on `{}` until you answer", kept_on(&slug)))
    }

    // The checkout leaves the epic's branch only for other work.
    async fn hold(&mut self, cx: &mut Cx) -> Next<Self> {
        if cx.node(next_epic(self.only_epic(), &self.passed_over())).await?.is_some() {
            cx.node(return_to_tips(&self.homes)).await?;
        }
        goto!(select_epic)
    }

    async fn await_answer(&mut self, cx: &mut Cx) -> Next<Self> {
        cx.activity("all that is left waits for your answer");
        cx.wait_for_parked(&self.parked.keys()).await?;
        goto!(select_epic)
    }

    // No baseline is held meanwhile: nothing of the run's is uncommitted in this checkout.
    async fn build_in_lanes(&mut self, cx: &mut Cx) -> Next<Self> {
        if self.keep_leftovers(cx).await? {
            return goto!(set_aside { reason: UNCHECKED.into() });
        }
        let epic = self.working_on.clone();
        self.parked.remove(&epic);
        let may_park = self.could_go_on_without(cx, None).await?;
        let lanes = Lanes::new(epic.clone(), self.lanes, self.terms());
        let OrParked::Ended(built) = cx.flow_or_park(&epic, lanes, may_park).await? else {
            self.parked.add(&epic, &epic);
            return goto!(hold, because = format!("every lane of `{epic}` waits for your answer"));
        };
        self.tally.stories += built.stories;
        self.tally.notes.extend(built.notes.clone());
        self.progress.clone_from(&built.progress);
        (self.current, self.commits) = (built.last.clone(), Some(Vec::new()));
        match built.halt() {
            Some(Halt::Replan { story, operator_notes }) => {
                (self.current, self.commits) = (Some(story), None);
                self.baseline = Some(cx.node(take_baseline()).await?);
                goto!(replan { operator_notes })
            }
            Some(Halt::GaveUp { reason }) => goto!(set_aside { reason }),
            None => goto!(drain),
        }
    }

    // It follows the commit, so that a fix cannot alter what QA passed.
    #[replaces("idle")]
    #[discards("operator_gate")]
    async fn drain(&mut self, cx: &mut Cx) -> Next<Self> {
        let fix = Fix::new().with_branch(Some(self.branch()?)).with_target_env(self.target_env);
        let fix = fix.with_qa_stack_manifest(self.qa_stack_manifest.clone()).with_rigor(self.rigor);
        let drained = cx.flow(fix).await?;
        self.tally.stuck.extend(drained.stuck.into_iter().map(|item| item.id));
        match self.mode() {
            Mode::Epic => goto!(select_story),
            Mode::Story => goto!(story_pr),
        }
    }

    async fn replan(&mut self, cx: &mut Cx, operator_notes: String) -> Next<Self> {
        let is_allowed = self.replans.take(REPLANS);
        let story = self.current()?;
        if !is_allowed {
            return self
                .abandon(format!("`{}` was planned again {REPLANS} times and is still blocked", story.epic));
        }
        let before = cx.node(list_stories(&story.epic)).await?;
        let turn = ReplanEpic { story: story.vars(cx), epic: &story.epic, operator_context: &operator_notes };
        let replanned = cx.turn(turn).in_dir(&story.docs_root).with_dirs(&story.repo_dirs).await?;
        let settled = settle_replan(story, &before, &replanned.reopen, self.baseline()?, &self.branch()?);
        match (replanned.status, self.mode(), cx.node(settled).await?) {
            (Progress::Blocked, ..) => {
                self.abandon(format!("`{}` could not be planned again: {}", story.epic, replanned.notes))
            }
            (Progress::Done, Mode::Epic, _) => goto!(select_story),
            (Progress::Done, Mode::Story, true) => goto!(prepare { slug: story.slug.clone() }),
            (Progress::Done, Mode::Story, false) => done(Report::Dropped { story: story.slug.clone() }),
        }
    }

    // The epic stays queued and unmerged, and no further story is built on rejected code.
    async fn set_aside(&mut self, cx: &mut Cx, reason: String) -> Next<Self> {
        warn!("`{}` is set aside: {reason}", self.working_on);
        self.keep_leftovers(cx).await?;
        self.give_up_parked(cx, &[])?;
        self.tally.set_aside.push(SetAside { epic: self.working_on.clone(), reason });
        cx.node(leave_epic(&self.tally.set_aside, &self.homes)).await?;
        goto!(select_epic)
    }

    async fn ship(&mut self, cx: &mut Cx) -> Next<Self> {
        let epic = self.working_on.clone();
        let ship = Ship::new(epic.clone(), self.homes.clone(), self.ci_poll_seconds, self.ci_wait_seconds);
        let shipped = cx.flow(ship.with_qa_stack_manifest(self.qa_stack_manifest.clone())).await?;
        self.homes = shipped.homes;
        self.tally.finished.push(Finished { epic, deliveries: shipped.deliveries, remarks: shipped.remarks });
        goto!(select_epic)
    }

    async fn finish(&mut self, cx: &mut Cx) -> Next<Self> {
        if !self.tally.set_aside.is_empty() {
            let list = cx.paths().portable(&cx.paths().run_dir.join(SET_ASIDE_FILE));
            return Err(Failure::new(self.tally.to_string()).class("set_aside").artifact(list).into());
        }
        if self.tally.finished.is_empty() {
            return done(Report::NothingToBuild(cx.node(look_ahead()).await?));
        }
        done(Report::Worked(self.tally.clone()))
    }

    async fn story_pr(&mut self, cx: &mut Cx) -> Next<Self> {
        let pulls = cx.node(propose_story(self.current()?, &self.homes)).await?;
        let story = self.current()?.slug.clone();
        done(match self.commits.clone() {
            Some(commits) => Report::Committed {
                story,
                commits,
                pulls,
                stuck: self.tally.stuck.clone(),
                notes: self.tally.notes.clone(),
            },
            None => Report::AlreadyDone { story, pulls },
        })
    }

    fn abandon(&self, reason: String) -> Next<Self> {
        match self.mode() {
            Mode::Epic => goto!(set_aside { reason }),
            Mode::Story => fail(reason),
        }
    }

    /// Commits what a replanned story has left, and says whether that holds more than plans.
    async fn keep_leftovers(&mut self, cx: &mut Cx) -> Result<bool> {
        let Some(baseline) = self.baseline.take() else { return Ok(false) };
        cx.node(commit_leftovers(&baseline, &self.branch()?)).await
    }

    /// Whether there is other work to do while `story` waits or, with none, the whole epic.
    async fn could_go_on_without(&self, cx: &mut Cx, story: Option<String>) -> Result<bool> {
        if !self.park || self.mode() == Mode::Story {
            return Ok(false);
        }
        let (only, seen) = (self.only_epic(), self.tally.seen());
        Ok(!self.parked.is_empty() || cx.node(has_other_work(&self.working_on, story, only, &seen)).await?)
    }

    fn give_up_parked(&mut self, cx: &mut Cx, spared: &[String]) -> Result<()> {
        for key in self.parked.give_up(cx, &self.working_on, spared)? {
            let place =
                if self.has_lanes() { "in its lanes".into() } else { format!("on `{}`", kept_on(&key)) };
            let note = format!("`{key}` was parked, and cannot go on in this run. Its work is {place}.");
            warn!("{note}");
            self.tally.notes.insert(note);
        }
        Ok(())
    }

    /// The epics that the run is through with, and those that wait for an answer.
    fn passed_over(&self) -> Vec<String> {
        self.tally.seen().into_iter().chain(self.parked.epics()).collect()
    }

    fn names_a_story(&self) -> bool {
        self.mode == Mode::Story || !self.story.is_empty()
    }

    fn mode(&self) -> Mode {
        if self.is_one_story { Mode::Story } else { self.mode }
    }

    fn has_lanes(&self) -> bool {
        self.mode() == Mode::Epic && self.lanes.get() > 1
    }

    fn terms(&self) -> Terms {
        let Self { operator_mode, target_env, rigor, .. } = *self;
        let (lanes_dir, qa_stack_manifest) = (self.lanes_dir.clone(), self.qa_stack_manifest.clone());
        Terms { lanes_dir, qa_stack_manifest, operator_mode, target_env, rigor }
    }

    fn only_epic(&self) -> Option<String> {
        Some(self.epic.clone()).filter(|epic| !["", "all"].contains(&epic.as_str()))
    }

    fn branch(&self) -> Result<Branch> {
        Ok(match self.mode() {
            Mode::Epic => Branch::Epic(self.working_on.clone()),
            Mode::Story => Branch::Story(self.current()?.slug.clone()),
        })
    }

    fn current(&self) -> Result<&Story> {
        self.current.as_ref().context("no story is selected; rewind the run to `start`")
    }

    fn baseline(&self) -> Result<&Baseline> {
        self.baseline.as_ref().context("no story is under way; rewind the run to `start`")
    }

    fn labels(&self) -> Labels {
        let mode = match self.mode() {
            Mode::Epic => "epic",
            Mode::Story => "story",
        };
        let (epic, progress) = (self.working_on.clone(), self.progress.clone());
        let work_id = self.current.as_ref().map_or(&epic, |story| &story.slug).clone();
        [("work_id", work_id), ("epic", epic), ("mode", mode.into()), ("progress", progress)].into()
    }
}
