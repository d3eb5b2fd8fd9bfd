//! The reply of most turns: a status and notes.

use workhorse_engine::prelude::*;
use workhorse_kit::repair::Repaired;

// The default of `S` is the status that lets the work go on.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Reply<S> {
    pub status: S,
    /// A sentence or two when all is well. Otherwise the whole reason, for a reader who has not seen this turn.
    #[serde(default)]
    pub notes: String,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Work {
    /// The files are written.
    #[default]
    Complete,
    /// You cannot go on without a decision; `notes` asks for it and gives the options.
    Blocked,
}

impl<S: Default + PartialEq> Reply<S> {
    /// Why the work cannot go on, if the agent says so.
    pub(crate) fn objection(self) -> Option<String> {
        (self.status != S::default()).then_some(self.notes)
    }

    pub(crate) fn repaired(self) -> Repaired {
        self.objection().map_or(Repaired::Tried, Repaired::GaveUp)
    }
}

/// Turns down an objection that gives no reason, since nobody could act on it.
pub(crate) fn explained<T, S: Default + PartialEq>(_turn: &T, reply: &Reply<S>) -> Result<(), String> {
    if reply.status != S::default() && reply.notes.trim().is_empty() {
        return Err("with that status, `notes` must give the reason".into());
    }
    Ok(())
}
