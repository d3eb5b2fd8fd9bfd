//! Suggestions for a mistyped name.

/// The name that `typed` is likeliest to be a slip for, if any is close. Unlike `workhorse_files::nearly`, it
/// takes a name cut short, such as `daily_budget`, and gives back an exact one, which may be in the wrong table.
pub(crate) fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = names.into_iter().map(|name| (strsim::jaro(typed, name), name));
    scored.filter(|(score, _)| *score > 0.85).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}
