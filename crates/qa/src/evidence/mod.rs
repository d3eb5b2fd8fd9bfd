//! The evidence that a run leaves, and the check that a pass must get through.

mod proofs;
mod verify;

use std::io;

use serde::{Deserialize, Serialize};

use self::proofs::{Proofs, VisualCheck};
pub use self::verify::{Seal, Verification, verify, vet};
use crate::plan::{Plan, Scenario};
use crate::qa_context::QaContext;
use crate::run::Summary;
use crate::run::ledger::Ledger;
use crate::run::record::AssertionResult;
use crate::spec_dir::{EVIDENCE, LOG};
use crate::{SpecDir, Verdict};

/// The name of the evidence file in a spec folder.
pub const FILE: &str = EVIDENCE;

/// The content of `qa-evidence.json`.
#[derive(Debug, Serialize, Deserialize)]
struct Evidence {
    #[serde(rename = "runId", default)]
    run_id: String,
    #[serde(default)]
    qa_run_log: String,
    overall: Grade,
    #[serde(default)]
    criteria: Vec<Row>,
    #[serde(default)]
    obligations: Vec<Row>,
    #[serde(default, skip_serializing)]
    visual_fidelity: Vec<VisualCheck>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Grade {
    Pass,
    Fail,
    Blocked,
    Invalid,
}

/// The verdict on one criterion or obligation.
#[derive(Debug, Serialize, Deserialize)]
struct Row {
    id: String,
    verdict: Grade,
    #[serde(default)]
    log_refs: Vec<String>,
    #[serde(default)]
    evidence: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    failing_log_refs: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    #[serde(flatten, skip_serializing)]
    proofs: Proofs,
}

/// The content of `qa/run-manifest.json`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    #[serde(default)]
    pub version: u32,
    #[serde(rename = "runId", default)]
    pub run_id: String,
    pub artifacts: Vec<Artifact>,
}

/// A file that a run vouches for.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Artifact {
    pub kind: String,
    /// Relative to the spec folder.
    pub path: String,
    pub sha256: String,
    pub bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(flatten)]
    pub video: Option<Video>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Video {
    pub mode: String,
    pub duration_seconds: f64,
    pub width: u32,
    pub height: u32,
    pub fps: f64,
    pub action_start_offset_ms: u64,
    pub action_end_offset_ms: u64,
}

impl Artifact {
    pub(crate) fn new(path: impl Into<String>, kind: &str) -> Self {
        Self { path: path.into(), kind: kind.to_owned(), ..Self::default() }
    }

    pub(crate) fn of(self, scenario: &Scenario) -> Self {
        Self { scenario: Some(scenario.id.clone()), target: Some(scenario.target.clone()), ..self }
    }
}

/// Writes the evidence from what the runner saw, never from what is on disk.
pub(crate) fn write(
    spec: &SpecDir,
    ledger: &mut Ledger,
    plan: &Plan,
    qa_context: &QaContext,
    run: &Summary,
) -> io::Result<()> {
    let covering = |id: &str| {
        plan.scenarios.iter().filter(|s| s.covers.iter().any(|covered| covered == id)).collect::<Vec<_>>()
    };
    let row = |id: &str, kind: Option<&String>| {
        let scenarios = covering(id);
        let theirs = |scenario: Option<&String>| scenarios.iter().any(|s| Some(&s.id) == scenario);
        let refs = |result| {
            let made =
                ledger.assertions().iter().filter(|a| a.result == result && theirs(a.scenario.as_ref()));
            let mut refs: Vec<_> = made.map(crate::run::record::Assertion::reference).collect();
            refs.dedup();
            refs
        };
        let log_refs = refs(AssertionResult::Pass);
        let all_passed = scenarios
            .iter()
            .all(|s| run.scenarios.get(&s.id).is_some_and(|ran| ran.status == Verdict::Passed));
        Row {
            id: id.to_owned(),
            verdict: if all_passed && !log_refs.is_empty() { Grade::Pass } else { Grade::Fail },
            log_refs,
            evidence: ledger
                .artifacts()
                .filter(|a| theirs(a.scenario.as_ref()))
                .map(|a| a.path.clone())
                .collect(),
            failing_log_refs: refs(AssertionResult::Fail),
            kind: kind.cloned(),
            proofs: Proofs::default(),
        }
    };
    // Context that no scenario looked at has no verdict, and a `Fail` beside it would mislead.
    let judged = qa_context.obligations.iter().filter(|o| o.required || !covering(&o.id).is_empty());
    let evidence = Evidence {
        run_id: plan.run_id.clone(),
        qa_run_log: LOG.to_owned(),
        overall: match run.status {
            Verdict::Passed => Grade::Pass,
            Verdict::Failed => Grade::Fail,
            Verdict::Blocked => Grade::Blocked,
            Verdict::Invalid => Grade::Invalid,
        },
        criteria: qa_context
            .acceptance_criteria
            .iter()
            .map(|criterion| row(&criterion.id, Some(&criterion.kind)))
            .collect(),
        obligations: judged.map(|obligation| row(&obligation.id, None)).collect(),
        visual_fidelity: Vec::new(),
    };
    spec.write_json(EVIDENCE, &evidence)?;
    ledger.keep(Artifact::new(EVIDENCE, "qa-evidence"))
}
