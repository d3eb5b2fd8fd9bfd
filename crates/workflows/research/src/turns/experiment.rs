//! The turns that build and measure an experiment, and what the checker's reply amounts to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use workhorse_engine::prelude::*;

use crate::program::{Bar, GateRef, Outcome, Program};

/// A measurement may print nothing for a long time.
const SILENCE_S: u64 = 5400;

#[turn(prompt = "implement-experiment", reply = Build, power = "high", timeout_s = SILENCE_S)]
pub(crate) struct Implement<'a> {
    #[serde(flatten)]
    pub(crate) program: &'a Program,
    #[serde(flatten)]
    pub(crate) gate: &'a GateRef,
}

#[turn(prompt = "rework-experiment", reply = Build, power = "high", timeout_s = SILENCE_S)]
pub(crate) struct TryAgain<'a> {
    #[serde(flatten)]
    pub(crate) program: &'a Program,
    #[serde(flatten)]
    pub(crate) gate: &'a GateRef,
    pub(crate) failed_criteria: &'a [Criterion],
    pub(crate) notes: &'a str,
    pub(crate) rework_count: u32,
    pub(crate) rework_max: u32,
}

/// The checker is shown neither the progress file nor the builder's reply, so that neither sways it.
#[turn(prompt = "gate-check", reply = GateCheck, power = "high", timeout_s = SILENCE_S)]
pub(crate) struct CheckGate<'a> {
    repo_dir: &'a Path,
    program_dir: &'a str,
    code_root: &'a str,
    #[serde(flatten)]
    gate: &'a GateRef,
}

impl<'a> CheckGate<'a> {
    pub(crate) fn new(program: &'a Program, gate: &'a GateRef) -> Self {
        let Program { repo_dir, program_dir, code_root, .. } = program;
        Self { repo_dir, program_dir, code_root, gate }
    }
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Build {
    pub(crate) status: Built,
    /// The specs that you wrote or changed. Give every path from the repository's root.
    #[serde(default)]
    spec_files: Vec<PathBuf>,
    /// The code, configuration and small result files, including any outside the code root.
    #[serde(default)]
    code_files: Vec<PathBuf>,
    /// The tests.
    #[serde(default)]
    test_files: Vec<PathBuf>,
    /// The commands that produced your numbers.
    #[serde(default)]
    commands_run: Vec<String>,
    /// What you measured: each metric's name, and its value as text.
    #[serde(default)]
    metrics: BTreeMap<String, Value>,
    /// The scale that you measured at and what remains; or exactly what blocks the gate.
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
    verdict: Verdict,
    /// Each criterion that was missed. Empty for a clean pass.
    #[serde(default)]
    pub(crate) failed_criteria: Vec<Criterion>,
    /// Set a flag to true if you found that shortcut.
    anti_shortcut_flags: Shortcuts,
    /// Whether zeroing the trained weights made the output worse. If the program has no such test,
    /// write null: false fails the gate.
    zero_weights_changes_output: Option<bool>,
    /// Whether you yourself ran the whole measurement, at full scale, on every seed and control.
    measured_in_full: bool,
    /// Your own numbers, the controls' too: each metric's name, and its value and spread as text.
    #[serde(default)]
    metrics: BTreeMap<String, Value>,
    /// The commands that you ran, and what the next person needs to know.
    #[serde(default)]
    pub(crate) notes: String,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Advice {
    /// The gate is passed.
    Approved,
    /// It is not passed, and no kill criterion of the program is tripped.
    #[default]
    NeedsRework,
    /// A sound, full measurement trips a kill criterion of the program.
    Killed,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Verdict {
    /// Every threshold is met.
    Pass,
    /// Every threshold is met, but within the spread between seeds; or the gate's own weak-pass marks are.
    WeakPass,
    /// Anything else.
    #[default]
    Fail,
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
    /// Worth recording, and no reason to doubt the result.
    Minor,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[expect(clippy::struct_excessive_bools, reason = "they are the reply's keys")]
struct Shortcuts {
    /// Answers are stored or hard-coded, not computed.
    lookup_flag: bool,
    /// The method is steered by something that it would not know in real use.
    oracle_route_flag: bool,
    /// Outputs are corrected or filtered before they are scored.
    repair_flag: bool,
    /// Held-out data reached training, tuning or selection.
    leak_flag: bool,
}

/// What the workflow makes of a check.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Ruling {
    Passed(Outcome),
    Killed,
    Rework,
}

impl GateCheck {
    /// The verdict check. A reply that contradicts itself is a call for rework, and so is a bar that
    /// `moved`; each such reason joins the failed criteria.
    pub(crate) fn ruling(&mut self, moved: &[Bar]) -> Ruling {
        let objections = self.objections(moved);
        let sound = objections.is_empty();
        self.failed_criteria.extend(objections);
        let blocked = self.failed_criteria.iter().any(|failed| failed.severity == Severity::Blocking);
        match (self.status, self.verdict) {
            (Advice::Approved, Verdict::Pass) if !blocked => Ruling::Passed(Outcome::Pass),
            (Advice::Approved, Verdict::WeakPass) if !blocked => Ruling::Passed(Outcome::WeakPass),
            (Advice::Killed, _) if sound => Ruling::Killed,
            (Advice::Approved | Advice::Killed | Advice::NeedsRework, _) => Ruling::Rework,
        }
    }

    fn objections(&self, moved: &[Bar]) -> Vec<Criterion> {
        let (approved, killed) =
            (matches!(self.status, Advice::Approved), matches!(self.status, Advice::Killed));
        let Shortcuts { lookup_flag, oracle_route_flag, repair_flag, leak_flag } = self.anti_shortcut_flags;
        let failed = self.verdict == Verdict::Fail;
        let rules = [
            (approved && failed, "a passing verdict", "FAIL"),
            (killed && !failed, "a failing verdict behind a kill", "a pass"),
            (
                (approved || killed) && !self.measured_in_full,
                "a measurement in full",
                "only part could be run",
            ),
            (!killed && lookup_flag, "no stored answers", "lookup_flag"),
            (!killed && oracle_route_flag, "no oracle", "oracle_route_flag"),
            (!killed && repair_flag, "no repair of outputs", "repair_flag"),
            (!killed && leak_flag, "no leak of held-out data", "leak_flag"),
            (
                !killed && self.zero_weights_changes_output == Some(false),
                "weights that matter",
                "zeroing them changes nothing",
            ),
        ];
        let blocking = |criterion: String, expected: &str, observed: &str| Criterion {
            criterion,
            expected: expected.into(),
            observed: observed.into(),
            severity: Severity::Blocking,
        };
        let broken = rules.into_iter().filter(|(broken, ..)| *broken);
        let broken =
            broken.map(|(_, expected, observed)| blocking("A sound result".into(), expected, observed));
        let moved = moved.iter().map(|Bar { file, title, .. }| {
            blocking(
                format!("The `{title}` of `{file}`"),
                "no change",
                "it was changed, and has been put back",
            )
        });
        moved.chain(broken).collect()
    }
}
