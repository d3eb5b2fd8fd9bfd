//! One run of a workflow, as the command line drives it.

mod edit;
mod open;
mod position;
mod rewind;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use futures_util::FutureExt;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::task::LocalSet;

pub use self::position::{Phase, Position};
pub use self::rewind::{Rewind, Rewound};
use crate::agent::Agent;
use crate::budget::{Budget, BudgetFlags, BudgetState, DailyBudget};
use crate::event::{Event, Observer};
pub use crate::machine::{Activity, Limits, Loan, Paused, Workplace};
use crate::machine::{Keep, OnActivity, Shared, Swap};
use crate::params::Params;
pub use crate::prompts::{Manifest, Surroundings};
use crate::registry::Entry;
use crate::store::Store;
use crate::store::record::{End, How, Record};
use crate::{Cx, Failure, Labels, Paths};

/// A run that this process holds, from [`Run::open`] until it is dropped.
pub struct Run {
    shared: Rc<Shared>,
    entry: Entry,
    paths: Arc<Paths>,
    resumed: bool,
}

/// How a run is started or resumed. A test gets them from [`options`](crate::testing::options).
#[non_exhaustive]
pub struct Options {
    /// The run's directory, absolute.
    pub dir: PathBuf,
    /// Its id.
    #[doc(hidden)]
    pub run_id: String,
    /// The flow asked for. `None` is the default flow for a new run, and the stored one for a resume.
    pub flow: Option<String>,
    /// The params, `repo_dir` among them. A resume only compares them with its own.
    pub params: Params,
    /// What to do with an earlier run in the directory.
    pub mode: Mode,
    /// Whether stand-ins replace every node and turn.
    pub dry_run: bool,
    /// Who answers the prompts.
    pub agent: Rc<dyn Agent>,
    /// Who watches.
    #[doc(hidden)]
    pub observer: Rc<dyn Observer>,
    /// The config profile, to be recorded.
    #[doc(hidden)]
    pub profile: Option<String>,
    /// Where prompts find skills.
    #[doc(hidden)]
    pub surroundings: Surroundings,
    /// The operator's bounds.
    pub limits: Limits,
    /// The run's budget. It is journaled, so a resume need not give it again.
    #[doc(hidden)]
    pub budget: BudgetFlags,
    /// The budget that it shares with other runs.
    #[doc(hidden)]
    pub daily: Option<Rc<dyn DailyBudget>>,
    /// Describes a repository for `run.json`: an object with `head`, `branch` and the like.
    #[doc(hidden)]
    pub describe_repo: fn(&Path) -> Value,
    /// The commit that a repository has checked out, which is noted with each turn.
    #[doc(hidden)]
    pub head_of: fn(&Path) -> Option<String>,
    /// Tells this build of the program from those that drove the run before.
    #[doc(hidden)]
    pub build: String,
    /// Copies the run elsewhere. It is called, with the journal on disk, before each node and launch and after
    /// each launch. An error stops the run there.
    #[doc(hidden)]
    pub keep: Keep,
    /// Is told what the run is about to do in the checkout that it was started in, maybe more than once. An error
    /// stops the run there.
    #[doc(hidden)]
    pub on_activity: OnActivity,
    /// Where turns are taken in place of that checkout. It is asked for before each, and may be set late.
    #[doc(hidden)]
    pub workplace: Rc<OnceCell<Arc<dyn Workplace>>>,
    swaps: BTreeMap<String, Swap>,
}

impl Options {
    /// The default flow in `dir`, started or resumed, with nobody watching.
    #[doc(hidden)]
    pub fn new(dir: impl Into<PathBuf>, params: Params, agent: Rc<dyn Agent>) -> Self {
        Self {
            dir: dir.into(),
            run_id: crate::params::run_id(&params),
            flow: None,
            params,
            mode: Mode::Auto,
            dry_run: false,
            agent,
            observer: Rc::new(|_: &str, _: &Event| {}),
            profile: None,
            surroundings: Surroundings::default(),
            limits: Limits::default(),
            budget: BudgetFlags::default(),
            daily: None,
            describe_repo: |repo| json!({ "path": repo.to_string_lossy() }),
            head_of: |_| None,
            build: crate::digest::of_build(),
            keep: Box::new(|| Ok(())),
            on_activity: Box::new(|_| Ok(())),
            workplace: Rc::default(),
            swaps: BTreeMap::new(),
        }
    }

    /// Replaces a node for this run alone. The stand-in gets its arguments and gives its result, as JSON.
    pub fn swap_node(&mut self, name: &str, stand_in: impl Fn(&Value) -> Result<Value> + 'static) {
        self.swaps.insert(name.to_owned(), Box::new(stand_in));
    }
}

/// What to do with an earlier run in the same directory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Resume it if it is unfinished, else start over.
    Auto,
    /// Resume it, even if it failed. There must be one, and it must not be done.
    Resume,
    /// Start over.
    Fresh,
}

/// How a process leaves a run. There is no fourth way: whatever is no verdict is a stop.
#[derive(Debug)]
pub enum Ending {
    /// The flow gave its result.
    #[non_exhaustive]
    Done {
        /// As JSON.
        result: Value,
        /// As text for the operator.
        summary: String,
    },
    /// The workflow's verdict is against the work. A plain re-run starts over.
    Failed(Failure),
    /// Nothing was decided. The same command goes on from here.
    Stopped(anyhow::Error),
}

impl Run {
    /// Drives the flow until it ends or stops, and records which. It needs a Tokio runtime.
    ///
    /// To interrupt the run, drop this future and call [`Self::stop`].
    pub async fn drive(&self) -> Ending {
        let cx = Cx::new(self.shared.clone(), String::new(), self.paths.clone(), Labels::new());
        let used = cx.store().state.used;
        cx.emit(&Event::Used(used));
        // Lanes are tasks of this set, so they end with this future.
        let flows = async { LocalSet::new().run_until((self.entry.drive)(cx)).await };
        let ending = match AssertUnwindSafe(flows).catch_unwind().await {
            Ok(Ok((result, summary))) => Ending::Done { result, summary },
            Ok(Err(error)) => error.downcast().map_or_else(Ending::Stopped, Ending::Failed),
            Err(panic) => Ending::Stopped(crate::failure::bug("the workflow", &*panic)),
        };
        let how = match &ending {
            Ending::Done { result, summary } => {
                self.shared.store.borrow().views.concluded(summary);
                How::Done(result.clone())
            }
            Ending::Failed(failure) => How::Failed(failure.clone()),
            Ending::Stopped(error) => How::Stopped(format!("{error:#}")),
        };
        match (self.leave(how), ending) {
            (Err(unrecorded), Ending::Done { .. } | Ending::Failed(_)) => Ending::Stopped(unrecorded),
            (_, ending) => ending,
        }
    }

    /// Records that the run was interrupted, and why.
    pub fn stop(&self, reason: &str) -> Result<()> {
        self.leave(How::Stopped(reason.to_owned()))
    }

    /// Makes [`Self::drive`] stop with [`Paused`] at the next transition, or at once if it waits for an answer.
    pub fn pause_at_boundary(&self) {
        self.shared.pause.set(true);
    }

    /// Records another profile, so that it applies after a resume too.
    pub fn set_profile(&self, name: &str) -> Result<()> {
        let mut store = self.shared.store.borrow_mut();
        store.commit(Record::Profile(name.to_owned()))?;
        store.views.run(&store.state);
        Ok(())
    }

    /// Changes the budget. A question about the old one needs no answer any more.
    pub fn set_budget(&self, budget: Budget) -> Result<()> {
        if budget.usd.is_some() {
            self.shared.agent.check_costs()?;
        }
        let mut store = self.shared.store.borrow_mut();
        let budget_state = BudgetState { budget, ..store.state.budget_state.clone() };
        store.commit(Record::BudgetState(budget_state))
    }

    /// Whether a budget bounds money, so that [`Agent::check_costs`] must pass.
    pub fn counts_money(&self) -> Result<bool> {
        self.shared.spending.counts_money(self.position().budget)
    }

    /// Whether this process goes on from an earlier one.
    pub fn is_resumed(&self) -> bool {
        self.resumed
    }

    /// The ambient paths, which a resume takes from its checkpoint.
    pub fn paths(&self) -> &Paths {
        &self.paths
    }

    /// Where the run is now.
    pub fn position(&self) -> Position {
        Position::of(&self.shared.store.borrow().state, true)
    }

    /// The question files that it waits on, less those that it works around.
    pub(crate) fn blocking_questions(&self) -> Vec<PathBuf> {
        let (mut gates, store) = (self.position().waiting_on, self.shared.store.borrow());
        let (state, parkable) = (&store.state, self.shared.parkable.borrow());
        let parked = state.frames.iter().filter(|(_, frame)| frame.is_parked && !self.shared.is_idle.get());
        for scope in parked.map(|(scope, _)| scope).chain(&*parkable) {
            for gate in state.at_or_below(scope).filter_map(|(_, frame)| frame.checkpoint.waiting_on.as_ref())
            {
                gates.retain(|other| *other != state.repo_dir().join(gate));
            }
        }
        gates
    }

    fn leave(&self, how: How) -> Result<()> {
        let dir = &self.paths.run_dir;
        let end = End {
            at: Timestamp::now(),
            how: how.clone(),
            repo: (self.shared.describe_repo)(&self.paths.repo_dir),
        };
        let mut store = self.shared.store.borrow_mut();
        let recorded = store.commit(Record::Ended(end));
        let Store { state, views, .. } = &*store;
        match how {
            How::Done(result) if recorded.is_ok() => {
                views.json(dir.join("context.json"), &json!({ "result": result }));
                views.event(state, "", "<run>", "terminal", json!({ "terminal": "terminal" }));
            }
            How::Failed(failure) if recorded.is_ok() => {
                views.json(dir.join("context.json"), &json!({}));
                views.event(state, "", "<run>", "terminal", json!({ "terminal": "fail" }));
                views.log(dir.join("inbox.jsonl"), &failure_message(&failure, state.generation));
            }
            How::Stopped(reason) => {
                let at = state.frames.get("").map_or("<run>", |top| &top.checkpoint.state);
                views.event(state, "", at, "error", json!({ "error": reason }));
            }
            How::Done(_) | How::Failed(_) => {}
        }
        views.run(state);
        views.flush();
        recorded
    }
}

fn failure_message(Failure { reason, class, artifacts, origin }: &Failure, generation: u32) -> Value {
    json!({
        "id": format!("failure-{generation}"),
        "kind": "failure",
        "at": Timestamp::now(),
        "body": reason,
        "class": class,
        "state": origin.as_ref().map(|(_, state)| state),
        "error": reason,
        "paths": artifacts.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        "reply": null,
        "replied_at": null,
    })
}
