//! Values in messages.

use std::fmt::Display;

/// How many entries a message shows before it only counts the rest.
const SHOWN: usize = 20;

/// One indented line per entry, each preceded by a line break.
pub(crate) fn listed(entries: &[impl Display]) -> String {
    let shown = entries.iter().take(SHOWN).map(|entry| format!("\n  {entry}"));
    let rest = (entries.len() > SHOWN).then(|| format!("\n  and {} more", entries.len() - SHOWN));
    shown.chain(rest).collect()
}
