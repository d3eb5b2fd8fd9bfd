//! Link targets.

use std::borrow::Cow;

/// A link's target, split at `#` and percent-decoded.
pub(crate) struct Target<'a> {
    pub(crate) path: Cow<'a, str>,
    pub(crate) anchor: Cow<'a, str>,
}

impl<'a> Target<'a> {
    pub(crate) fn of(href: &'a str) -> Self {
        let (path, anchor) = href.split_once('#').unwrap_or((href, ""));
        let decode =
            |part| percent_encoding::percent_decode_str(part).decode_utf8().unwrap_or(Cow::Borrowed(part));
        Self { path: decode(path), anchor: decode(anchor) }
    }
}

/// Whether a target is an address such as `ssh://host/repo` or `mailto:me`, and so names no file.
pub(crate) fn has_scheme(href: &str) -> bool {
    href.contains("://") || href.starts_with("mailto:") || href.starts_with("tel:")
}

/// The id of a page, or with an anchor of one of its sections.
pub(crate) fn node_id(path: &str, anchor: &str) -> String {
    if anchor.is_empty() { path.to_owned() } else { [path, "#", anchor].concat() }
}
