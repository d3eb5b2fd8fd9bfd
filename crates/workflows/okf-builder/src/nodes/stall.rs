//! Repairs that go in circles, and the faults that may then be accepted.

use std::collections::BTreeSet;

use workhorse_engine::prelude::*;
use workhorse_kit::book::Waiver;
use workhorse_kit::book::doctor::{Code, Finding};

use crate::shared::doctor::{Faults, latest_findings};
use crate::shared::paths::{List, Scope, open_book};

const BACKLOG_SECTION: &str = "Accessibility — waived defects to fix in code";

/// Tells repair rounds that get somewhere from those that go in circles.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Stall {
    seen: BTreeSet<String>,
    rounds: u32,
}

impl Stall {
    /// How many rounds in a row, this one included, have found nothing but what an earlier one did.
    pub(crate) fn note(&mut self, faults: Faults) -> u32 {
        self.rounds = if self.seen.insert(faults.fingerprint) { 0 } else { self.rounds + 1 };
        self.rounds
    }
}

/// Accepts the faults that only a change to the source can fix, each with a backlog item for that
/// change. If any other fault stands, nothing is accepted and those others are returned.
#[node]
pub(crate) fn waive_defects(at: &Paths, scope: &Scope, recheck_command: &str) -> Result<Vec<String>> {
    let findings = latest_findings(at, scope, List::Build)?;
    let remaining = findings.iter().filter(|finding| source_fix(finding.code).is_none());
    let remaining: Vec<_> = remaining.map(Finding::to_string).collect();
    if !remaining.is_empty() {
        return Ok(remaining);
    }

    let book = open_book(at)?;
    let waivers = book.paths().relative(book.paths().doctor_waivers());
    for Finding { code, reference, message, .. } in findings {
        let title = format!("BUG(a11y/{code}): {reference} —");
        let backlog = if let Some(item) =
            book.backlog()?.into_iter().find(|item| item.text.starts_with(&title))
        {
            item.id
        } else {
            let (id, fix) = (book.allocate_id()?, source_fix(code).unwrap_or_default());
            let text = format!(
                "{title} {message}. In the source, {fix}. Then update the page, remove this item's waiver from \
                 `{waivers}` and run `{recheck_command}`."
            );
            book.backlog_add(&id, &text, Some(BACKLOG_SECTION))?;
            id
        };
        let reason = "only a change to the source can fix it".to_owned();
        book.add_waiver(&Waiver { code: code.to_string(), reference, reason, backlog })?;
    }
    Ok(Vec::new())
}

fn source_fix(code: Code) -> Option<&'static str> {
    match code {
        Code::AmbiguousLocator => Some("give the control an accessible name that no other on its screen has"),
        Code::UnnamedInteractive => Some("give the control an accessible name"),
        _ => None,
    }
}
