//! Where coder finds the book, and the names of the files that it adds to it.

use workhorse_engine::{Paths, Result};
use workhorse_kit::book::{self, Book};

/// The gate file, in a story's folder.
pub(crate) const GATE_FILE: &str = "context.md";
/// The plan, in a story's spec folder.
pub(crate) const PLAN_FILE: &str = "plan.md";
/// The operator's note, in a story's spec folder.
pub(crate) const FEEDBACK_FILE: &str = "feedback.md";

/// The book under the run's docs root.
pub(crate) fn book(at: &Paths) -> Result<Book> {
    Ok(Book::at(book::paths::of(at)?)?)
}
