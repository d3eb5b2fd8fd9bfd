//! What the documents say is next: marks to restate, a gate to work on, or the verdict.

use workhorse_engine::prelude::*;
use workhorse_kit::findings::Findings;

use super::record::{note_decision, today};
use crate::program::{
    Attempt, Documents, FROZEN_TARGET, GateRef, Grade, Holds, Plan, Program, Results, Seen, Showing,
    Standard, Subject, listed,
};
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

/// How the measurements stand against the Frozen target.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reach {
    pub(crate) is_met: bool,
    /// No gate has measured it. With none, a gate that stood for it has been dropped.
    #[serde(default)]
    pub(crate) is_unmeasured: bool,
    pub(crate) numbers: String,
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
    // The goal cannot rest on a pass that code did not measure.
    let is_open =
        |gate: &&Subject| !gate.has_passed() || gate.measures_target() && results.sound(&gate.name).is_none();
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

#[node(stub = Reach { is_met: true, ..Reach::default() })]
pub(crate) fn compare_with_target(at: &Paths, program: &Program) -> Result<Reach> {
    let (plan, results) = take_in(at, &Documents::read(at, program)?)?;
    if plan.target().is_none() {
        // A lead that drops those gates would be setting its own goal.
        let is_dropped = |gate: &&String| {
            *gate != FROZEN_TARGET
                && !plan.gates().any(|it| it.name.eq_ignore_ascii_case(gate))
                && results.sound(gate).is_none_or(|it| it.showing() != Showing::Met)
        };
        let dropped = results
            .marks
            .keys()
            .filter(is_dropped)
            .map(|gate| format!(" {gate} left the ladder with no pass."));
        let dropped = dropped.collect::<Vec<_>>().concat();
        let numbers =
            format!("The README has no {FROZEN_TARGET}, so the gates' own marks stand for it.{dropped}");
        return Ok(Reach {
            is_met: plan.gates().all(Subject::has_passed),
            is_unmeasured: !dropped.is_empty(),
            numbers,
        });
    }
    let marks = plan.target_marks();
    let counts = |attempt: &&Attempt| plan.wrong_seeds(&attempt.seeds()).is_none();
    let gates = plan.gates().filter(|gate| gate.has_passed() && gate.measures_target());
    // The latest measurement counts, and not the luckiest.
    let passed = gates.filter_map(|gate| results.sound(&gate.name)).filter(counts).last();
    let meets =
        |it: &Attempt| !marks.is_empty() && marks.iter().all(|mark| mark.holds(&it.runs) == Holds::Yes);
    // A miss is still told when its gate has left the ladder.
    let miss = || results.attempts.iter().filter(counts).rfind(|it| !it.target.is_empty() && !meets(it));
    let Some(attempt) = passed.or_else(miss) else {
        let seeds = plan.target_seeds.as_ref().map(|seeds| format!(" on its seeds, {}", listed(seeds)));
        let numbers = format!("No gate has measured the {FROZEN_TARGET}{}.", seeds.unwrap_or_default());
        return Ok(Reach { is_met: false, is_unmeasured: true, numbers });
    };
    let line = |mark: &crate::program::Mark| {
        let word = if mark.holds(&attempt.runs) == Holds::Yes { "met" } else { "did not meet" };
        format!("{} {word} the target `{mark}`: {}.", attempt.gate, attempt.observed(mark))
    };
    Ok(Reach {
        is_met: meets(attempt),
        is_unmeasured: false,
        numbers: marks.iter().map(line).collect::<Vec<_>>().join("\n"),
    })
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
fn take_in(at: &Paths, documents: &Documents) -> Result<(Plan, Results)> {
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
