//! The selection check: the documents must bear out the gate that a turn picked.

use workhorse_engine::prelude::*;
use workhorse_kit::findings::Findings;

use crate::paths::{belongs_to, inside};
use crate::program::{Documents, GateRef, Grade, Program, has_gate};
use crate::turns::Selection;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Selected {
    Open(GateRef),
    /// Its result trips a kill criterion.
    Killed(GateRef),
    #[default]
    Finished,
    Wrong(Findings),
}

#[node]
pub(crate) fn check_selection(at: &Paths, program: &Program, selection: &Selection) -> Result<Selected> {
    let documents = Documents::read(at, program)?;
    let stock = documents.stock(&GateRef::default())?;
    let mut findings = Findings::default();

    let Some(gate) = selection.gate_id.as_deref().map(str::trim).filter(|gate| !gate.is_empty()) else {
        if selection.program_killed {
            findings.add("no-gate", "gate_id", "name the gate whose result trips the kill criterion");
        }
        for gate in
            stock.ladder.iter().flatten().filter(|gate| stock.rows.is_some() && !stock.has_passed(gate))
        {
            findings.add("open-gate", gate, "this gate has not passed, so the ladder is not finished");
        }
        return Ok(if findings.is_empty() { Selected::Finished } else { Selected::Wrong(findings) });
    };

    if let Some(ladder) = stock.ladder.as_ref().filter(|ladder| !has_gate(ladder, gate)) {
        findings.add("unknown-gate", gate, format!("the ladder's gates are {}", ladder.join(", ")));
    }
    if !selection.program_killed && stock.has_passed(gate) {
        findings.add("passed-gate", gate, "this gate has passed already");
    }

    let (root, own) = (program.root(at), documents.of_gate(gate)?);
    let named = inside(&root, &selection.gate_doc_path).ok().filter(|file| root.join(file).is_file());
    let is_its_own =
        |file: &String| own.is_empty() || belongs_to(file.rsplit('/').next().unwrap_or(file), gate);
    let document = named.filter(is_its_own).or_else(|| own.first().filter(|_| own.len() == 1).cloned());
    let Some(gate_doc_path) = document else {
        let expected = program.file(&format!("{gate}_<name>.md"));
        let problem =
            format!("`{}` is not this gate's document, which is `{expected}`", selection.gate_doc_path);
        findings.add("no-document", gate, problem);
        return Ok(Selected::Wrong(findings));
    };

    // A recorded kill is for the lead to lift, whatever the turn made of it.
    let killed = selection.program_killed || stock.grade(gate) == Some(Grade::Killed);
    let gate = GateRef { gate_id: gate.into(), gate_doc_path };
    Ok(match (findings.is_empty(), killed) {
        (false, _) => Selected::Wrong(findings),
        (true, true) => Selected::Killed(gate),
        (true, false) => Selected::Open(gate),
    })
}
