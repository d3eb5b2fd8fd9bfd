//! How QA ends.

use std::fmt;
use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::qa::evidence::Seal;

use crate::shared::status::Spent;
use crate::shared::trial::Trial;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(crate) enum QaEnd {
    Passed {
        notes: String,
        /// The folder that holds the evidence.
        evidence: PathBuf,
        #[serde(default)]
        pass: Pass,
    },
    Exhausted {
        spent: Spent,
        /// What last stood in the way.
        notes: String,
        /// The file that says more.
        record: PathBuf,
    },
    Replan {
        operator_notes: String,
    },
    /// The story has new criteria to build.
    Rescope {
        /// How often that has now happened.
        triage_scope: u32,
    },
}

impl fmt::Display for QaEnd {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Passed { notes, evidence, .. } => {
                write!(f, "{notes}\nThe evidence is in {}. Nothing is committed.", evidence.display())
            }
            Self::Exhausted { spent: Spent::ReportOnly, notes, record } => {
                write!(f, "{notes}\nThis is reported, not fixed. The report is {}", record.display())
            }
            Self::Exhausted { spent, notes, record } => {
                write!(f, "QA gave up after {spent} attempts.\n{notes}\nNext: read {}", record.display())
            }
            Self::Replan { operator_notes } => write!(f, "The epic must be planned again: {operator_notes}"),
            Self::Rescope { .. } => {
                write!(f, "QA added criteria to the story. Next: run the `dev` flow on it.")
            }
        }
    }
}

/// A run that passed, as the journal keeps it out of every agent's reach.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pass {
    pub(crate) seal: Option<Seal>,
    /// What the auditor was shown of the plan without the change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) trial: Option<Box<Trial>>,
    /// The auditor has confirmed that the story itself asks for what that trial could not show.
    #[serde(default)]
    pub(crate) is_confirmed: bool,
}
