//! The `Marks` list that ends a `Success gate` or the Frozen target: the same thresholds, as data.

use std::collections::BTreeSet;
use std::fmt;

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::{Document, Section};

use super::mark::{Mark, is_metric};

pub(crate) const TITLE: &str = "Marks";
const LABELS: [&str; 8] = ["command", "seeds", "minutes", "data", "report", "pass", "kill", "target"];
const MINUTES: u32 = 120;

/// How a gate is measured, and what the numbers must be. The Frozen target's has only `pass` and `seeds`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Marks {
    pub(crate) command: String,
    /// With none, the command runs once.
    pub(crate) seeds: Vec<u64>,
    /// The time limit of one seed.
    pub(crate) minutes: Option<u32>,
    /// Files and folders that git does not hold, and that the command reads.
    pub(crate) data: Vec<String>,
    /// Metrics that no mark names, such as a control's.
    pub(crate) report: Vec<String>,
    pub(crate) pass: Vec<Mark>,
    pub(crate) kill: Vec<Mark>,
    /// Whether it measures what the Frozen target names, on that data.
    pub(crate) target: bool,
}

impl Marks {
    /// The marks of a section, if it has any, and the prose around them.
    pub(crate) fn split<'a>(document: &Document, parent: &'a Section) -> (Option<&'a Section>, String) {
        let list = parent.children.iter().find(|child| child.title.eq_ignore_ascii_case(TITLE));
        let (text, hole) =
            (document.text(), list.map_or(parent.span.end..parent.span.end, |it| it.span.clone()));
        (list, [&text[parent.heading.end..hole.start], &text[hole.end..parent.span.end]].concat())
    }

    pub(crate) fn read(list: &Section) -> Result<Self, String> {
        if let Some(bullet) = list.bullets.iter().find(|bullet| bullet.labelled().is_none()) {
            return Err(format!("line {} needs a label, such as `pass:`", bullet.line));
        }
        let mut marks = Self::default();
        for (label, values) in list.fields().iter() {
            for value in values.iter().map(|value| value.trim_matches('`').trim()) {
                marks.set(label, value)?;
            }
        }
        marks.check().map(|()| marks)
    }

    fn set(&mut self, label: &str, value: &str) -> Result<(), String> {
        let wrong = |kind: &str| format!("`{label}` must be {kind}, and is `{value}`");
        let words = || value.split([',', ' ', '`']).filter(|word| !word.is_empty());
        match label {
            "command" if self.command.is_empty() => self.command = value.into(),
            "command" => return Err("there are two commands; keep one".into()),
            "seeds" => {
                let seeds: Result<Vec<u64>, _> = words().map(str::parse).collect();
                self.seeds.extend(seeds.map_err(|_| wrong("a list of whole numbers"))?);
            }
            "minutes" => self.minutes = Some(value.parse().map_err(|_| wrong("a whole number"))?),
            "data" => self.data.push(value.into()),
            "report" => self.report.extend(words().map(Into::into)),
            "pass" => self.pass.push(value.parse()?),
            "kill" => self.kill.push(value.parse()?),
            "target" => {
                self.target = match value.to_lowercase().as_str() {
                    "yes" | "true" => true,
                    "no" | "false" => false,
                    _ => return Err(wrong("yes or no")),
                };
            }
            _ => return Err(format!("`{label}` is none of {}", LABELS.join(", "))),
        }
        Ok(())
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let is_odd = |path: &&String| path.is_empty() || path.contains(['`', '\n', '\r']);
        if self.pass.is_empty() {
            Err("there is no `pass` mark".into())
        } else if let Some(mark) = self.pass.iter().find(|mark| mark.takes_any_seed()) {
            Err(format!("`{mark}` would pass on one lucky seed; use `mean` or `every`"))
        } else if BTreeSet::from_iter(&self.seeds).len() < self.seeds.len() {
            Err("a seed is listed twice".into())
        } else if self.minutes == Some(0) {
            Err("`minutes` must be at least 1".into())
        } else if let Some(name) = self.report.iter().find(|name| !is_metric(name)) {
            Err(format!("`{name}` is no metric's name; start with a letter, and use no spaces"))
        } else if let Some(path) = self.data.iter().find(is_odd) {
            Err(format!("{path:?} cannot be used as `data`"))
        } else {
            Ok(())
        }
    }

    pub(crate) fn time_limit(&self) -> u32 {
        self.minutes.unwrap_or(MINUTES)
    }

    /// The list's items.
    pub(crate) fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        lines.extend((!self.command.is_empty()).then(|| format!("command: `{}`", self.command)));
        lines.extend((!self.seeds.is_empty()).then(|| format!("seeds: {}", listed(&self.seeds))));
        lines.extend(self.minutes.map(|minutes| format!("minutes: {minutes}")));
        lines.extend(self.data.iter().map(|path| format!("data: `{path}`")));
        lines.extend(self.report.iter().map(|name| format!("report: `{name}`")));
        lines.extend(self.pass.iter().map(|mark| format!("pass: `{mark}`")));
        lines.extend(self.kill.iter().map(|mark| format!("kill: `{mark}`")));
        lines.extend(self.target.then(|| "target: yes".into()));
        lines
    }
}

pub(crate) fn listed<'a>(seeds: impl IntoIterator<Item = &'a u64>) -> String {
    seeds.into_iter().map(u64::to_string).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Marks {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.lines().iter().map(|line| format!("- {line}")).collect::<Vec<_>>().join("\n"))
    }
}

/// All that one gate's numbers are compared with.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Standard {
    pub(crate) marks: Marks,
    /// The Frozen target's marks, if this gate measures it.
    pub(crate) target: Vec<Mark>,
}

impl Standard {
    /// The metrics that each run must write.
    pub(crate) fn metrics(&self) -> BTreeSet<&str> {
        let Marks { pass, kill, report, .. } = &self.marks;
        let named = pass.iter().chain(kill).chain(&self.target).flat_map(Mark::metrics);
        named.chain(report.iter().map(String::as_str)).collect()
    }

    pub(crate) fn seeds(&self) -> Vec<Option<u64>> {
        if self.marks.seeds.is_empty() {
            vec![None]
        } else {
            self.marks.seeds.iter().copied().map(Some).collect()
        }
    }
}
