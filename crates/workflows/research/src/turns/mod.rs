//! The prompts' variables and replies. A reply's doc comments are written for the agent.

mod evidence;
pub(crate) mod experiment;
pub(crate) mod lead;
pub(crate) mod marks;
pub(crate) mod records;

use workhorse_engine::prelude::*;

/// Why a turn is asked again.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Retry {
    pub(crate) findings: String,
    /// The operator's, if the findings went to them.
    pub(crate) answer: Option<String>,
}

/// An agent's words with its name, so that they cannot pass for a measurement.
pub(crate) fn attributed(who: &str, words: &str) -> Option<String> {
    (!words.trim().is_empty()).then(|| format!("{who} says: {}", words.trim()))
}
