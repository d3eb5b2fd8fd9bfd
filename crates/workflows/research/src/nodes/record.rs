//! Writing the record: each attempt, each status and the verdict. Every write is safe to repeat.

use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::{Document, Edit, Table, one_line};

use super::plot;
use crate::paths::FINDINGS;
use crate::program::{
    Attempt, Documents, GateRef, Grade, Outcome, Program, RESULT_SLOT, Results, Showing, Stock, VERDICT,
    gate_id, section,
};

const NOT_RUN: &str = "Not run yet.";
const COLUMNS: [&str; 4] = ["Gate", "Status", "Result", "Date"];

/// Adds a measurement to the results, or what the judge made of it.
#[node]
pub(crate) fn record_attempt(at: &Paths, program: &Program, attempt: &Attempt) -> Result<()> {
    let mut results = Results::read(at, program)?;
    results.put(attempt);
    results.write(at, program)?;
    plot::exhibit(at, attempt, &results.of_gate(&attempt.gate));
    Ok(())
}

/// Writes how a gate's attempts have ended, with their numbers. A negative result also gets a finding.
#[node]
pub(crate) fn record_outcome(
    at: &Paths,
    program: &Program,
    gate: &GateRef,
    outcome: Outcome,
    grounds: &str,
) -> Result<()> {
    let (root, id, results) = (program.root(at), &gate.gate_id, Results::read(at, program)?);
    let (attempts, grade) = (results.of_gate(id), outcome.grade().unwrap_or(Grade::Fail));
    let date = attempts.last().map_or_else(today, |last| last.date.clone());
    let entries: Vec<_> = attempts.iter().map(|attempt| entry(attempt)).collect();
    let caveat = attempts.last().map_or("", |last| last.caveat());
    let ending =
        format!("**{outcome}** after attempt {}{caveat}, {date}. {}", attempts.len(), one_line(grounds));
    for block in entries.iter().map(String::as_str).chain([ending.trim_end()]) {
        edit(&root.join(&gate.gate_doc_path), |document| added(document, RESULT_SLOT, block))?;
    }
    let numbers = attempts.iter().rfind(|it| !it.summary().is_empty());
    let numbers = numbers.map(|it| it.summary() + it.caveat()).unwrap_or_default();
    set_status(at, program, gate, grade, Some((&numbers, &date)))?;

    if matches!(grade, Grade::Killed | Grade::Fail) {
        let finding = program.file(&format!("{FINDINGS}/{id}_attempt_{}.md", attempts.len()));
        if !root.join(&finding).exists() {
            let text = format!("# {id}: {outcome}\n\n{}\n\n{}\n", ending.trim_end(), entries.join("\n\n"));
            workhorse_files::replace(&root.join(&finding), text)?;
        }
        let line = format!("- {date}: {id} ended as {outcome}; see `{finding}`.");
        edit(&root.join(&program.progress_path), |document| added(document, "Failure analysis", &line))?;
    }
    Ok(())
}

/// Writes that the open gates are now a lead's.
#[node]
pub(crate) fn record_replanning(at: &Paths, program: &Program) -> Result<()> {
    let mut results = Results::read(at, program)?;
    results.is_replanned = true;
    results.write(at, program)
}

#[node]
pub(crate) fn reopen(at: &Paths, program: &Program, gate: &GateRef) -> Result<()> {
    set_status(at, program, gate, Grade::Reopened, None)
}

/// Gives each gate that a turn has marked as passed the status that it had `before`. A later run would believe the mark.
#[node]
pub(crate) fn take_back_passes(at: &Paths, program: &Program, before: &Stock) -> Result<()> {
    let now = Documents::read(at, program)?.stock(&GateRef::default())?;
    for gate in now.passed_since(before) {
        let status = before.grade(gate).unwrap_or(Grade::NotStarted).to_string();
        edit(&program.root(at).join(&program.progress_path), |document| {
            let row = |table| with_row(document, table, gate, &[("Status", &status)]);
            Documents::live_table(document).map(row).into_iter().collect()
        })?;
    }
    Ok(())
}

/// Puts the verdict first in the progress file. An earlier one stays, as superseded.
#[node]
pub(crate) fn record_verdict(
    at: &Paths,
    program: &Program,
    outcome: Outcome,
    grounds: &[String],
) -> Result<()> {
    let paragraphs = grounds.iter().map(|text| paragraph(text)).filter(|text| !text.is_empty());
    let opening = format!("## {VERDICT}\n\n{outcome}, {}.", today());
    let block = [opening].into_iter().chain(paragraphs).collect::<Vec<_>>().join("\n\n");
    edit(&program.root(at).join(&program.progress_path), |document| {
        if has(document, &block) {
            return Vec::new();
        }
        let earlier =
            section(document, VERDICT).map(|it| Edit::replace(it.title_span.clone(), "Superseded verdict"));
        let first = document.walk_sections().find(|section| section.level > 1);
        let own = first.map_or_else(
            || document.append(&block),
            |it| Edit::insert(it.span.start, format!("{block}\n\n")),
        );
        [own].into_iter().chain(earlier).collect()
    })
}

#[node]
pub(crate) fn record_halt(at: &Paths, program: &Program, outcome: Outcome, reason: &str) -> Result<()> {
    note_decision(at, program, &format!("{}: {outcome}. {}", today(), one_line(reason)))
}

/// Writes that the operator has kept marks which a judge found wrong.
#[node]
pub(crate) fn record_kept_marks(at: &Paths, program: &Program, gate: &str, answer: &str) -> Result<()> {
    let line = format!(
        "{}: The operator kept the marks that the judge of {gate} doubted: {}",
        today(),
        one_line(answer)
    );
    note_decision(at, program, line.trim_end())
}

pub(super) fn note_decision(at: &Paths, program: &Program, line: &str) -> Result<()> {
    edit(&program.root(at).join(&program.progress_path), |document| {
        added(document, "Decisions", &format!("- {line}"))
    })
}

pub(crate) fn today() -> String {
    format!("{:.10}", jiff::Timestamp::now().to_string())
}

fn entry(attempt: &Attempt) -> String {
    let word = match attempt.showing() {
        Showing::Met => "met its marks",
        Showing::Missed => "missed a mark",
        Showing::Killed => "tripped a kill criterion",
        Showing::Unmeasured => "gave no usable numbers",
    };
    format!(
        "Attempt {}, {}, {word}{}:\n\n{}",
        attempt.number,
        attempt.date,
        attempt.caveat(),
        attempt.details()
    )
}

/// An agent's words, which must not open a section or a table of their own.
fn paragraph(text: &str) -> String {
    let line = one_line(text);
    if line.starts_with(|c: char| "#|`~<".contains(c)) { format!("\\{line}") } else { line }
}

fn set_status(
    at: &Paths,
    program: &Program,
    gate: &GateRef,
    grade: Grade,
    result: Option<(&str, &str)>,
) -> Result<()> {
    let (root, status) = (program.root(at), grade.to_string());
    let mut cells = vec![("Status", status.as_str())];
    cells.extend(result.into_iter().flat_map(|(numbers, date)| [("Result", numbers), ("Date", date)]));
    edit(&root.join(&gate.gate_doc_path), |document| {
        let field =
            |label: &str| document.sections().iter().find_map(|it| it.labelled(&label.to_lowercase()));
        let own = cells.iter().filter(|(label, _)| *label != "Result");
        own.filter_map(|(label, value)| document.set_value(field(label)?, value)).collect()
    })?;

    let progress = root.join(&program.progress_path);
    edit(&progress, |document| {
        let table = format!("## Status\n\n| {} |\n|---|---|---|---|", COLUMNS.join(" | "));
        Documents::live_table(document).is_none().then(|| document.append(&table)).into_iter().collect()
    })?;
    edit(&progress, |document| {
        Documents::live_table(document)
            .map(|table| with_row(document, table, &gate.gate_id, &cells))
            .into_iter()
            .collect()
    })
}

/// Rewrites the gate's line of the table, or adds one.
fn with_row(document: &Document, table: &Table, gate: &str, cells: &[(&str, &str)]) -> Edit {
    let place =
        |name: &str| table.headers.iter().position(|header| gate_id(header).eq_ignore_ascii_case(name));
    let is_its = |row: &Vec<String>| {
        place("Gate").and_then(|at| row.get(at)).is_some_and(|cell| gate_id(cell).eq_ignore_ascii_case(gate))
    };
    let index = table.rows.iter().position(is_its);
    let mut row = index.map(|index| table.rows[index].clone()).unwrap_or_default();
    row.resize(table.headers.len(), String::new());
    for (name, value) in cells.iter().chain(index.is_none().then_some(&("Gate", gate))) {
        if let Some(at) = place(name) {
            row[at] = (*value).into();
        }
    }
    let (line, source) = (format!("| {} |", row.join(" | ")), document.text()[table.span.clone()].trim_end());
    let Some(index) = index else {
        return Edit::insert(table.span.start + source.len(), format!("\n{line}"));
    };
    let mut lines = source.split_inclusive('\n');
    let start = table.span.start + lines.by_ref().take(index + 2).map(str::len).sum::<usize>();
    Edit::replace(start..start + lines.next().unwrap_or_default().trim_end().len(), line)
}

/// Adds a block to the end of a section, which is made if need be, unless the document has it already.
fn added(document: &Document, title: &str, block: &str) -> Vec<Edit> {
    if has(document, block) {
        return Vec::new();
    }
    let Some(section) = section(document, title) else {
        return vec![document.append(&format!("## {title}\n\n{block}"))];
    };
    let own = document.text()[section.span.clone()].trim_end();
    let end = section.span.start + own.len();
    let joins_a_list =
        section.bullets.last().is_some_and(|last| last.span.end >= end) && block.lines().count() == 1;
    vec![match own.strip_suffix(NOT_RUN) {
        Some(rest) => Edit::replace(section.span.start + rest.len()..end, block),
        None if joins_a_list && block.starts_with('-') => Edit::insert(end, format!("\n{block}")),
        None => Edit::insert(end, format!("\n\n{block}")),
    }]
}

fn has(document: &Document, block: &str) -> bool {
    document.text().replace('\r', "").contains(block)
}

fn edit(file: &Path, change: impl FnOnce(&Document) -> Vec<Edit>) -> Result<()> {
    let document = Documents::file(file)?;
    let edits = change(&document);
    if !edits.is_empty() {
        workhorse_files::replace(file, document.edited(edits))?;
    }
    Ok(())
}
