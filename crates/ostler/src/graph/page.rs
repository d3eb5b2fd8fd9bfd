//! One page: its feature record, and the nodes that its headings make.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use super::{Edge, Node, NodeKind, NodeType, anchors_of};
use crate::link::node_id;
use crate::markdown::{Document, Section, Span, anchor};
use crate::paths::file_stem;

/// A markdown file under the features root. Whatever its type, it is also a feature record.
#[derive(Debug)]
pub struct Page {
    /// The file, from the root.
    pub path: String,
    /// Its first path component under the features root.
    pub surface: String,
    /// The front-matter `slug`, else the file's stem.
    pub slug: String,
    /// The front-matter `area`, else its folder under the features root.
    pub area: String,
    /// The front-matter `title`, else the slug.
    pub title: String,
    /// The front-matter `route`, or `""`.
    pub route: String,
    /// Its content.
    pub document: Document,
    /// Its links into the repository, by the offset they start at.
    pub(super) links: Vec<(usize, Edge)>,
    /// Its nodes among the graph's.
    pub(super) nodes: Range<usize>,
    anchors: OnceLock<HashSet<String>>,
}

impl Page {
    pub(super) fn new(features_root: &str, path: String, document: Document) -> Self {
        let within =
            Path::new(&path).strip_prefix(features_root).unwrap_or(Path::new(&path)).to_string_lossy();
        let front = document.front_matter();
        let slug = front.text("slug").unwrap_or_else(|| file_stem(&path));
        Self {
            surface: within.split('/').next().unwrap_or_default().to_owned(),
            area: front
                .text("area")
                .unwrap_or_else(|| within.rsplit_once('/').unwrap_or_default().0.to_owned()),
            title: front.text("title").unwrap_or_else(|| slug.clone()),
            route: front.text("route").unwrap_or_default(),
            slug,
            path,
            document,
            links: Vec::new(),
            nodes: 0..0,
            anchors: OnceLock::new(),
        }
    }

    /// Whether one of its headings has this anchor.
    pub fn has_anchor(&self, anchor: &str) -> bool {
        self.anchors.get_or_init(|| anchors_of(&self.document)).contains(anchor)
    }

    /// All of its links into the repository, whether or not a node holds them.
    pub fn links(&self) -> impl Iterator<Item = &Edge> {
        self.links.iter().map(|(_, edge)| edge)
    }

    pub(super) fn add_nodes(&mut self, nodes: &mut Vec<Node>) {
        let (first, document) = (nodes.len(), &self.document);
        let file_type = NodeType::of_page(document);
        if let Some(node_type) = file_type {
            let blank = Section::default();
            let lead = document.h1().or(document.sections().first()).unwrap_or(&blank);
            let heading = || document.h1().map(|h1| h1.title.clone());
            nodes.push(Node {
                id: self.path.clone(),
                kind: NodeKind::File,
                anchor: String::new(),
                title: document.front_matter().text("title").or_else(heading).unwrap_or_default(),
                line: lead.line.max(1),
                last_line: document.text().lines().count(),
                level: 1,
                ..self.node(node_type, lead, &(0..lead.own_span().end))
            });
        }
        let sections = document.h1().map_or(document.sections(), |h1| &h1.children);
        self.add_sections(sections, None, file_type.map(|_| first), nodes);
        self.nodes = first..nodes.len();
    }

    fn add_sections(
        &self,
        sections: &[Section],
        contained: Option<NodeType>,
        parent_at: Option<usize>,
        nodes: &mut Vec<Node>,
    ) {
        for section in sections.iter().filter(|section| section.level > 0) {
            if let Some(child_type) = child_type(section) {
                self.add_sections(&section.children, Some(child_type), parent_at, nodes);
                continue;
            }
            let (node_type, title) = NodeType::leading(&section.title)
                .unwrap_or((contained.unwrap_or(NodeType::Untyped), &section.title));
            let parent = parent_at.map(|at| nodes[at].id.clone()).unwrap_or_default();
            nodes.push(Node {
                title: title.to_owned(),
                parent,
                parent_at,
                ..self.node(node_type, section, &section.span)
            });
            self.add_sections(&section.children, None, Some(nodes.len() - 1), nodes);
        }
    }

    /// A section's node, yet to be given a title and a parent, with the links within `reach` as its edges.
    fn node(&self, node_type: NodeType, section: &Section, reach: &Span) -> Node {
        let anchor = anchor(&section.title);
        Node {
            id: if anchor.is_empty() { format!("{}#", self.path) } else { node_id(&self.path, &anchor) },
            node_type,
            kind: NodeKind::Section,
            surface: self.surface.clone(),
            path: self.path.clone(),
            anchor,
            title: String::new(),
            line: section.line,
            last_line: section.line
                + self.document.text()[section.span.clone()].lines().count().saturating_sub(1),
            level: section.level,
            parent: String::new(),
            fields: section.fields(),
            edges: self.edges(section, reach),
            parent_at: None,
        }
    }

    fn edges(&self, section: &Section, reach: &Span) -> Vec<Edge> {
        let before = |offset| self.links.partition_point(|(start, _)| *start < offset);
        let links = &self.links[before(reach.start)..before(reach.end)];
        let field_at = |offset: usize| {
            let bullet =
                section.bullets.get(section.bullets.partition_point(|bullet| bullet.span.end <= offset))?;
            // The colon that ends a label must not be one inside the link.
            let colon = bullet.text_span.start + self.document.text()[bullet.text_span.clone()].find(':')?;
            bullet.labelled().filter(|_| colon < offset).map(|(label, _)| label)
        };
        let fields: Vec<_> = links.iter().map(|(offset, _)| field_at(*offset)).collect();
        let held = links
            .iter()
            .zip(&fields)
            .rev()
            .filter_map(|((_, edge), field)| Some((&edge.href, field.as_ref()?)));
        let via: HashMap<_, _> = held.collect();
        let edges = links.iter().zip(&fields).map(|((_, edge), field)| {
            let mut edge = Edge { field: field.clone(), ..edge.clone() };
            if let Some(label) = via.get(&edge.href) {
                edge.via.clone_from(label);
            }
            edge
        });
        edges.collect()
    }
}

/// The type that a heading gives its sub-sections, if it is a container.
pub(crate) fn child_type(section: &Section) -> Option<NodeType> {
    let (child_type, exact) = NodeType::contained_by(&section.title)?;
    (section.title == exact || section.level == 2 && !section.children.is_empty()).then_some(child_type)
}

impl NodeType {
    /// The file type that a page declares.
    pub(crate) fn of_page(document: &Document) -> Option<Self> {
        Self::named(&document.front_matter().base_type()?).filter(|node_type| node_type.is_file())
    }

    /// The two parts of a heading `<type>: title` or `<type> title`.
    pub(crate) fn leading(heading: &str) -> Option<(Self, &str)> {
        let (word, rest) = heading.split_once(|c: char| c == ':' || c.is_whitespace())?;
        let title = rest.trim_start().trim_start_matches(':').trim_start();
        let node_type = Self::all().find(|node_type| node_type.name().eq_ignore_ascii_case(word))?;
        (!title.is_empty()).then_some((node_type, title))
    }
}
