//! The checks on evidence. They can take a pass away and never grant one; what cannot be checked is a problem.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{Evidence, Grade, Manifest, Row};
use crate::SpecDir;
use crate::qa_context::QaContext;
use crate::run::record::{Assertion, AssertionResult, Entry, read_log};
use crate::spec_dir::{EVIDENCE, LOG, MANIFEST, PLAN, QA_CONTEXT};
use crate::text::sha256_of_file;

/// The digests of what a run read and wrote. The manifest's digest pins the log, the evidence and every artifact.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seal {
    pub(crate) plan: String,
    #[serde(rename = "packet")]
    pub(crate) qa_context: String,
    pub(crate) manifest: String,
    /// The plan's inputs, by their names in the spec folder.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) inputs: BTreeMap<String, String>,
}

/// What [`verify`] found.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verification {
    /// Any one of these turns `passed` into `invalid`.
    pub problems: Vec<String>,
    /// Remarks that cost nothing.
    pub notes: Vec<String>,
}

impl Verification {
    /// Whether the pass stands.
    pub fn passed(&self) -> bool {
        self.problems.is_empty()
    }
}

/// Decides whether a run's pass still stands: nothing sealed has changed, the evidence is sound ([`vet`]), and
/// everything required has a passing row.
pub fn verify(spec: &SpecDir, seal: &Seal) -> Verification {
    let mut found = Verification::default();
    let files = [(PLAN, &seal.plan), (QA_CONTEXT, &seal.qa_context), (MANIFEST, &seal.manifest)];
    for (name, sealed) in files.into_iter().chain(seal.inputs.iter().map(|(name, it)| (name.as_str(), it))) {
        match sha256_of_file(&spec.join(name)) {
            Ok((found, _)) if found == *sealed => {}
            Ok(_) => found.problems.push(format!("`{name}` has changed since the run; run the plan again")),
            Err(error) => found.problems.push(error.to_string()),
        }
    }
    let Some(evidence) = check(spec, &mut found.problems) else { return found };

    if evidence.overall != Grade::Pass {
        found.problems.push(format!("the evidence says `{:?}` overall, not `Pass`", evidence.overall));
    }
    match QaContext::load(spec) {
        Ok(qa_context) => {
            if qa_context.acceptance_criteria.is_empty() {
                let next = "write them in the story, then run `ostler qa context --story-file`";
                found.problems.push(format!("`{QA_CONTEXT}` has no acceptance criteria to prove; {next}"));
            }
            let proved: HashSet<_> = evidence.passing_rows().map(|row| row.id.as_str()).collect();
            let unproved = qa_context.required().filter(|id| !proved.contains(id));
            found.problems.extend(unproved.map(|id| format!("`{id}` is required and has no `Pass` row")));
        }
        Err(problems) => found.problems.extend(problems),
    }
    for visual in &evidence.visual_fidelity {
        match visual.check(spec) {
            Ok(note) => found.notes.extend(note),
            Err(problem) => found.problems.push(problem),
        }
    }
    found
}

/// Everything wrong with the evidence taken by itself. A failed run's evidence can be sound.
///
/// Files that were all rewritten to agree pass this; only [`verify`] has the seal to notice.
pub fn vet(spec: &SpecDir) -> Vec<String> {
    let mut problems = Vec::new();
    check(spec, &mut problems);
    problems
}

fn check(spec: &SpecDir, problems: &mut Vec<String>) -> Option<Evidence> {
    let evidence: Option<Evidence> = spec.read_json(EVIDENCE).map_err(|why| problems.push(why)).ok();
    let manifest: Option<Manifest> = spec.read_json(MANIFEST).map_err(|why| problems.push(why)).ok();
    let log = read_log(spec).map_err(|why| problems.push(why)).ok();
    if let Some(manifest) = &manifest {
        problems.extend(altered_files(spec, manifest));
    }
    let evidence = evidence?;
    for row in &evidence.criteria {
        problems.extend(row.proofs.problems(row, spec).into_iter().map(|why| format!("`{}` {why}", row.id)));
        if row.verdict != Grade::Pass && evidence.overall == Grade::Pass {
            problems.push(format!("`{}` did not pass, yet the evidence says `Pass` overall", row.id));
        }
    }
    let (Some(manifest), Some(log)) = (manifest, log) else { return Some(evidence) };

    if evidence.run_id.is_empty() || evidence.run_id != manifest.run_id {
        problems.push(format!(
            "the evidence is of run `{}` and the manifest of run `{}`",
            evidence.run_id, manifest.run_id
        ));
    }
    let listed: HashSet<_> = manifest.artifacts.iter().map(|artifact| artifact.path.as_str()).collect();
    if evidence.qa_run_log != LOG || !listed.contains(LOG) {
        problems.push(format!("the evidence must name `{LOG}` as its log, and the manifest must list it"));
    }
    match log.last().map(|line| &line.entry) {
        Some(Entry::SessionStop { run_id, status }) if *run_id == evidence.run_id => {
            if evidence.overall == Grade::Pass && *status != crate::Verdict::Passed {
                problems.push(format!(
                    "the log says that the run was `{status}`, yet the evidence says `Pass` overall"
                ));
            }
        }
        _ => problems
            .push(format!("the log does not end with the `session_stop` of run `{}`", evidence.run_id)),
    }

    let assertions: Vec<_> = log
        .iter()
        .filter_map(|line| if let Entry::Assert(assertion) = &line.entry { Some(assertion) } else { None })
        .collect();
    for row in evidence.passing_rows() {
        problems.extend(
            unsupported(row, &listed, &assertions).into_iter().map(|why| format!("`{}` {why}", row.id)),
        );
    }
    let requires_nothing = evidence.criteria.is_empty() && evidence.obligations.is_empty();
    if requires_nothing
        && (assertions.is_empty()
            || assertions.iter().any(|assertion| assertion.result == AssertionResult::Fail))
    {
        problems.push(
            "with no criteria or obligations, the log needs a passing assertion and no failing one"
                .to_owned(),
        );
    }
    Some(evidence)
}

impl Evidence {
    fn passing_rows(&self) -> impl Iterator<Item = &Row> {
        self.criteria.iter().chain(&self.obligations).filter(|row| row.verdict == Grade::Pass)
    }
}

fn altered_files(spec: &SpecDir, manifest: &Manifest) -> impl Iterator<Item = String> {
    manifest.artifacts.iter().filter_map(|artifact| {
        let name = &artifact.path;
        if spec.name_of(name).is_none() {
            return Some(format!("the manifest lists `{name}`, which is outside the spec folder"));
        }
        match sha256_of_file(&spec.join(name)) {
            Ok((found, _)) => {
                (found != artifact.sha256).then(|| format!("`{name}` has changed since the run"))
            }
            Err(error) => Some(format!("the manifest lists `{name}`: {error}")),
        }
    })
}

/// Why a row does not deserve its `Pass`.
fn unsupported(row: &Row, listed: &HashSet<&str>, assertions: &[&Assertion]) -> Vec<String> {
    let mut problems = Vec::new();
    if !row.evidence.iter().any(|path| listed.contains(path.as_str())) {
        problems.push("cites no file that the manifest lists".to_owned());
    }
    if row.log_refs.is_empty() {
        problems.push("cites no assertion in `log_refs`".to_owned());
    }
    let covering = || assertions.iter().filter(|assertion| assertion.covers.contains(&row.id));
    let passing: HashSet<_> =
        covering().filter(|a| a.result == AssertionResult::Pass).map(|a| a.reference()).collect();
    for cited in row.log_refs.iter().filter(|cited| !passing.contains(*cited)) {
        problems.push(format!("cites `{cited}`, which is no passing assertion that covers it"));
    }
    let scenarios: HashSet<_> = covering().map(|assertion| &assertion.scenario).collect();
    for failed in
        assertions.iter().filter(|a| a.result == AssertionResult::Fail && scenarios.contains(&a.scenario))
    {
        problems.push(format!("rests on a scenario in which `{}` failed", failed.reference()));
    }
    problems
}
