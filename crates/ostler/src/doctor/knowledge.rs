//! Whether each knowledge record is about something that the feature book has.

use std::collections::HashSet;

use super::files::Files;
use super::{Code, Finding};
use crate::graph::Graph;
use crate::paths::documents_under;
use crate::{Book, Knowledge};

pub(super) fn check(book: &Book, graph: &Graph, files: &mut Files, findings: &mut Vec<Finding>) {
    let mut names = None;
    for file in documents_under(book.paths.knowledge_root()) {
        let Some(document) = files.read(book, &book.paths.relative(&file)) else { continue };
        let record = Knowledge::of(&book.paths, &file, &document);
        let mut keys = [&record.surface, &record.route].map(|key| plain(key)).to_vec();
        keys.retain(|key| key.chars().count() >= 3);
        if keys.is_empty() || graph.pages().is_empty() {
            continue;
        }
        let names = names.get_or_insert_with(|| PageNames::of(graph));
        if !keys.iter().any(|key| names.overlap(key)) {
            let message = format!("no feature page matches the surface `{}`", record.surface);
            findings.push(Code::UngroundedSurface.finding(&record.surface, message).at(&record.path, 1));
        }
    }
}

/// Every name that a page goes by.
struct PageNames {
    each: HashSet<String>,
    joined: String,
    longest: usize,
}

impl PageNames {
    fn of(graph: &Graph) -> Self {
        let names = graph.pages().iter().flat_map(|page| {
            [&page.slug, &format!("{}/{}", page.area, page.slug), &page.route].map(|name| plain(name))
        });
        let each: HashSet<_> = names.filter(|name| !name.is_empty()).collect();
        let joined = each.iter().flat_map(|name| [name, "\n"]).collect();
        Self { longest: each.iter().map(String::len).max().unwrap_or(0), each, joined }
    }

    /// Whether `key` holds a name, or a name holds it.
    fn overlap(&self, key: &str) -> bool {
        let ends = |start: usize| start + 1..=key.len().min(start + self.longest);
        let mut parts =
            (0..key.len()).flat_map(|start| ends(start).filter_map(move |end| key.get(start..end)));
        self.each.contains(key) || parts.any(|part| self.each.contains(part)) || self.joined.contains(key)
    }
}

/// Lower case, with a `-` for each run of anything but letters and digits.
fn plain(name: &str) -> String {
    let name = name.to_lowercase();
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}
