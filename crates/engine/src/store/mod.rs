//! Everything that a run keeps on disk.

/// Text as one safe path component.
pub(crate) fn file_name(text: &str) -> String {
    text.chars()
        .take(100)
        .map(|c| if c.is_ascii_alphanumeric() || "-_".contains(c) { c } else { '_' })
        .collect()
}
