//! Values in messages and commands.

use std::fmt::Display;

/// How many entries a message shows before it only counts the rest.
const SHOWN: usize = 20;

/// One indented line per entry, each preceded by a line break.
pub(crate) fn listed(entries: &[impl Display]) -> String {
    let shown = entries.iter().take(SHOWN).map(|entry| format!("\n  {entry}"));
    let rest = (entries.len() > SHOWN).then(|| format!("\n  and {} more", entries.len() - SHOWN));
    shown.chain(rest).collect()
}

/// One word of a shell command.
pub(crate) fn quoted(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./,".contains(c)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
