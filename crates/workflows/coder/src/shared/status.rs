//! A story's status, which the workflow alone sets.

use std::fmt;

use workhorse_engine::prelude::*;

use super::story::Story;

/// No value carries free text or a path: other readers of the book take a word such as "done"
/// anywhere in a status to mean that the story is finished.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    NotStarted,
    Reviewed,
    ReviewFixesApplied,
    Blocked,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::NotStarted => "Not started",
            Self::Reviewed => "Reviewed",
            Self::ReviewFixesApplied => "Review fixes applied",
            Self::Blocked => "Blocked",
        })
    }
}

#[node]
pub(crate) fn set_status(at: &Paths, story: &Story, status: &Status) -> Result<()> {
    let (book, entry) = story.in_book(at)?;
    book.set_status(&entry, &status.to_string())?;
    Ok(())
}
