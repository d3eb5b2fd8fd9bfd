//! Telling a slip of the keyboard from a name that belongs to somebody else.

/// The one of `known` that `typed` was probably meant to be. `None` if it is one of them, or like none.
///
/// Letter case, `_`, `-` and spaces are no difference. Beyond those, a name of four letters or more may be
/// off by one letter, and one of eight or more by two. Two letters that are swapped count as one.
///
/// ```
/// use workhorse_files::nearly;
///
/// assert_eq!(nearly("doc_roots", ["name", "docRoots"]), Some("docRoots"));
/// assert_eq!(nearly("tests", ["lint", "test"]), Some("test"));
/// assert_eq!(nearly("test", ["test", "tests"]), None);
/// assert_eq!(nearly("owner", ["lint", "test"]), None);
/// ```
pub fn nearly<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-', ' ', '\u{a0}'], "");
    let wanted = plain(typed);
    let near = known.into_iter().filter_map(|name| {
        let own = plain(name);
        let allowed = (own.chars().count() / 4).min(2);
        if own.chars().count().abs_diff(wanted.chars().count()) > allowed {
            return None;
        }
        let distance = strsim::osa_distance(&wanted, &own);
        (distance <= allowed).then_some((name != typed, distance, name))
    });
    near.min().and_then(|(differs, _, name)| differs.then_some(name))
}
