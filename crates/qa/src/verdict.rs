//! The four outcomes that every check in this crate reports.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How a run, a scenario or a check ended. The order is from best to worst, so `max` picks the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Everything asked for was shown.
    Passed,
    /// The product, or an assertion about it, is wrong.
    Failed,
    /// The environment could not run it.
    Blocked,
    /// The plan, the QA context or the proof is malformed.
    Invalid,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Blocked => "blocked",
            Self::Invalid => "invalid",
        })
    }
}

/// The result of checking a file: `passed` with no problems, or `invalid` with all of them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Validation {
    /// `Passed` or `Invalid`.
    pub status: Verdict,
    /// Each says where it is and what to do about it.
    pub problems: Vec<String>,
}

impl Validation {
    /// Whether nothing was wrong.
    pub fn passed(&self) -> bool {
        self.status == Verdict::Passed
    }
}

impl From<Vec<String>> for Validation {
    fn from(problems: Vec<String>) -> Self {
        Self { status: if problems.is_empty() { Verdict::Passed } else { Verdict::Invalid }, problems }
    }
}
