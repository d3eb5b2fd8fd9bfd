//! What gets recorded about a gate, and about the whole program.

use std::fmt;
use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;

use super::{Grade, Program};

/// What a record says. Its text is the word that the documents use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum Outcome {
    Pass,
    Killed,
    FailMaxReworks,
    FailBlocked,
    GoalReached,
    GoalBanked,
    GoalImpossible,
    HaltedLeadReviewBudget,
    HaltedExtensionBudget,
}

impl Outcome {
    /// For a commit's subject, after the gate's id if it is a gate's.
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::Pass => "passed",
            Self::Killed => "was killed",
            Self::FailMaxReworks | Self::FailBlocked => "failed",
            Self::GoalReached => "goal reached",
            Self::GoalBanked => "result banked",
            Self::GoalImpossible => "goal found impossible",
            Self::HaltedLeadReviewBudget => "lead reviews spent",
            Self::HaltedExtensionBudget => "extensions spent",
        }
    }

    /// How the gate's row shows it. `None` for an outcome of the program.
    pub(crate) fn grade(self) -> Option<Grade> {
        match self {
            Self::Pass => Some(Grade::Pass),
            Self::Killed => Some(Grade::Killed),
            Self::FailMaxReworks | Self::FailBlocked => Some(Grade::Fail),
            Self::GoalReached
            | Self::GoalBanked
            | Self::GoalImpossible
            | Self::HaltedLeadReviewBudget
            | Self::HaltedExtensionBudget => None,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// How a program concluded. A sound negative is a result, so each of these is a success.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum GoalStatus {
    Reached,
    Banked,
    Impossible,
}

impl GoalStatus {
    pub(crate) const ALL: [Self; 3] = [Self::Reached, Self::Banked, Self::Impossible];

    pub(crate) fn outcome(self) -> Outcome {
        match self {
            Self::Reached => Outcome::GoalReached,
            Self::Banked => Outcome::GoalBanked,
            Self::Impossible => Outcome::GoalImpossible,
        }
    }
}

/// The run's result.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Conclusion {
    verdict: GoalStatus,
    evidence: String,
    program: String,
    progress_path: PathBuf,
    /// `None` outside git.
    branch: Option<String>,
}

impl Conclusion {
    pub(crate) fn new(
        verdict: GoalStatus,
        evidence: String,
        program: &Program,
        branch: Option<&str>,
    ) -> Self {
        let checkout = if program.repo_dir.is_absolute() { &program.repo_dir } else { Path::new("") };
        Self {
            verdict,
            evidence,
            program: program.program_dir.clone(),
            progress_path: checkout.join(&program.progress_path),
            branch: branch.map(Into::into),
        }
    }
}

impl fmt::Display for Conclusion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let how = match self.verdict {
            GoalStatus::Reached => "reached its goal",
            GoalStatus::Banked => "fell short of its goal, and banked a result worth keeping",
            GoalStatus::Impossible => "found that its goal cannot be reached",
        };
        writeln!(f, "The program `{}` {how}.", self.program)?;
        if !self.evidence.trim().is_empty() {
            writeln!(f, "{}", self.evidence.trim())?;
        }
        write!(f, "The verdict is at the top of `{}`", self.progress_path.display())?;
        if let Some(branch) = &self.branch {
            write!(f, "; review and merge the branch `{branch}`")?;
        }
        write!(f, ". To take the program further, run it with --param reauthorize=true.")
    }
}
