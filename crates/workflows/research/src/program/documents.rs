//! Reading a program's Markdown. People write it by hand, so any table or section may be missing.

use std::fmt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::{Document, Section, Table};

use super::{GateRef, Program};
use crate::paths::{README, belongs_to, file_names};

pub(crate) const RESULT_SLOT: &str = "Result slot";
pub(crate) const VERDICT: &str = "Program verdict";
const NORTH_STAR: &str = "North star";
pub(crate) const FROZEN_TARGET: &str = "Frozen target";
pub(crate) const DEFINITION: &str = "Definition of success";
pub(crate) const KILL_CRITERIA: &str = "Program kill criteria";
pub(super) const LADDER: &str = "Gate ladder";
pub(super) const SUCCESS_GATE: &str = "Success gate";
/// The sections of the README that say what counts as a result.
const STANDARDS: [&str; 6] =
    [FROZEN_TARGET, DEFINITION, "Shared controls", "Shared metrics", "Anti-shortcut guards", KILL_CRITERIA];

/// A program's documents, as they are on disk.
pub(crate) struct Documents<'a> {
    pub(crate) program: &'a Program,
    pub(super) root: PathBuf,
    pub(super) readme: Document,
    /// Empty if there is no file yet.
    progress: Document,
}

/// What later checks compare the documents with.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Stock {
    pub(crate) bars: Vec<Bar>,
    pub(crate) ladder: Option<Vec<String>>,
    pub(crate) rows: Option<Vec<Row>>,
    /// Its digest.
    pub(crate) readme: String,
}

/// A section that sets pass marks: a gate's Success gate, or one of the README's.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Bar {
    pub(crate) file: String,
    pub(crate) title: String,
    /// With its heading.
    pub(crate) text: String,
}

/// A gate in the live status table.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) gate: String,
    /// `None` for a word that is no status.
    pub(crate) grade: Option<Grade>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum Grade {
    #[serde(rename = "NOT STARTED")]
    NotStarted,
    #[serde(rename = "IN PROGRESS")]
    InProgress,
    Pass,
    WeakPass,
    Fail,
    Killed,
    Reopened,
}

impl<'a> Documents<'a> {
    pub(crate) fn read(at: &Paths, program: &'a Program) -> Result<Self> {
        let root = program.root(at);
        let readme = Self::file(&root.join(program.file(README)))?;
        Ok(Self { program, readme, progress: Self::file(&root.join(&program.progress_path))?, root })
    }

    /// A file that does not exist is an empty document.
    pub(crate) fn file(path: &Path) -> Result<Document> {
        let document = if path.exists() { Document::read(path) } else { Document::parse("") };
        document.with_context(|| format!("cannot read `{}`", path.display()))
    }

    /// The North star, unless its section goes on to hold what a lead must change.
    fn north_star(&self) -> Option<Bar> {
        let own = &section(&self.readme, NORTH_STAR)?.span;
        let holds = |title| section(&self.readme, title).is_some_and(|it| own.contains(&it.span.start));
        Bar::of(&self.readme, self.program.file(README), NORTH_STAR)
            .filter(|_| !holds(LADDER) && !holds(KILL_CRITERIA))
    }

    /// The README's words on what the program is for.
    pub(crate) fn aims(&self) -> String {
        let mut aims = self.north_star().map(|bar| bar.text).unwrap_or_default();
        for bar in
            [FROZEN_TARGET, DEFINITION].iter().filter_map(|title| Bar::of(&self.readme, String::new(), title))
        {
            if !aims.contains(&bar.text) {
                aims = format!("{aims}\n\n{}", bar.text);
            }
        }
        aims.trim().into()
    }

    /// The gates of the README's ladder.
    pub(crate) fn ladder(&self) -> Option<Vec<String>> {
        let mut tables = section(&self.readme, LADDER)?.walk().flat_map(|section| &section.tables);
        let gates = tables.find_map(|table| column(table, "Gate"))?;
        Some(gates.map(gate_id).filter(|gate| !gate.is_empty()).collect())
    }

    /// Whether the ladder says that one gate depends on another.
    pub(crate) fn depends_on(&self, gate: &str, other: &str) -> bool {
        let tables =
            section(&self.readme, LADDER).into_iter().flat_map(Section::walk).flat_map(|it| &it.tables);
        let rows = tables.filter_map(|table| Some(column(table, "Gate")?.zip(column(table, "Depends on")?)));
        let is_part = |c: char| c.is_alphanumeric() || ".-".contains(c);
        let own = rows.take(1).flatten().filter(|(id, _)| gate_id(id).eq_ignore_ascii_case(gate));
        own.flat_map(|(_, cell)| cell.split(|c| !is_part(c))).any(|word| word.eq_ignore_ascii_case(other))
    }

    /// The live status table of a progress file, which is the first.
    pub(crate) fn live_table(progress: &Document) -> Option<&Table> {
        // The verdict stands above the table, and may sum the gates up in one of its own.
        let verdict = section(progress, VERDICT).map_or(0..0, Section::own_span);
        let (summary, others): (Vec<_>, Vec<_>) =
            progress.walk_tables().partition(|table| verdict.contains(&table.span.start));
        others
            .into_iter()
            .chain(summary)
            .find(|it| column(it, "Gate").is_some() && column(it, "Status").is_some())
    }

    /// With no such table yet, no gate has been started.
    fn rows(&self) -> Vec<Row> {
        let cells = Self::live_table(&self.progress)
            .and_then(|it| Some(column(it, "Gate")?.zip(column(it, "Status")?)));
        cells
            .into_iter()
            .flatten()
            .map(|(gate, status)| Row { gate: gate_id(gate), grade: Grade::of(status) })
            .collect()
    }

    /// The documents of a gate, from the checkout's root.
    pub(crate) fn of_gate(&self, gate: &str) -> Result<Vec<String>> {
        let names = file_names(&self.root.join(&self.program.program_dir))?;
        Ok(names.iter().filter(|name| belongs_to(name, gate)).map(|name| self.program.file(name)).collect())
    }

    /// The state of the documents, with the bars of `gate` and of every other gate of the ladder.
    pub(crate) fn stock(&self, gate: &GateRef) -> Result<Stock> {
        let ladder = self.ladder();
        let mut files = vec![gate.gate_doc_path.clone()];
        for gate in ladder.iter().flatten() {
            files.extend(self.of_gate(gate)?);
        }
        files.retain(|file| !file.is_empty());
        files.sort();
        files.dedup();

        let mut bars: Vec<_> = STANDARDS
            .iter()
            .filter_map(|title| Bar::of(&self.readme, self.program.file(README), title))
            .chain(self.north_star())
            .collect();
        for file in files {
            bars.extend(Bar::of(&Self::file(&self.root.join(&file))?, file, SUCCESS_GATE));
        }
        Ok(Stock { bars, ladder, rows: Some(self.rows()), readme: digest(self.readme.text()) })
    }
}

impl Stock {
    pub(crate) fn grade(&self, gate: &str) -> Option<Grade> {
        self.rows.iter().flatten().find(|row| row.gate.eq_ignore_ascii_case(gate))?.grade
    }

    pub(crate) fn has_passed(&self, gate: &str) -> bool {
        matches!(self.grade(gate), Some(Grade::Pass | Grade::WeakPass))
    }

    /// The gates that show a pass, and did not `before`.
    pub(crate) fn passed_since(&self, before: &Self) -> Vec<&String> {
        let gates = self.rows.iter().flatten().map(|row| &row.gate);
        gates.filter(|gate| self.has_passed(gate) && !before.has_passed(gate)).collect()
    }
}

impl Bar {
    fn of(document: &Document, file: String, title: &str) -> Option<Self> {
        let text = document.text()[section(document, title)?.span.clone()].trim_end().into();
        Some(Self { file, title: title.into(), text })
    }
}

impl Grade {
    /// The status that a cell starts with, whatever emphasis or symbol comes first.
    fn of(cell: &str) -> Option<Self> {
        let letters =
            |text: &str| text.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_uppercase();
        let cell = letters(cell);
        [
            Self::NotStarted,
            Self::InProgress,
            Self::Pass,
            Self::WeakPass,
            Self::Fail,
            Self::Killed,
            Self::Reopened,
        ]
        .into_iter()
        .find(|grade| cell.starts_with(&letters(&grade.to_string())))
    }
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

pub(crate) fn has_gate(gates: &[String], gate: &str) -> bool {
    gates.iter().any(|other| other.eq_ignore_ascii_case(gate))
}

/// The first section whose title starts with these words, after any numbering.
pub(crate) fn section<'a>(document: &'a Document, title: &str) -> Option<&'a Section> {
    let title = title.to_lowercase();
    document.walk_sections().find(|section| {
        section.title.trim_start_matches(|c: char| !c.is_alphabetic()).to_lowercase().starts_with(&title)
    })
}

fn column<'a>(table: &'a Table, name: &str) -> Option<impl Iterator<Item = &'a str> + use<'a>> {
    let at = table.headers.iter().position(|header| gate_id(header).eq_ignore_ascii_case(name))?;
    Some(table.rows.iter().filter_map(move |row| row.get(at)).map(String::as_str))
}

/// A cell's text without its emphasis, or the target of its link.
pub(crate) fn gate_id(cell: &str) -> String {
    let text = cell.split_once("](").map_or(cell, |(text, _)| text);
    text.trim_matches(|c: char| c.is_whitespace() || "*_`[".contains(c)).into()
}

pub(crate) fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!(
        "{:016x}",
        Sha256::digest(bytes).iter().take(8).fold(0_u64, |sum, byte| sum << 8 | u64::from(*byte))
    )
}

/// The text without what a formatter changes: spacing, and the length of a table's rules.
pub(crate) fn substance(text: &str) -> Vec<char> {
    let mut characters: Vec<char> = text.chars().filter(|c| !c.is_whitespace()).collect();
    characters.dedup_by(|a, b| *a == '-' && *b == '-');
    characters
}
