//! The `path` and `path::symbol` references of a `code:` field.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

/// A reference to source code. It displays as it is written.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CodeRef {
    /// The file, from the root.
    pub path: String,
    /// What follows `::`.
    pub symbol: Option<String>,
}

impl CodeRef {
    /// The distinct references in the values of a field such as `code:` or `verify:`.
    ///
    /// A value that opens with a code span gives its leading spans, and the rest is commentary. Any other
    /// is split at commas. A word for "nothing", such as `none`, is no reference.
    pub fn all_in(values: &[String]) -> Vec<Self> {
        let written = values.iter().flat_map(|value| match leading_spans(value) {
            spans if spans.is_empty() => value.split(',').collect(),
            spans => spans,
        });
        let written = written.map(|one| one.trim_matches(|c: char| c == '`' || c.is_whitespace()));
        let distinct: IndexSet<_> = written.filter(|one| !super::is_none(one)).collect();
        distinct.into_iter().map(Self::parse).collect()
    }

    /// Splits one reference at its first `::`.
    pub fn parse(reference: &str) -> Self {
        let (path, symbol) = reference.split_once("::").unwrap_or((reference, ""));
        Self { path: path.to_owned(), symbol: Some(symbol.to_owned()).filter(|symbol| !symbol.is_empty()) }
    }
}

impl std::fmt::Display for CodeRef {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.path)?;
        self.symbol.iter().try_for_each(|symbol| write!(f, "::{symbol}"))
    }
}

fn leading_spans(mut value: &str) -> Vec<&str> {
    let mut spans = Vec::new();
    while value.starts_with('`') {
        let (ticks, inside) = value.split_at(value.len() - value.trim_start_matches('`').len());
        let Some((span, rest)) = inside.split_once(ticks) else { break };
        spans.push(span);
        value = rest.trim_start_matches(|c: char| c == ',' || c.is_whitespace());
    }
    spans
}
