//! What the documents say is next: marks to restate, a gate to work on, or the verdict.

use workhorse_engine::prelude::*;
use workhorse_kit::findings::Findings;

use super::record::{note_decision, today};
use crate::program::{Documents, GateRef, Grade, Plan, Program, Results, Seen, Showing, Standard, Subject};
use crate::turns::experiment::GateCheck;
use crate::turns::lead::{Escalation, Setback};

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    /// Only a person can fix these.
    Fix(Findings),
    Restate(Vec<Subject>),
    Open(GateRef),
    Killed(GateRef, Setback),
    #[default]
    Finished,
}

#[node]
pub(crate) fn next_step(at: &Paths, program: &Program) -> Result<Step> {
    let documents = Documents::read(at, program)?;
    let (plan, results) = take_in(at, &documents)?;
    if !plan.problems.is_empty() {
        return Ok(Step::Fix(plan.problems));
    }
    let unmarked: Vec<_> = plan.subjects.iter().filter(|it| it.needs_restating(&results)).cloned().collect();
    if !unmarked.is_empty() {
        return Ok(Step::Restate(unmarked));
    }
    if let Some(gate) = plan.gates().find(|gate| gate.grade == Some(Grade::Killed)) {
        let last = results.of_gate(&gate.name).pop();
        let check = last.map(GateCheck::of).unwrap_or_default();
        let is_measured_kill = is_measured_kill(program, &gate.name).run(at)?;
        let setback = Setback { is_measured_kill, ..Setback::after(Escalation::Killed, check) };
        return Ok(Step::Killed(gate.reference(), setback));
    }
    // The goal cannot rest on a pass that code did not measure, or that a later judge found unsound.
    let is_open = |gate: &&Subject| {
        let needs_a_measurement =
            gate.measures_target() || gate.marks.is_some() && results.is_undermined(&gate.name);
        !gate.has_passed() || needs_a_measurement && results.sound(&gate.name).is_none()
    };
    let open: Vec<_> = plan.gates().filter(is_open).collect();
    let waits = |gate: &Subject| open.iter().any(|other| documents.depends_on(&gate.name, &other.name));
    let next = open.iter().find(|gate| !waits(gate)).or(open.first());
    Ok(next.map_or(Step::Finished, |gate| Step::Open(gate.reference())))
}

#[node]
pub(crate) fn is_measured_kill(at: &Paths, program: &Program, gate: &str) -> Result<bool> {
    Ok(Results::read(at, program)?.sound(gate).is_some_and(|attempt| attempt.showing() == Showing::Killed))
}

/// The gate's marks as they are now, or `None` if [`next_step`] must see to them first. It is read again on
/// a resume, since a person may have changed them.
#[node(volatile, stub = Some(Standard::default()))]
pub(crate) fn read_standard(at: &Paths, program: &Program, gate: &str) -> Result<Option<Standard>> {
    let (plan, results) = take_in(at, &Documents::read(at, program)?)?;
    let is_ready = plan.problems.is_empty() && !plan.subjects.iter().any(|it| it.needs_restating(&results));
    Ok(plan.standard(gate).filter(|_| is_ready))
}

/// What judges let pass as minor in the attempts that a verdict can rest on, a sentence each.
#[node]
pub(crate) fn list_minor_faults(at: &Paths, program: &Program) -> Result<Vec<String>> {
    let (ladder, results) = (Documents::read(at, program)?.ladder(), Results::read(at, program)?);
    let sound = ladder.iter().flatten().filter_map(|gate| results.sound(gate));
    let faults = sound.flat_map(|it| it.minor.iter().map(move |fault| (&it.gate, fault)));
    Ok(faults.map(|(gate, fault)| format!("The judge of {gate} found a minor fault: {fault}")).collect())
}

/// Reads the marks, and records those that a person has written or changed. No turn's change lasts until now.
pub(super) fn take_in(at: &Paths, documents: &Documents) -> Result<(Plan, Results)> {
    let program = documents.program;
    let (plan, mut results) = (Plan::read(documents)?, Results::read(at, program)?);
    for subject in &plan.subjects {
        let (Some(marks), seen) = (&subject.marks, results.marks.get(&subject.name)) else { continue };
        let lines = marks.lines();
        if seen.is_some_and(|seen| seen.lines == lines) {
            continue;
        }
        if let Some(seen) = seen {
            let (name, change) = (&subject.name, seen.change_to(&lines));
            info!("the marks of {name} were changed outside any turn, and now hold: {change}");
            note_decision(
                at,
                program,
                &format!("{}: A person changed the marks of {name}: {change}.", today()),
            )?;
        }
        results.marks.insert(subject.name.clone(), Seen { prose: subject.prose.clone(), lines });
        results.write(at, program)?;
    }
    Ok((plan, results))
}
