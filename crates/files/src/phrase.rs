//! Text and lists of any length, made fit for a message or a prompt.

use std::fmt::Display;

/// The first `chars` characters of `text`, with `…` after them if it has more.
pub fn shortened(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The words of `text`, with one space between each two.
pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first `most` items, and then `and 3 more` if there are more.
pub fn first_few(items: impl IntoIterator<Item: Display>, most: usize) -> Vec<String> {
    let mut items = items.into_iter();
    let mut shown: Vec<_> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    shown.extend(Some(items.count()).filter(|more| *more > 0).map(|more| format!("and {more} more")));
    shown
}

/// The [first few](first_few) names, each in backticks, with commas between.
pub fn some_listed(names: impl IntoIterator<Item: Display>, most: usize) -> String {
    first_few(names.into_iter().map(|name| format!("`{name}`")), most).join(", ")
}

/// All the names, each in backticks, with commas between.
pub fn listed(names: impl IntoIterator<Item: Display>) -> String {
    some_listed(names, usize::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_too_long_is_cut_and_says_so() {
        assert_eq!(["né", "née"].map(|text| shortened(text, 2)), ["né", "né…"]);
        assert_eq!([3, 1].map(|most| some_listed(1..=3, most)), ["`1`, `2`, `3`", "`1`, and 2 more"]);
    }
}
