//! What a criterion must show besides its assertions, by its `kind`, and reports of `ostler vet`.

use std::path::PathBuf;

use serde::Deserialize;

use super::{Grade, Row};
use crate::SpecDir;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Proofs {
    checklist: Vec<Element>,
    persistence: Persistence,
    transient: Transient,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Element {
    #[serde(rename = "element")]
    name: String,
    verdict: String,
    evidence: Files,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Persistence {
    persisted: bool,
    bled_to_others: Option<bool>,
    evidence: Files,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Transient {
    appeared: bool,
    disappeared: bool,
    mid_window_capture: Files,
}

#[derive(Debug, Default, Deserialize)]
#[serde(untagged)]
enum Files {
    One(String),
    Many(Vec<String>),
    #[default]
    None,
}

impl Files {
    fn problems(&self, what: &str, spec: &SpecDir) -> Vec<String> {
        match self {
            Self::One(name) => missing(std::slice::from_ref(name), spec),
            Self::Many(names) if !names.is_empty() => missing(names, spec),
            Self::Many(_) | Self::None => vec![format!("cites no file for {what}")],
        }
    }
}

fn missing(names: &[String], spec: &SpecDir) -> Vec<String> {
    let absent = names.iter().filter(|name| locate(name, spec).is_none());
    absent.map(|name| format!("cites `{name}`, which does not exist")).collect()
}

fn locate(name: &str, spec: &SpecDir) -> Option<PathBuf> {
    let bases = [Some(spec.dir()), Some(spec.repo()), spec.dir().parent()];
    bases.into_iter().flatten().map(|base| base.join(name)).find(|file| file.is_file())
}

impl Proofs {
    /// Each problem reads as the rest of a sentence about the row.
    pub(super) fn problems(&self, row: &Row, spec: &SpecDir) -> Vec<String> {
        let mut problems = missing(&row.evidence, spec);
        let mut require =
            |holds: bool, what: &str| problems.extend((!holds).then(|| format!("needs {what}")));
        let files = match row.kind.as_deref().unwrap_or_default() {
            "behavioral" => Vec::new(),
            "parity" | "data-entry" | "transient" if row.verdict != Grade::Pass => Vec::new(),
            "parity" => {
                require(!self.checklist.is_empty(), "a `checklist` of the elements compared");
                for Element { name, verdict, .. } in &self.checklist {
                    require(!name.is_empty(), "a name for each `element` of its checklist");
                    require(verdict == "match", &format!("`{name}` to be a `match`, not `{verdict}`"));
                }
                self.checklist
                    .iter()
                    .flat_map(|e| e.evidence.problems(&format!("`{}`", e.name), spec))
                    .collect()
            }
            "data-entry" => {
                require(self.persistence.persisted, "`persistence.persisted` to be true");
                require(
                    self.persistence.bled_to_others != Some(true),
                    "its data not to bleed to other records",
                );
                self.persistence.evidence.problems("`persistence`", spec)
            }
            "transient" => {
                require(
                    self.transient.appeared && self.transient.disappeared,
                    "`transient` to appear and disappear",
                );
                self.transient.mid_window_capture.problems("`mid_window_capture`", spec)
            }
            other => {
                require(
                    false,
                    &format!("a `kind` of behavioral, parity, data-entry or transient, not `{other}`"),
                );
                Vec::new()
            }
        };
        [problems, files].concat()
    }
}

/// A claim that a screen's documented components all rendered.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct VisualCheck {
    state: String,
    report: String,
}

impl VisualCheck {
    /// A note on regions that nobody documented, or the problem.
    pub(super) fn check(&self, spec: &SpecDir) -> Result<Option<String>, String> {
        #[derive(Deserialize)]
        struct Report {
            summary: Counts,
        }
        #[derive(Deserialize)]
        struct Counts {
            #[serde(rename = "missingCount")]
            missing: u64,
            #[serde(rename = "unexpectedCount", default)]
            unexpected: u64,
            #[serde(rename = "unlabeledCount", default)]
            unlabeled: u64,
        }

        let about = |what: String| format!("visual state `{}`: {what}", self.state);
        let file = locate(&self.report, spec)
            .ok_or_else(|| about(format!("its report `{}` does not exist", self.report)))?;
        let Report { summary: Counts { missing, unexpected, unlabeled } } =
            spec.read_json(&file.to_string_lossy()).map_err(about)?;
        if missing > 0 {
            return Err(about(format!("{missing} documented components did not render")));
        }
        Ok((unexpected > 0 || unlabeled > 0)
            .then(|| about(format!("{unexpected} unexpected and {unlabeled} unlabeled regions"))))
    }
}
