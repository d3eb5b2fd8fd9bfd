//! `results.json`: every measurement that code has made of a program, and the marks that it last saw.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text_if_present};
use workhorse_kit::book::markdown::words;

use super::mark::{Holds, Mark, deviation, mean};
use super::{Marks, Program, Standard, has_gate, listed};
use crate::paths::RESULTS;

const VERSION: u32 = 1;
/// With this many seeds, numbers that never differ were hardly computed from them.
const SEEDS_THAT_MUST_DIFFER: usize = 3;
/// A metric with one of these words in its name differs from run to run, whatever the seed.
const CLOCKS: [&str; 9] =
    ["time", "timestamp", "runtime", "elapsed", "duration", "wall", "seconds", "secs", "ms"];

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Results {
    version: u32,
    /// By gate, and the Frozen target's under its title.
    pub(crate) marks: BTreeMap<String, Seen>,
    /// Oldest first.
    pub(crate) attempts: Vec<Attempt>,
    /// Whether a lead has taken a new direction or added a gate, so that the open gates are no longer a person's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_replanned: bool,
}

/// A section of marks as it last was, to tell when a person has changed it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Seen {
    /// The digest of the prose that they restate.
    pub(crate) prose: String,
    pub(crate) lines: Vec<String>,
}

/// One measurement of a gate.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub(crate) gate: String,
    /// From 1, for each gate.
    pub(crate) number: usize,
    pub(crate) date: String,
    /// `None` outside git.
    pub(crate) commit: Option<String>,
    pub(crate) command: String,
    pub(crate) runs: Vec<Run>,
    /// Why its numbers cannot be compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) problem: Option<String>,
    pub(crate) pass: Vec<Compared>,
    pub(crate) kill: Vec<Compared>,
    pub(crate) target: Vec<Compared>,
    /// The metrics that had to be measured, though no mark names them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) report: Vec<String>,
    /// What the judge held against the experiment. `None` if no judge saw it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) objections: Option<Vec<String>>,
    /// The other gates whose results the judge found spoilt by the same faults.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) undermined: Vec<String>,
    /// The faults that the judge called minor.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) minor: Vec<String>,
    /// What else the judge said.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<String>,
}

/// The command's run on one seed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Run {
    pub(crate) seed: Option<u64>,
    pub(crate) seconds: f64,
    pub(crate) metrics: BTreeMap<String, f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Compared {
    pub(crate) mark: Mark,
    pub(crate) holds: Holds,
}

/// What an attempt's numbers amount to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Showing {
    Met,
    Missed,
    Killed,
    Unmeasured,
}

impl Results {
    pub(crate) fn read(at: &Paths, program: &Program) -> Result<Self> {
        let file = Self::file(at, program);
        let Some(text) = read_text_if_present(&file, 64 * MIB)? else {
            return Ok(Self {
                version: VERSION,
                marks: BTreeMap::new(),
                attempts: Vec::new(),
                is_replanned: false,
            });
        };
        let results: Self = json::from_str(&text)
            .with_context(|| format!("`{}` is damaged; restore it from git", file.display()))?;
        ensure!(
            results.version <= VERSION,
            "`{}` is of a later format; upgrade this program",
            file.display()
        );
        Ok(results)
    }

    pub(crate) fn write(&self, at: &Paths, program: &Program) -> Result<()> {
        Ok(workhorse_files::replace(&Self::file(at, program), json::to_string(self)?)?)
    }

    fn file(at: &Paths, program: &Program) -> PathBuf {
        program.root(at).join(program.file(RESULTS))
    }

    pub(crate) fn of_gate(&self, gate: &str) -> Vec<&Attempt> {
        self.attempts.iter().filter(|attempt| attempt.gate.eq_ignore_ascii_case(gate)).collect()
    }

    /// The gate's last attempt, if a judge found it sound and none has taken that back.
    pub(crate) fn sound(&self, gate: &str) -> Option<&Attempt> {
        self.of_gate(gate).pop().filter(|attempt| attempt.is_sound() && !self.is_undermined(gate))
    }

    /// Whether, since the gate's last attempt, another gate's judge has found a fault in it.
    pub(crate) fn is_undermined(&self, gate: &str) -> bool {
        let mut since = self.attempts.iter().rev().take_while(|it| !it.gate.eq_ignore_ascii_case(gate));
        since.any(|it| has_gate(&it.undermined, gate))
    }

    /// A measurement that missed the Frozen target, and that a new gate for the target would pass as it is.
    pub(crate) fn miss_that_passes(&self, gate: &Marks, target: &[Mark]) -> Option<&Attempt> {
        let meets =
            |it: &Attempt, marks: &[Mark]| marks.iter().all(|mark| mark.holds(&it.runs) == Holds::Yes);
        let mut misses = self.attempts.iter().filter(|it| !it.target.is_empty() && !meets(it, target));
        misses.rfind(|it| gate.target && meets(it, &gate.pass))
    }

    /// Adds an attempt, or replaces the same one.
    pub(crate) fn put(&mut self, attempt: &Attempt) {
        self.attempts.retain(|other| (&other.gate, other.number) != (&attempt.gate, attempt.number));
        self.attempts.push(attempt.clone());
    }
}

impl Attempt {
    /// Compares the runs with the marks.
    pub(crate) fn compare(&mut self, standard: &Standard) {
        self.problem = self.problem.take().or_else(|| self.ignores_its_seed(standard));
        if self.problem.is_none() {
            let compared = |marks: &[Mark]| {
                marks
                    .iter()
                    .map(|mark| Compared { mark: mark.clone(), holds: mark.holds(&self.runs) })
                    .collect()
            };
            (self.pass, self.kill, self.target) =
                (compared(&standard.marks.pass), compared(&standard.marks.kill), compared(&standard.target));
            self.report.clone_from(&standard.marks.report);
        }
    }

    /// Whether a judge saw it, and held nothing against it.
    pub(crate) fn is_sound(&self) -> bool {
        self.objections.as_ref().is_some_and(Vec::is_empty)
    }

    /// What must stand beside its numbers, unless a judge has approved them.
    pub(crate) fn caveat(&self) -> &'static str {
        if self.is_sound() || self.problem.is_some() { "" } else { " (not approved by a judge)" }
    }

    pub(crate) fn seeds(&self) -> Vec<u64> {
        self.runs.iter().filter_map(|run| run.seed).collect()
    }

    /// The metrics that its marks name.
    pub(crate) fn marked_metrics(&self) -> BTreeSet<&str> {
        self.pass.iter().chain(&self.kill).chain(&self.target).flat_map(|it| it.mark.metrics()).collect()
    }

    /// Whether several seeds gave one value.
    pub(crate) fn is_flat(&self, metric: &str) -> bool {
        let values = self.values(metric);
        values.len() > 1 && values.windows(2).all(|pair| pair[0].total_cmp(&pair[1]).is_eq())
    }

    fn ignores_its_seed(&self, standard: &Standard) -> Option<String> {
        let asked = standard.metrics();
        let is_stray_clock = |name: &str| {
            !asked.contains(&name) && words(name).iter().any(|word| CLOCKS.contains(&word.as_str()))
        };
        // To echo the seed is not to use it.
        let computed = |run: &Run| -> Vec<f64> {
            let is_echo = |name: &String| name.eq_ignore_ascii_case("seed") || is_stray_clock(name);
            run.metrics.iter().filter(|(name, _)| !is_echo(name)).map(|(_, value)| *value).collect()
        };
        let is_constant = self.runs.windows(2).all(|pair| computed(&pair[0]) == computed(&pair[1]));
        (is_constant && self.runs.len() >= SEEDS_THAT_MUST_DIFFER).then(|| {
            "Every seed gave the very same numbers, timings aside, so nothing shows that the seed was used. If they \
             are truly the same, also write a metric that depends on the run, such as a mean or a checksum of the data drawn."
                .into()
        })
    }

    pub(crate) fn showing(&self) -> Showing {
        if self.problem.is_some() {
            Showing::Unmeasured
        } else if self.kill.iter().any(Compared::holds) {
            Showing::Killed
        } else if self.pass.iter().all(Compared::holds) {
            Showing::Met
        } else {
            Showing::Missed
        }
    }

    /// The marks that decide against it: those missed, and the kill criteria tripped.
    pub(crate) fn against(&self) -> impl Iterator<Item = (&'static str, &Compared)> {
        let missed = self.pass.iter().filter(|it| !it.holds()).map(|it| ("pass", it));
        missed.chain(self.kill.iter().filter(|it| it.holds()).map(|it| ("kill", it)))
    }

    /// Each mark with its kind and how it came out, in a word.
    pub(crate) fn outcomes(&self) -> Vec<(&'static str, &Mark, &'static str)> {
        let kinds = [("pass", &self.pass), ("kill", &self.kill), ("target", &self.target)];
        let all = kinds.into_iter().flat_map(|(kind, all)| all.iter().map(move |it| (kind, it)));
        all.map(|(kind, it)| (kind, &it.mark, it.word(kind))).collect()
    }

    /// The numbers that a mark is about, in a line.
    pub(crate) fn observed(&self, mark: &Mark) -> String {
        mark.metrics().map(|name| format!("{name} {}", self.spread(name))).collect::<Vec<_>>().join("; ")
    }

    /// By how much the mean meets a mark that some seed misses, beside what that takes.
    pub(crate) fn margin(&self, mark: &Mark) -> Option<String> {
        let (margin, deviation) = mark.margin(&self.runs)?;
        Some(format!(
            "Some seed misses `{mark}`, so the mean must meet it by more than the standard deviation, {}. Its margin is {}.",
            rounded(deviation),
            rounded(margin)
        ))
    }

    /// The means of the metrics that the pass marks name, and of those to report.
    pub(crate) fn summary(&self) -> String {
        let marked: BTreeSet<_> = self.pass.iter().flat_map(|it| it.mark.metrics()).collect();
        let others = self.report.iter().map(String::as_str).filter(|name| !marked.contains(name));
        marked
            .iter()
            .copied()
            .chain(others)
            .map(|name| format!("{name} {}", self.centre(name)))
            .collect::<Vec<_>>()
            .join("; ")
    }

    /// A Markdown list of all that was run and found.
    pub(crate) fn details(&self) -> String {
        let seeds = listed(&self.seeds());
        let seeds = if seeds.is_empty() { seeds } else { format!(", on the seeds {seeds}") };
        let commit = self.commit.as_ref().map_or_else(String::new, |sha| format!(" at commit {sha:.10}"));
        let seconds: f64 = self.runs.iter().map(|run| run.seconds).sum();
        let mut lines = vec![format!("Ran `{}`{commit}{seeds}, in {:.1} s.", self.command, seconds.abs())];
        lines.extend(self.problem.as_deref().map(workhorse_kit::book::markdown::one_line));
        let names: BTreeSet<_> = self.runs.iter().flat_map(|run| run.metrics.keys()).collect();
        lines.extend(names.into_iter().map(|name| format!("`{name}`: {}", self.spread(name))));
        lines
            .extend(self.outcomes().into_iter().map(|(kind, mark, word)| format!("{kind} `{mark}`: {word}")));
        lines.extend(
            self.objections.iter().flatten().map(|objection| format!("The judge objected: {objection}")),
        );
        lines.extend(
            self.undermined.iter().map(|gate| format!("The judge found that this also undermines {gate}.")),
        );
        lines.extend(self.minor.iter().map(|fault| format!("The judge found a minor fault: {fault}")));
        lines.extend(self.notes.iter().map(|note| format!("The judge noted: {note}")));
        lines.iter().map(|line| format!("- {line}")).collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn values(&self, metric: &str) -> Vec<f64> {
        self.runs.iter().filter_map(|run| run.metrics.get(metric).copied()).collect()
    }

    fn centre(&self, metric: &str) -> String {
        match &self.values(metric)[..] {
            [] => "was not measured".into(),
            [only] => only.to_string(),
            [first, rest @ ..] if rest.iter().all(|it| it.total_cmp(first).is_eq()) => {
                format!("{} ± 0", rounded(*first))
            }
            values => format!("{} ± {}", rounded(mean(values)), rounded(deviation(values))),
        }
    }

    pub(crate) fn spread(&self, metric: &str) -> String {
        let values: Vec<_> = self.values(metric).into_iter().map(rounded).collect();
        let centre = self.centre(metric);
        if values.len() > 1 { format!("{centre} (by seed: {})", values.join(", ")) } else { centre }
    }
}

impl Compared {
    fn holds(&self) -> bool {
        self.holds == Holds::Yes
    }

    pub(crate) fn word(&self, kind: &str) -> &'static str {
        match (self.holds, kind == "kill") {
            (Holds::Yes, false) => "met",
            (Holds::No, false) => "missed",
            (Holds::WithinSpread, false) => "not met, as the margin is within the spread between seeds",
            (Holds::Yes, true) => "tripped",
            (Holds::No | Holds::WithinSpread, true) => "not tripped",
        }
    }
}

/// To five significant digits, for people. The record keeps them all.
pub(crate) fn rounded(value: f64) -> String {
    let short: f64 = format!("{value:.4e}").parse().unwrap_or(value);
    if value.abs() >= 1e5 { format!("{value:.0}") } else { short.to_string() }
}
