//! Which citations come with words about the code. This tells a description from a bare list, not a true one from a false.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::graph::{CodeRef, Graph, Node};
use crate::markdown::{Document, words};

/// Fields that point somewhere or repeat the source, and so say nothing.
const SILENT_FIELDS: [&str; 6] = ["code", "verify", "sig", "vet", "screenshot", "openapi"];
const FILLERS: [&str; 14] =
    ["none", "todo", "tbd", "see", "source", "code", "the", "a", "an", "of", "it", "this", "is", "md"];
/// A node needs this many different words of its own for one citation, and one more for each further citation.
const FEWEST_WORDS: usize = 3;
/// A node that cites more than this must also name each.
const FEW: usize = 3;
/// The same words on more nodes than this are a form letter.
const MOST_ALIKE: usize = 5;

/// The references that one of these nodes explains.
pub(super) fn explained(graph: &Graph, nodes: &[&Node]) -> HashSet<String> {
    let mut described = Vec::new();
    let mut alike = HashMap::<BTreeSet<String>, usize>::new();
    for node in nodes {
        let (cited, Some(page)) = (node.code_refs(), graph.page(&node.path)) else { continue };
        if cited.is_empty() {
            continue;
        }
        let (headings, body) = text_of(&page.document, node);
        let names: HashSet<_> = cited.iter().flat_map(|code| words(&code.to_string())).collect();
        let mut own: BTreeSet<_> = words(&body).into_iter().collect();
        own.retain(|word| !names.contains(word) && !FILLERS.contains(&word.as_str()));
        if own.len() + 1 >= FEWEST_WORDS + cited.len() {
            *alike.entry(own.clone()).or_default() += 1;
            described.push((cited, own, format!("{headings} {body}").to_lowercase()));
        }
    }
    let mut explained = HashSet::new();
    for (cited, _, text) in described.iter().filter(|(_, own, _)| alike[own] <= MOST_ALIKE) {
        let is_named = |code: &&CodeRef| {
            let name = code.symbol.as_deref().and_then(|symbol| crate::symbols::identifiers(symbol).last());
            cited.len() <= FEW || name.is_none_or(|name| text.contains(&name.to_lowercase()))
        };
        explained.extend(cited.iter().filter(is_named).map(ToString::to_string));
    }
    explained
}

/// The headings of a node and of those inside it, and what they say under them. No field's label counts.
fn text_of(document: &Document, node: &Node) -> (String, String) {
    let inside = |line: usize| (node.line..=node.last_line).contains(&line);
    let sections =
        document.walk_sections().filter(|section| inside(section.line.max(1)) || node.anchor.is_empty());
    let (mut headings, mut body) = (String::new(), String::new());
    for section in sections {
        headings.extend([&section.title, " "]);
        let mut at = section.heading.end.max(section.span.start);
        for bullet in &section.bullets {
            let Some((label, value)) = bullet.labelled().filter(|(label, _)| !label.contains(' ')) else {
                continue;
            };
            body.extend([document.text().get(at..bullet.span.start).unwrap_or_default(), " "]);
            at = bullet.span.end;
            if !SILENT_FIELDS.contains(&label.as_str()) {
                let nested = bullet.descendants().map(|child| child.text.as_str());
                body.extend([value].into_iter().chain(nested).flat_map(|text| [text, " "]));
                headings.extend([&label, " "]);
            }
        }
        body.extend([document.text().get(at..section.own_span().end).unwrap_or_default(), " "]);
    }
    (headings, body)
}
