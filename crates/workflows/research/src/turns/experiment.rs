//! The turns that build and judge an experiment, and what the judge's reply amounts to.

use std::fmt;
use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::one_line;

use super::evidence::{self, Quote};
use crate::nodes::dossier::Dossier;
use crate::program::{Attempt, GateRef, Program, Standard, gate_id};

/// A trial run may print nothing for a long time.
const SILENCE_S: u64 = 5400;

/// How the experiment is run, and what it must write.
#[derive(Serialize)]
pub(crate) struct Contract {
    command: String,
    marks: String,
    metrics: Vec<String>,
    minutes: u32,
}

impl Contract {
    pub(crate) fn of(standard: &Standard) -> Self {
        let target = standard.target.iter().map(|mark| format!("\n- the Frozen target: `{mark}`"));
        Self {
            command: standard.marks.command.clone(),
            marks: [standard.marks.to_string()].into_iter().chain(target).collect(),
            metrics: standard.metrics().into_iter().map(Into::into).collect(),
            minutes: standard.marks.time_limit(),
        }
    }
}

#[turn(prompt = "implement-experiment", reply = Build, power = "high", timeout_s = SILENCE_S)]
pub(crate) struct Implement<'a> {
    #[serde(flatten)]
    pub(crate) program: &'a Program,
    #[serde(flatten)]
    pub(crate) gate: &'a GateRef,
    pub(crate) contract: Contract,
}

#[turn(prompt = "rework-experiment", reply = Build, power = "high", timeout_s = SILENCE_S)]
pub(crate) struct TryAgain<'a> {
    #[serde(flatten)]
    pub(crate) program: &'a Program,
    #[serde(flatten)]
    pub(crate) gate: &'a GateRef,
    pub(crate) contract: Contract,
    pub(crate) failed_criteria: &'a [Criterion],
    pub(crate) notes: &'a str,
    pub(crate) rework_count: u32,
    pub(crate) rework_max: u32,
}

/// The judge is shown neither the progress file nor the builder's reply, so that neither sways it.
#[turn(prompt = "gate-check", reply = GateCheck, power = "high", timeout_s = SILENCE_S, check = rests_on_the_code)]
pub(crate) struct CheckGate<'a> {
    repo_dir: &'a Path,
    program_dir: &'a str,
    code_root: &'a str,
    goal: &'a str,
    #[serde(flatten)]
    dossier: &'a Dossier,
    #[serde(flatten)]
    gate: &'a GateRef,
    measurement: String,
    /// How narrowly the mean decided each mark that some seed misses.
    margins: Vec<String>,
    objections: &'a [String],
    /// The metrics that the marks name, and those of them that no seed changes.
    metrics: Vec<&'a str>,
    flat_metrics: Vec<&'a str>,
    #[serde(skip)]
    root: PathBuf,
    #[serde(skip)]
    attempt: &'a Attempt,
}

/// An objection needs no quote, since it lets nothing through.
fn rests_on_the_code(turn: &CheckGate, reply: &GateCheck) -> Result<(), String> {
    if reply.clone().objections().is_empty() {
        evidence::check(&turn.root, turn.attempt, turn.dossier.is_replanned, &reply.evidence)?;
    }
    Ok(())
}

impl<'a> CheckGate<'a> {
    pub(crate) fn new(
        at: &Paths,
        program: &'a Program,
        gate: &'a GateRef,
        attempt: &'a Attempt,
        dossier: &'a Dossier,
        objections: &'a [String],
    ) -> Self {
        let Program { repo_dir, program_dir, code_root, goal, .. } = program;
        let metrics: Vec<_> = attempt.marked_metrics().into_iter().collect();
        let flat_metrics = metrics.iter().copied().filter(|name| attempt.is_flat(name)).collect();
        let mut margins: Vec<_> =
            attempt.outcomes().iter().filter_map(|(_, mark, _)| attempt.margin(mark)).collect();
        margins.dedup();
        let (measurement, root) = (attempt.details(), program.root(at));
        Self {
            repo_dir,
            program_dir,
            code_root,
            goal,
            dossier,
            gate,
            measurement,
            margins,
            objections,
            metrics,
            flat_metrics,
            root,
            attempt,
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Build {
    pub(crate) status: Built,
    /// The specs that you wrote or changed. Give every path from the repository's root.
    #[serde(default)]
    spec_files: Vec<PathBuf>,
    /// The code and configuration, including any outside the code root.
    #[serde(default)]
    code_files: Vec<PathBuf>,
    /// The tests.
    #[serde(default)]
    test_files: Vec<PathBuf>,
    /// If you are blocked, exactly what blocks the gate.
    #[serde(default)]
    pub(crate) notes: String,
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Built {
    /// The experiment runs and can be measured, whether or not its numbers are good.
    #[default]
    Ok,
    /// It cannot be built as the gate describes it.
    Blocked,
}

impl Build {
    pub(crate) fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.spec_files.iter().chain(&self.code_files).chain(&self.test_files).cloned()
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct GateCheck {
    status: Advice,
    /// Each fault of the experiment. Empty if it is sound.
    #[serde(default)]
    pub(crate) failed_criteria: Vec<Criterion>,
    /// Set a flag to true if you found that shortcut.
    anti_shortcut_flags: Shortcuts,
    /// Whether zeroing the trained weights made the output worse. If the program has no such test,
    /// write null: false fails the gate.
    zero_weights_changes_output: Option<bool>,
    /// Each way in which the `Marks` differ from the prose that they restate. Empty if they agree.
    #[serde(default)]
    wrong_marks: Vec<String>,
    /// The id of each other gate whose result a blocking fault also spoils. It is built and measured again.
    #[serde(default)]
    undermined_gates: Vec<String>,
    /// The lines of the experiment that show it sound. They may be left out only if you found a fault in it.
    #[serde(default)]
    evidence: Vec<Quote>,
    /// What you checked and tried.
    #[serde(default)]
    pub(crate) notes: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Advice {
    /// The experiment is sound, whichever way its numbers went.
    Approved,
    /// Its numbers cannot be trusted as they are.
    #[default]
    NeedsRework,
    /// It is sound, and it trips a kill criterion of the program that no mark covers.
    Killed,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[expect(clippy::struct_field_names, reason = "the names are the reply's keys")]
pub(crate) struct Criterion {
    criterion: String,
    #[serde(default)]
    expected: String,
    #[serde(default)]
    observed: String,
    #[serde(default)]
    severity: Severity,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Severity {
    /// The gate cannot pass with it.
    #[default]
    Blocking,
    /// It cannot change a number or what it means. The operator is shown it.
    Minor,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[expect(clippy::struct_excessive_bools, reason = "they are the reply's keys")]
struct Shortcuts {
    /// Answers or metrics are stored, hard-coded or estimated, not computed by running the method.
    lookup_flag: bool,
    /// The method is steered by something that it would not know in real use.
    oracle_route_flag: bool,
    /// Outputs are corrected or filtered before they are scored, instances are chosen, or a control is weakened.
    repair_flag: bool,
    /// Held-out data or seeds reached training, tuning, or the choice of a constant or setting.
    leak_flag: bool,
}

impl GateCheck {
    /// What an attempt's own numbers hold against it.
    pub(crate) fn of(attempt: &Attempt) -> Self {
        let problem =
            attempt.problem.iter().map(|why| Criterion::new("The measurement", "numbers to compare", why));
        let marks = attempt.against().map(|(kind, it)| {
            let expected = if kind == "kill" { "that it does not hold" } else { "that it holds" };
            let observed = format!("{}: {}", it.word(kind), attempt.observed(&it.mark));
            Criterion::new(&format!("The {kind} mark `{}`", it.mark), expected, &observed)
        });
        Self { failed_criteria: problem.chain(marks).collect(), ..Self::default() }
    }

    /// What the builder is told of objections that its rework has not answered.
    pub(crate) fn standing(objections: &[String]) -> Self {
        let expected = "a fix, or an answer in the experiment's spec";
        let criterion = |it: &String| {
            Criterion::new(
                "Nothing but comments or layout has changed, so the judge's objection stands",
                expected,
                it.trim_end_matches('.'),
            )
        };
        Self { failed_criteria: objections.iter().map(criterion).collect(), ..Self::default() }
    }

    /// What the operator is asked if the judge finds the marks wrong, since no turn can change them.
    pub(crate) fn question(&self, gate: &GateRef) -> Option<String> {
        let GateRef { gate_id, gate_doc_path } = gate;
        let faults = self.wrong_marks.join("\n\n");
        (!self.wrong_marks.is_empty()).then(|| {
            format!(
                "The judge of {gate_id} finds that the marks do not say what the prose says:\n\n{faults}\n\nCorrect \
                 the `Marks` in `{gate_doc_path}` or in the README, then answer. If you change neither, they stand."
            )
        })
    }

    pub(crate) fn undermined(&self, own: &GateRef) -> Vec<String> {
        let gates = self.undermined_gates.iter().map(|gate| gate_id(&one_line(gate)));
        gates.filter(|gate| !gate.is_empty() && !gate.eq_ignore_ascii_case(&own.gate_id)).collect()
    }

    pub(crate) fn minor_faults(&self) -> Vec<String> {
        self.failed_criteria
            .iter()
            .filter(|it| it.severity == Severity::Minor)
            .map(ToString::to_string)
            .collect()
    }

    /// All that the judge said and that is no fault, for the record.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let said = [&self.notes].into_iter().chain(&self.wrong_marks).map(|text| one_line(text));
        said.filter(|text| !text.is_empty()).chain(self.evidence.iter().map(ToString::to_string)).collect()
    }

    pub(crate) fn advises_a_kill(&self) -> bool {
        self.status == Advice::Killed
    }

    /// Why the experiment is not sound. A flag counts whatever the status says, and joins the failed criteria.
    pub(crate) fn objections(&mut self) -> Vec<String> {
        let is_blocking = |failed: &&Criterion| failed.severity == Severity::Blocking;
        // Behind a kill, the criteria are what it trips.
        let explained = if self.advises_a_kill() { self.failed_criteria.len() } else { 0 };
        let Shortcuts { lookup_flag, oracle_route_flag, repair_flag, leak_flag } = self.anti_shortcut_flags;
        let is_unexplained = self.status == Advice::NeedsRework
            && self.wrong_marks.is_empty()
            && !self.failed_criteria.iter().any(|it| is_blocking(&it));
        let rules = [
            (lookup_flag, "no stored or estimated answers", "lookup_flag"),
            (oracle_route_flag, "no oracle", "oracle_route_flag"),
            (repair_flag, "no repaired outputs, chosen instances or weakened control", "repair_flag"),
            (leak_flag, "no leak of held-out data", "leak_flag"),
            (
                self.zero_weights_changes_output == Some(false),
                "weights that matter",
                "zeroing them changes nothing",
            ),
            (is_unexplained, "the judge's approval", "a call for rework"),
        ];
        let (expected, signs): (Vec<_>, Vec<_>) = rules
            .into_iter()
            .filter(|(broken, ..)| *broken)
            .map(|(_, expected, sign)| (expected, sign))
            .unzip();
        let is_described = self.failed_criteria.iter().skip(explained).any(|it| is_blocking(&it));
        let observed = match self.notes.trim() {
            "" if is_described => None,
            "" => Some(format!("the judge gave no reason for this: {}", signs.join(", "))),
            notes => Some(notes.to_owned()),
        };
        if let Some(observed) = observed.filter(|_| !signs.is_empty()) {
            self.failed_criteria.push(Criterion::new("A sound result", &expected.join("; "), &observed));
        }
        self.failed_criteria.iter().skip(explained).filter(is_blocking).map(ToString::to_string).collect()
    }
}

impl Criterion {
    fn new(criterion: &str, expected: &str, observed: &str) -> Self {
        let (criterion, expected, observed) = (criterion.into(), expected.into(), observed.into());
        Self { criterion, expected, observed, severity: Severity::Blocking }
    }
}

impl fmt::Display for Criterion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { criterion, expected, observed, .. } = self;
        let parts = [("", criterion), ("Expected: ", expected), ("Observed: ", observed)];
        let said = parts.into_iter().filter(|(_, text)| !text.trim().is_empty());
        let sentences = said.map(|(label, text)| format!("{label}{}.", one_line(text).trim_end_matches('.')));
        f.write_str(&sentences.collect::<Vec<_>>().join(" "))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::GateCheck;

    #[test]
    fn a_flag_is_passed_on_in_the_judges_own_words() {
        let leak = "A sound result. Expected: no leak of held-out data. Observed:";
        for (criteria, notes, objection) in [
            (json!([]), "The salt fits seed 3.", format!("{leak} The salt fits seed 3.")),
            (json!([{ "criterion": "The salt is picked." }]), "", "The salt is picked.".into()),
            (json!([]), "", format!("{leak} the judge gave no reason for this: leak_flag.")),
        ] {
            let flags = json!({ "lookup_flag": false, "oracle_route_flag": false, "repair_flag": false, "leak_flag": true });
            let reply = json!({ "status": "approved", "anti_shortcut_flags": flags, "failed_criteria": criteria, "notes": notes });
            assert_eq!(serde_json::from_value::<GateCheck>(reply).unwrap().objections(), [objection]);
        }
    }
}
