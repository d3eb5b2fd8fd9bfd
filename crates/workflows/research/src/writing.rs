//! A change to the program's documents, as a repair loop: a turn writes, and code checks what it wrote.

use workhorse_engine::prelude::*;
use workhorse_engine::{Ask, Turn};
use workhorse_kit::findings::Findings;
use workhorse_kit::repair::{CHAIN, Judgement, RepairLoop, Repaired};

use crate::nodes::bars::put_back;
use crate::nodes::written::{Expected, check_written};
use crate::program::{GateRef, Outcome, Program, Stock};
use crate::turns::Retry;
use crate::turns::experiment::GateCheck;
use crate::turns::lead::{GoalReview, LeadReview, Setback};
use crate::turns::records::{Brief, DefineNewDirection, ExtendProgram, RecordResult, ReviveGate};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Writing {
    pub(crate) job: Job,
    pub(crate) program: Program,
    pub(crate) gate: GateRef,
    pub(crate) before: Stock,
}

/// Each is named after its turn, which is how the graph finds a state's prompt.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Job {
    RecordResult { outcome: Outcome, grounds: Grounds },
    ReviveGate { review: LeadReview, setback: Setback },
    DefineNewDirection { review: LeadReview },
    ExtendProgram { review: GoalReview },
}

/// What an outcome rests on.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Grounds {
    Check(GateCheck),
    Goal(GoalReview),
    Halt(String),
}

impl Writing {
    pub(crate) async fn take_turn(&self, cx: &mut Cx, retry: Option<&Retry>) -> Result<String> {
        let goal = GateRef { gate_id: "GOAL".into(), ..GateRef::default() };
        let gate = if self.gate.gate_id.is_empty() { &goal } else { &self.gate };
        let brief = Brief { program: &self.program, gate, retry };
        match &self.job {
            Job::RecordResult { outcome, grounds } => {
                let power = if outcome.is_forced() { "high" } else { "low" };
                self.place(cx.turn(record(brief, *outcome, grounds)).power(power), retry).await
            }
            Job::ReviveGate { review, setback } => {
                self.place(cx.turn(ReviveGate { brief, setback, lead_review: review }), retry).await
            }
            Job::DefineNewDirection { review } => {
                self.place(cx.turn(DefineNewDirection { brief, lead_review: review }), retry).await
            }
            Job::ExtendProgram { review } => {
                self.place(cx.turn(ExtendProgram { brief, goal_review: review }), retry).await
            }
        }
    }

    fn place<'a, T: Turn>(&self, turn: Ask<'a, T>, retry: Option<&Retry>) -> Ask<'a, T> {
        let turn = turn.in_dir(&self.program.repo_dir);
        if retry.is_some() { turn.chain(CHAIN) } else { turn }
    }
}

pub(crate) fn record<'a>(brief: Brief<'a>, outcome: Outcome, grounds: &'a Grounds) -> RecordResult<'a> {
    let (gate_check, goal_review, halt_reason) = match grounds {
        Grounds::Check(check) => (Some(check), None, None),
        Grounds::Goal(review) => (None, Some(review), None),
        Grounds::Halt(reason) => (None, None, Some(reason.as_str())),
    };
    let forced_outcome = outcome.is_forced().then_some(outcome);
    RecordResult {
        brief,
        outcome,
        status: outcome.grade(),
        forced_outcome,
        gate_check,
        goal_review,
        halt_reason,
    }
}

impl RepairLoop for Writing {
    type Report = Findings;

    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<Findings>> {
        let expected = match self.job {
            Job::RecordResult { outcome, grounds: Grounds::Goal(_) } => Expected::Verdict(outcome),
            Job::RecordResult { outcome, .. } => Expected::Record(outcome),
            Job::ReviveGate { .. } => Expected::Revival,
            Job::DefineNewDirection { .. } => Expected::NewDirection,
            Job::ExtendProgram { .. } => Expected::Extension,
        };
        // A lead may rescope gates, but never the target.
        let rescopes = matches!(expected, Expected::Revival | Expected::NewDirection);
        let bars: Vec<_> =
            self.before.bars.iter().filter(|bar| !rescopes || bar.is_frozen_target()).cloned().collect();
        let moved = put_back(cx, &self.program, &bars).await?;

        let mut findings =
            cx.node(check_written(&self.program, &self.gate.gate_id, &self.before, expected)).await?;
        for bar in moved {
            let problem =
                format!("its `{}` was changed and has been put back; make the rest agree with it", bar.title);
            findings.add("bar-moved", bar.file, problem);
        }
        Ok(findings.judgement())
    }

    async fn repair(&self, cx: &mut Cx, findings: &Findings, answer: Option<&str>) -> Result<Repaired> {
        let retry = Retry { findings: findings.to_string(), answer: answer.map(Into::into) };
        self.take_turn(cx, Some(&retry)).await?;
        Ok(Repaired::Tried)
    }
}
