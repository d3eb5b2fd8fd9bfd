//! The ways in which people say that something in a backlog needs no more work.

use workhorse_kit::book::markdown::words;

use super::quote::Parts;

#[rustfmt::skip]
const FINISHED: [&str; 22] = [
    "done", "complete", "completed", "finished", "shipped", "released", "delivered", "implemented", "fixed",
    "resolved", "closed", "archive", "archived", "cancelled", "canceled", "dropped", "rejected", "won t do",
    "won t fix", "wontfix", "out of scope", "non goals",
];
/// Words that a heading may have beside one of those, as in `Recently completed items`.
const FILLERS: [&str; 11] =
    ["already", "recently", "items", "tasks", "features", "work", "bugs", "issues", "in", "for", "reference"];
const TICKS: [char; 4] = ['✅', '✔', '✓', '☑'];

/// Whether a heading, or a status, is one such word. `Completed orders page` is not.
pub(super) fn is_finished_title(title: &str) -> bool {
    let mut words = words(title.split(['(', '—']).next().unwrap_or_default());
    words.retain(|word| !FILLERS.contains(&word.as_str()) && !word.contains(char::is_numeric));
    FINISHED.contains(&words.join(" ").as_str())
}

/// Whether an item is ticked, struck out, or labelled as finished.
pub(super) fn is_finished(item: &str) -> bool {
    let Parts { ticked, id, text, .. } = Parts::of(item);
    let text = text.trim_matches(['*', ' ', '\u{fe0f}']);
    // `~~CSV~~ PDF export` is work, of which one word was corrected.
    let struck = text.strip_prefix("~~").and_then(|text| text.split_once("~~")).is_some_and(|(_, rest)| {
        !rest.trim_start().starts_with(char::is_alphanumeric)
            || words(rest).first().is_some_and(|it| is_label(it))
    });
    // `Archive: keep old orders` names a part of the product, and `DONE: …` does not.
    let leads = text
        .split_once(':')
        .map(|(label, _)| label)
        .filter(|it| *it == it.to_uppercase() || words(it) == ["done"]);
    let trails = text.strip_suffix([')', ']']).and_then(|text| text.rsplit_once(['(', '[']));
    let trails = trails.or_else(|| text.rsplit_once(" - ")).or_else(|| text.rsplit_once(" — "));
    ticked
        || struck
        || text.starts_with(TICKS)
        || text.ends_with(TICKS)
        || [id, leads, trails.map(|(_, label)| label)].into_iter().flatten().any(is_label)
}

fn is_label(text: &str) -> bool {
    let label = words(text).join(" ");
    label != "archive" && FINISHED.contains(&label.as_str())
}
