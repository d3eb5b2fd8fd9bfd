//! The summary of a run, read from its directory without disturbing it.

use std::collections::HashSet;
use std::path::Path;

use anyhow::anyhow;
use jiff::Timestamp;
use serde::Serialize;
use workhorse_engine::agent::Usage;
use workhorse_engine::budget::Budget;
use workhorse_engine::event::is_below;
use workhorse_engine::exhibit::Exhibit;
use workhorse_engine::gate::GateFile;
use workhorse_engine::history::{Awaited, History};
use workhorse_engine::run::{Phase, Position};

use crate::{DRY_RUN, words};

/// One run in `status`. Its fields are the keys of `status --json`.
#[derive(Default, Serialize)]
pub struct Summary {
    /// Its folder's name, `<workflow>-<id>`.
    pub name: String,
    /// Its directory.
    pub dir: String,
    /// The workflow that made it.
    pub workflow: Option<String>,
    /// The top flow's type name.
    pub flow: Option<String>,
    /// The state that the top flow is or ended in.
    pub state: Option<String>,
    /// What has become of it.
    pub status: Status,
    /// Why it stopped, failed or cannot be read.
    pub reason: Option<String>,
    /// The process that drives it now.
    pub pid: Option<u32>,
    /// Whether Temporal's workers drive it.
    pub submitted: bool,
    /// The worker that drives it now.
    pub worker: Option<String>,
    /// When it first started.
    pub started_at: Option<Timestamp>,
    /// When it last entered a state, or else was left.
    pub moved_at: Option<Timestamp>,
    /// Each flow at work.
    pub stages: Vec<Stage>,
    /// The work items that it has had turns for, in order.
    pub worked_on: Vec<String>,
    /// How many turns are finished.
    pub turns: u64,
    /// What those turns used.
    pub usage: Usage,
    /// What it may spend.
    pub budget: Budget,
    /// What it asks the operator.
    pub questions: Vec<Question>,
    /// Each piece of work that it has handed over, oldest first.
    pub work: Vec<Work>,
    /// Its closing summary, once it is done.
    pub result: Option<String>,
}

/// A piece of work that a run has handed over.
#[derive(Serialize)]
pub struct Work {
    /// What it is.
    pub title: String,
    /// The work item.
    pub work_id: Option<String>,
    /// Whether nothing speaks against it.
    pub ready: bool,
    /// The branch that holds it.
    pub branch: Option<String>,
    /// The address of each pull request that proposes it.
    pub pull_requests: Vec<String>,
    /// All that the workflow shows of it.
    #[serde(skip)]
    pub exhibit: Exhibit,
}

/// What has become of a run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Status {
    /// It is submitted, and waits for a worker.
    Queued,
    /// A process drives it.
    Live,
    /// Its process is alive, and either has a question or has nothing to do but wait.
    Waiting,
    /// Its process died without a word.
    Dead,
    /// It was interrupted, and can go on.
    Stopped,
    /// Its flow ended in a failure.
    Failed,
    /// Its flow ended well.
    Done,
    /// Its directory cannot be read.
    #[default]
    Damaged,
}

/// A flow at work in an unfinished run. One that only waits for its sub-flows is left out.
#[derive(Serialize)]
pub struct Stage {
    /// Such as `dev/repair/check`.
    pub at: String,
    /// The work item that it is at.
    pub work_id: Option<String>,
    /// Such as `2/5`.
    pub progress: Option<String>,
    /// The prompt that the agent is working on.
    pub turn: Option<String>,
    /// The last thing that the agent did in that turn.
    pub action: Option<String>,
    /// What follows "waiting for".
    pub waiting_for: Option<String>,
    /// The file in which a reply by hand is awaited.
    pub reply_file: Option<String>,
}

/// A question that has no answer yet.
#[derive(Serialize)]
pub struct Question {
    /// The question file.
    pub path: String,
    /// The work item that waits for the answer.
    pub work_id: Option<String>,
    /// What it asks.
    pub text: String,
}

impl Summary {
    /// The run of this machine's in `dir`. There is none yet while it starts, and a dry run is left out unless
    /// it `is_named`.
    pub fn read(dir: &Path, is_named: bool) -> Option<Self> {
        Some(match Position::read(dir) {
            Ok(Some(run)) if run.run_id == DRY_RUN && !is_named => return None,
            Ok(Some(run)) => Self::of(dir, &run, &History::read(dir, run.phase == Phase::Live)),
            // Its process is about to write the journal.
            Ok(None) if Position::is_held(dir) => return None,
            Ok(None) => {
                Self::damaged(dir, &anyhow!("it has no journal; a resume starts from its checkpoint.json"))
            }
            Err(error) => Self::damaged(dir, &error),
        })
    }

    /// The run in `dir`, from its journal and its history.
    pub fn of(dir: &Path, run: &Position, history: &History) -> Self {
        let stages = if run.phase == Phase::Done { Vec::new() } else { stages(dir, run, history) };
        let questions: Vec<_> =
            run.waiting_on.iter().filter_map(|gate| Question::at(gate, history, &stages)).collect();
        let waits = !questions.is_empty() || stages.iter().all(|stage| stage.waiting_for.is_some());
        let (status, reason) = match &run.phase {
            Phase::Live if waits => (Status::Waiting, None),
            Phase::Live => (Status::Live, None),
            Phase::Vanished => (Status::Dead, None),
            Phase::Stopped(why) => (Status::Stopped, Some(why.clone())),
            Phase::Failed(why) => (Status::Failed, Some(why.clone())),
            Phase::Done => (Status::Done, None),
        };
        let entered = history.visits.last().map_or(run.started_at, |visit| visit.span.start);
        Self {
            workflow: Some(run.workflow.clone()),
            flow: Some(run.flow.clone()),
            state: Some(run.state.clone()),
            status,
            reason,
            pid: (run.phase == Phase::Live).then_some(run.pid),
            started_at: Some(run.started_at),
            moved_at: Some(run.left_at.unwrap_or(entered)),
            stages,
            worked_on: worked_on(history),
            turns: run.launches,
            usage: run.used,
            budget: run.budget,
            questions,
            work: Exhibit::all(dir).into_iter().flatten().filter(Exhibit::is_work).map(Work::of).collect(),
            result: history.summary.clone().filter(|_| run.phase == Phase::Done),
            ..Self::unread(dir)
        }
    }

    /// A run that cannot be read.
    pub fn damaged(dir: &Path, why: &anyhow::Error) -> Self {
        Self { reason: Some(format!("{why:#}")), ..Self::unread(dir) }
    }

    /// Such as `4 of 10 turns, $0.52, 1 in flight`.
    pub fn spent(&self) -> String {
        let in_flight = self.stages.iter().filter(|stage| stage.turn.is_some()).count();
        let in_flight = (in_flight > 0).then(|| format!("{in_flight} in flight"));
        words::joined([words::spent(self.turns, &self.usage, self.budget), in_flight], ", ")
    }

    /// What each flow works on and does; of a run that has none at work, what it worked on and how much is ready.
    pub fn places(&self) -> Vec<[String; 2]> {
        if !self.stages.is_empty() {
            return self
                .stages
                .iter()
                .map(|stage| [stage.work().unwrap_or_default(), stage.doing()])
                .collect();
        }
        let work = match self.worked_on.as_slice() {
            [] => String::new(),
            [only] => only.clone(),
            [earlier @ .., last] => format!("{last} and {} more", earlier.len()),
        };
        let ready = self.work.iter().filter(|work| work.ready).count();
        vec![[work, if ready > 0 { format!("{ready} ready") } else { String::new() }]]
    }

    /// A run of which only the directory is known.
    pub fn unread(dir: &Path) -> Self {
        let name = dir.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { name, dir: dir.to_string_lossy().into_owned(), ..Self::default() }
    }
}

impl From<Status> for &str {
    fn from(status: Status) -> Self {
        match status {
            Status::Queued => "queued",
            Status::Live => "live",
            Status::Waiting => "waiting",
            Status::Dead => "dead",
            Status::Stopped => "stopped",
            Status::Failed => "failed",
            Status::Done => "done",
            Status::Damaged => "damaged",
        }
    }
}

impl Stage {
    /// Such as `ACME-7 (2/5)`.
    pub fn work(&self) -> Option<String> {
        words::work(self.work_id.as_ref(), self.progress.as_ref())
    }

    /// What goes on in it, in words.
    pub fn doing(&self) -> String {
        let spaced = |name: &str| name.split('@').next().unwrap_or(name).replace(['_', '-'], " ");
        let mut steps = self.at.rsplit('/').map(spaced);
        match (&self.waiting_for, &self.turn, steps.next().unwrap_or_default(), steps.next()) {
            (Some(what), ..) => format!("waiting for {what}"),
            (None, Some(prompt), ..) => format!("the agent's turn: {}", spaced(prompt)),
            (None, None, step, Some(flow)) => format!("at the step \"{step}\" of {flow}"),
            (None, None, step, None) => format!("at the step \"{step}\""),
        }
    }
}

impl Work {
    fn of(exhibit: Exhibit) -> Self {
        Self {
            title: exhibit.title.clone(),
            work_id: exhibit.work_id.clone(),
            ready: exhibit.passed != Some(false),
            branch: exhibit.branch.clone(),
            pull_requests: exhibit.pull_requests.clone(),
            exhibit,
        }
    }
}

impl Question {
    fn at(path: &Path, history: &History, stages: &[Stage]) -> Option<Self> {
        let text = match GateFile::read(path) {
            Ok(gate) if gate.is_open() => return None,
            Ok(gate) => gate.open_question(),
            Err(error) => error.to_string(),
        };
        // Two flows may ask the same words, and then the history cannot tell whose this is.
        let askers = history.waits.iter().filter_map(|wait| match &wait.awaited {
            Awaited::Answer { question } if *question == text => {
                history.visits.get(wait.visit?)?.work_id.clone()
            }
            _ => None,
        });
        let askers: HashSet<String> = askers.collect();
        let work_id = match (askers.len(), stages) {
            (1, _) => askers.into_iter().next(),
            (_, [only]) => only.work_id.clone(),
            _ => None,
        };
        Some(Self { path: path.to_string_lossy().into_owned(), work_id, text })
    }
}

/// The scope and state of each flow in progress, callers first.
pub(crate) fn flows(run: &Position) -> impl Iterator<Item = (&str, &str)> {
    std::iter::once(("", &*run.state)).chain(run.sub_flows.iter().map(|(scope, state)| (&**scope, &**state)))
}

/// The journal says where the run is, and the history what it does there.
fn stages(dir: &Path, run: &Position, history: &History) -> Vec<Stage> {
    let is_caller = |scope: &str| flows(run).any(|(other, _)| is_below(other, scope));
    let latest = |scope: &str| history.visits.iter().rposition(|visit| visit.scope == scope);
    let stage = |(scope, state): (&str, &str)| {
        let index = latest(scope);
        // A lane's own label says how far the work was when it began.
        let starter = words::in_lane(scope).and_then(|(starter, ..)| latest(starter));
        let visit = index.map(|index| &history.visits[index]);
        let is_now = |made_by: Option<usize>| run.phase == Phase::Live && made_by == index;
        let launch =
            history.launches.iter().rfind(|launch| is_now(launch.visit)).filter(|launch| !launch.is_finished);
        let wait = history.waits.iter().rfind(|wait| is_now(wait.visit) && wait.span.is_open);
        Stage {
            at: words::stage(scope, state),
            work_id: visit.and_then(|visit| visit.work_id.clone()),
            progress: starter.or(index).and_then(|index| history.visits[index].progress.clone()),
            turn: launch.map(|launch| launch.name().to_owned()),
            action: launch.and_then(|launch| launch.action(dir)),
            waiting_for: wait.map(|wait| awaited(&wait.awaited)),
            reply_file: match wait.map(|wait| &wait.awaited) {
                Some(Awaited::Reply { file }) => Some(file.to_string_lossy().into_owned()),
                _ => None,
            },
        }
    };
    // A flow can work beside its own lanes.
    let is_busy = |stage: &Stage| stage.turn.is_some() || stage.waiting_for.is_some();
    flows(run).filter_map(|flow| Some(stage(flow)).filter(|it| is_busy(it) || !is_caller(flow.0))).collect()
}

/// A run that took no turn for any has the item that it was last at.
fn worked_on(history: &History) -> Vec<String> {
    let visits = history.launches.iter().filter_map(|launch| history.visits.get(launch.visit?));
    let mut seen = HashSet::new();
    let items: Vec<String> =
        visits.filter_map(|visit| visit.work_id.as_ref()).filter(|id| seen.insert(*id)).cloned().collect();
    if items.is_empty() {
        return history.visits.iter().rev().find_map(|visit| visit.work_id.clone()).into_iter().collect();
    }
    items
}

/// What follows "waiting for".
pub(crate) fn awaited(awaited: &Awaited) -> String {
    match awaited {
        Awaited::Answer { .. } => "your answer".into(),
        Awaited::Reply { .. } => "your reply".into(),
        Awaited::Cap { until } => format!("a usage cap to end, {}", words::clock(*until)),
        Awaited::Retry { until } => format!("another try, {}", words::clock(*until)),
        Awaited::Timer { until } => words::clock(*until),
    }
}
