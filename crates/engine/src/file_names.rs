//! Names as parts of a path in the run directory.

/// Text as one safe path component.
pub(crate) fn file_name(text: &str) -> String {
    text.chars()
        .take(100)
        .map(|c| if c.is_ascii_alphanumeric() || "-_".contains(c) { c } else { '_' })
        .collect()
}

/// The folder of a node, or of a prompt such as `surveyor/plan-units`.
pub(crate) fn folder_of(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}
