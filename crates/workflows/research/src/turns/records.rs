//! The turns that write the program's documents. Code checks what they wrote, so a reply is only a note.

use workhorse_engine::prelude::*;

use super::Retry;
use super::lead::{GoalReview, LeadReview, Setback};
use crate::program::{GateRef, Program};

/// What each of them is told.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Brief<'a> {
    #[serde(flatten)]
    pub(crate) program: &'a Program,
    #[serde(flatten)]
    pub(crate) gate: &'a GateRef,
    pub(crate) retry: Option<&'a Retry>,
}

#[turn(prompt = "revive-gate", reply = String, power = "high")]
pub(crate) struct ReviveGate<'a> {
    #[serde(flatten)]
    pub(crate) brief: Brief<'a>,
    #[serde(flatten)]
    pub(crate) setback: &'a Setback,
    pub(crate) lead_review: &'a LeadReview,
}

#[turn(prompt = "define-new-direction", reply = String, power = "high")]
pub(crate) struct DefineNewDirection<'a> {
    #[serde(flatten)]
    pub(crate) brief: Brief<'a>,
    pub(crate) lead_review: &'a LeadReview,
}

#[turn(prompt = "extend-program", reply = String, power = "high")]
pub(crate) struct ExtendProgram<'a> {
    #[serde(flatten)]
    pub(crate) brief: Brief<'a>,
    pub(crate) goal_review: &'a GoalReview,
}
