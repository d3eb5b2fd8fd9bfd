//! What a book says, beside the code that it says it of. Only a reader can tell whether it is true.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::Code;
use crate::graph::Graph;

/// Fields that lead to a browser's evidence, and say nothing of the code.
const EVIDENCE: [&str; 2] = ["- vet:", "- screenshot:"];

/// What a book says about one piece of code, or what one page says without citing any.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Claim {
    /// The reference, or the path of the page that cites none.
    pub code: String,
    /// The pages that it is on, from the root.
    pub pages: BTreeSet<String>,
    /// The Markdown of the nodes that cite it.
    pub said: String,
    /// The symbol's lines, or the file's if it is no declaration. Empty if no code is cited.
    pub source: Vec<String>,
    /// The digest of that code.
    pub digest: String,
}

impl Claim {
    /// All that the pages of `surface` say, page by page. An empty `surface` means every page.
    pub fn all(now: &mut Code, graph: &Graph, surface: &str) -> Vec<Self> {
        let mut claims = BTreeMap::<String, Self>::new();
        for page in graph.pages().iter().filter(|page| surface.is_empty() || page.surface == surface) {
            let mut lines: Vec<_> = page.document.body_lines().collect();
            lines.retain(|(_, line)| !EVIDENCE.iter().any(|field| line.starts_with(field)));
            let mut cited = Vec::<RangeInclusive<usize>>::new();
            let text = |is_its: &dyn Fn(&usize) -> bool| -> String {
                lines
                    .iter()
                    .filter(|(number, _)| is_its(number))
                    .flat_map(|(_, line)| [*line, "\n"])
                    .collect()
            };
            for node in graph.nodes_on(&page.path) {
                let span = if node.anchor.is_empty() { 0..=usize::MAX } else { node.line..=node.last_line };
                for code in node.code_refs() {
                    let (Some(source), symbol) = (now.source(&code.path), code.symbol.as_deref()) else {
                        continue;
                    };
                    let claim = claims.entry(code.to_string()).or_insert_with(|| Self {
                        code: code.to_string(),
                        source: source.lines_of(symbol),
                        digest: source.digest(symbol),
                        ..Self::default()
                    });
                    claim.pages.insert(page.path.clone());
                    claim.said += &text(&|number| span.contains(number));
                    cited.push(span.clone());
                }
            }
            let said = text(&|number| !cited.iter().any(|span| span.contains(number)));
            if said.lines().any(|line| !line.trim().is_empty() && !line.starts_with('#')) {
                let (code, pages) = (page.path.clone(), [page.path.clone()].into());
                claims.insert(page.path.clone(), Self { code, pages, said, ..Self::default() });
            }
        }
        let mut claims: Vec<_> = claims.into_values().collect();
        claims.sort_by(|one, other| (&one.pages, &one.said).cmp(&(&other.pages, &other.said)));
        claims
    }
}
