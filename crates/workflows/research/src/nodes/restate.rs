//! Turning a turn's restatement of prose into Marks, if the prose bears it out.

use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::{Document, Edit};
use workhorse_kit::findings::Findings;

use super::record::{note_decision, today};
use crate::paths::{README, inside};
use crate::program::{
    DEFINITION, Documents, FROZEN_TARGET, KILL_CRITERIA, MARKS, Mark, Marks, Plan, Program, Results, Seen,
    Subject, Threshold, has_number, listed, section, seeds_in,
};
use crate::turns::marks::Restated;

/// Writes all the marks, or else none and says why.
#[node]
pub(crate) fn write_marks(
    at: &Paths,
    program: &Program,
    subjects: &[Subject],
    restated: &Restated,
) -> Result<Findings> {
    let (root, mut findings, mut accepted) = (program.root(at), Findings::default(), Vec::new());
    let readme = Documents::file(&root.join(program.file(README)))?;
    let (plan, mut results) = (Plan::read(&Documents::read(at, program)?)?, Results::read(at, program)?);
    for subject in subjects {
        let document = Documents::file(&root.join(&subject.file))?;
        match marks_of(at, program, subject, restated)
            .and_then(|it| borne_out(it, subject, &document, &readme))
            .and_then(|it| complete(it, subject, &document))
            .and_then(|it| on_its_seeds(it, subject, &document, &plan))
        {
            Ok(marks) => accepted.push((subject, marks)),
            Err(why) => findings.add("bad-marks", &subject.name, why),
        }
    }
    if !findings.is_empty() {
        return Ok(findings);
    }

    for (subject, mut marks) in accepted {
        let name = &subject.name;
        let is_new = !results.marks.contains_key(name);
        if let Some(miss) = results.miss_that_passes(&marks, plan.target_marks()).filter(|_| is_new) {
            let decision = format!(
                "{name} must meet the {FROZEN_TARGET}, since its own marks would pass the numbers with which {} \
                 missed it.",
                miss.gate
            );
            warn!("{decision}");
            note_decision(at, program, &format!("{}: {decision}", today()))?;
            marks.pass.extend_from_slice(plan.target_marks());
        }
        let lines = marks.lines();
        if let Some(seen) = results.marks.get(name).filter(|seen| seen.lines != lines) {
            let change = seen.change_to(&lines);
            note_decision(
                at,
                program,
                &format!("{}: A person reworded {name}, which now has {change}.", today()),
            )?;
        }
        info!("the marks of {name}, now frozen in `{}`: {}", subject.file, lines.join("; "));
        put_marks(&root, subject, &marks)?;
        results.marks.insert(name.clone(), Seen { prose: subject.prose.clone(), lines });
    }
    results.write(at, program)?;
    Ok(findings)
}

/// Before a lead plans gates: a Frozen target that names no seeds takes those of the gate that decides the goal.
#[node]
pub(crate) fn freeze_seeds(at: &Paths, program: &Program) -> Result<()> {
    let plan = Plan::read(&Documents::read(at, program)?)?;
    let (Some(target), Some(gate)) = (plan.target(), plan.deciding_gate()) else { return Ok(()) };
    let (Some(own), Some(theirs)) = (&target.marks, &gate.marks) else { return Ok(()) };
    if plan.target_seeds.is_some() || theirs.seeds.is_empty() {
        return Ok(());
    }
    let marks = Marks { seeds: theirs.seeds.clone(), ..own.clone() };
    let decision = format!("The {FROZEN_TARGET} keeps the seeds of {}: {}.", gate.name, listed(&marks.seeds));
    note_decision(at, program, &format!("{}: {decision}", today()))?;
    let mut results = Results::read(at, program)?;
    results.marks.entry(target.name.clone()).and_modify(|seen| seen.lines = marks.lines());
    results.write(at, program)?;
    put_marks(&program.root(at), target, &marks)
}

fn marks_of(at: &Paths, program: &Program, subject: &Subject, restated: &Restated) -> Result<Marks, String> {
    let parsed = |texts: &[String]| texts.iter().map(|text| text.parse()).collect::<Result<Vec<Mark>, _>>();
    let marks = if subject.is_gate() {
        let gate = restated.gates.iter().find(|gate| gate.gate.trim().eq_ignore_ascii_case(&subject.name));
        let gate = gate.ok_or("the reply has no entry for this gate")?;
        let data =
            gate.data.iter().map(|path| inside(&program.root(at), path).map_err(|error| error.to_string()));
        let script = format!("{}/experiments/{}/run.sh", program.code_root, subject.name);
        let usual = || format!("sh {}", workhorse_process::shell_word(&script));
        Marks {
            command: subject.marks.as_ref().map_or_else(usual, |earlier| earlier.command.clone()),
            seeds: gate.seeds.clone(),
            minutes: gate.minutes,
            data: data.collect::<Result<_, _>>()?,
            report: gate.report.clone(),
            pass: parsed(&gate.pass)?,
            kill: parsed(&gate.kill)?,
            target: gate.measures_target,
        }
    } else {
        let seeds = subject.marks.as_ref().map(|earlier| earlier.seeds.clone()).unwrap_or_default();
        Marks { pass: parsed(&restated.target)?, seeds, ..Marks::default() }
    };
    marks.check().map(|()| marks)
}

/// A threshold must be a number of the text that it restates.
fn borne_out(
    marks: Marks,
    subject: &Subject,
    document: &Document,
    readme: &Document,
) -> Result<Marks, String> {
    let own = prose(document, subject.title()).unwrap_or_default();
    let cited = [(document, "Baseline"), (readme, FROZEN_TARGET), (readme, DEFINITION)];
    let cited = cited.into_iter().filter(|(_, title)| {
        let last_word = title.rsplit(' ').next().unwrap_or(title).to_lowercase();
        subject.is_gate() && own.to_lowercase().contains(&last_word)
    });
    let cited: String = cited.filter_map(|(document, title)| prose(document, title)).collect();
    let for_passing = format!("{own} {cited}");
    let for_killing = format!("{} {}", document.text(), prose(readme, KILL_CRITERIA).unwrap_or_default());
    for (marks, text) in [(&marks.pass, for_passing), (&marks.kill, for_killing)] {
        for mark in marks {
            if let Some(number) = mark.numbers().find(|number| !has_number(&text, *number)) {
                return Err(format!(
                    "`{mark}` has the number {number}, which the text that it restates does not; use the text's own \
                     numbers and units, as in `0.71 + 0.05` or `0.5 * control`"
                ));
            }
        }
    }
    Ok(marks)
}

/// Each threshold of the text must be a mark. The Frozen target's are those of its Threshold row, if it has one.
fn complete(marks: Marks, subject: &Subject, document: &Document) -> Result<Marks, String> {
    let tables = section(document, subject.title()).filter(|_| !subject.is_gate()).map(|it| &it.tables);
    let cell = tables.into_iter().flatten().flat_map(|table| &table.rows).find_map(|row| match &row[..] {
        [field, value, ..] if field.to_lowercase().contains("threshold") => Some(value),
        _ => None,
    });
    let stated = match cell {
        Some(cell) => Threshold::in_cell(cell),
        None => Threshold::all_in(&prose(document, subject.title()).unwrap_or_default()),
    };
    match stated.iter().find(|threshold| !marks.pass.iter().any(|mark| threshold.is_kept_by(mark))) {
        Some(Threshold { words, .. }) => Err(format!(
            "the text says \"{words}\", and the `pass` marks do not; give each threshold there a mark, with its \
             number and its comparison"
        )),
        None => Ok(marks),
    }
}

/// A gate runs on the Frozen target's seeds if it measures that, and else on those that its text names.
fn on_its_seeds(marks: Marks, subject: &Subject, document: &Document, plan: &Plan) -> Result<Marks, String> {
    if marks.target && plan.target_seeds.is_some() {
        return match plan.wrong_seeds(&marks.seeds) {
            Some(why) => Err(format!("{why}; give it those, or set `measures_target` to false")),
            None => Ok(marks),
        };
    }
    let named = prose(document, subject.title()).and_then(|it| seeds_in(&it));
    match named.filter(|named| *named != marks.seeds.iter().copied().collect()) {
        Some(named) if subject.is_gate() => {
            Err(format!("its text names the seeds {}; give it just those", listed(&named)))
        }
        // The target's earlier seeds give way to its new words.
        Some(_) => Ok(Marks { seeds: Vec::new(), ..marks }),
        None => Ok(marks),
    }
}

fn prose(document: &Document, title: &str) -> Option<String> {
    section(document, title).map(|it| Marks::split(document, it).1)
}

fn put_marks(root: &Path, subject: &Subject, marks: &Marks) -> Result<()> {
    let file = root.join(&subject.file);
    let document = Documents::file(&file)?;
    Ok(workhorse_files::replace(&file, document.edited(with_marks(&document, subject, marks)))?)
}

fn with_marks(document: &Document, subject: &Subject, marks: &Marks) -> Option<Edit> {
    let parent = section(document, subject.title())?;
    let list = format!("{} {MARKS}\n\n{marks}", "#".repeat(usize::from(parent.level) + 1));
    let end_of = |span: &std::ops::Range<usize>| span.start + document.text()[span.clone()].trim_end().len();
    Some(match Marks::split(document, parent).0 {
        Some(earlier) => Edit::replace(earlier.span.start..end_of(&earlier.span), list),
        None => Edit::insert(end_of(&parent.span), format!("\n\n{list}")),
    })
}
