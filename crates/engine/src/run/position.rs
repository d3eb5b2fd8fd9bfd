//! Where a run is, for those who look at it from outside.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;

use crate::agent::Usage;
use crate::budget::{Budget, BudgetState};
use crate::params::Params;
use crate::store::record::{How, RunState};
use crate::store::{Journal, Lock};

/// A run as its journal describes it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Position {
    /// The workflow's name.
    pub workflow: String,
    /// The run's id.
    pub run_id: String,
    /// When its first process started.
    pub started_at: Timestamp,
    /// When its last process left it, unless that is live or has vanished.
    pub left_at: Option<Timestamp>,
    /// Whether it is live, and if not, how it was left.
    pub phase: Phase,
    /// The process that drives it, or that last did.
    pub pid: u32,
    /// How many processes have driven it.
    pub generation: u32,
    /// The config profile that it last ran with.
    pub profile: Option<String>,
    /// The repository that it works in.
    pub repo_dir: PathBuf,
    /// Where that was when the run began.
    pub first_repo_dir: PathBuf,
    /// The top flow's type name.
    pub flow: String,
    /// The top flow's inputs.
    pub inputs: Params,
    /// The top flow's state.
    pub state: String,
    /// That state's params.
    pub params: Params,
    /// The checkpoint's number.
    pub seq: u64,
    /// The scope and state of each sub-flow in progress, callers first.
    pub sub_flows: Vec<(String, String)>,
    /// The question files that it waits on, absolute.
    pub waiting_on: Vec<PathBuf>,
    /// What its turns have used.
    pub used: Usage,
    /// How many launches of the agent have finished, less those that never reached a model.
    pub launches: u64,
    /// What it may use.
    pub budget: Budget,
    budget_state: BudgetState,
}

/// Whether a run is live, and if not, how it was left.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Phase {
    /// A process drives it.
    Live,
    /// Its process died without a word.
    Vanished,
    /// It stopped for this reason, and can be resumed.
    Stopped(String),
    /// It failed for this reason.
    Failed(String),
    /// It is done.
    Done,
}

impl Position {
    /// Reads a run directory without changing it. `None` if it has no journal.
    pub fn read(run_dir: &Path) -> Result<Option<Self>> {
        // A live run may replace the segment between its being listed and read.
        let journal = Journal::read(run_dir).or_else(|_| Journal::read(run_dir))?;
        Ok(journal.map(|(state, _)| {
            let position = Self::of(&state, Lock::is_held(run_dir));
            Self {
                repo_dir: super::open::moved_repo(&state, run_dir).unwrap_or(position.repo_dir),
                ..position
            }
        }))
    }

    /// Whether a process holds the run. One that has recorded its stop may still be on its way out.
    pub fn is_held(run_dir: &Path) -> bool {
        Lock::is_held(run_dir)
    }

    /// Keeps any process from taking up the run until the value is dropped. It is refused while one drives it.
    pub fn hold(run_dir: &Path) -> Result<impl Sized + use<>> {
        Lock::take(run_dir)
    }

    /// What is wrong with an answer, if the question is the budget's and would ask again.
    pub fn fault_in_answer(&self, gate: &Path, answer: &str) -> Option<String> {
        self.budget_state.fault_in(gate, answer)
    }

    pub(super) fn of(run: &RunState, held: bool) -> Self {
        let top = run.frames.get("").cloned().unwrap_or_default();
        let in_progress = || run.frames.iter().filter(|(_, frame)| frame.result.is_none());
        let gates = in_progress().filter_map(|(_, frame)| frame.checkpoint.waiting_on.as_ref());
        Self {
            workflow: run.workflow.clone(),
            run_id: run.run_id.clone(),
            started_at: run.started_at,
            left_at: run.end.as_ref().map(|end| end.at),
            phase: match run.end.as_ref().map(|end| &end.how) {
                None if held => Phase::Live,
                None => Phase::Vanished,
                Some(How::Stopped(reason)) => Phase::Stopped(reason.clone()),
                Some(How::Failed(failure)) => Phase::Failed(failure.reason.clone()),
                Some(How::Done(_)) => Phase::Done,
            },
            pid: run.pid,
            generation: run.generation,
            profile: run.profile.clone(),
            repo_dir: run.repo_dir().to_owned(),
            first_repo_dir: run.repo_start["path"].as_str().map_or(run.repo_dir(), Path::new).to_owned(),
            flow: top.flow,
            inputs: top.inputs,
            state: top.checkpoint.state,
            params: top.checkpoint.params,
            seq: run.seq,
            sub_flows: in_progress()
                .skip(1)
                .map(|(scope, frame)| (scope.clone(), frame.checkpoint.state.clone()))
                .collect(),
            waiting_on: gates.chain(run.budget_gate()).map(|gate| run.repo_dir().join(gate)).collect(),
            used: run.used,
            launches: run.turns_taken(),
            budget: run.budget_state.budget,
            budget_state: run.budget_state.clone(),
        }
    }
}
