//! The test guard: whether a change has weakened the tests, or the commands that run them.
//!
//! [`compare`] is pure, and sees only the files that changed. [`Changes`] gathers those from a repository.

mod changes;

use std::collections::BTreeMap;
use std::path::Path;

pub use workhorse_guard::{
    Change, Expectation, Finding, Kind, Report, changed_command, requested_documents, requested_use,
};

pub use self::changes::{Changes, take_baseline};
use crate::workspace::Settings;

/// Compares the files before and after. `checks` are the baseline's lint and test commands, whose Make
/// targets and scripts are watched whatever they are called.
pub fn compare(changes: &[Change], checks: &[String]) -> Report {
    let mut report = workhorse_guard::compare(changes, checks);
    report.findings.extend(changes.iter().filter(|it| it.path.ends_with(Settings::FILE)).flat_map(declared));
    report.findings.sort();
    report
}

/// Whether a file of this name can bear on [`compare`].
pub fn is_watched(path: &Path) -> bool {
    workhorse_guard::is_watched(path) || path.ends_with(Settings::FILE)
}

/// The commands of an `agents.yml` that no longer do all that they did.
fn declared(Change { path, old, new }: &Change) -> Vec<Finding> {
    let [was, now] = [old, new].map(|text| text.as_deref().and_then(Settings::parse).unwrap_or_default());
    let now: BTreeMap<_, _> = now.commands().collect();
    let changed =
        |(name, was): (String, &str)| changed_command(path, &name, was, now.get(&name).unwrap_or(&""));
    was.commands().filter_map(changed).collect()
}
