//! What a run tells its watchers: the terminal, telemetry, a test.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::usage::Usage;

/// Receives a run's events, in order, on the run's thread. It must not block.
pub trait Observer {
    /// `scope` names the flow that the event comes from: empty for the top one, then `/dev`,
    /// `/dev/repair`, or `/lane@story-2` for one of several that run at once.
    fn observe(&self, scope: &str, event: &Event);
}

impl<F: Fn(&str, &Event)> Observer for F {
    fn observe(&self, scope: &str, event: &Event) {
        self(scope, event);
    }
}

/// Whether the flow in `scope` runs inside the one in `outer`, at any depth.
pub fn is_below(scope: &str, outer: &str) -> bool {
    scope.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'))
}

/// What a flow says about its work, such as `work_id` and `progress`.
pub type Labels = BTreeMap<&'static str, String>;

/// One thing that happened. A call served from the journal is not reported.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event {
    /// A state began, which ends the one before it in the same scope.
    State {
        /// The flow's type name.
        flow: &'static str,
        /// The state's name.
        state: String,
        /// The checkpoint's number.
        seq: u64,
        /// The flow's labels, over those of its callers.
        labels: Labels,
        /// The reason that the transition gave.
        because: Option<String>,
    },
    /// The flow made progress, which refills its budget of transitions.
    Progressed,
    /// The sub-flow in this scope is over.
    Left,
    /// A node, turn or sub-flow began.
    Began(CallKind, String),
    /// It ended, with this error if it went wrong.
    Ended(CallKind, String, Option<String>),
    /// What the run is doing, until the next such event.
    Activity(String),
    /// The flow waits.
    Waiting(Wait),
    /// The wait is over.
    WaitOver,
    /// News from the agent about the turn in flight.
    Turn(TurnEvent),
    /// What the run has used so far, in all its processes.
    Used(Usage),
}

/// The kinds of call that a state makes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallKind {
    /// A plain function.
    Node,
    /// A prompt answered by the agent.
    Turn,
    /// A sub-flow.
    Flow,
    /// Something that the engine does for a state: reading the clock, asking a question.
    Engine,
}

/// What an agent reports during a turn. Its text is already redacted.
#[derive(Debug, Clone)]
pub enum TurnEvent {
    /// A process started.
    Launched {
        /// The CLI's name.
        cli: String,
        /// The model asked for.
        model: Option<String>,
        /// The effort asked for.
        effort: Option<String>,
        /// The silence timeout, in seconds.
        timeout_s: u64,
        /// The file that holds the prompt.
        prompt: PathBuf,
    },
    /// The process printed something.
    Output,
    /// The agent did something, in one line: a command, a file that it edits.
    Action(String),
    /// The launch is over.
    Finished {
        /// The conversation's id.
        session: Option<String>,
        /// This launch's share.
        usage: Usage,
        /// The failure's class, such as `transient`; `None` if it gave a reply.
        failure: Option<&'static str>,
    },
    /// A step of recovery (`retry`, `compact`, `reframe`…) and why it is taken.
    Recovery(&'static str, String),
    /// The turn waits.
    Waiting(Wait),
    /// The wait is over.
    WaitOver,
}

/// What a run can wait for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Wait {
    /// An operator's answer in a question file.
    Operator {
        /// The question file.
        path: PathBuf,
        /// The open question.
        question: String,
    },
    /// A raise of a budget, asked for in a question file. Each flow that is held reports the one question.
    Budget {
        /// The question file.
        path: PathBuf,
        /// The open question.
        question: String,
        /// When the wait ends with no answer: the daily budget's next day.
        until: Option<Timestamp>,
        /// Another flow has reported this question already.
        repeat: bool,
    },
    /// A reply written by hand to this file.
    Reply(PathBuf),
    /// The reset of a usage cap.
    Cap(Timestamp),
    /// The next try after a passing failure.
    Retry(Timestamp),
    /// The next try in a new conversation.
    Reframe(Timestamp),
    /// A pause that the flow asked for.
    Timer(Timestamp),
}
