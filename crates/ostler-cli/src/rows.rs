//! The rows that `list`, `search` and `query` print. Their keys are shared with Python ostler.

use std::cell::OnceCell;

use ostler::graph::{Graph, Node, NodeKind, Page};
use ostler::{Book, Epic, NodeType, Seed, Story};
use serde_json::{Value, json};

use crate::context::warn;

/// A kind of row.
#[derive(Clone, Copy)]
pub(crate) enum RowType {
    Epic,
    Story,
    Seed,
    Knowledge,
    Feature,
    Spec,
    Node(NodeType),
}

impl RowType {
    /// Every kind, in the order that `search` goes through them.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let planning = [Self::Epic, Self::Story, Self::Seed, Self::Knowledge, Self::Feature, Self::Spec];
        planning.into_iter().chain(NodeType::all().map(Self::Node))
    }

    pub(crate) fn parse(name: &str) -> Result<Self, String> {
        let names = || Self::all().map(Self::name).collect::<Vec<_>>().join(", ");
        Self::all().find(|kind| kind.name() == name).ok_or_else(|| format!("use one of {}", names()))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Epic => "epic",
            Self::Story => "story",
            Self::Seed => "seed",
            Self::Knowledge => "knowledge",
            Self::Feature => "feature",
            Self::Spec => "spec",
            Self::Node(node_type) => node_type.name(),
        }
    }
}

pub(crate) fn parse_node_type(name: &str) -> Result<NodeType, String> {
    NodeType::named(name).ok_or_else(|| {
        format!("use one of {}", NodeType::all().map(NodeType::name).collect::<Vec<_>>().join(", "))
    })
}

/// A book whose epics and pages are each read at most once, with a warning for any that cannot be.
pub(crate) struct Catalog<'a> {
    pub(crate) book: &'a Book,
    epics: OnceCell<Vec<Epic>>,
    graph: OnceCell<Graph>,
}

impl<'a> Catalog<'a> {
    pub(crate) fn of(book: &'a Book) -> Self {
        Self { book, epics: OnceCell::new(), graph: OnceCell::new() }
    }

    pub(crate) fn epics(&self) -> &[Epic] {
        self.epics.get_or_init(|| {
            self.book.each_epic().filter_map(|epic| epic.inspect_err(|why| warn(why)).ok()).collect()
        })
    }

    pub(crate) fn graph(&self) -> &Graph {
        self.graph.get_or_init(|| {
            let graph = self.book.graph();
            for why in graph.unreadable() {
                warn(why);
            }
            graph
        })
    }

    /// The rows of one kind; those of epics, stories and seeds for the epics that `keep` accepts.
    pub(crate) fn rows(&self, kind: RowType, keep: impl Fn(&Epic) -> bool) -> Vec<Value> {
        let epics = || self.epics().iter().filter(|epic| keep(epic));
        match kind {
            RowType::Epic => epics().map(epic_row).collect(),
            RowType::Story => {
                epics().flat_map(|epic| self.book.stories(epic)).map(|story| story_row(&story)).collect()
            }
            RowType::Seed => {
                epics().flat_map(|epic| epic.seeds.iter().map(|seed| seed_row(epic, seed))).collect()
            }
            RowType::Knowledge => {
                let records = self.book.knowledge().into_iter();
                records.map(|it| json!({ "type": "knowledge", "surface": it.surface, "route": it.route, "path": it.path })).collect()
            }
            RowType::Feature => self.graph().pages().iter().map(feature_row).collect(),
            RowType::Spec => Vec::new(),
            RowType::Node(wanted) => {
                self.graph().nodes().iter().filter(|node| node.node_type == wanted).map(node_row).collect()
            }
        }
    }
}

fn epic_row(epic: &Epic) -> Value {
    json!({
        "type": "epic", "name": epic.name, "id": epic.id, "title": epic.title, "status": epic.status,
        "seeds": epic.seeds.len(), "stories": epic.entries.len(),
    })
}

pub(crate) fn story_row(story: &Story) -> Value {
    if let Some(why) = &story.unreadable {
        warn(&format!("cannot read `{}`: {why}", story.path));
    }
    json!({
        "type": "story", "slug": story.slug, "epic": story.epic, "title": story.title, "status": story.status,
        "covers": story.covers, "dependsOn": story.depends_on, "path": story.path, "authored": story.is_authored(),
        "unwrittenSections": story.unwritten_sections, "hasStoryMd": story.has_file,
    })
}

fn seed_row(epic: &Epic, seed: &Seed) -> Value {
    let mut row = json!({
        "type": "seed", "id": seed.id, "epic": epic.name, "status": seed.status, "active": seed.is_active(),
        "summary": seed.summary,
    });
    for field in ["surface", "legacySurface", "currentState", "sourceBullet", "backing", "prerequisites"] {
        row[field] = seed.field(field).into();
    }
    row
}

fn feature_row(page: &Page) -> Value {
    json!({
        "type": "feature", "slug": page.slug, "area": page.area, "title": page.title, "route": page.route,
        "path": page.path,
    })
}

fn node_row(node: &Node) -> Value {
    let mut row = json!({
        "type": node.node_type, "kind": node.kind, "id": node.id, "title": node.title, "path": node.path,
        "line": node.line,
    });
    if node.kind == NodeKind::Section {
        row["anchor"] = node.anchor.as_str().into();
    }
    row
}

/// A row without some of its keys.
pub(crate) fn without(mut row: Value, keys: &[&str]) -> Value {
    if let Some(row) = row.as_object_mut() {
        row.retain(|key, _| !keys.contains(&key.as_str()));
    }
    row
}
