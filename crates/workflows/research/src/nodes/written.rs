//! The written check: a turn that says it has updated the documents must have.

use workhorse_engine::prelude::*;
use workhorse_kit::findings::Findings;

use crate::paths::{CONFIG, FINDINGS, README, belongs_to};
use crate::program::{Documents, GateRef, Grade, Outcome, Program, Stock, VERDICT, has_gate, section};

/// What the documents must show.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Expected {
    /// This outcome, and for a gate that outcome's row.
    Record(Outcome),
    /// The program's verdict, in its section.
    Verdict(Outcome),
    Revival,
    NewDirection,
    Extension,
}

#[node]
pub(crate) fn check_written(
    at: &Paths,
    program: &Program,
    gate: &str,
    before: &Stock,
    expected: Expected,
) -> Result<Findings> {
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
    let mut check = Check { documents, before, now, findings: Findings::default() };
    check.history_is_kept();
    let earned = matches!(expected, Expected::Record(Outcome::Pass | Outcome::WeakPass));
    check.no_gate_passes_unmeasured(earned.then_some(gate));
    match expected {
        Expected::Record(outcome) => check.record(gate, outcome),
        Expected::Verdict(outcome) => check.verdict(outcome),
        Expected::Revival => check.row(gate, Grade::Reopened),
        Expected::NewDirection => check.new_direction()?,
        Expected::Extension => check.extension()?,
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
    fn history_is_kept(&mut self) {
        let program = self.documents.program;
        for (name, digest) in &self.before.findings {
            if self.now.findings.get(name) != Some(digest) {
                let problem =
                    "a finding is never changed or removed; restore it from git, and add a new file";
                self.findings.add("finding-changed", program.file(&format!("{FINDINGS}/{name}")), problem);
            }
        }
        if self.before.ladder.is_some() && self.now.ladder.is_none() {
            let problem = "the `Gate ladder` section needs its table, with a Gate column";
            self.findings.add("no-ladder", program.file(README), problem);
        }
        if self.before.rows.is_some() && self.now.rows.is_none() {
            self.in_progress_file("no-table", "it needs its table, with Gate and Status columns");
        }
    }

    fn no_gate_passes_unmeasured(&mut self, measured: Option<&str>) {
        let gates =
            self.now.rows.iter().flatten().map(|row| &row.gate).filter(|_| self.before.rows.is_some());
        for gate in gates.filter(|gate| self.now.has_passed(gate) && !self.before.has_passed(gate)) {
            if !measured.is_some_and(|measured| measured.eq_ignore_ascii_case(gate)) {
                let problem = "its row shows a pass that no check gave it; set its status back";
                self.findings.add("unearned-pass", gate, problem);
            }
        }
    }

    fn record(&mut self, gate: &str, outcome: Outcome) {
        let Some(grade) = outcome.grade() else {
            if self.is_untouched() || !self.documents.progress.text().contains(&outcome.to_string()) {
                self.in_progress_file(
                    "not-recorded",
                    format!("it needs a new dated entry that says `{outcome}`"),
                );
            }
            return;
        };
        self.row(gate, grade);
        let is_new = |name: &String| belongs_to(name, gate) && !self.before.findings.contains_key(name);
        if matches!(grade, Grade::Killed | Grade::Fail) && !self.now.findings.keys().any(is_new) {
            let file = self.documents.program.file(&format!("{FINDINGS}/{gate}_<short name>.md"));
            self.findings.add("no-finding", file, "a negative result needs a new file named like this");
        }
    }

    fn verdict(&mut self, outcome: Outcome) {
        let progress = &self.documents.progress;
        let verdict = section(progress, VERDICT).map(|section| &progress.text()[section.span.clone()]);
        if self.is_untouched() || !verdict.is_some_and(|verdict| verdict.contains(&outcome.to_string())) {
            self.in_progress_file(
                "no-verdict",
                format!("it must open with a new `{VERDICT}` that says `{outcome}`"),
            );
        }
    }

    fn new_direction(&mut self) -> Result<()> {
        let open: Vec<String> =
            self.now.ladder.iter().flatten().filter(|gate| !self.now.has_passed(gate)).cloned().collect();
        self.new_gates(&open)
    }

    fn extension(&mut self) -> Result<()> {
        let earlier = self.before.ladder.as_deref().unwrap_or_default();
        let ladder = self.now.ladder.clone().unwrap_or_default();
        for gate in earlier {
            if !has_gate(&ladder, gate) || self.now.grade(gate) != self.before.grade(gate) {
                self.findings.add(
                    "row-changed",
                    gate,
                    "its rows in the ladder and the status table must stay",
                );
            }
        }
        let added: Vec<String> = ladder.into_iter().filter(|gate| !has_gate(earlier, gate)).collect();
        self.new_gates(&added)
    }

    fn new_gates(&mut self, gates: &[String]) -> Result<()> {
        let program = self.documents.program;
        if self.now.readme == self.before.readme || (gates.is_empty() && self.now.ladder.is_some()) {
            self.findings.add("no-new-gate", program.file(README), "its gate ladder has no new gate");
            return Ok(());
        }
        for gate in gates {
            self.row(gate, Grade::NotStarted);
            if self.documents.of_gate(gate)?.is_empty() {
                self.findings.add(
                    "no-document",
                    program.file(&format!("{gate}_<name>.md")),
                    "write this document",
                );
            }
        }
        Ok(())
    }

    fn row(&mut self, gate: &str, grade: Grade) {
        let shown =
            if self.now.rows.is_some() { self.now.grade(gate) == Some(grade) } else { !self.is_untouched() };
        if !shown {
            let problem =
                format!("the Status of `{gate}` in its first status table must start with `{grade}`");
            self.in_progress_file("wrong-status", problem);
        }
    }

    fn is_untouched(&self) -> bool {
        self.now.progress == self.before.progress
    }

    fn in_progress_file(&mut self, code: &str, problem: impl std::fmt::Display) {
        self.findings.add(code, &self.documents.program.progress_path, problem);
    }
}
