//! A story's acceptance criteria.

use std::collections::HashSet;
use std::path::Path;

use ostler::Book;
use ostler::markdown::{Bullet, Section, one_line};

use super::{BuildError, Criterion, behavioral};
use crate::text::pattern;

/// The acceptance criteria of the story in this file, as a packet lists them.
pub fn read(book: &Book, story: &Path) -> Result<Vec<Criterion>, BuildError> {
    let document = book.document(story).map_err(|error| BuildError::Story(error.to_string()))?;
    let document = document.ok_or_else(|| BuildError::Story(format!("there is no `{}`", story.display())))?;
    let sections = document.find_section("Acceptance Criteria").into_iter().flat_map(Section::walk);
    let bullets: Vec<_> = sections.flat_map(|section| &section.bullets).collect();

    let own_number = |bullet: &Bullet| {
        let labelled =
            pattern!(r"(?i)^(?:\[[ x]\]\s*)?[*_]*(?:AC[ -]?(\d+)\b|(\d+)[.):]\s)").captures(&bullet.text);
        let found = labelled
            .or_else(|| pattern!(r"^\s*(\d+)[.)]").captures(&document.text()[bullet.span.clone()]))?;
        found.iter().skip(1).flatten().next()?.as_str().parse::<usize>().ok()
    };
    let mut numbers: Vec<_> =
        (1..).zip(&bullets).map(|(position, bullet)| own_number(bullet).unwrap_or(position)).collect();
    // A list numbered `1.` throughout, or starting over under each heading, must not merge its criteria.
    if numbers.iter().collect::<HashSet<_>>().len() < numbers.len() {
        numbers = (1..=bullets.len()).collect();
    }

    let criterion = |(n, bullet): (usize, &Bullet)| {
        let parts: Vec<_> =
            [bullet].into_iter().chain(bullet.descendants()).map(|part| one_line(&part.text)).collect();
        Criterion { id: format!("ac:{n}"), requirement: parts.join(" — "), kind: behavioral() }
    };
    Ok(numbers.into_iter().zip(bullets).map(criterion).collect())
}
