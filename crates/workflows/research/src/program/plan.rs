//! The ladder's gates and the Frozen target, each with its marks.

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::Document;
use workhorse_kit::findings::Findings;

use super::documents::{KILL_CRITERIA, LADDER, SUCCESS_GATE, digest, substance};
use super::{Documents, FROZEN_TARGET, GateRef, Grade, Marks, Results, Seen, Standard, section};
use crate::paths::README;

#[derive(Default)]
pub(crate) struct Plan {
    /// The Frozen target, if there is one, and then the gates in the ladder's order.
    pub(crate) subjects: Vec<Subject>,
    /// What keeps the program from running.
    pub(crate) problems: Findings,
}

/// A gate, or the Frozen target.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Subject {
    pub(crate) name: String,
    pub(crate) file: String,
    pub(crate) grade: Option<Grade>,
    /// The digest of the words that set its thresholds.
    pub(crate) prose: String,
    pub(crate) marks: Option<Marks>,
}

impl Plan {
    pub(crate) fn read(documents: &Documents) -> Result<Self> {
        let (program, mut plan) = (documents.program, Self::default());
        let (readme, stock) = (program.file(README), documents.stock(&GateRef::default())?);
        if stock.ladder.as_ref().is_none_or(Vec::is_empty) {
            let problem =
                format!("add a `{LADDER}` section, with a table that has a Gate column and a row for each");
            plan.problems.add("no-ladder", &readme, problem);
        }
        if section(&documents.readme, FROZEN_TARGET).is_some() {
            plan.add(
                Subject { name: FROZEN_TARGET.into(), file: readme, ..Subject::default() },
                &documents.readme,
                "",
            );
        }
        let kill_criteria =
            section(&documents.readme, KILL_CRITERIA).map(|it| &documents.readme.text()[it.span.clone()]);
        for gate in stock.ladder.iter().flatten() {
            let subject = Subject { name: gate.clone(), grade: stock.grade(gate), ..Subject::default() };
            let (files, mut found) = (documents.of_gate(gate)?, None);
            for file in &files {
                let document = Documents::file(&documents.root.join(file))?;
                if found.is_none() && section(&document, SUCCESS_GATE).is_some() {
                    found = Some((file.clone(), document));
                }
            }
            match (found, files.first()) {
                (Some((file, document)), _) => {
                    plan.add(Subject { file, ..subject }, &document, kill_criteria.unwrap_or_default());
                }
                (None, _) if subject.has_passed() => plan.subjects.push(subject),
                (None, Some(file)) => {
                    plan.problems.add(
                        "no-marks",
                        file,
                        format!("put its pass marks under the heading `{SUCCESS_GATE}`"),
                    );
                }
                (None, None) => {
                    let problem = format!(
                        "write this document, with its pass marks under the heading `{SUCCESS_GATE}`"
                    );
                    plan.problems.add("no-document", program.file(&format!("{gate}_<name>.md")), problem);
                }
            }
        }
        Ok(plan)
    }

    fn add(&mut self, mut subject: Subject, document: &Document, kill_criteria: &str) {
        let title = subject.title();
        let Some(parent) = section(document, title) else { return };
        let (list, prose) = Marks::split(document, parent);
        subject.prose = digest(String::from_iter(substance(&format!("{prose}{kill_criteria}"))));
        match list.map(Marks::read) {
            Some(Ok(marks)) if marks.command.is_empty() && subject.is_gate() => {
                self.problems.add("bad-marks", &subject.file, "its Marks need a `command`");
            }
            Some(Ok(marks)) => subject.marks = Some(marks),
            Some(Err(why)) => self.problems.add("bad-marks", &subject.file, format!("in its Marks, {why}")),
            None if subject.has_passed() => {}
            None if prose.trim().is_empty() || prose.contains("TODO") => {
                self.problems.add(
                    "no-marks",
                    &subject.file,
                    format!("write its `{title}`, in place of any TODO"),
                );
            }
            None => {}
        }
        self.subjects.push(subject);
    }

    pub(crate) fn gates(&self) -> impl Iterator<Item = &Subject> {
        self.subjects.iter().filter(|subject| subject.is_gate())
    }

    pub(crate) fn target(&self) -> Option<&Subject> {
        self.subjects.iter().find(|subject| !subject.is_gate())
    }

    pub(crate) fn standard(&self, gate: &str) -> Option<Standard> {
        let marks = self.gates().find(|it| it.name.eq_ignore_ascii_case(gate))?.marks.clone()?;
        let target = self.target().and_then(|it| it.marks.as_ref()).filter(|_| marks.target);
        Some(Standard { target: target.map(|it| it.pass.clone()).unwrap_or_default(), marks })
    }
}

impl Subject {
    pub(crate) fn is_gate(&self) -> bool {
        self.name != FROZEN_TARGET
    }

    /// The heading of the section that holds its marks.
    pub(crate) fn title(&self) -> &'static str {
        if self.is_gate() { SUCCESS_GATE } else { FROZEN_TARGET }
    }

    pub(crate) fn has_passed(&self) -> bool {
        matches!(self.grade, Some(Grade::Pass | Grade::WeakPass))
    }

    pub(crate) fn measures_target(&self) -> bool {
        self.marks.as_ref().is_some_and(|marks| marks.target)
    }

    pub(crate) fn reference(&self) -> GateRef {
        GateRef { gate_id: self.name.clone(), gate_doc_path: self.file.clone() }
    }

    /// Whether it has only prose, or its prose has changed and its marks have not.
    pub(crate) fn needs_restating(&self, results: &Results) -> bool {
        let is_reworded = results.marks.get(&self.name).is_some_and(|seen| seen.prose != self.prose);
        !self.file.is_empty() && (self.marks.is_none() || is_reworded && !self.has_passed())
    }
}

impl Seen {
    /// What these lines drop and add, in words.
    pub(crate) fn change_to(&self, lines: &[String]) -> String {
        let only_in = |one: &[String], other: &[String]| {
            let own: Vec<_> = one.iter().filter(|line| !other.contains(line)).cloned().collect();
            if own.is_empty() { "nothing".into() } else { own.join(", ") }
        };
        format!("{} in place of {}", only_in(lines, &self.lines), only_in(&self.lines, lines))
    }
}
