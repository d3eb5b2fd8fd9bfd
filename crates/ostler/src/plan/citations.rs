//! What a story cites: the files that it links to, and the knowledge records that it names.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::Story;
use crate::link::{Target, has_scheme};
use crate::markdown::Document;
use crate::paths::beside;
use crate::{Book, Result};

/// A link from a story to a file of the repository.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Citation {
    /// The target as written.
    pub href: String,
    /// The file it means, from the root.
    pub path: String,
    /// What follows `#`, or `""`.
    pub anchor: String,
    /// Whether that file exists.
    pub exists: bool,
}

impl Book {
    /// The distinct files that a story links to, each tried beside the story and then from the root.
    pub fn citations(&self, story: &Story) -> Result<Vec<Citation>> {
        let document = self.story_document(story)?;
        let is_file = |path: &str| self.paths.root().join(path).is_file();
        let mut seen = HashSet::new();
        let local = document
            .links()
            .iter()
            .map(|link| link.href.as_str())
            .filter(|href| !(href.is_empty() || href.starts_with('#') || has_scheme(href)));
        let citations = local.map(|href| {
            let Target { path, anchor } = Target::of(href);
            let path = path.split('?').next().unwrap_or_default();
            let anchor = anchor.split('?').next().unwrap_or_default().to_owned();
            let from_root = beside("", path.trim_start_matches('/'));
            let near = if path.starts_with('/') { from_root.clone() } else { beside(&story.path, path) };
            let path = if !is_file(&near) && is_file(&from_root) { from_root } else { near };
            let path = if is_file(&path) { self.paths.real(&path) } else { path };
            Citation { href: href.to_owned(), exists: is_file(&path), path, anchor }
        });
        Ok(citations.filter(|citation| seen.insert(citation.id())).collect())
    }
}

impl Citation {
    /// `path` or `path#anchor`: a node's id, if it cites one.
    pub fn id(&self) -> String {
        crate::link::node_id(&self.path, &self.anchor)
    }
}

/// The sorted, distinct `docs/knowledge/…` files that a story's body names outside code blocks.
pub fn knowledge_refs(story: &Document) -> Vec<String> {
    let starts = story.find_in_body("docs/knowledge/").filter(|&at| !story.in_code_block(at));
    let mut scanned = 0;
    let refs = starts.filter_map(|at| {
        let rest = story.text().get(at..).filter(|_| at >= scanned)?;
        let word = rest.split(|c: char| c.is_whitespace() || ")]\"'`".contains(c)).next()?;
        scanned = at + word.len();
        let end =
            [".md", ".json"].iter().filter_map(|suffix| Some(word.rfind(suffix)? + suffix.len())).max()?;
        Some(word[..end].to_owned())
    });
    refs.collect::<BTreeSet<_>>().into_iter().collect()
}
