//! The prompts' variables and replies. A reply's doc comments are written for the agent.

pub(crate) mod experiment;
pub(crate) mod lead;
pub(crate) mod records;

use workhorse_engine::prelude::*;

use crate::program::Program;

/// Why a turn is asked again.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Retry {
    pub(crate) findings: String,
    /// The operator's, if the findings went to them.
    pub(crate) answer: Option<String>,
}

#[turn(prompt = "select-next-gate", reply = Selection, power = "low", stub = Selection::default())]
pub(crate) struct SelectNextGate<'a> {
    #[serde(flatten)]
    pub(crate) program: &'a Program,
    pub(crate) retry: Option<&'a Retry>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Selection {
    /// The gate, as the ladder spells it. Write null when, and only when, every gate has passed.
    pub(crate) gate_id: Option<String>,
    /// That gate's document, from the repository's root.
    #[serde(default)]
    pub(crate) gate_doc_path: String,
    /// Whether that gate's recorded result trips a kill criterion.
    pub(crate) program_killed: bool,
    /// Why, in a sentence or two. For a kill, the criterion and the number that trips it.
    #[serde(default)]
    pub(crate) rationale: String,
}
