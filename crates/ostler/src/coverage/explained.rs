//! Which citations come with words about the code. This tells a description from a bare list, not a true one from a false.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::graph::{CodeRef, Graph, Node};
use crate::markdown::{Document, prose, words};

/// Fields that point somewhere or repeat the source, and so say nothing.
const SILENT_FIELDS: [&str; 6] = ["code", "verify", "sig", "vet", "screenshot", "openapi"];
const FILLERS: [&str; 14] =
    ["none", "todo", "tbd", "see", "source", "code", "the", "a", "an", "of", "it", "this", "is", "md"];
/// A text made of these alone, such as `Not documented yet`, could stand under any name.
#[rustfmt::skip]
const STOCK: &[&str] = &[
    "above", "and", "are", "as", "available", "be", "been", "below", "class", "coming", "describe", "described",
    "description", "details", "docs", "document", "documentation", "documented", "does", "dolor", "explain",
    "explained", "explanatory", "file", "fill", "filled", "follow", "for", "function", "goes", "has", "helper", "here",
    "implementation", "implies", "in", "ipsum", "its", "later", "lorem", "method", "module", "more", "name", "needs",
    "no", "not", "pending", "placeholder", "progress", "says", "self", "soon", "still", "suggests", "tba", "to",
    "undocumented", "what", "will", "wip", "work", "write", "written", "yet",
];
/// A sentence with one of these is a note to the writer. A bare `TODO` may be what the code is about.
const MARKERS: [&str; 3] = ["TBD", "TODO:", "FIXME:"];
/// A node needs this many different words of its own for one citation, and one more for each further citation.
const FEWEST_WORDS: usize = 3;
/// A node that cites more than this must also name each.
const FEW: usize = 3;
/// The same words on more nodes than this, whatever their digits, are a form letter.
const MOST_ALIKE: usize = 5;

/// The references that one of these nodes explains.
pub(super) fn explained(graph: &Graph, nodes: &[&Node]) -> BTreeSet<CodeRef> {
    let mut described = Vec::new();
    let mut alike = HashMap::<BTreeSet<String>, usize>::new();
    for node in nodes {
        let (cited, Some(page)) = (node.code_refs(), graph.page(&node.path)) else { continue };
        if cited.is_empty() {
            continue;
        }
        let (headings, body) = text_of(&page.document, node);
        let names: HashSet<_> = cited.iter().flat_map(|code| words(&code.to_string())).collect();
        let mut own = said_in(&body);
        own.retain(|word| !names.contains(word) && !FILLERS.contains(&word.as_str()));
        let mut wording: BTreeSet<_> = own.iter().map(|word| word.replace(char::is_numeric, "")).collect();
        wording.remove("");
        let is_stock = wording.iter().all(|word| STOCK.contains(&word.as_str()));
        if own.len() + 1 >= FEWEST_WORDS + cited.len() && !is_stock {
            *alike.entry(wording.clone()).or_default() += 1;
            described.push((cited, wording, format!("{headings} {}", body.join(" ")).to_lowercase()));
        }
    }
    let mut explained = BTreeSet::new();
    for (cited, _, text) in described.iter().filter(|(_, wording, _)| alike[wording] <= MOST_ALIKE) {
        let is_named = |code: &&CodeRef| {
            let name = code.symbol.as_deref().and_then(|symbol| crate::symbols::identifiers(symbol).last());
            cited.len() <= FEW || name.is_none_or(|name| text.contains(&name.to_lowercase()))
        };
        explained.extend(cited.iter().filter(is_named).cloned());
    }
    explained
}

/// The words that a reader finds in these pieces of Markdown.
fn said_in(pieces: &[&str]) -> BTreeSet<String> {
    let text = pieces.iter().map(|piece| prose(piece)).collect::<Vec<_>>().join("\n");
    let sentences = text.lines().flat_map(|block| block.split(". "));
    sentences.filter(|it| !MARKERS.iter().any(|marker| it.contains(marker))).flat_map(words).collect()
}

/// The headings of a node and of those inside it, and the Markdown under them. No field's label counts.
fn text_of<'a>(document: &'a Document, node: &Node) -> (String, Vec<&'a str>) {
    let inside = |line: usize| (node.line..=node.last_line).contains(&line);
    let sections =
        document.walk_sections().filter(|section| inside(section.line.max(1)) || node.anchor.is_empty());
    let (mut headings, mut body) = (String::new(), Vec::new());
    for section in sections {
        headings.extend([&section.title, " "]);
        let mut at = section.heading.end.max(section.span.start);
        for bullet in &section.bullets {
            let Some((label, value)) = bullet.labelled().filter(|(label, _)| !label.contains(' ')) else {
                continue;
            };
            body.extend(document.text().get(at..bullet.span.start));
            at = bullet.span.end;
            if !SILENT_FIELDS.contains(&label.as_str()) {
                let nested = bullet.descendants().map(|child| child.text.as_str());
                body.extend([value].into_iter().chain(nested));
                headings.extend([&label, " "]);
            }
        }
        body.extend(document.text().get(at..section.own_span().end));
    }
    (headings, body)
}
