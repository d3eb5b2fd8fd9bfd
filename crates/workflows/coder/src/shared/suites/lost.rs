//! Tests that a comparison with the baseline's files would miss: those that stop running though their text is
//! unchanged, and those that the work itself added.

use std::collections::BTreeSet;
use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text, replace_unsynced};
use workhorse_kit::baseline::Baseline;
use workhorse_kit::guard::{Changes, Finding, Kind};
use workhorse_kit::workspace::{NamedRepo, Workspace};

use super::Flagged;
use crate::shared::span::{Span, base_of};

/// In the run's folder: for each story, the work that its checks last ran on.
const CHECKED: &str = "checked";

/// Those of these tests, which passed on the base and no longer run, that the change does not account for.
pub(crate) fn unaccounted(repo: &NamedRepo, span: &Span, lost: &[String]) -> Result<Vec<Flagged>> {
    let (Some(base), Some(work)) = (span.base.get(&repo.name), span.work.get(&repo.name)) else {
        return Ok(Vec::new());
    };
    let report = Changes::between(repo, base, work)?.report();
    let flagged = |name: &String| {
        let detail = "passed before this work, and no longer runs";
        Flagged::new(repo, Finding::new(Kind::NotRun, ".".as_ref(), name, detail))
    };
    Ok(lost.iter().filter(|name| !report.accounts_for(name)).map(flagged).collect())
}

/// What a story's checks have seen so far.
#[derive(Default, Serialize, Deserialize)]
struct Checked {
    /// The work that they last ran on.
    span: Span,
    flaky: BTreeSet<String>,
}

/// Notes that the checks have run on this work, so that its tests are guarded from now on. Gives all that has
/// been flaky during the story.
pub(crate) fn note_checked(at: &Paths, story: &str, span: &Span, flaky: &[String]) -> Result<Vec<String>> {
    let mut checked = last_checked(at, story).filter(|last| last.span.base == span.base).unwrap_or_default();
    checked.span = span.clone();
    checked.flaky.extend(flaky.iter().cloned());
    replace_unsynced(&record(at, story), json::to_string(&checked)?)?;
    Ok(checked.flaky.into_iter().collect())
}

fn last_checked(at: &Paths, story: &str) -> Option<Checked> {
    json::from_str(&read_text(&record(at, story), MIB).ok()?).ok()
}

/// How the story's own tests have been weakened since a check last ran them.
#[node]
pub(crate) fn inspect_new_tests(at: &Paths, baseline: &Baseline, story: &str) -> Result<Vec<Flagged>> {
    let Some(Checked { span: last, .. }) = last_checked(at, story) else { return Ok(Vec::new()) };
    let (repos, mut flagged) = (Workspace::of(at)?.repos()?, Vec::new());
    if last.base != base_of(&repos, baseline, story)? {
        return Ok(flagged);
    }
    let now = Span::draft(&repos, baseline, baseline, story)?;
    for repo in &repos {
        let (Some(was), Some(is)) = (last.work.get(&repo.name), now.work.get(&repo.name)) else { continue };
        // A draft does not move with a run to another machine.
        if was == is || repo.git.resolve(was)?.is_none() {
            continue;
        }
        let changes = Changes::between(repo, was, is)?;
        // The story as a whole has changed the product, so a repair may correct its own expected value.
        for finding in changes.report().given_unseen_changes().findings {
            if matches!(finding.kind, Kind::Deleted | Kind::Marked | Kind::Weakened) {
                let patch = changes.patch(|path| path == finding.path)?;
                flagged.push(Flagged::new(repo, finding).with_output(patch));
            }
        }
    }
    Ok(flagged)
}

fn record(at: &Paths, story: &str) -> PathBuf {
    at.run_dir.join(CHECKED).join(story).with_added_extension("json")
}
