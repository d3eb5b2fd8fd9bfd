//! The ladder's gates and the Frozen target, each with its marks.

use std::collections::BTreeSet;

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::{Document, Section};
use workhorse_kit::findings::Findings;

use super::documents::{KILL_CRITERIA, LADDER, SUCCESS_GATE, digest, substance};
use super::{
    Documents, FROZEN_TARGET, GateRef, Grade, MARKS, Mark, Marks, Results, Seen, Standard, listed, section,
    seeds_in,
};
use crate::paths::README;

#[derive(Default)]
pub(crate) struct Plan {
    /// The Frozen target, if there is one, and then the gates in the ladder's order.
    pub(crate) subjects: Vec<Subject>,
    /// Those in the Frozen target's marks, or else in its prose.
    pub(crate) target_seeds: Option<BTreeSet<u64>>,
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
        let open = plan.deciding_gate().filter(|gate| !gate.has_passed());
        let wrong = open.and_then(|it| Some((it.file.clone(), plan.wrong_seeds(&it.marks.as_ref()?.seeds)?)));
        if let Some((file, why)) = wrong {
            let problem = format!("{why}; give it those, or take out its `target: yes`");
            plan.problems.add("wrong-seeds", file, problem);
        }
        Ok(plan)
    }

    fn add(&mut self, mut subject: Subject, document: &Document, kill_criteria: &str) {
        let title = subject.title();
        let Some(parent) = section(document, title) else { return };
        let (list, prose) = Marks::split(document, parent);
        subject.prose = digest(String::from_iter(substance(&format!("{prose}{kill_criteria}"))));
        let is_stray = |it: &&Section| {
            it.title.eq_ignore_ascii_case(MARKS)
                && it.labelled("pass").is_some()
                && list.is_none_or(|list| it.span != list.span && it.span.start <= parent.span.end)
        };
        if let Some(stray) = document.walk_sections().find(is_stray) {
            let problem = format!(
                "the `{MARKS}` on line {} is not read; keep one list, within `{title}` and under the heading `{} {MARKS}`",
                stray.line,
                "#".repeat(usize::from(parent.level) + 1)
            );
            self.problems.add("bad-marks", &subject.file, problem);
        }
        match list.map(Marks::read) {
            Some(Ok(marks)) if marks.command.is_empty() && subject.is_gate() => {
                self.problems.add("bad-marks", &subject.file, "its Marks need a `command`");
            }
            Some(Ok(marks))
                if !subject.is_gate()
                    && marks
                        != (Marks {
                            pass: marks.pass.clone(),
                            seeds: marks.seeds.clone(),
                            ..Marks::default()
                        }) =>
            {
                let problem = "its Marks take only `pass` and `seeds`; move the rest to a gate";
                self.problems.add("bad-marks", &subject.file, problem);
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
        if !subject.is_gate() {
            let own = subject.marks.as_ref().map(|marks| &marks.seeds).filter(|seeds| !seeds.is_empty());
            self.target_seeds = own.map(|seeds| seeds.iter().copied().collect()).or_else(|| seeds_in(&prose));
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
        Some(Standard { target: if marks.target { self.target_marks().into() } else { Vec::new() }, marks })
    }

    pub(crate) fn target_marks(&self) -> &[Mark] {
        self.target().and_then(|it| it.marks.as_ref()).map_or(&[], |marks| &marks.pass)
    }

    /// The last gate that measures the Frozen target.
    pub(crate) fn deciding_gate(&self) -> Option<&Subject> {
        self.gates().filter(|gate| gate.measures_target()).last()
    }

    /// Why a run on these seeds is no measurement of the Frozen target.
    pub(crate) fn wrong_seeds(&self, seeds: &[u64]) -> Option<String> {
        let own = self.target_seeds.as_ref().filter(|own| **own != seeds.iter().copied().collect())?;
        Some(format!("the {FROZEN_TARGET} is measured on the seeds {}", listed(own)))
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
