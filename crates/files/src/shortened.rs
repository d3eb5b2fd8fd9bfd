//! Text of any length, made fit for a message or a prompt.

/// The first `chars` characters of `text`, with `…` after them if it has more.
///
/// ```
/// assert_eq!(["né", "née"].map(|text| workhorse_files::shortened(text, 2)), ["né", "né…"]);
/// ```
pub fn shortened(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
