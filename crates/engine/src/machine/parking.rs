//! Parking: a sub-flow that waits for an answer steps aside, so that its caller can do other work.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Activity;
use super::answers::Answers;
use crate::event::{Event, Wait, is_below};
use crate::file_names::file_name;
use crate::gate::{GateFile, without_markers};
use crate::store::record::{Frame, Record};
use crate::{Cx, Flow, Paths, params};

/// In the run's directory: the question file of each parked flow.
const QUESTIONS: &str = "questions";

/// How [`Cx::flow_or_park`] came back.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum OrParked<T> {
    /// The sub-flow waits for an answer.
    Parked {
        /// Its key.
        parked_as: String,
    },
    /// It has ended, with this result.
    Ended(T),
}

/// Carries a flow up from its question, leaving every frame as a crash would.
#[derive(Debug, thiserror::Error)]
#[error("parked until a question is answered")]
pub(crate) struct Parking;

impl Cx {
    /// As [`Self::flow`], but if `may_park`, an open question at any depth parks the sub-flow under `key`. It
    /// keeps all its progress, and its question stays open in a copy of the question file, in the run's
    /// directory. A flow with lanes is parked when all of them wait, and their question files stay where they
    /// are.
    ///
    /// A later call with that key, from any state, puts the question file back and goes on. A param that is a
    /// struct may have another value then, which takes the old one's place in the sub-flow and all that it
    /// has called. The flow must finish or [drop](Self::drop_parked) each one before it ends.
    pub async fn flow_or_park<F: Flow>(
        &mut self,
        key: &str,
        flow: F,
        may_park: bool,
    ) -> Result<OrParked<F::Output>> {
        let inputs = serde_json::to_value(&flow)?;
        let ticket = self.flow_ticket::<F>(&inputs, &[(None, &inputs)])?;
        if let Some(result) = self.replay(&ticket)? {
            return Ok(result);
        }
        self.begin(&ticket, json!({ "flow": F::INFO.name }));
        let name = self.name_of::<F>(None);
        let scope = format!("{}/{name}", self.scope);
        if let Some(from) = self.parked_scope(key) {
            self.put_question_back(&from)?;
            self.retract(&from);
            let (caller, inputs) = ((ticket.position, ticket.digest.clone()), params::to_object(&flow)?);
            self.store().commit(Record::Unparked { from, to: scope.clone(), caller, inputs })?;
            self.store().views.remove(self.folder(&name));
        }

        self.run.parkable.borrow_mut().extend(may_park.then(|| scope.clone()));
        let ended = self.descend(&ticket, &name, Paths::default(), &flow).await;
        self.run.parkable.borrow_mut().remove(&scope);
        let result = match ended {
            Err(error) if may_park && error.is::<Parking>() => {
                self.park::<F>(scope, key).map(|()| OrParked::Parked { parked_as: key.into() })
            }
            ended => ended.map(OrParked::Ended),
        };
        self.finish(&ticket, result)
    }

    /// The keys of this flow's parked sub-flows that have no answer yet.
    pub fn unanswered(&mut self) -> Result<Vec<String>> {
        self.announce_parked();
        self.effect("unanswered", &Value::Null, |cx| Ok(cx.shut_keys()))
    }

    /// Waits until one of these parked flows has an answer.
    pub async fn wait_for_parked(&self, keys: &[String]) -> Result<()> {
        self.announce_parked();
        self.tell_activity(Activity::Waiting)?;
        self.store().views.flush();
        let gates = self.parked().into_iter().flat_map(|(_, scope)| self.gates_below(&scope));
        let gates: Vec<_> = gates.map(|(.., gate)| gate).collect();
        let answers = Answers::to(&gates, self.run.limits.gate_poll);
        loop {
            let shut = self.shut_keys();
            self.run.is_idle.set(!keys.is_empty() && keys.iter().all(|key| shut.contains(key)));
            if !self.run.is_idle.get() {
                return Ok(());
            }
            self.check_boundary()?;
            answers.next_look().await;
        }
    }

    /// Puts a parked flow's question file back in its own place, and gives that. For a caller that will
    /// [drop](Self::drop_parked) the flow, and take its answer itself.
    pub fn recall_gate(&mut self, key: &str) -> Result<Option<PathBuf>> {
        self.effect("recall_gate", &json!(key), |cx| {
            cx.parked_scope(key).map_or(Ok(None), |scope| cx.put_question_back(&scope))
        })
    }

    /// Forgets a parked flow, with all its progress.
    pub fn drop_parked(&mut self, key: &str) -> Result<()> {
        self.effect("drop_parked", &json!(key), |cx| {
            let Some(scope) = cx.parked_scope(key) else { return Ok(()) };
            cx.retract(&scope);
            cx.store().commit(Record::Dropped { scope })
        })
    }

    /// Whether a caller would park this flow. One of several that run at once waits where it is.
    pub(super) fn is_parkable(&self) -> bool {
        let takes_along = |outer: &String| {
            self.scope == *outer || (is_below(&self.scope, outer) && !self.scope[outer.len()..].contains('@'))
        };
        self.run.parkable.borrow().iter().any(takes_along)
    }

    /// Whether the flow in `scope`, or one that it has called, has asked a question, and no such question has
    /// an answer.
    pub(super) fn is_held_up(&self, scope: &str) -> bool {
        let gates = self.gates_below(scope);
        !gates.is_empty() && !gates.iter().any(|(.., gate)| is_open(gate))
    }

    /// Tells watchers of each open question of a parked flow, once in a process, since nothing drives that flow.
    pub(super) fn announce_parked(&self) {
        for (_, parked) in self.parked() {
            if !self.is_held_up(&parked) {
                self.retract(&parked);
                continue;
            }
            for (scope, state, path) in self.gates_below(&parked) {
                if !self.run.announced.borrow_mut().insert(scope.clone()) {
                    continue;
                }
                let key = |(_, frame): (_, &Frame)| frame.lane.clone();
                let (work, seq) = {
                    let state = &self.store().state;
                    let callers = state.at_or_below(&parked).filter(|(outer, _)| is_below(&scope, outer));
                    (callers.filter_map(key).last(), state.seq)
                };
                let labels = work.map(|work| ("work_id", work)).into_iter().collect();
                let question = GateFile::read(&path).map(|gate| gate.open_question()).unwrap_or_default();
                let waiter = self.at_scope(scope);
                waiter.emit(&Event::State { flow: "Parked", state, seq, labels, because: None });
                waiter.emit(&Event::Waiting(Wait::Operator { path, question }));
            }
        }
    }

    fn retract(&self, parked: &str) {
        for (scope, ..) in self.gates_below(parked) {
            if self.run.announced.borrow_mut().remove(&scope) {
                let waiter = self.at_scope(scope);
                waiter.emit(&Event::WaitOver);
                waiter.emit(&Event::Left);
            }
        }
    }

    fn park<F: Flow>(&self, from: String, key: &str) -> Result<()> {
        let repo = Paths::of_repo(self.store().state.repo_dir());
        let copy = self.paths.run_dir.join(QUESTIONS).join(format!("{}.md", file_name(key)));
        let outside_lanes = |(scope, ..): &(String, _, _)| !scope[from.len()..].contains('@');
        if let Some((.., own)) = self.gates_below(&from).into_iter().find(outside_lanes) {
            workhorse_files::replace(&copy, fs_err::read(own)?)?;
        }
        let to = format!("{}/{}", self.scope, self.name_of::<F>(Some(key)));
        self.store().commit(Record::Parked { from, to, key: key.into(), gate: repo.portable(&copy) })
    }

    fn put_question_back(&self, parked: &str) -> Result<Option<PathBuf>> {
        let (repo, moved) = {
            let state = &self.store().state;
            let moved = state
                .at_or_below(parked)
                .find_map(|(_, frame)| frame.own_gate.clone().zip(frame.checkpoint.waiting_on.clone()));
            (state.repo_dir().to_owned(), moved)
        };
        let Some((own, copy)) = moved else { return Ok(None) };
        let _busy = self.busy(Activity::Nodes)?;
        let (mut gate, present) = (GateFile::read(&repo.join(copy))?, GateFile::read(&repo.join(&own))?);
        // Somebody may have written in its own place meanwhile.
        let (ours, theirs) = (without_markers(gate.text()), without_markers(present.text()));
        for line in theirs.lines().filter(|line| !ours.contains(line.trim())) {
            gate.append(line);
        }
        gate.save_as(&repo.join(&own))?;
        Ok(Some(own))
    }

    /// The key and scope of each of this flow's parked sub-flows.
    fn parked(&self) -> Vec<(String, String)> {
        let store = self.store();
        let parked = store.state.children(&self.scope).filter(|(_, frame)| frame.is_parked);
        parked.filter_map(|(name, it)| Some((it.lane.clone()?, format!("{}/{name}", self.scope)))).collect()
    }

    fn parked_scope(&self, key: &str) -> Option<String> {
        self.parked().into_iter().find(|(other, _)| other == key).map(|(_, scope)| scope)
    }

    fn shut_keys(&self) -> Vec<String> {
        self.parked().into_iter().filter(|(_, scope)| self.is_held_up(scope)).map(|(key, _)| key).collect()
    }

    /// The scope, state and question file of each flow that waits at or below `scope`.
    fn gates_below(&self, scope: &str) -> Vec<(String, String, PathBuf)> {
        let state = &self.store().state;
        let gates = state.at_or_below(scope).filter_map(|(scope, frame)| {
            let gate = state.repo_dir().join(frame.checkpoint.waiting_on.as_ref()?);
            Some((scope.clone(), frame.checkpoint.state.clone(), gate))
        });
        gates.collect()
    }

    fn at_scope(&self, scope: String) -> Self {
        Self::new(self.run.clone(), scope, self.paths.clone(), self.labels.clone())
    }
}

fn is_open(gate: &Path) -> bool {
    GateFile::read(gate).is_ok_and(|gate| gate.is_open())
}
