//! Moving a stopped or failed run to another state.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::open::entry_of;
use crate::Registry;
use crate::agent::Agent;
use crate::declared::StateInfo;
use crate::params::{Params, listed};
use crate::registry::Entry;
use crate::store::record::{Checkpoint, End, Frame, How, Record};
use crate::store::{self, Journal, Lock, Store};

/// Where an operator wants a run's top flow to go on from.
#[derive(Debug, Clone, Default)]
pub struct Rewind {
    /// The state.
    pub to: String,
    /// Params as the operator typed them: text if the state takes that, else JSON.
    pub typed: Vec<(String, String)>,
    /// Params that are JSON already.
    pub values: Params,
    /// Which of the present params to carry over. If none is named, all that the state takes.
    pub keep: Vec<String>,
}

/// What a [`Rewind`] did.
#[derive(Debug, Clone)]
pub struct Rewound {
    /// The state that the run was in.
    pub from: String,
    /// The params that were not carried over.
    pub dropped: Vec<String>,
    /// A copy of the checkpoint as it was.
    pub backup: PathBuf,
}

impl Rewind {
    /// Moves the run in `dir`, and leaves it stopped. `agent` ends what a crashed turn left running.
    /// A state or param that does not fit is refused before anything changes.
    pub fn apply(&self, registry: &Registry, dir: &Path, agent: &dyn Agent) -> Result<Rewound> {
        let lock = Lock::take(dir)?;
        let (state, segment) = Journal::read(dir)?.context("the run has no journal yet; resume it first")?;
        let end = state.end.clone();
        if let Some(End { how: How::Done(_), .. }) = end {
            bail!("the run is done, and only a stopped or failed one can be rewound; start a new one");
        }
        let top = state.frames.get("").cloned().context("the run's journal has no flow")?;
        let frame = self.frame(&entry_of(registry, &top, None)?, &top)?;
        let Checkpoint { state: from, params: before, .. } = top.checkpoint;
        let is_dropped = |name: &String| !frame.checkpoint.params.contains_key(name);
        let dropped: Vec<String> = before.into_iter().map(|(name, _)| name).filter(is_dropped).collect();

        for turn in state.frames.values().filter_map(|frame| frame.turn.as_ref()) {
            agent.end_leftovers(&turn.progress);
        }
        let at = Timestamp::now();
        let mark = format!("rewound-{}", at.strftime("%Y%m%dT%H%M%S%.3fZ"));
        let mut store = Store::resume(dir, lock, state, segment)?;
        let (view, backup) = (dir.join("checkpoint.json"), dir.join(format!("checkpoint.{mark}.json")));
        if !view.exists() {
            store.views.checkpoint(&store.state, "");
            store.views.flush();
        }
        store::write_now(&backup, &fs_err::read_to_string(view)?)?;
        let sub_flows = store.state.frames.keys().filter_map(|scope| scope.strip_prefix('/'));
        for name in sub_flows.filter(|name| dir.join(name).is_dir() && !name.contains('/')) {
            fs_err::rename(dir.join(name), dir.join(format!("{name}.{mark}")))?;
        }

        let to = frame.checkpoint.state.clone();
        let (how, repo) = (How::Stopped(format!("rewound to `{to}`")), end.map(|end| end.repo));
        store.note(Record::Ended(End { at, how, repo: repo.unwrap_or_default() }))?;
        store.commit(Record::Frame { scope: String::new(), frame: Box::new(frame) })?;
        let extras = json!({ "from_state": from, "dropped": dropped, "backup": backup.to_string_lossy() });
        store.views.event(&store.state, "", &to, "rewind", extras);
        store.views.run(&store.state);
        Ok(Rewound { from, dropped, backup })
    }

    /// The top frame, before a fresh visit to the state.
    fn frame(&self, entry: &Entry, top: &Frame) -> Result<Frame> {
        let Some(target) = entry.info.state(&self.to) else {
            let states = listed(entry.info.states.iter().map(|state| state.name));
            bail!("`{}` has no state `{}`; its states are {states}", entry.info.name, self.to);
        };
        let mut params = self.carried(target, &top.checkpoint.params)?;
        params.extend(self.values.clone());
        params.extend(self.typed.iter().map(|(name, text)| (name.clone(), text.as_str().into())));
        if let Some(name) = params.keys().find(|name| !target.params.contains(&name.as_str())) {
            let takes = listed(target.params.iter().copied());
            bail!("the state `{}` has no param `{name}`; its params are {takes}", target.name);
        }

        // Only the state's own type can say whether `7` is text or a number, so each reading is tried.
        let mut readings = vec![params];
        let typed: std::collections::BTreeMap<_, _> = self.typed.iter().cloned().collect();
        for (name, text) in typed {
            let Ok(value) = serde_json::from_str::<Value>(&text) else { continue };
            for mut reading in readings.clone() {
                reading.insert(name.clone(), value.clone());
                readings.push(reading);
            }
        }
        let mut refusal = None;
        for params in readings {
            let memory = top.checkpoint.memory.clone();
            let checkpoint = Checkpoint { state: target.name.into(), params, memory, waiting_on: None };
            let frame = Frame { checkpoint, calls: [].into(), turn: None, ..top.clone() };
            match (entry.validate)(&frame) {
                Ok(()) => return Ok(frame),
                Err(error) => refusal = Some(error),
            }
        }
        bail!("{:#}; set a param with --param KEY=VALUE", refusal.context("the params have no reading")?)
    }

    fn carried(&self, target: &StateInfo, present: &Params) -> Result<Params> {
        for name in &self.keep {
            let has = listed(present.keys().map(String::as_str));
            ensure!(present.contains_key(name), "there is no param `{name}` to keep; the run has {has}");
        }
        let mut params = present.clone();
        params.retain(|name, _| {
            if self.keep.is_empty() {
                target.params.contains(&name.as_str())
            } else {
                self.keep.contains(name)
            }
        });
        Ok(params)
    }
}
