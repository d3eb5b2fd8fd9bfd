//! Questions about the book: `list`, `search`, `query`, `next-epic` and `next-story`.

use std::collections::HashMap;

use anyhow::Result;
use clap::Subcommand;
use ostler::paths::bare_slug;
use ostler::{Need, Selection, knowledge_refs};
use serde_json::{Value, json};

use crate::context::{Context, Outcome};
use crate::rows::{Catalog, RowType, story_row, without};

#[derive(Subcommand)]
pub(crate) enum List {
    /// List everything of one type
    #[command(name = "list")]
    OfType {
        /// epic, story, seed, knowledge, feature, or a type of node
        #[arg(long = "type", value_name = "TYPE", value_parser = RowType::parse)]
        kind: RowType,
        /// Only what belongs to this epic
        #[arg(long)]
        epic: Option<String>,
        /// Only what has this whole status, in any case
        #[arg(long)]
        status: Option<String>,
    },
    /// List everything that mentions a text, in any case
    Search {
        text: String,
        /// Only this type
        #[arg(long = "type", value_name = "TYPE", value_parser = RowType::parse)]
        kind: Option<RowType>,
    },
    /// Follow the plan's edges
    #[command(subcommand)]
    Query(Query),
    /// Print the first queued epic that is not done
    NextEpic,
    /// Print the first story of an epic that is not done and waits on no other
    NextStory { epic: String },
}

#[derive(Subcommand)]
pub(crate) enum Query {
    /// The stories that cover a seed
    StoriesCoveringSeed { id: String },
    /// The knowledge, nodes and files that a story cites
    SurfacesReferencedByStory { slug: String },
}

impl List {
    pub(crate) fn run(self, cx: &Context) -> Outcome {
        let book = cx.book()?;
        let catalog = Catalog::of(book);
        match self {
            Self::OfType { kind, epic, status } => {
                let mut rows = catalog.rows(kind, |it| epic.as_deref().is_none_or(|name| bare_slug(name) == bare_slug(&it.name)));
                if let Some(wanted) = status.map(|status| status.trim().to_lowercase()) {
                    rows.retain(|row| row["status"].as_str().is_some_and(|status| status.to_lowercase() == wanted));
                }
                cx.rows(&rows)
            }
            Self::Search { text, kind } => cx.rows(&search(&catalog, &text.to_lowercase(), kind)),
            Self::Query(Query::StoriesCoveringSeed { id }) => {
                let id = book.expand_handle(&id);
                let stories = catalog.epics().iter().flat_map(|epic| book.stories(epic));
                cx.rows(&stories.filter(|story| story.covers.contains(&id)).map(|story| story_row(&story)).collect::<Vec<_>>())
            }
            Self::Query(Query::SurfacesReferencedByStory { slug }) => cx.rows(&cited_by(&catalog, &slug)?),
            Self::NextEpic => cx.rows(&book.next_epic()?.map(|epic| {
                json!({ "name": epic.name, "id": epic.id, "title": epic.title, "stories": epic.entries.len() })
            })),
            Self::NextStory { epic } => cx.rows(&match book.next_story(&epic, Need::Build, &[])?.selection {
                Selection::Ready(story) => Some(without(story_row(&story), &["type", "hasStoryMd"])),
                Selection::Done | Selection::Blocked | Selection::NoStories | Selection::NoEpic => None,
            }),
        }
    }
}

fn search(catalog: &Catalog, needle: &str, only: Option<RowType>) -> Vec<Value> {
    fn mentions(value: &Value, needle: &str) -> bool {
        match value {
            Value::String(text) => text.to_lowercase().contains(needle),
            Value::Array(items) => items.iter().any(|item| mentions(item, needle)),
            Value::Object(row) => row.values().any(|item| mentions(item, needle)),
            _ => false,
        }
    }
    let mut files = HashMap::new();
    let mut file_mentions = |path: &str| {
        let read = || catalog.book.document(path).ok().flatten();
        *files
            .entry(path.to_owned())
            .or_insert_with(|| read().is_some_and(|file| file.text().to_lowercase().contains(needle)))
    };
    let kinds: Vec<_> = only.map_or_else(|| RowType::all().collect(), |kind| vec![kind]);
    let rows = kinds.into_iter().flat_map(|kind| catalog.rows(kind, |_| true));
    rows.filter(|row| mentions(row, needle) || row["path"].as_str().is_some_and(&mut file_mentions)).collect()
}

fn cited_by(catalog: &Catalog, slug: &str) -> Result<Vec<Value>> {
    let (book, graph) = (catalog.book, catalog.graph());
    let story = book.story(slug, None)?;
    let knowledge = knowledge_refs(&book.story_document(&story)?);
    let mut rows: Vec<_> =
        knowledge.iter().map(|path| json!({ "path": path, "kind": "knowledge" })).collect();
    for citation in book.citations(&story)?.iter().filter(|citation| !knowledge.contains(&citation.path)) {
        let id = citation.id();
        rows.push(match graph.node(&id) {
            Some(node) => json!({ "path": id, "kind": "ui", "type": node.node_type, "title": node.title }),
            None if citation.exists && graph.node(&citation.path).is_none() => {
                json!({ "path": id, "kind": "file" })
            }
            None => json!({ "path": id, "kind": "missing" }),
        });
    }
    Ok(rows)
}
