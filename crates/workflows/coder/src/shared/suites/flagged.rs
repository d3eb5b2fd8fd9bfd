//! A finding of the test guard, placed in the workspace.

use std::fmt;

use workhorse_engine::prelude::*;
use workhorse_kit::guard::Finding;
use workhorse_kit::workspace::NamedRepo;

/// A finding, and the repository that has it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Flagged {
    pub(crate) repo: String,
    pub(crate) finding: Finding,
    /// What a command printed, or a patch that the baseline cannot show.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) output: String,
}

impl Flagged {
    pub(crate) fn new(repo: &NamedRepo, finding: Finding) -> Self {
        Self { repo: repo.name.clone(), finding, output: String::new() }
    }

    /// Whether both are about one test.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (&self.repo, &self.finding.path, &self.finding.subject)
            == (&other.repo, &other.finding.path, &other.finding.subject)
    }

    pub(crate) fn with_output(self, output: String) -> Self {
        Self { output, ..self }
    }
}

impl fmt::Display for Flagged {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, {}", self.repo, self.finding)
    }
}
