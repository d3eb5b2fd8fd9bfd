//! The turn that restates prose as marks.

use workhorse_engine::prelude::*;

use super::Retry;
use crate::program::{Program, Subject};

#[turn(prompt = "restate-marks", reply = Restated, power = "high")]
pub(crate) struct RestateMarks<'a> {
    #[serde(flatten)]
    pub(crate) program: &'a Program,
    pub(crate) subjects: &'a [Subject],
    pub(crate) retry: Option<&'a Retry>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Restated {
    /// The Frozen target's marks, if it is on your list.
    #[serde(default)]
    pub(crate) target: Vec<String>,
    /// An entry for each gate on your list.
    pub(crate) gates: Vec<RestatedGate>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RestatedGate {
    /// Its id, as the ladder spells it.
    pub(crate) gate: String,
    /// The seeds that the program names for it, or else 1 to 5. Empty only if nothing in it is random.
    pub(crate) seeds: Vec<u64>,
    /// The marks that must all hold for it to pass.
    pub(crate) pass: Vec<String>,
    /// The program's kill criteria that apply to it. Any one that holds kills.
    #[serde(default)]
    pub(crate) kill: Vec<String>,
    /// Further metrics that it must measure: one for each control that no mark names.
    #[serde(default)]
    pub(crate) report: Vec<String>,
    /// Whether it measures the Frozen target's own metric, on that data and at that scale.
    pub(crate) measures_target: bool,
    /// The time limit of one seed, if the usual 120 minutes would not do.
    #[serde(default)]
    pub(crate) minutes: Option<u32>,
    /// Data sets or models that it reads from the repository's folder and that git ignores, as paths from the root.
    #[serde(default)]
    pub(crate) data: Vec<String>,
}
