//! A unit's record: what its assessment found, in front matter.

use serde_json::Value;
use workhorse_engine::prelude::*;
use workhorse_files::yaml;
use workhorse_kit::book::markdown::{Document, FrontMatter, one_line};
use workhorse_kit::findings::Findings;

use super::names::is_kebab_case;
use super::paths::SurveyDir;
use super::survey::{Status, Unit};

const TYPE: &str = "survey-finding";
const EFFORTS: [&str; 3] = ["trivial", "small", "substantial"];

/// A valid record.
pub(crate) struct Record {
    pub status: Status,
    /// What each finding says.
    pub descriptions: Vec<String>,
    pub open_gaps: Vec<String>,
    /// Somebody chose to go on without this blocked unit.
    pub accepted: bool,
    /// The epic, story or backlog item that has this work already.
    pub existing_owner: Option<String>,
}

/// How many findings an `assessed` record may have.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RecordRules {
    AnyFindings,
    OneFinding,
}

impl Record {
    /// Where the record of the unit `id` is, or is to be written.
    pub(crate) fn file(at: &Paths, dir: &SurveyDir, id: &str) -> String {
        let (file, older) = (dir.record(id), dir.ascii_record(id));
        let has_older = older != file
            && !at.repo_dir.join(&file).exists()
            && Document::read(&at.repo_dir.join(&older))
                .is_ok_and(|it| it.front_matter().text("unit").as_deref() == Some(id));
        if has_older { older } else { file }
    }

    /// The record of the unit `id`, or all that is wrong with it.
    pub(crate) fn read(at: &Paths, dir: &SurveyDir, id: &str, rules: RecordRules) -> Result<Self, Findings> {
        let (file, mut problems) = (Self::file(at, dir, id), Vec::new());
        let record = match Document::read(&at.repo_dir.join(&file)) {
            Ok(document) => Self::parse(document.front_matter(), id, rules, &mut problems),
            Err(_) if !at.repo_dir.join(&file).exists() => {
                note(&mut problems, "no record was written".into())
            }
            Err(error) => note(&mut problems, error.to_string()),
        };
        record.filter(|_| problems.is_empty()).ok_or_else(|| {
            let mut findings = Findings::default();
            for problem in &problems {
                findings.add("invalid-record", &file, one_line(problem));
            }
            findings
        })
    }

    fn parse(front: &FrontMatter, id: &str, rules: RecordRules, problems: &mut Vec<String>) -> Option<Self> {
        if let Some(problem) = front.problem() {
            return note(problems, format!("the front matter is not valid YAML: {problem}"));
        }
        for (key, wanted) in [("type", TYPE), ("unit", id)] {
            if front.text(key).as_deref() != Some(wanted) {
                problems.push(format!("the front matter's `{key}` must be `{wanted}`"));
            }
        }
        let findings = match front.get("findings") {
            None | Some(Value::Null) => &[][..],
            Some(Value::Array(findings)) => findings,
            Some(_) => return note(problems, "`findings` must be a list".into()),
        };
        for (number, finding) in (1..).zip(findings) {
            problems.extend(lacks(finding).map(|lack| format!("finding {number} needs {lack}")));
        }

        let status = front.get("status").and_then(|word| Status::deserialize(word).ok());
        let open_gaps = texts(front.get("openGaps"));
        let mismatch = match status {
            None | Some(Status::Pending) => Some("`status` must be assessed, clean or blocked"),
            Some(Status::Assessed) if findings.is_empty() => Some("an assessed record needs a finding"),
            Some(Status::Assessed) if findings.len() > 1 && rules == RecordRules::OneFinding => {
                Some("this survey takes exactly one finding for a unit; merge them")
            }
            Some(Status::Clean) if !findings.is_empty() => Some("a record with findings is not clean"),
            Some(Status::Blocked) if open_gaps.is_empty() => Some("a blocked record needs `openGaps`"),
            Some(Status::Assessed | Status::Clean | Status::Blocked) => None,
        };
        problems.extend(mismatch.map(str::to_owned));
        let disposition = front.text("disposition");
        if disposition.as_ref().is_some_and(|word| word != "accepted" || status != Some(Status::Blocked)) {
            problems.push("`disposition` may only be `accepted`, on a blocked record".into());
        }
        Some(Self {
            status: status?,
            descriptions: findings
                .iter()
                .map(|finding| texts(finding.get("description")).join(" "))
                .collect(),
            open_gaps,
            accepted: disposition.is_some(),
            existing_owner: texts(front.get("existing_owner")).into_iter().next(),
        })
    }

    /// The text of a record for a unit that the workflow gave up on.
    pub(crate) fn stub(unit: &Unit, why: &str) -> Result<String> {
        let front = serde_json::json!({
            "type": TYPE,
            "unit": unit.id,
            "kind": unit.kind,
            "status": Status::Blocked,
            "findings": [],
            "openGaps": [one_line(why)],
        });
        Ok(format!("---\n{}---\n\nThe survey could not assess this unit.\n", yaml::to_string(&front)?))
    }
}

fn note(problems: &mut Vec<String>, problem: String) -> Option<Record> {
    problems.push(problem);
    None
}

fn lacks(finding: &Value) -> impl Iterator<Item = &'static str> {
    let word = |key| finding.get(key).and_then(Value::as_str).unwrap_or_default();
    let needs = [
        (!word("description").trim().is_empty(), "a `description`"),
        (!texts(finding.get("evidence")).is_empty(), "`evidence`"),
        (is_kebab_case(word("remediation_pattern")), "a `remediation_pattern` in kebab-case"),
        (EFFORTS.contains(&word("effort")), "an `effort` of trivial, small or substantial"),
    ];
    needs.into_iter().filter(|(has, _)| !has).map(|(_, what)| what)
}

/// A text, or each entry of a list, on one line and without the blank ones.
fn texts(value: Option<&Value>) -> Vec<String> {
    let text = match value {
        None | Some(Value::Null) => return vec![],
        Some(Value::Array(entries)) => {
            return entries.iter().flat_map(|entry| texts(Some(entry))).collect();
        }
        Some(Value::String(text)) => one_line(text),
        // An unquoted `file: what is wrong` reads as a mapping.
        Some(other) => one_line(&yaml::to_string(other).unwrap_or_default()),
    };
    Some(text).into_iter().filter(|text| !text.is_empty()).collect()
}
