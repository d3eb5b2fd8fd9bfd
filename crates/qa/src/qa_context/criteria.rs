//! A story's acceptance criteria.

use std::path::Path;

use ostler::Book;

use super::{BuildError, Criterion, behavioral};

/// The acceptance criteria of the story in this file, as a QA context lists them.
pub fn read(book: &Book, story: &Path) -> Result<Vec<Criterion>, BuildError> {
    let document = book.document(story).map_err(|error| BuildError::Story(error.to_string()))?;
    let document = document.ok_or_else(|| BuildError::Story(format!("there is no `{}`", story.display())))?;
    let criterion = |it: ostler::Criterion| Criterion {
        id: format!("ac:{}", it.number),
        requirement: it.text(),
        kind: behavioral(),
        is_unlisted: !it.is_listed,
    };
    Ok(ostler::Criterion::all_in(&document).into_iter().map(criterion).collect())
}
