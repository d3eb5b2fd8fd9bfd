//! Whether a story says anything of its own. Whether that is right and enough is for its reviewer.

use std::collections::BTreeSet;

use workhorse_kit::book::markdown::{Document, prose, words};
use workhorse_kit::book::{Book, Criterion, Story, StorySection};
use workhorse_kit::findings::Findings;

use crate::shared::backlog::Item;

/// Counted in letters, since not every language has spaces between its words.
const SHORTEST_CONTEXT: usize = 10;
const SHORTEST_CRITERION: usize = 5;

/// Words that would be true of any story.
#[rustfmt::skip]
const STOCK: &[&str] = &[
    "backlog", "complete", "completed", "correct", "correctly", "described", "done", "epic", "expected", "fine",
    "implemented", "intended", "needed", "ok", "properly", "requested", "specified", "successfully", "work",
    "working", "works",
];
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "a", "all", "and", "are", "as", "be", "behaves", "by", "change", "code", "everything", "feature", "in", "is", "it",
    "item", "must", "new", "now", "see", "should", "story", "the", "this", "well",
];
const ABILITY: &[&str] = &["able", "can", "possible", "supported", "supports", "to", "user", "users", "you"];

/// Reports a context or a criterion that says nothing, and criteria that another story has already.
pub(super) fn check_substance(book: &Book, story: &Story, document: &Document, findings: &mut Findings) {
    if !story.unwritten_sections.is_empty() {
        return;
    }
    let name = words(&format!("{} {}", story.slug, story.title));
    if let Some(section) = document.find_section(StorySection::Context.title()) {
        let text = document.text().get(section.heading.end..section.span.end).unwrap_or_default();
        if says_nothing(&prose(text), SHORTEST_CONTEXT, &name) {
            let message = "`## Context` says nothing; say who needs the change, and what happens today";
            findings.add("empty-context", &story.path, message);
        }
    }
    let own = criteria(document);
    for text in own.iter().filter(|text| says_nothing(text, SHORTEST_CRITERION, &name)) {
        let message =
            format!("the criterion \"{text}\" cannot be tested; say what a user does, and then sees");
        findings.add("empty-criterion", &story.path, message);
    }

    let has_them = |other: &Story| {
        other.path != story.path && book.story_document(other).is_ok_and(|it| own.is_subset(&criteria(&it)))
    };
    let twin = book.epics().iter().flat_map(|epic| book.stories(epic)).find(has_them);
    if let Some(twin) = twin.filter(|_| !own.is_empty()) {
        let message =
            format!("`{}` has all of its criteria too; give it some that only its own work meets", twin.slug);
        findings.add("same-criteria", &story.path, message);
    }
}

/// Reports a story with too few criteria for the items that it claims, or with none that says more than an item.
pub(super) fn check_claims(story: &Story, document: &Document, items: &[&Item], findings: &mut Findings) {
    let own = criteria(document);
    let needed = items.iter().filter(|item| !item.is_parent).count();
    if own.is_empty() {
        return;
    }
    if own.len() < needed {
        let message =
            format!("it claims {needed} backlog items; give each a criterion of its own, or another story");
        findings.add("too-few-criteria", &story.path, message);
    }
    if own.iter().all(|text| items.iter().any(|item| echoes(text, item.quote.words()))) {
        let message =
            "its criteria only repeat the backlog; say what a user does, with real values, and then sees";
        findings.add("echoed-item", &story.path, message);
    }
}

/// Whether a criterion says only that the item can be done. An item with real values may be a criterion as it is.
fn echoes(criterion: &str, item: &str) -> bool {
    let (mut said, item) = (words(criterion), words(item));
    said.retain(|word| !item.contains(word) && !FILLERS.contains(&word.as_str()));
    let has_values = criterion.contains(|c: char| c.is_numeric() || "`\"".contains(c));
    !has_values && !said.is_empty() && said.iter().all(|word| ABILITY.contains(&word.as_str()))
}

fn criteria(story: &Document) -> BTreeSet<String> {
    let text = |criterion: &Criterion| {
        criterion.unticked_parts().flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    };
    Criterion::all_in(story).iter().map(|it| text(it).trim_end_matches('.').to_owned()).collect()
}

/// Whether a text is too short, or is a stock phrase with at most the words of the story's `name` put in.
fn says_nothing(text: &str, shortest: usize, name: &[String]) -> bool {
    let mut said = words(text);
    if said.concat().chars().count() < shortest {
        return true;
    }
    said.retain(|word| !name.contains(word) && !FILLERS.contains(&word.as_str()));
    !said.is_empty() && said.iter().all(|word| STOCK.contains(&word.as_str()))
}

#[cfg(test)]
mod tests {
    use super::{SHORTEST_CRITERION, echoes, says_nothing};

    #[test]
    fn an_item_said_again_is_an_echo_unless_it_can_be_tested_as_it_is() {
        assert!(echoes("The user is able to count words", "Count words"));
        assert!(!echoes("The Save button is blue", "The Save button is blue"));
        assert!(!echoes("Users can pass `-v`", "Pass `-v`"));
        assert!(!echoes("A user can count words in an empty file", "Count words"));
    }

    #[test]
    fn a_stock_phrase_says_nothing_and_a_short_outcome_does() {
        let is_empty = |text| says_nothing(text, SHORTEST_CRITERION, &["export".into(), "csv".into()]);
        for text in ["x", "It works.", "Export CSV works as expected", "The feature is implemented correctly"]
        {
            assert!(is_empty(text), "{text}");
        }
        for text in [
            "Exits 0.",
            "CSV is required.",
            "Export works offline.",
            "The journey still works from end to end",
            "空欄なら零を表示",
        ] {
            assert!(!is_empty(text), "{text}");
        }
    }
}
