//! Handing a run from machine to machine through a ref on a git remote.
//!
//! [`put`] saves a run that has not begun. A *leg* claims the saved run, drives it until it ends or must wait,
//! and saves it at every step. Nothing here knows who orders the legs; with the `temporal` feature, Temporal does.

mod folder;
mod hold;
mod note;
mod portable;
pub(crate) mod put;
mod record;
mod saved;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) use self::hold::{Claim, Hold, Unsaved};
pub(crate) use self::note::{Job, Note, Question, Situation};
#[cfg(feature = "temporal")]
pub(crate) use self::saved::check_remote;
pub(crate) use self::saved::{Saved, remote_url};
use crate::environment::Environment;
use crate::{App, console, run};

/// Marks the folder in which a submitted run is followed, and says where the run is.
pub(crate) const TICKET: &str = "submitted.json";

#[derive(clap::Subcommand)]
pub(crate) enum Verb {
    /// Save a run that has not begun, and print its name
    Put(Box<put::Args>),
    /// Carry out the order on the first line of stdin, and print how the run stands as JSON
    Leg {
        /// Stop when stdin ends, and until then wait for a remote that is down
        #[arg(long)]
        tethered: bool,
    },
}

/// What a leg is told.
#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    /// The run's name, `<workflow>-<id>`.
    pub(crate) run: String,
    /// The name of its repository's folder, which shows in prompts and commits.
    pub(crate) repo: String,
    pub(crate) remote: String,
    /// Where this worker keeps its checkouts.
    pub(crate) dir: PathBuf,
    /// The worker's name, for people.
    pub(crate) worker: String,
    /// The same in every attempt at one leg.
    pub(crate) leg: String,
    /// When this attempt was handed out, on the queue's clock. An earlier one cannot take the run from a later.
    pub(crate) issued: Timestamp,
    /// The options of `run` that choose the agent.
    pub(crate) agent: Vec<String>,
    /// Operators' answers, each after the id of its question. Only the first to an open question counts.
    #[serde(default)]
    pub(crate) answers: Vec<(String, String)>,
}

/// A leg's tie to its worker: a pipe, which closes however the worker ends.
#[derive(Clone)]
pub(crate) struct Tether(Option<Arc<AtomicBool>>);

impl Tether {
    fn to_stdin() -> Result<Self> {
        let cut = Arc::new(AtomicBool::new(false));
        let flag = cut.clone();
        std::thread::Builder::new().name("tether".into()).spawn(move || {
            let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
            flag.store(true, Ordering::Relaxed);
        })?;
        Ok(Self(Some(cut)))
    }

    pub(crate) fn is_cut(&self) -> bool {
        self.0.as_ref().is_some_and(|cut| cut.load(Ordering::Relaxed))
    }

    /// Whether a worker still waits for this leg.
    fn holds(&self) -> bool {
        self.0.is_some() && !self.is_cut()
    }
}

impl Verb {
    pub(crate) fn run(self, app: &App, env: &Environment) -> Result<()> {
        match self {
            Self::Put(args) => console::print(&args.check(app, env)?.put()?.0.name),
            Self::Leg { tethered } => {
                let mut line = String::new();
                std::io::stdin().read_line(&mut line)?;
                let order: Order =
                    serde_json::from_str(&line).context("stdin does not start with an order")?;
                let tether = if tethered { Tether::to_stdin()? } else { Tether(None) };
                console::print(&serde_json::to_string(&run::leg(app, env, &order, &tether)?)?)
            }
        }
    }
}

/// An id that nothing else has.
fn unique() -> String {
    format!("{:016x}", fastrand::u64(..))
}
