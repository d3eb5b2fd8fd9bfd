//! A story's status, which the workflow alone sets.

use std::fmt;

use workhorse_engine::prelude::*;

use super::story::Story;

/// The one status that means done. Only a proved commit earns it, so it is no [`Status`].
pub(crate) const PASSED: &str = "QA passed";

/// No value carries free text or a path: other readers of the book take a word such as "done"
/// anywhere in a status to mean that the story is finished.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    NotStarted,
    Reviewed,
    ReviewFixesApplied,
    QaFixesApplied,
    Blocked,
    /// QA spent this budget.
    QaGaveUp(Spent),
    DocsBlocked,
}

/// The budget that ended QA, and how much of it was used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Spent {
    ContextRepairs(u32),
    PlanValidations(u32),
    PlanRepairs(u32),
    Fixes(u32),
    /// Passes that did not last until the commit.
    VoidPasses(u32),
    /// The code is someone else's, so its faults were reported and not fixed.
    ReportOnly,
}

impl fmt::Display for Spent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::ContextRepairs(n) => write!(f, "{n} QA-context repair"),
            Self::PlanValidations(n) => write!(f, "{n} QA-plan validation"),
            Self::PlanRepairs(n) => write!(f, "{n} QA-plan repair"),
            Self::Fixes(n) => write!(f, "{n} QA fix"),
            Self::VoidPasses(n) => write!(f, "{n} voided"),
            Self::ReportOnly => write!(f, "1 report-only"),
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::NotStarted => "Not started",
            Self::Reviewed => "Reviewed",
            Self::ReviewFixesApplied => "Review fixes applied",
            Self::QaFixesApplied => "QA fixes applied",
            Self::Blocked => "Blocked",
            Self::QaGaveUp(spent) => {
                return write!(f, "QA give-up after {spent} attempts — needs manual review");
            }
            Self::DocsBlocked => "Docs blocked — needs manual review",
        })
    }
}

#[node]
pub(crate) fn set_status(at: &Paths, story: &Story, status: &Status) -> Result<()> {
    let (book, entry) = story.in_book(at)?;
    book.set_status(&entry, &status.to_string())?;
    Ok(())
}
