//! What QA remembers from one attempt at a proof to the next.

use std::collections::BTreeMap;
use std::fmt;

use workhorse_engine::prelude::*;

/// A repair loop's count. Each loop has its own, so that cheap refusals cannot starve the repairs that
/// rest on evidence.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Budget<const LAPS: u32>(pub(super) u32);

impl<const LAPS: u32> Budget<LAPS> {
    pub(super) fn is_spent(self) -> bool {
        self.0 >= LAPS
    }

    /// Takes a lap, if one is left.
    pub(super) fn take(&mut self) -> bool {
        let left = !self.is_spent();
        self.0 += u32::from(left);
        left
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Trail {
    /// New drafts after the validator refused one.
    pub(super) validations: Budget<3>,
    /// New drafts after the reviewer refused one.
    pub(super) reviews: Budget<3>,
    /// New drafts after a run.
    pub(super) replans: Budget<3>,
    /// What the next draft must mend.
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
    Audit,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Packet => "Mapping the change onto the book",
            Self::Validation => "The plan's validation",
            Self::Review => "The plan's review",
            Self::Assessment => "The assessment of the run",
            Self::Evidence => "The evidence gate",
            Self::Audit => "The audit",
        })
    }
}
