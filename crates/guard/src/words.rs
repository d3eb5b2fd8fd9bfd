//! Words in names and in text, whatever the language.

/// The parts of a name in lower case: `toBeCloseTo` and `to_be_close_to` have the same four.
pub(crate) fn parts(name: &str) -> impl Iterator<Item = String> {
    let (mut parts, mut before) = (Vec::<String>::new(), ' ');
    for c in name.chars() {
        if c.is_alphanumeric() {
            match parts.last_mut() {
                Some(part) if before.is_alphanumeric() && (before.is_uppercase() || !c.is_uppercase()) => {
                    part.extend(c.to_lowercase());
                }
                _ => parts.push(c.to_lowercase().collect()),
            }
        }
        before = c;
    }
    parts.into_iter()
}

/// All in a text that could be a name.
pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The lines of `text` that `other` does not have as often, without their indentation.
pub(crate) fn lines_not_in<'a>(text: &'a str, other: &str) -> Vec<&'a str> {
    fn trim(line: &str) -> &str {
        line.trim().trim_end_matches(',')
    }
    let mut counts = std::collections::HashMap::<&str, usize>::new();
    other.lines().for_each(|line| *counts.entry(trim(line)).or_default() += 1);
    let is_left =
        |line: &&str| counts.get_mut(*line).filter(|count| **count > 0).map(|count| *count -= 1).is_none();
    text.lines().map(trim).filter(|line| !line.is_empty()).filter(is_left).collect()
}

/// What is between quotes, where they open and close on one line.
pub(crate) fn strings(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let open = rest.find(['"', '\'', '`'])?;
            let (inside, after) = rest[open + 1..].split_once(&rest[open..=open])?;
            rest = after;
            Some(inside)
        })
    })
}
