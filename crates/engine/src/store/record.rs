//! The journal's format. These types are stored. A new field takes `#[serde(default)]`; any other change
//! needs a new [`VERSION`] and a migration.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Failure;
use crate::agent::{Session, Usage};
use crate::budget::BudgetState;
use crate::declared::Object;
use crate::event::CallKind;

pub(crate) const VERSION: u32 = 1;

/// The digest of a call that stands whatever it is asked with.
pub(crate) const ANY_ARGUMENTS: &str = "*";

/// One line of the journal. A `scope` names a [`Frame`].
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "one record is in memory at a time")]
pub(crate) enum Record {
    /// A process took up the run.
    Process { pid: u32, at: Timestamp, profile: Option<String> },
    /// The operator chose another profile for the live run.
    Profile(String),
    /// The budget changed, or its question opened or closed.
    #[serde(rename = "purse")]
    BudgetState(BudgetState),
    /// A flow began, or an operator put it somewhere else.
    Frame { scope: String, frame: Box<Frame> },
    /// The top flow's inputs changed under it: its repository moved, or a param was retired.
    Inputs(Object),
    /// A transition.
    Enter { scope: String, checkpoint: Checkpoint },
    /// The question before the state was answered.
    Answered { scope: String },
    /// A call finished.
    Call { scope: String, position: u32, call: Call },
    /// A turn's folder was made.
    Opened,
    /// The agent saved its progress in a turn.
    Progress { scope: String, turn: OpenTurn },
    /// A launch ended.
    Closed {
        scope: String,
        turn: OpenTurn,
        usage: Usage,
        chain: Option<(String, Session)>,
        #[serde(default)]
        free: bool,
    },
    /// A chain's conversation was let go.
    ChainReset { scope: String, chain: String },
    /// A flow began a chain that its sub-flows continue too.
    ChainShared { scope: String, chain: String },
    /// One of several sub-flows that run at once has its result.
    Finished { scope: String, result: Value },
    /// A call took the result of the lane in the scope `lane`, which is forgotten.
    Collected { scope: String, position: u32, call: Call, lane: String },
    /// A sub-flow that waits was moved aside, and its question to the file `gate`.
    Parked { from: String, to: String, key: String, gate: PathBuf },
    /// It was moved back for this call, which gives it these params.
    Unparked { from: String, to: String, caller: (u32, String), inputs: Object },
    /// It was given up.
    Dropped { scope: String },
    /// Facts that hold for the rest of the run.
    Remembered(BTreeSet<String>),
    /// The process left the run.
    Ended(End),
}

/// All that the records add up to. Each segment of the journal opens with one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RunState {
    pub(crate) workflow: String,
    pub(crate) run_id: String,
    pub(crate) started_at: Timestamp,
    /// The run directory's path from the repository, if it is inside it.
    pub(crate) place_in_repo: Option<PathBuf>,
    pub(crate) repo_start: Value,
    pub(crate) pid: u32,
    pub(crate) profile: Option<String>,
    /// How many processes have driven the run.
    pub(crate) generation: u32,
    /// The last process that left no [`Record::Ended`], and when that was noticed.
    pub(crate) vanished: Option<(u32, Timestamp)>,
    pub(crate) end: Option<End>,
    /// Rises whenever the top `checkpoint.json` changes.
    pub(crate) seq: u64,
    pub(crate) turn_seq: u64,
    /// Closed launches, by prompt.
    pub(crate) launches: BTreeMap<String, u64>,
    /// How many of those were turned away before a model did anything.
    #[serde(default)]
    pub(crate) free_launches: u64,
    pub(crate) used: Usage,
    #[serde(default, rename = "purse")]
    pub(crate) budget_state: BudgetState,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) remembered: BTreeSet<String>,
    /// The flows in progress. The top one has the empty scope.
    pub(crate) frames: BTreeMap<String, Frame>,
}

/// One flow in progress.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Frame {
    pub(crate) flow: String,
    /// The position and digest of the call that started it.
    pub(crate) caller: Option<(u32, String)>,
    /// Its key, if it is a lane. A lane outlives the call and the state that started it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) lane: Option<String>,
    /// It is a lane only so as to outlive that state, and nothing drives it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_parked: bool,
    /// Where its question file belongs, while it is parked and waits at a copy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) own_gate: Option<PathBuf>,
    pub(crate) inputs: Object,
    pub(crate) ctx: Value,
    pub(crate) checkpoint: Checkpoint,
    /// The calls finished in this visit to the state, by position.
    pub(crate) calls: BTreeMap<u32, Call>,
    pub(crate) turn: Option<OpenTurn>,
    /// The latest result of each node and prompt.
    pub(crate) outputs: Object,
    pub(crate) chains: BTreeMap<String, Session>,
    /// The chains that it holds for its sub-flows too.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) shared_chains: BTreeSet<String>,
    /// A list of one, since a result may itself be `null`.
    pub(crate) result: Option<[Value; 1]>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    pub(crate) state: String,
    pub(crate) params: Object,
    pub(crate) memory: Object,
    /// The question file to wait on before the state runs, from the top flow's repository.
    pub(crate) waiting_on: Option<PathBuf>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Call {
    pub(crate) kind: CallKind,
    pub(crate) name: String,
    pub(crate) digest: String,
    pub(crate) result: Value,
    /// The params of each sub-flow that it ran, by name. They come from those flows' frames.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) inputs: BTreeMap<String, Object>,
    /// The build of the program that made it.
    #[serde(default)]
    pub(crate) build: String,
    /// The position of a stored turn or sub-flow that this call was added before. It ends none of the later calls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) before: Option<u32>,
    /// It is a volatile node that has since given another result, so later calls may have been given either.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_varied: bool,
}

/// A turn that has begun and has no result yet.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct OpenTurn {
    pub(crate) position: u32,
    pub(crate) prompt: String,
    pub(crate) digest: String,
    pub(crate) progress: Value,
    #[serde(default)]
    pub(crate) build: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct End {
    pub(crate) at: Timestamp,
    pub(crate) how: How,
    pub(crate) repo: Value,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum How {
    Done(Value),
    Failed(Failure),
    Stopped(String),
}

/// JSON readers give up at 128 levels, and the journal wraps a result in a few of its own.
pub(crate) const MAX_RESULT_DEPTH: usize = 100;

pub(crate) fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
