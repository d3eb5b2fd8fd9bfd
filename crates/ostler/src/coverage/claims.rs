//! What a book says, beside the code that it says it of. Only a reader can tell whether it is true.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use workhorse_files::{read_text, resolved};

use super::{Code, Reading};
use crate::Book;
use crate::fmt::format_page;
use crate::graph::Graph;
use crate::markdown::{Document, SIZE_LIMIT};
use crate::paths::files_under;

/// Fields that lead to a browser's evidence, and say nothing of the code.
const EVIDENCE: [&str; 2] = ["- vet:", "- screenshot:"];
/// What programs keep in a book, beside the digests.
const RECORDS: [&str; 4] = ["coverage.json", "coverage-waivers.json", "screens-seen.json", Reading::FILE];

/// What a book says about one piece of code, or what one file says without citing any.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Claim {
    /// The reference, or the path of the file that cites none.
    pub code: String,
    /// The pages that it is on, from the root.
    pub pages: BTreeSet<String>,
    /// The Markdown of the nodes that cite it.
    pub said: String,
    /// The symbol's lines, or the file's if it is no declaration. Empty if no code is cited.
    pub source: Vec<String>,
    /// The digest of that code.
    pub digest: String,
    /// A digest of all the words on its pages.
    pub pages_digest: String,
}

impl Claim {
    /// All that the text files in the folder of `surface` say, page by page, and as `fmt` lays them out. An empty
    /// `surface` means every service.
    pub fn all(book: &Book, surface: &str) -> Vec<Self> {
        let (mut texts, mut pages) = (texts(book, surface), Vec::new());
        for (path, text) in texts.iter_mut().filter(|(path, _)| book.is_page(path)) {
            let formatted =
                Document::parse(text.as_str()).and_then(|page| Document::parse(format_page(&page)?));
            if let Ok(page) = formatted {
                page.text().clone_into(text);
                pages.push((path.clone(), page));
            }
        }
        let (graph, mut now, mut claims) = (book.graph_of(pages), Code::now(book.paths()), BTreeMap::new());
        for (path, text) in &texts {
            Self::add(&mut claims, &mut now, &graph, path, text);
        }
        let digest = |text: &String| Sha256::digest(text.split_whitespace().collect::<Vec<_>>().join(" "));
        let digests: BTreeMap<_, _> = texts.iter().map(|(path, text)| (path, digest(text))).collect();
        let mut claims: Vec<_> = claims.into_values().collect();
        for claim in &mut claims {
            let bytes =
                claim.pages.iter().filter_map(|page| digests.get(page)).flat_map(|it| it.iter().take(8));
            claim.pages_digest = bytes.map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat();
        }
        claims.sort_by(|one, other| (&one.pages, &one.said).cmp(&(&other.pages, &other.said)));
        claims
    }

    /// Gives each line of a file to the claims of the nodes that it is in, or else to the file's own.
    fn add(claims: &mut BTreeMap<String, Self>, now: &mut Code, graph: &Graph, path: &str, text: &str) {
        let lines: Vec<_> = (1..).zip(text.lines()).filter(|(_, line)| !is_evidence(line)).collect();
        let text = |is_its: &dyn Fn(&usize) -> bool| -> String {
            lines.iter().filter(|(number, _)| is_its(number)).flat_map(|(_, line)| [*line, "\n"]).collect()
        };
        let mut cited = Vec::<RangeInclusive<usize>>::new();
        for node in graph.nodes_on(path) {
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
                claim.pages.insert(path.to_owned());
                claim.said += &text(&|number| span.contains(number));
                cited.push(span.clone());
            }
        }
        let said = text(&|number| !cited.iter().any(|span| span.contains(number)));
        if !said.trim().is_empty() {
            // A page may cite this file as its code.
            let claim =
                claims.entry(path.into()).or_insert_with(|| Self { code: path.into(), ..Self::default() });
            claim.pages.insert(path.to_owned());
            claim.said += &said;
        }
    }
}

/// A line with no room for more than a link.
fn is_evidence(line: &str) -> bool {
    EVIDENCE
        .iter()
        .filter_map(|field| line.strip_prefix(field))
        .any(|rest| rest.split_whitespace().count() <= 2)
}

/// The book's text files, by their paths from the root. They reach prompts, so a link out of the root is followed
/// only to a page.
fn texts(book: &Book, surface: &str) -> BTreeMap<String, String> {
    let (paths, mut texts) = (book.paths(), BTreeMap::new());
    for file in files_under(&paths.features_root().join(surface)) {
        let is = |suffix| file.extension().is_some_and(|it| it == suffix);
        let is_record = RECORDS.iter().any(|name| file.ends_with(name))
            || is("json") && file.parent().is_some_and(|folder| folder.ends_with(".digests"));
        if is_record || !book.is_page(&file) && !resolved(&file).starts_with(paths.root()) {
            continue;
        }
        let text = match read_text(&file, SIZE_LIMIT) {
            Ok(text) => text,
            Err(_) if is("md") || is("txt") => {
                let size = file.metadata().map_or(0, |it| it.len());
                format!("(These {size} bytes are too many to show, or not UTF-8. Open the file.)")
            }
            Err(_) => continue,
        };
        texts.insert(paths.relative(&file), text);
    }
    texts
}
