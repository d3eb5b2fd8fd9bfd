//! Explanations that may have been written without reading the code. Only a reader can tell whether they were.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Code;
use super::explained::{said_in, text_of};
use crate::graph::{CodeRef, Graph, Node};
use crate::markdown::{prose, words};

/// Of shorter code, there may be little to say in its own words.
const FEWEST_LINES: usize = 8;
/// How many words a node must have in common with its code, beyond their names.
const FEWEST_SHARED: usize = 2;
/// Words that begin alike for this many letters are one.
const STEM: usize = 4;
#[rustfmt::skip]
const COMMON: &[&str] = &[
    "all", "also", "and", "any", "are", "been", "but", "can", "class", "code", "each", "else", "false", "for", "from",
    "function", "given", "has", "have", "into", "its", "method", "more", "none", "not", "one", "only", "other",
    "otherwise", "return", "returns", "see", "self", "source", "than", "that", "the", "their", "them", "then", "there",
    "they", "this", "true", "was", "what", "when", "which", "will", "with",
];

/// What a book says about one symbol, beside that symbol's code.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Claim {
    /// The reference.
    pub code: String,
    /// The pages that cite it, from the root.
    pub pages: BTreeSet<String>,
    /// The text of the nodes that cite it.
    pub said: String,
    /// The symbol's lines, without the blank ones.
    pub source: Vec<String>,
    /// Whether the text has hardly a word in common with the code, or is a copy of it.
    pub is_doubtful: bool,
}

impl Claim {
    /// One for each symbol that a node of `surface` cites, and that is a declaration. An empty `surface` means
    /// every page.
    pub fn all(now: &mut Code, graph: &Graph, surface: &str) -> Vec<Self> {
        let mut citers = BTreeMap::<CodeRef, Vec<&Node>>::new();
        for node in graph.nodes().iter().filter(|node| surface.is_empty() || node.surface == surface) {
            for code in node.code_refs() {
                citers.entry(code).or_default().push(node);
            }
        }
        let claim = |(code, nodes): (CodeRef, Vec<&Node>)| {
            let source = now.source(&code.path)?.lines_of(code.symbol.as_deref()?);
            let texts =
                nodes.iter().filter_map(|node| Some(text_of(&graph.page(&node.path)?.document, node).1));
            let (texts, code): (Vec<_>, _) = (texts.flatten().collect(), code.to_string());
            (!source.is_empty()).then(|| Self {
                is_doubtful: is_doubtful(&code, &texts, &source),
                pages: nodes.iter().map(|node| node.path.clone()).collect(),
                said: texts.join("\n"),
                source,
                code,
            })
        };
        citers.into_iter().filter_map(claim).collect()
    }
}

fn is_doubtful(code: &str, texts: &[&str], source: &[String]) -> bool {
    if source.len() < FEWEST_LINES {
        return false;
    }
    let visible = said_in(texts);
    let as_written = texts.iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
    let said = as_written.filter(|word| visible.contains(&word.to_lowercase())).flat_map(parts_of);
    let said = &stems(said) - &stems(parts_of(code));
    let opening: Vec<_> = source.iter().take(3).flat_map(|line| words(line)).collect();
    let is_copy =
        texts.iter().any(|text| prose(text).lines().any(|block| words(block).starts_with(&opening)));
    is_copy || said.intersection(&stems(parts_of(&source.join("\n")))).count() < FEWEST_SHARED
}

/// The words of some code, with each `camelCase` name both whole and in its parts.
fn parts_of(code: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for letter in code.chars() {
        spaced.extend((last.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(letter);
        last = letter;
    }
    [words(code), words(&spaced)].concat()
}

fn stems(words: impl IntoIterator<Item = String>) -> BTreeSet<String> {
    let tells = |word: &String| {
        (word.len() > 2 || word.starts_with(char::is_numeric)) && !COMMON.contains(&word.as_str())
    };
    words.into_iter().filter(tells).map(|word| word.chars().take(STEM).collect()).collect()
}
