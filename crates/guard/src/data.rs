//! The files that tests read: cases, which must not be lost, and snapshots, which a reviewer should see.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;
use workhorse_files::{PathKind, json, yaml};

use crate::removed::Removed;
use crate::words::{lines_not_in, parts};
use crate::{
    Change, Finding, Kind, Report, among, code, extension_of, had_and_has, name_of, some_of, stem_of,
};

/// The words in the path of a file that holds what a test's result must be.
const RECORDED: &str = "snap snapshot snapshots golden goldens expected expect approved verified ambr out output stdout stderr want";
const TABLES: &str = "json jsonl ndjson json5 yaml yml toml csv tsv txt dat";
/// Files that are among the tests, and that no test reads as its cases.
const NOT_DATA: &str = "readme license gitignore gitkeep keep gitattributes editorconfig package tsconfig requirements \
    cargo pom composer dockerfile makefile eslintrc lock ds";

pub(crate) fn reads(path: &Path) -> bool {
    let is_data = PathKind::by_name(path) == PathKind::TestData || extension_of(path) == "snap";
    is_data && !parts(name_of(path)).next().is_some_and(|word| among(NOT_DATA, &word))
}

pub(crate) fn is_recorded(path: &Path) -> bool {
    parts(&path.to_string_lossy()).any(|word| among(RECORDED, &word))
}

pub(crate) fn compare(changes: &[Change], removed: &Removed, report: &mut Report) {
    let (data, others): (Vec<_>, Vec<_>) = changes.iter().partition(|change| reads(&change.path));
    let added = || changes.iter().filter(|change| change.old.is_none());
    let arrivals: HashSet<_> = added().flat_map(|it| [it.now(), name_of(&it.path)]).collect();
    let gained: HashSet<_> = changes.iter().flat_map(|it| lines_not_in(it.now(), it.was())).collect();
    let dropped: Vec<_> = others.iter().flat_map(|it| lines_not_in(it.was(), it.now())).collect();
    let dropped = dropped.join("\n");
    for change @ Change { path, new, .. } in data.into_iter().filter(|change| change.old.is_some()) {
        let finding = |kind, detail: String| Finding::new(kind, path, name_of(path), detail);
        let (lost, come) =
            (lines_not_in(change.was(), change.now()), lines_not_in(change.now(), change.was()));
        let has_moved =
            lost.iter().all(|line| gained.contains(line) || !line.contains(char::is_alphanumeric));
        if lost.is_empty()
            || has_moved
                && !gained.is_empty()
                && new.as_deref() != Some("")
                && lost.iter().any(|it| gained.contains(it))
        {
            continue;
        }
        let is_recorded = is_recorded(path);
        let feature = removed.used_by_test(path, &lost.join("\n"));
        let because = feature.map(|name| format!(", and the product no longer has {}", code(name)));
        let shown = some_of(lost.iter().copied().take(50));
        if new.is_none() {
            if arrivals.contains(change.was()) {
                continue;
            }
            // What read it has changed too, and is judged for that.
            let name = stem_of(path).rsplit("__").next().unwrap_or_default();
            let is_let_go = dropped.contains(name)
                || path.parent().is_some_and(|it| dropped.contains(&format!("{}/", name_of(it))));
            let is_replaced = arrivals.contains(name_of(path))
                || others.iter().any(|it| it.new.is_none() && stem_of(&it.path) == stem_of(path));
            let into = if is_let_go || is_replaced || feature.is_some() {
                &mut report.notes
            } else {
                &mut report.findings
            };
            into.push(finding(
                Kind::Deleted,
                format!("held data for tests, and is gone{}", because.unwrap_or_default()),
            ));
        } else if !is_recorded && has_fewer_cases(change, lost.len() > come.len()) {
            let into = if feature.is_some() { &mut report.notes } else { &mut report.findings };
            into.push(finding(
                Kind::Weakened,
                format!("holds data for tests, and has lost {shown}{}", because.unwrap_or_default()),
            ));
        } else {
            let what = if is_recorded { "a recorded result" } else { "data for tests" };
            let nothing = || format!("had {}, and has nothing", code(lost[0]));
            let how = come.first().map_or_else(nothing, |first| had_and_has(lost[0], first));
            let more =
                if lost.len() > 1 { format!(", among {} changed lines", lost.len()) } else { String::new() };
            let detail = format!("is {what}: it {how}{more}");
            if is_recorded && others.is_empty() {
                report
                    .revisions
                    .push(finding(Kind::Weakened, format!("{detail}, though no code has changed")));
            }
            report.notes.push(finding(Kind::Rewritten, detail));
        }
    }
}

fn has_fewer_cases(change: &Change, has_fewer_lines: bool) -> bool {
    let extension = extension_of(&change.path);
    let read = |text: &str| match extension {
        "json" => json::from_str::<Value>(text).ok(),
        "yaml" | "yml" => serde_json::to_value(yaml::from_str::<yaml::Value>(text).ok()?).ok(),
        _ => None,
    };
    match read(change.was()).zip(read(change.now())) {
        Some((was, now)) => cases(&now, 0) < cases(&was, 0),
        None => among(TABLES, extension) && has_fewer_lines,
    }
}

/// The items of the outer lists, and the entries that hold more than one value. A field is no case.
fn cases(value: &Value, depth: usize) -> usize {
    let inner = |value| if depth < 3 { cases(value, depth + 1) } else { 0 };
    match value {
        Value::Array(items) => items.iter().map(|it| 1 + if it.is_object() { inner(it) } else { 0 }).sum(),
        Value::Object(entries) => entries.values().map(|it| usize::from(depth == 0) + inner(it)).sum(),
        _ => 0,
    }
}
