//! The check between two passes over a worklist, and the repairs that it asks for.

use serde_json::json;
use sha2::{Digest, Sha256};
use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text};
use workhorse_kit::book::doctor::{Code, Finding, Options};

use super::item::{Item, Kind};
use super::paths::{List, Scope, open_book};
use super::worklist::Worklist;

const FINDINGS_PER_ITEM: usize = 25;

/// Faults whose remedy is a value that only the source can give.
const NEED_SOURCE: [Code; 5] = [
    Code::MissingRequiredBullet,
    Code::UnreachableScreen,
    Code::AmbiguousLocator,
    Code::UnnamedInteractive,
    Code::InvalidRole,
];

/// The errors of a book. The findings themselves are in [`Scope::findings`].
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Faults {
    pub(crate) count: usize,
    /// The same for the same faults, wherever in their files they have moved.
    pub(crate) fingerprint: String,
}

/// Formats the book and has `doctor` check it. Other books and the planning documents cannot fail it.
#[node]
pub(crate) fn check_book(at: &Paths, scope: &Scope, list: List) -> Result<Option<Faults>> {
    format_book(scope).run(at)?;
    let mut findings = open_book(at)?.doctor(&Options::default())?.findings;
    findings.retain(|finding| finding.is_error() && scope.holds(&finding.path));
    findings.sort_by_key(|finding| (finding.path.clone(), finding.line, finding.code.as_str()));
    scope.save(at, &scope.findings(list), &findings)?;
    Ok((!findings.is_empty()).then(|| Faults { count: findings.len(), fingerprint: fingerprint(&findings) }))
}

#[node]
pub(crate) fn format_book(at: &Paths, scope: &Scope) -> Result<()> {
    if scope.locate(at, &scope.book).is_dir() {
        open_book(at)?.format(&[&scope.book])?;
    }
    Ok(())
}

/// Turns every finding of the latest check into work, a file at a time.
#[node]
pub(crate) fn queue_repairs(at: &Paths, scope: &Scope, list: List, round: u32) -> Result<()> {
    let mut worklist = Worklist::load(at, scope, list)?;
    for in_file in latest_findings(at, scope, list)?.chunk_by(|one, next| one.path == next.path) {
        let is_split = in_file.len() > FINDINGS_PER_ITEM;
        let parts = (1..).zip(in_file.chunks(FINDINGS_PER_ITEM));
        worklist.demand(parts.map(|(part, findings)| repair(round, is_split.then_some(part), findings)))?;
    }
    worklist.save()
}

pub(crate) fn latest_findings(at: &Paths, scope: &Scope, list: List) -> Result<Vec<Finding>> {
    let file = scope.locate(at, scope.findings(list));
    json::from_str(&read_text(&file, 256 * MIB)?).with_context(|| format!("cannot read `{}`", file.display()))
}

fn repair(round: u32, part: Option<usize>, findings: &[Finding]) -> Item {
    let needs_source = findings.iter().any(|finding| NEED_SOURCE.contains(&finding.code));
    let part = part.map(|part| format!("#{part}")).unwrap_or_default();
    let rows = findings.iter().map(|Finding { code, path, line, reference, message, suggestion, .. }| {
        json!({ "code": code, "path": path, "line": line, "ref": reference, "message": message, "suggestion": suggestion })
            .to_string()
    });
    Item {
        kind: if needs_source { Kind::Backfill } else { Kind::Fixup },
        target: format!("r{round}:{}{part}", findings[0].path),
        context: format!("[\n{}\n]", rows.collect::<Vec<_>>().join(",\n")),
    }
}

fn fingerprint(findings: &[Finding]) -> String {
    let mut faults: Vec<_> = findings.iter().map(|it| (it.code.as_str(), &it.path, &it.reference)).collect();
    faults.sort();
    hex::encode(&Sha256::digest(json!(faults).to_string())[..8])
}
