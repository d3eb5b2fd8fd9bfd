//! Moving a sub-flow's frames aside, and back.

use std::path::Path;

use serde_json::Value;

use super::record::{ANY_ARGUMENTS, Frame, RunState};
use crate::declared::Object;
use crate::event::is_below;

impl RunState {
    /// It becomes a lane that nobody drives, so it outlives its caller's state.
    pub(super) fn park(&mut self, from: &str, to: &str, key: String, gate: &Path) {
        self.relocate(from, to, |below, frame| {
            if let Some(own) = frame.checkpoint.waiting_on.as_mut().filter(|_| !below.contains('@')) {
                frame.own_gate = Some(std::mem::replace(own, gate.to_owned()));
            }
        });
        self.edit(to, |frame| (frame.lane, frame.is_parked, frame.caller) = (Some(key), true, None));
    }

    pub(super) fn unpark(&mut self, from: &str, to: &str, caller: (u32, String), inputs: &Object) {
        let earlier = self.frames.get(from).map(|frame| frame.inputs.clone()).unwrap_or_default();
        // A number or a word may stand for something else further down.
        let is_distinctive = |old: &Value| old.as_object().is_some_and(|fields| !fields.is_empty());
        let changes: Vec<_> = (earlier.iter().filter(|(_, old)| is_distinctive(old)))
            .filter_map(|(name, old)| Some((old, inputs.get(name).filter(|new| *new != old)?)))
            .collect();
        self.relocate(from, to, |_, frame| {
            if let Some(own) = frame.own_gate.take() {
                frame.checkpoint.waiting_on = Some(own);
            }
            for (old, new) in &changes {
                amend(frame, old, new);
            }
        });
        self.edit(to, |frame| (frame.lane, frame.is_parked, frame.caller) = (None, false, Some(caller)));
    }

    /// The flow in `scope` and all that it has called, less those that have ended.
    pub(crate) fn at_or_below(&self, scope: &str) -> impl Iterator<Item = (&String, &Frame)> {
        let frames = self.frames.iter().filter(|(_, frame)| frame.result.is_none());
        frames.filter(move |(other, _)| *other == scope || is_below(other, scope))
    }

    /// `change` is given each frame, with its scope from `from` down.
    fn relocate(&mut self, from: &str, to: &str, change: impl Fn(&str, &mut Frame)) {
        self.drop_flow(to);
        let moving: Vec<_> =
            self.frames.extract_if(.., |scope, _| scope == from || is_below(scope, from)).collect();
        for (scope, mut frame) in moving {
            let below = &scope[from.len()..];
            change(below, &mut frame);
            self.frames.insert(format!("{to}{below}"), frame);
        }
    }
}

fn amend(frame: &mut Frame, old: &Value, new: &Value) {
    let fields = [&mut frame.inputs, &mut frame.checkpoint.params, &mut frame.checkpoint.memory];
    for value in fields.into_iter().flat_map(Object::values_mut).chain([&mut frame.ctx]) {
        replace(value, old, new);
    }
    // What the state has finished was asked for with the old value, and stands.
    for call in frame.calls.values_mut() {
        call.digest = ANY_ARGUMENTS.into();
        replace(&mut call.result, old, new);
    }
}

fn replace(value: &mut Value, old: &Value, new: &Value) {
    match value {
        _ if value == old => *value = new.clone(),
        Value::Array(items) => items.iter_mut().for_each(|item| replace(item, old, new)),
        Value::Object(fields) => fields.values_mut().for_each(|field| replace(field, old, new)),
        _ => {}
    }
}
