//! A change to the program's documents, as a repair loop: a turn writes, and code checks what it wrote.

use workhorse_engine::prelude::*;
use workhorse_engine::{Ask, Turn};
use workhorse_kit::findings::Findings;
use workhorse_kit::repair::{CHAIN, Judgement, RepairLoop, Repaired};

use crate::nodes::bars::put_back;
use crate::nodes::record::take_back_passes;
use crate::nodes::written::{Expected, check_written};
use crate::nodes::{May, confine};
use crate::program::{GateRef, KILL_CRITERIA, Program, Stock};
use crate::turns::Retry;
use crate::turns::lead::{GoalReview, LeadReview, Setback};
use crate::turns::records::{Brief, DefineNewDirection, ExtendProgram, ReviveGate};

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
    ReviveGate { review: LeadReview, setback: Setback },
    DefineNewDirection { review: LeadReview },
    ExtendProgram { review: GoalReview },
}

impl Writing {
    pub(crate) async fn take_turn(&self, cx: &mut Cx, retry: Option<&Retry>) -> Result<()> {
        let goal = GateRef { gate_id: "GOAL".into(), ..GateRef::default() };
        let gate = if self.gate.gate_id.is_empty() { &goal } else { &self.gate };
        let brief = Brief { program: &self.program, gate, retry };
        let undo = confine(cx, &self.program, May::Plan).await?;
        match &self.job {
            Job::ReviveGate { review, setback } => {
                self.place(cx.turn(ReviveGate { brief, setback, lead_review: review }), retry).await
            }
            Job::DefineNewDirection { review } => {
                self.place(cx.turn(DefineNewDirection { brief, lead_review: review }), retry).await
            }
            Job::ExtendProgram { review } => {
                self.place(cx.turn(ExtendProgram { brief, goal_review: review }), retry).await
            }
        }?;
        undo.end(cx).await.map(drop)
    }

    fn place<'a, T: Turn>(&self, turn: Ask<'a, T>, retry: Option<&Retry>) -> Ask<'a, T> {
        let turn = turn.in_dir(&self.program.repo_dir);
        if retry.is_some() { turn.chain(CHAIN) } else { turn }
    }
}

impl RepairLoop for Writing {
    type Report = Findings;

    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<Findings>> {
        let expected = match self.job {
            Job::ReviveGate { .. } => Expected::Revival,
            Job::DefineNewDirection { .. } => Expected::NewDirection,
            Job::ExtendProgram { .. } => Expected::Extension,
        };
        // Kill criteria belong to a direction. Nothing else that judges a result is a turn's to change.
        let is_free = |title: &str| matches!(expected, Expected::NewDirection) && title == KILL_CRITERIA;
        let bars: Vec<_> = self.before.bars.iter().filter(|bar| !is_free(&bar.title)).cloned().collect();
        let moved = put_back(cx, &self.program, &bars).await?;

        let mut findings = cx.node(check_written(&self.program, &self.before, expected)).await?;
        if !findings.is_empty() {
            cx.node(take_back_passes(&self.program, &self.before)).await?;
        }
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
