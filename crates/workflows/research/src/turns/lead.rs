//! The lead's two reviews. They decide, and other turns write.

use std::fmt;

use workhorse_engine::prelude::*;

use super::attributed;
use super::experiment::{Criterion, GateCheck};
use crate::program::{GateRef, GoalStatus, Program};

/// Why a gate goes to the lead.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Setback {
    pub(crate) escalation: Escalation,
    pub(crate) failed_criteria: Vec<Criterion>,
    pub(crate) notes: String,
    /// Whether code measured the kill, and a judge found the experiment sound.
    #[serde(default)]
    pub(crate) is_measured_kill: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Escalation {
    Killed,
    MaxReworks,
    Blocked,
}

impl Setback {
    pub(crate) fn new(escalation: Escalation, notes: String) -> Self {
        Self { escalation, failed_criteria: Vec::new(), notes, is_measured_kill: false }
    }

    pub(crate) fn after(escalation: Escalation, check: GateCheck) -> Self {
        Self { failed_criteria: check.failed_criteria, ..Self::new(escalation, check.notes) }
    }
}

#[turn(prompt = "research-lead-review", reply = LeadReview, power = "high", check = rests_on_a_kill)]
pub(crate) struct ReviewSetback<'a> {
    #[serde(flatten)]
    pub(crate) program: &'a Program,
    #[serde(flatten)]
    pub(crate) gate: &'a GateRef,
    #[serde(flatten)]
    pub(crate) setback: &'a Setback,
    pub(crate) answer: Option<&'a str>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct LeadReview {
    pub(crate) verdict: Course,
    /// Whether the negative result stands as evidence about the hypothesis.
    #[serde(default)]
    kill_was_correct: bool,
    /// The kind of cause, in a few words.
    #[serde(default)]
    reason_class: String,
    /// What shows it: files, lines and numbers.
    #[serde(default)]
    evidence: String,
    /// For `revive`: exactly what to change, and what result would show that the change worked.
    #[serde(default)]
    apparatus_fix: String,
    /// For `new_direction`: what is ruled out, and the most promising way that is left.
    #[serde(default)]
    next_direction_hint: String,
    /// How sure you are: high, medium or low.
    #[serde(default)]
    confidence: String,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Course {
    /// The apparatus failed, so the hypothesis has not had a fair test.
    #[default]
    Revive,
    /// The hypothesis failed, or can never be tested.
    NewDirection,
    /// A sound measurement tripped a kill criterion, and no other way to the goal is worth trying. It ends the program.
    Impossible,
}

fn rests_on_a_kill(turn: &ReviewSetback, review: &LeadReview) -> Result<(), String> {
    if matches!(review.verdict, Course::Impossible) && !turn.setback.is_measured_kill {
        return Err(format!(
            "`impossible` needs a kill criterion tripped by a measurement that a judge approved. {} has no such \
             measurement, so reply `revive` or `new_direction`",
            turn.gate.gate_id
        ));
    }
    Ok(())
}

impl LeadReview {
    /// The program's verdict, when this review ends it.
    pub(crate) fn conclusion(self) -> GoalReview {
        GoalReview {
            verdict: GoalVerdict::Impossible,
            evidence_or_deadends: self.evidence,
            ..GoalReview::default()
        }
    }
}

impl fmt::Display for LeadReview {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (course, plan) = match self.verdict {
            Course::Revive => ("revive the gate", &self.apparatus_fix),
            Course::NewDirection => ("take a new direction", &self.next_direction_hint),
            Course::Impossible => ("end the program", &self.reason_class),
        };
        write!(f, "The lead would {course}: {plan}\n\nEvidence: {}", self.evidence)
    }
}

#[turn(prompt = "lead-goal-review", reply = GoalReview, power = "high", stub = GoalReview::default(), check = rests_on_the_target)]
pub(crate) struct ReviewGoal<'a> {
    #[serde(flatten)]
    pub(crate) program: &'a Program,
    pub(crate) target_is_met: bool,
    pub(crate) target_is_unmeasured: bool,
    pub(crate) target_numbers: &'a str,
    pub(crate) minor_faults: &'a [String],
    pub(crate) extensions_spent: u32,
    pub(crate) extensions_max: u32,
    pub(crate) answer: Option<&'a str>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct GoalReview {
    pub(crate) verdict: GoalVerdict,
    /// The best held-out number beside the target, and the distance between them.
    #[serde(default)]
    north_star_gap: String,
    /// The results or findings that your verdict rests on, with their files. The operator is shown this.
    #[serde(default)]
    pub(crate) evidence_or_deadends: String,
    /// For `banked`: the result, and what it is good for as it stands.
    #[serde(default)]
    banked_result: String,
    /// For `extend`: the kind of evidence that no earlier gate has produced.
    #[serde(default)]
    new_evidence_class: String,
    /// For `extend`: the new gate's title.
    #[serde(default)]
    next_gate_title: String,
    /// For `extend`: the one question that it answers.
    #[serde(default)]
    next_gate_question: String,
    /// For `extend`: the cheapest result that would refute it.
    #[serde(default)]
    next_gate_cheapest_kill: String,
    /// For `extend`: its controls.
    #[serde(default)]
    next_gate_controls: Vec<String>,
    /// For `extend`: why passing it narrows the gap.
    #[serde(default)]
    why_closer: String,
    /// How sure you are: high, medium or low.
    #[serde(default)]
    confidence: String,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum GoalVerdict {
    #[default]
    Reached,
    Banked,
    Impossible,
    Extend,
}

fn rests_on_the_target(turn: &ReviewGoal, review: &GoalReview) -> Result<(), String> {
    match review.verdict {
        GoalVerdict::Reached if !turn.target_is_met => {
            Err(format!("the verdict cannot be `reached`. {}", turn.target_numbers))
        }
        GoalVerdict::Impossible if turn.target_is_met => {
            Err(format!("the verdict cannot be `impossible`. {}", turn.target_numbers))
        }
        GoalVerdict::Banked if review.banked_result.trim().is_empty() => {
            Err("say in `banked_result` what is banked, and what it is good for".into())
        }
        GoalVerdict::Reached | GoalVerdict::Impossible | GoalVerdict::Banked | GoalVerdict::Extend => Ok(()),
    }
}

impl GoalReview {
    /// The lead's paragraphs of the written verdict.
    pub(crate) fn grounds(&self) -> Vec<String> {
        let all = [&self.north_star_gap, &self.banked_result, &self.evidence_or_deadends];
        all.into_iter().filter_map(|text| attributed("The lead", text)).collect()
    }
}

impl GoalVerdict {
    /// `None` if the program goes on.
    pub(crate) fn conclusion(self) -> Option<GoalStatus> {
        match self {
            Self::Reached => Some(GoalStatus::Reached),
            Self::Banked => Some(GoalStatus::Banked),
            Self::Impossible => Some(GoalStatus::Impossible),
            Self::Extend => None,
        }
    }
}

impl fmt::Display for GoalReview {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { next_gate_title, why_closer, north_star_gap, .. } = self;
        write!(
            f,
            "The lead would add the gate \"{next_gate_title}\": {why_closer}\n\nThe gap: {north_star_gap}"
        )
    }
}
