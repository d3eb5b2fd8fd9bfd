//! The systems and versions that a job of CI runs its checks on.

use std::path::Path;

use serde_json::Value;

use crate::{Finding, Kind, Report, code, some_of};

/// Reports what a job's matrix has lost. An old version, or one that gives way to another, is for the reviewer.
pub(super) fn compare(path: &Path, job: &str, [was, now]: [&Value; 2], report: &mut Report) {
    let [was, now] = [was, now].map(|file| &file["jobs"][job]["strategy"]["matrix"]);
    for (axis, old) in was.as_object().into_iter().flatten().filter(|(axis, _)| *axis != "exclude") {
        let has_entries = old[0].is_object();
        let (old, new) = (items(old), items(&now[axis]));
        let lost: Vec<_> = old.iter().filter(|it| !new.contains(it)).map(String::as_str).collect();
        if lost.is_empty() {
            continue;
        }
        let is_replaced = new.is_empty() || new.iter().any(|it| !old.contains(it));
        let is_outdated =
            |it: &&str| new.iter().any(|kept| follows(kept, it)) || now.to_string().contains(*it);
        let is_harmless = has_entries || is_replaced || lost.iter().all(is_outdated);
        let detail = format!("has lost {} from {} in its matrix", some_of(lost), code(axis));
        let into = if is_harmless { &mut report.notes } else { &mut report.findings };
        into.push(Finding::new(Kind::Command, path, job, detail));
    }
    let (old, new) = (items(&was["exclude"]), items(&now["exclude"]));
    if was.is_object() && new.len() > old.len() {
        let detail = format!(
            "newly leaves {} out of its matrix",
            some_of(new.iter().filter(|it| !old.contains(it)).map(String::as_str))
        );
        report.notes.push(Finding::new(Kind::Command, path, job, detail));
    }
}

fn items(axis: &Value) -> Vec<String> {
    let text = |it: &Value| it.as_str().map_or_else(|| it.to_string(), Into::into);
    axis.as_array().into_iter().flatten().map(text).collect()
}

/// Whether `kept` is a later version of the same thing: `3.12` of `3.9`, or `macos-latest` of `macos-13`.
fn follows(kept: &str, lost: &str) -> bool {
    let family = |it: &str| it.chars().take_while(|c| c.is_alphabetic()).collect::<String>();
    let version = |it: &str| -> Vec<u64> {
        it.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect()
    };
    let is_alike = family(kept) == family(lost) || family(lost).is_empty() && version(kept).is_empty();
    is_alike && !version(lost).is_empty() && (version(kept).is_empty() || version(kept) > version(lost))
}
