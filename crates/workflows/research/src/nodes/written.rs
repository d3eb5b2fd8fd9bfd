//! The written check: a turn that says it has updated the documents must have.

use workhorse_engine::prelude::*;
use workhorse_kit::findings::Findings;

use crate::paths::{CONFIG, README};
use crate::program::{Documents, GateRef, Grade, Plan, Program, Results, Stock, has_gate};

/// What the documents must show.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Expected {
    Revival,
    NewDirection,
    Extension,
}

#[node]
pub(crate) fn check_written(
    at: &Paths,
    program: &Program,
    before: &Stock,
    expected: Expected,
) -> Result<Findings> {
    let goal = &program.goal;
    let program = match program.reread(at) {
        Ok(program) => program,
        Err(error) => {
            let mut findings = Findings::default();
            findings.add("cannot-run", program.file(CONFIG), format!("{error:#}"));
            return Ok(findings);
        }
    };
    let documents = Documents::read(at, &program)?;
    let now = documents.stock(&GateRef::default())?;
    let (mut plan, results) = (Plan::read(&documents)?, Results::read(at, &program)?);
    let mut check = Check { documents, before, now, findings: std::mem::take(&mut plan.problems) };
    if program.goal != *goal {
        let problem = if goal.is_empty() {
            "take out its `goal`".into()
        } else {
            format!("set its `goal` back to `{goal}`")
        };
        check.findings.add("goal-changed", program.file(CONFIG), problem);
    }
    check.no_new_gate_passes_a_known_miss(&plan, &results);
    check.no_gate_passes_unmeasured();
    match expected {
        Expected::Revival => check.earlier_gates_stay(),
        Expected::NewDirection => check.new_direction(),
        Expected::Extension => check.extension(),
    }
    Ok(check.findings)
}

struct Check<'a> {
    documents: Documents<'a>,
    before: &'a Stock,
    now: Stock,
    findings: Findings,
}

impl Check<'_> {
    fn no_gate_passes_unmeasured(&mut self) {
        for gate in self.now.passed_since(self.before) {
            let problem =
                "its row showed a pass that no measurement gave it, and is set back; make the rest agree";
            self.findings.add("unearned-pass", gate, problem);
        }
    }

    fn no_new_gate_passes_a_known_miss(&mut self, plan: &Plan, results: &Results) {
        for gate in plan.gates().filter(|gate| !results.marks.contains_key(&gate.name)) {
            let miss = gate.marks.as_ref().and_then(|it| results.miss_that_passes(it, plan.target_marks()));
            if let Some(miss) = miss {
                let problem = format!(
                    "its Marks would pass the numbers with which {} missed the target; raise them",
                    miss.gate
                );
                self.findings.add("known-result", &gate.file, problem);
            }
        }
    }

    fn earlier_gates_stay(&mut self) {
        let ladder = self.now.ladder.as_deref().unwrap_or_default();
        for gate in self.before.ladder.iter().flatten() {
            if !has_gate(ladder, gate) || self.now.has_passed(gate) != self.before.has_passed(gate) {
                self.findings.add(
                    "row-changed",
                    gate,
                    "its rows in the ladder and the status table must stay",
                );
            }
        }
    }

    fn new_direction(&mut self) {
        let open = self.now.ladder.iter().flatten().filter(|gate| !self.now.has_passed(gate));
        self.new_gates(&open.cloned().collect::<Vec<_>>());
    }

    fn extension(&mut self) {
        self.earlier_gates_stay();
        let earlier = self.before.ladder.as_deref().unwrap_or_default();
        let added = self.now.ladder.iter().flatten().filter(|gate| !has_gate(earlier, gate));
        self.new_gates(&added.cloned().collect::<Vec<_>>());
    }

    fn new_gates(&mut self, gates: &[String]) {
        let program = self.documents.program;
        if self.now.readme == self.before.readme || gates.is_empty() {
            self.findings.add("no-new-gate", program.file(README), "its gate ladder has no new gate");
            return;
        }
        for gate in gates.iter().filter(|gate| self.now.grade(gate) != Some(Grade::NotStarted)) {
            let problem =
                format!("the Status of `{gate}` in its first status table must be `{}`", Grade::NotStarted);
            self.findings.add("wrong-status", &program.progress_path, problem);
        }
    }
}
