//! What QA remembers from one attempt at a proof to the next.

use std::collections::BTreeMap;
use std::fmt;

use workhorse_engine::prelude::*;
use workhorse_kit::repair::Attempts;

/// The budget of each of QA's loops. Each counts by itself, so that cheap refusals cannot starve the repairs
/// that rest on evidence.
pub(super) const REPAIRS: u32 = 3;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Trail {
    /// New drafts after the validator refused one.
    pub(super) validations: Attempts,
    /// New drafts after the reviewer refused one.
    pub(super) reviews: Attempts,
    /// New drafts after a run.
    pub(super) replans: Attempts,
    /// What the next draft must fix.
    pub(super) open: Option<String>,
    /// Every refusal by the plan's reviewer, so that no draft brings an old fault back.
    pub(super) refusals: Vec<String>,
    /// The fingerprint of the plan that the reviewer let through.
    pub(super) reviewed: Option<u64>,
    /// The reviewer's findings that no later review has cleared.
    pub(super) unresolved: String,
    /// The last thing that each check had against the story.
    pub(super) diagnostics: BTreeMap<Check, String>,
}

impl Trail {
    pub(super) fn said_by(&self, check: Check) -> &str {
        self.diagnostics.get(&check).map_or("", String::as_str)
    }

    /// Hands a check's findings to the next draft.
    pub(super) fn refuse(&mut self, check: Check, findings: String) {
        self.open = Some(format!("{check}:\n\n{findings}"));
        self.diagnostics.insert(check, findings);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Check {
    Packet,
    Validation,
    Review,
    Assessment,
    Evidence,
    Trial,
    Audit,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Packet => "Mapping the change onto the book",
            Self::Validation => "The plan's validation",
            Self::Review => "The plan's review",
            Self::Assessment => "The assessment of the run",
            Self::Evidence => "The evidence check",
            Self::Trial => "Running the plan with and without the change",
            Self::Audit => "The audit",
        })
    }
}
