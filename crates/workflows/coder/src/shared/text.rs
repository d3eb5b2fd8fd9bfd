//! Findings, put into words.

use std::fmt;

/// Lines as a Markdown list.
pub(crate) fn bullets(lines: impl IntoIterator<Item: fmt::Display>) -> String {
    let bullets = lines.into_iter().map(|line| format!("- {}", line.to_string().replace('\n', "\n  ")));
    bullets.collect::<Vec<_>>().join("\n")
}
