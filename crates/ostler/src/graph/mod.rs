//! The feature book as a graph: pages and their sections are nodes, and links are edges.

mod code;
mod locators;
mod navigation;
mod page;
mod query;
mod types;

use std::collections::{HashMap, HashSet};
use std::path::Path;

pub use code::CodeRef;
pub use locators::{Collision, Locator, Locators, RoleDefect, ScreenLocators, Strategy};
pub use navigation::{Guard, Hop, HopKind, Navigation, Param, Preconditions};
pub use page::Page;
pub(crate) use page::child_type;
pub use query::NodeFilter;
use serde::{Deserialize, Serialize};
pub(crate) use types::Home;
pub use types::{FieldSpec, NodeType};

use crate::link::{Target, has_scheme, node_id};
use crate::markdown::{Document, Fields, anchor};
use crate::paths::{beside, documents_under};
use crate::{Book, Error};

/// Every page of the features root, with its nodes and their edges.
#[derive(Debug, Default)]
pub struct Graph {
    pages: Vec<Page>,
    nodes: Vec<Node>,
    page_at: HashMap<String, usize>,
    node_at: HashMap<String, usize>,
    unreadable: Vec<Error>,
}

/// A page of a file type, or a heading of any page.
#[derive(Debug, Clone, Serialize)]
pub struct Node {
    /// `path`, or `path#anchor` for a section.
    pub id: String,
    /// What it describes.
    #[serde(rename = "type")]
    pub node_type: NodeType,
    /// Whether it is the page or a section.
    pub kind: NodeKind,
    /// Its page's first path component under the features root, normally the service.
    pub surface: String,
    /// Its page, from the root.
    pub path: String,
    /// Its heading's anchor; `""` for a page.
    pub anchor: String,
    /// Its title, without any leading type name.
    pub title: String,
    /// Its heading's line.
    pub line: usize,
    /// The last line of its section, sub-sections included; of the file for a page.
    #[serde(skip)]
    pub last_line: usize,
    /// Its heading's level.
    pub level: u8,
    /// The id of the nearest enclosing node, or `""`.
    pub parent: String,
    /// Its labelled bullets.
    #[serde(rename = "bullets")]
    pub fields: Fields,
    /// Its links, and for a section those of its sub-sections.
    pub edges: Vec<Edge>,
    /// Two headings may share an id, so the parent is also kept by position.
    #[serde(skip)]
    parent_at: Option<usize>,
}

/// Whether a node is a whole page.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NodeKind {
    /// It is.
    File,
    /// It is one heading and what follows.
    Section,
}

/// A link from a page to a file of the repository.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Edge {
    /// What the reader sees.
    pub text: String,
    /// The target as written.
    pub href: String,
    /// The target from the root, with any `#anchor`.
    pub to: String,
    /// Whether the file and the anchor exist. In JSON, `resolves`.
    #[serde(rename = "resolves", serialize_with = "LinkState::as_flag")]
    pub state: LinkState,
    /// The first of the node's fields that holds this target, else `prose`.
    pub via: String,
    /// The node's field that this very link is in, if any.
    #[serde(skip)]
    pub field: Option<String>,
    /// The link's line.
    #[serde(skip)]
    pub line: usize,
}

/// Whether a link leads anywhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkState {
    /// It does.
    Resolved,
    /// There is no such file.
    MissingFile,
    /// The file has no such heading.
    MissingAnchor,
}

impl Book {
    /// Reads every page. Those that cannot be read are left out, and listed in [`Graph::unreadable`].
    pub fn graph(&self) -> Graph {
        let (mut pages, mut unreadable) = (Vec::new(), Vec::new());
        for path in documents_under(self.paths.features_root()) {
            match self.document(&path) {
                Ok(document) => pages.extend(document.map(|document| (self.paths.relative(&path), document))),
                Err(error) => unreadable.push(error),
            }
        }
        Graph { unreadable, ..self.graph_of(pages) }
    }

    /// The path of every page from the root. No page is read.
    pub fn page_paths(&self) -> Vec<String> {
        documents_under(self.paths.features_root())
            .into_iter()
            .map(|path| self.paths.relative(&path))
            .collect()
    }

    /// Whether a path from the root is that of a page, whether or not it exists.
    pub fn is_page(&self, path: impl AsRef<Path>) -> bool {
        let path = self.paths.root().join(path);
        path.starts_with(self.paths.features_root()) && crate::paths::is_document(&path)
    }

    /// The graph of pages from anywhere, such as an earlier commit, each with its path from the root.
    /// Links to other files are resolved against the working tree.
    pub fn graph_of(&self, documents: impl IntoIterator<Item = (String, Document)>) -> Graph {
        let features = self.paths.relative(self.paths.features_root());
        let mut pages: Vec<_> =
            documents.into_iter().map(|(path, document)| Page::new(&features, path, document)).collect();
        let page_at: HashMap<_, _> =
            pages.iter().enumerate().map(|(at, page)| (page.path.clone(), at)).collect();

        let mut resolver = Resolver { book: self, pages: &pages, page_at: &page_at, others: HashMap::new() };
        let links: Vec<_> = pages.iter().map(|page| resolver.links_of(page)).collect();
        let mut nodes = Vec::new();
        for (page, links) in pages.iter_mut().zip(links) {
            page.links = links;
            page.add_nodes(&mut nodes);
        }
        let node_at = nodes.iter().enumerate().rev().map(|(at, node)| (node.id.clone(), at)).collect();
        Graph { pages, nodes, page_at, node_at, unreadable: Vec::new() }
    }
}

impl Graph {
    /// The pages, in path order.
    pub fn pages(&self) -> &[Page] {
        &self.pages
    }

    /// The nodes, in path order and then written order.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Why each page that was left out could not be read.
    pub fn unreadable(&self) -> &[Error] {
        &self.unreadable
    }

    /// The page at a path from the root.
    pub fn page(&self, path: &str) -> Option<&Page> {
        self.page_at.get(path).map(|&at| &self.pages[at])
    }

    /// The first node with this id.
    pub fn node(&self, id: &str) -> Option<&Node> {
        self.node_at.get(id).map(|&at| &self.nodes[at])
    }

    /// The nodes of the page at `path`.
    pub fn nodes_on(&self, path: &str) -> &[Node] {
        self.page(path).map_or(&[], |page| &self.nodes[page.nodes.clone()])
    }

    /// The nodes that enclose `node`, nearest first.
    pub fn ancestors<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Node> {
        std::iter::successors(Some(node), |node| node.parent_at.map(|at| &self.nodes[at])).skip(1)
    }

    /// The innermost node that holds a line of a page.
    pub fn node_at_line(&self, path: &str, line: usize) -> Option<&Node> {
        let holds =
            |node: &&Node| node.kind == NodeKind::File || (node.line..=node.last_line).contains(&line);
        self.nodes_on(path).iter().rfind(holds)
    }

    /// The pages of one file type.
    pub fn files_of(&self, node_type: NodeType) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(move |node| node.kind == NodeKind::File && node.node_type == node_type)
    }
}

impl Node {
    /// The edges whose links are written in one of its own fields.
    pub fn edges_in<'a>(&'a self, field: &'a str) -> impl Iterator<Item = &'a Edge> {
        self.edges.iter().filter(move |edge| edge.field.as_deref() == Some(field))
    }

    /// The distinct references of its `code:` field.
    pub fn code_refs(&self) -> Vec<CodeRef> {
        CodeRef::all_in(self.fields.values("code"))
    }
}

impl Edge {
    /// Whether the file and the anchor exist.
    pub fn resolves(&self) -> bool {
        self.state == LinkState::Resolved
    }

    /// Whether it is written in a field whose links are relations between nodes, such as `on` or `leads-to`.
    pub(crate) fn is_relation(&self) -> bool {
        self.field.as_deref().is_some_and(|field| types::RELATIONS.contains(&field))
    }

    /// The file it points into, from the root.
    pub fn page(&self) -> &str {
        self.to.split_once('#').map_or(&self.to, |(path, _)| path)
    }
}

impl LinkState {
    #[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
    fn as_flag<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(*self == Self::Resolved)
    }
}

/// Follows links, reading each file that is no page at most once.
struct Resolver<'a> {
    book: &'a Book,
    pages: &'a [Page],
    page_at: &'a HashMap<String, usize>,
    others: HashMap<String, HashSet<String>>,
}

impl Resolver<'_> {
    /// Each link into the repository, with the offset it starts at.
    fn links_of(&mut self, page: &Page) -> Vec<(usize, Edge)> {
        let local = page.document.links().iter().filter(|link| is_local(&link.href));
        let edges = local.map(|link| {
            let target = Target::of(&link.href);
            let path =
                if target.path.is_empty() { page.path.clone() } else { beside(&page.path, &target.path) };
            let edge = Edge {
                text: link.text.clone(),
                href: link.href.clone(),
                to: node_id(&path, &target.anchor),
                state: self.state_of(path, &target.anchor),
                via: "prose".to_owned(),
                field: None,
                line: link.line,
            };
            (link.span.start, edge)
        });
        edges.collect()
    }

    fn state_of(&mut self, path: String, wanted: &str) -> LinkState {
        let has_anchor = match self.page_at.get(&path) {
            Some(&at) => wanted.is_empty() || self.pages[at].has_anchor(wanted),
            None if !self.book.paths.root().join(&path).is_file() => return LinkState::MissingFile,
            None => {
                let read = |path: &String| {
                    self.book.document(path).ok().flatten().as_ref().map(anchors_of).unwrap_or_default()
                };
                wanted.is_empty() || self.others.entry(path).or_insert_with_key(read).contains(wanted)
            }
        };
        if has_anchor { LinkState::Resolved } else { LinkState::MissingAnchor }
    }
}

/// Whether a link's target is a file of the repository, and not an address or a reference to code.
fn is_local(href: &str) -> bool {
    !(href.is_empty() || href.contains("::") || has_scheme(href))
}

fn anchors_of(document: &Document) -> HashSet<String> {
    document.walk_sections().map(|section| anchor(&section.title)).collect()
}

/// Whether a value is one of the ways to say "nothing".
fn is_none(value: &str) -> bool {
    ["", "none", "n/a", "n.a.", "na", "-", "–", "—"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(value.trim()))
}
