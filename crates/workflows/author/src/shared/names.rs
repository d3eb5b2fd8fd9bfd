//! Making names out of text.

/// `text` in lower case with a hyphen for each run of anything but `a-z0-9`; `fallback` if nothing is left.
pub(crate) fn slug(text: &str, fallback: &str) -> String {
    let lower = text.to_lowercase();
    let words: Vec<_> =
        lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { fallback.to_owned() } else { words.join("-") }
}

/// As [`slug`], but it keeps what is not ASCII, unless that makes it too long to name a file.
pub(crate) fn wide_slug(text: &str, fallback: &str) -> String {
    const MOST_BYTES: usize = 190;
    let is_gap =
        |c: char| (c.is_ascii() && !c.is_ascii_alphanumeric()) || c.is_whitespace() || c.is_control();
    let lower = text.to_lowercase();
    let name = lower.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if (1..=MOST_BYTES).contains(&name.len()) { name } else { slug(text, fallback) }
}

pub(crate) fn is_kebab_case(text: &str) -> bool {
    slug(text, "none") == text
}

/// `name`, or the first of `name-2`, `name-3` and so on that is not taken.
pub(crate) fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let (mut candidate, mut number) = (name.to_owned(), 1_usize);
    while is_taken(&candidate) {
        number += 1;
        candidate = format!("{name}-{number}");
    }
    candidate
}

/// Such as `1 story` or `3 stories`.
pub(crate) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
