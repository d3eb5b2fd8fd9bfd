//! What each record means. A live run and a resume both go through [`RunState::apply`].

use std::path::{Path, PathBuf};

use super::record::{Call, End, Frame, How, Record, RunState};
use crate::agent::Session;
use crate::event::{CallKind, is_below};

impl RunState {
    pub(crate) fn apply(&mut self, record: Record) {
        let waited_on = self.waiting_on().cloned();
        let mut top_moved = false;
        match record {
            Record::Process { pid, at, profile } => {
                if self.end.take().is_none() && self.generation > 0 {
                    self.vanished = Some((self.pid, at));
                }
                (self.pid, self.profile) = (pid, profile);
                self.generation += 1;
            }
            Record::Profile(name) => self.profile = Some(name),
            Record::BudgetState(budget_state) => self.budget_state = budget_state,
            Record::Frame { scope, frame } => {
                top_moved = scope.is_empty();
                self.drop_flow(&scope);
                // The turn that was held is gone with the old frame.
                self.budget_state.asked.take_if(|_| top_moved);
                self.frames.insert(scope, *frame);
            }
            Record::Inputs(inputs) => {
                top_moved = true;
                self.edit("", |top| top.inputs = inputs);
            }
            Record::Enter { scope, checkpoint } => {
                top_moved = scope.is_empty();
                self.forget_visit(&scope);
                self.edit(&scope, |frame| frame.checkpoint = checkpoint);
            }
            Record::Answered { scope } => self.edit(&scope, |frame| frame.checkpoint.waiting_on = None),
            Record::Call { scope, position, call } => self.finish_call(&scope, position, call),
            Record::Collected { scope, position, call, lane } => {
                self.finish_call(&scope, position, call);
                self.drop_flow(&lane);
            }
            Record::Parked { from, to, key, gate } => self.park(&from, &to, key, &gate),
            Record::Unparked { from, to, caller, inputs } => self.unpark(&from, &to, caller, &inputs),
            Record::Dropped { scope } => self.drop_flow(&scope),
            Record::Remembered(facts) => self.remembered.extend(facts),
            Record::Opened => self.turn_seq += 1,
            Record::Progress { scope, turn } => self.edit(&scope, |frame| frame.turn = Some(turn)),
            Record::Closed { scope, turn, usage, chain, free } => {
                self.free_launches += u64::from(free);
                self.used += usage;
                *self.launches.entry(turn.prompt.clone()).or_default() += 1;
                self.edit(&scope, |frame| frame.turn = Some(turn));
                if let Some((chain, session)) = chain {
                    let holder = self.holder_of(&scope, &chain);
                    self.edit(holder, |frame| drop(frame.chains.insert(chain, session)));
                }
            }
            Record::ChainReset { scope, chain } => {
                self.edit(self.holder_of(&scope, &chain), |frame| drop(frame.chains.remove(&chain)));
            }
            Record::ChainShared { scope, chain } => self.edit(&scope, |frame| {
                frame.chains.remove(&chain);
                frame.shared_chains.insert(chain);
            }),
            Record::Finished { scope, result } => {
                self.forget_visit(&scope);
                self.edit(&scope, |frame| frame.result = Some([result]));
            }
            Record::Ended(end) => {
                // Served the same results, the failing state would only reach the same verdict.
                if let End { how: How::Failed(failure), .. } = &end
                    && let Some((scope, _)) = &failure.origin
                {
                    self.forget_visit(scope);
                }
                self.budget_state.asked.take_if(|_| matches!(end.how, How::Done(_)));
                self.end = Some(end);
            }
        }
        if top_moved || self.waiting_on() != waited_on.as_ref() {
            self.seq += 1;
        }
    }

    /// The conversation that the flow in `scope` continues under this name.
    pub(crate) fn chain(&self, scope: &str, chain: &str) -> Option<Session> {
        self.frames.get(self.holder_of(scope, chain))?.chains.get(chain).cloned()
    }

    /// The nearest flow that shares the chain, else the one in `scope`. Flows that run at once share none.
    fn holder_of<'a>(&self, scope: &'a str, chain: &str) -> &'a str {
        let caller = |scope: &&'a str| scope.rsplit_once('/').filter(|it| !it.1.contains('@')).map(|it| it.0);
        let shares =
            |scope: &&str| self.frames.get(*scope).is_some_and(|it| it.shared_chains.contains(chain));
        std::iter::successors(Some(scope), caller).find(shares).unwrap_or(scope)
    }

    /// The question file that the run waits on, however deep.
    pub(crate) fn waiting_on(&self) -> Option<&PathBuf> {
        self.frames.values().find_map(|frame| frame.checkpoint.waiting_on.as_ref()).or(self.budget_gate())
    }

    pub(crate) fn budget_gate(&self) -> Option<&PathBuf> {
        self.budget_state.asked.as_ref().map(|asked| &asked.gate)
    }

    /// The finished launches that reached a model.
    pub(crate) fn turns_taken(&self) -> u64 {
        self.launches.values().sum::<u64>().saturating_sub(self.free_launches)
    }

    pub(crate) fn repo_dir(&self) -> &Path {
        Path::new(
            self.frames.get("").and_then(|top| top.inputs.get("repo_dir")?.as_str()).unwrap_or_default(),
        )
    }

    /// The flows that the one in `scope` started itself, by name.
    pub(crate) fn children(&self, scope: &str) -> impl Iterator<Item = (&str, &Frame)> {
        self.frames.iter().filter_map(move |(other, frame)| {
            let (parent, name) = other.rsplit_once('/')?;
            (parent == scope).then_some((name, frame))
        })
    }

    /// The sub-flows that the call at `position` has begun, by name.
    pub(crate) fn called_at(&self, scope: &str, position: u32) -> impl Iterator<Item = (&str, &Frame)> {
        self.children(scope)
            .filter(move |(_, frame)| frame.caller.as_ref().is_some_and(|it| it.0 == position))
    }

    fn finish_call(&mut self, scope: &str, position: u32, mut call: Call) {
        let called = self
            .called_at(scope, position)
            .filter(|(_, frame)| frame.caller.as_ref().is_some_and(|it| it.1 == call.digest));
        call.inputs = called.map(|(name, frame)| (name.to_owned(), frame.inputs.clone())).collect();
        let is_latest = call.before.is_none() && !call.has_varied;
        if is_latest {
            self.drop_sub_flows(scope);
        }
        self.edit(scope, |frame| {
            if matches!(call.kind, CallKind::Node | CallKind::Turn) {
                frame.outputs.insert(call.name.clone(), call.result.clone());
            }
            if is_latest {
                let mut later = frame.calls.split_off(&position);
                later.retain(|_, added| added.before.is_some_and(|before| before <= position));
                frame.calls.extend(later);
                frame.turn = None;
            }
            frame.calls.insert(position, call);
        });
    }

    pub(super) fn edit(&mut self, scope: &str, change: impl FnOnce(&mut Frame)) {
        if let Some(frame) = self.frames.get_mut(scope) {
            change(frame);
        }
    }

    fn forget_visit(&mut self, scope: &str) {
        self.drop_sub_flows(scope);
        self.edit(scope, |frame| {
            frame.calls.clear();
            frame.turn = None;
        });
    }

    /// Lanes stay.
    fn drop_sub_flows(&mut self, scope: &str) {
        let called = self.children(scope).filter(|(_, frame)| frame.lane.is_none());
        for child in called.map(|(name, _)| format!("{scope}/{name}")).collect::<Vec<_>>() {
            self.drop_flow(&child);
        }
    }

    pub(super) fn drop_flow(&mut self, scope: &str) {
        self.frames.retain(|other, _| other != scope && !is_below(other, scope));
    }
}
