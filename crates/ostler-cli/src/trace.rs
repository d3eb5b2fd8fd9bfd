//! `trace`: one thing, and its edges both ways.

use std::path::Path;

use anyhow::{Result, anyhow};
use clap::Args;
use ostler::graph::{Node, NodeKind};
use ostler::{Epic, Story, knowledge_refs};

use crate::context::{Context, Outcome};
use crate::rows::Catalog;

/// Show a story, seed, knowledge record or node with its edges both ways
#[derive(Args)]
pub(crate) struct Trace {
    /// A story's slug, a seed's id, a record's surface or path, or a node's id, anchor, slug or file stem
    token: String,
}

impl Trace {
    pub(crate) fn run(self, cx: &Context) -> Outcome {
        let catalog = Catalog::of(cx.book()?);
        let token = catalog.book.expand_handle(&self.token);
        let stories: Vec<_> = catalog.epics().iter().flat_map(|epic| catalog.book.stories(epic)).collect();
        let tracer = Tracer { catalog: &catalog, stories: &stories, token: &token };
        let lines = tracer
            .story()?
            .or_else(|| tracer.seed())
            .or_else(|| tracer.knowledge())
            .or_else(|| tracer.nodes());
        cx.rows(
            &lines.ok_or_else(|| anyhow!("no story, seed, knowledge record or node is called `{token}`"))?,
        )
    }
}

struct Tracer<'a> {
    catalog: &'a Catalog<'a>,
    stories: &'a [Story],
    token: &'a str,
}

impl Tracer<'_> {
    fn story(&self) -> Result<Option<Vec<String>>> {
        let Some(story) = self.stories.iter().find(|story| story.slug == self.token) else { return Ok(None) };
        let book = self.catalog.book;
        let epic = self.catalog.epics().iter().find(|epic| epic.name == story.epic);
        let mut lines = vec![
            format!("story {} of {}: {}", story.slug, story.epic, story.status),
            edge("file", &story.path, story.has_file),
        ];
        lines.extend(
            story
                .covers
                .iter()
                .map(|id| edge("covers", id, epic.is_some_and(|epic| epic.seed(id).is_some()))),
        );
        lines.extend(
            story
                .depends_on
                .iter()
                .map(|slug| edge("depends on", slug, epic.is_some_and(|epic| epic.entry(slug).is_some()))),
        );
        lines.extend(self.story_edges("needed by", |other| {
            other.epic == story.epic && other.depends_on.contains(&story.slug)
        }));
        if story.has_file {
            let knowledge = knowledge_refs(&book.story_document(story)?);
            lines.extend(
                knowledge.iter().map(|path| edge("knowledge", path, book.paths().root().join(path).exists())),
            );
            lines.extend(book.citations(story)?.iter().map(|cited| {
                let page = self.catalog.graph().page(&cited.path).filter(|_| !cited.anchor.is_empty());
                edge(
                    "cites",
                    &cited.id(),
                    cited.exists && page.is_none_or(|page| page.has_anchor(&cited.anchor)),
                )
            }));
        }
        Ok(Some(lines))
    }

    fn seed(&self) -> Option<Vec<String>> {
        let in_epic = |epic: &Epic| {
            let seed = epic.seed(self.token)?;
            let mut lines = vec![format!("seed {} of {}: {}", seed.id, epic.name, seed.status)];
            lines.extend(self.story_edges("covered by", |story| {
                story.epic == epic.name && story.covers.contains(&seed.id)
            }));
            if lines.len() == 1 && seed.is_active() {
                lines.push(edge("covered by", "no story", false));
            }
            Some(lines)
        };
        self.catalog.epics().iter().find_map(in_epic)
    }

    fn knowledge(&self) -> Option<Vec<String>> {
        let (book, records) = (self.catalog.book, self.catalog.book.knowledge());
        let record = records
            .iter()
            .find(|it| it.surface == self.token)
            .or_else(|| records.iter().find(|it| it.path == self.token))?;
        let mut lines = vec![format!("knowledge {}: {}", record.surface, record.path)];
        lines.extend(self.story_edges("named by", |story| {
            book.story_document(story).is_ok_and(|document| knowledge_refs(&document).contains(&record.path))
        }));
        Some(lines)
    }

    fn nodes(&self) -> Option<Vec<String>> {
        let (graph, token) = (self.catalog.graph(), self.token);
        let is_page_called = |node: &Node| {
            graph.page(&node.path).is_some_and(|page| page.slug == token)
                || Path::new(&node.path).file_stem().is_some_and(|stem| stem == token)
        };
        let is_called = |node: &&Node| {
            node.id == token
                || if node.kind == NodeKind::File { is_page_called(node) } else { node.anchor == token }
        };
        let mut lines = Vec::new();
        let mut citations = None;
        for node in graph.nodes().iter().filter(is_called) {
            lines.push(format!("{} {}: {} (line {})", node.node_type, node.title, node.id, node.line));
            lines.extend(node.code_refs().iter().map(|code| {
                edge("code", &code.to_string(), self.catalog.book.paths().root().join(&code.path).is_file())
            }));
            lines.extend(node.edges.iter().map(|out| edge(&out.via, &out.to, out.resolves())));
            let sources =
                graph.nodes().iter().filter(|other| other.edges.iter().any(|link| link.to == node.id));
            lines.extend(sources.map(|source| edge("linked from", &source.id, true)));
            let cited = |story| self.catalog.book.citations(story).unwrap_or_default();
            let citations: &Vec<_> = citations
                .get_or_insert_with(|| self.stories.iter().map(|story| (story, cited(story))).collect());
            let citing =
                citations.iter().filter(|(_, cited)| cited.iter().any(|citation| citation.id() == node.id));
            lines.extend(citing.map(|(story, _)| edge("cited by", &story.slug, true)));
        }
        (!lines.is_empty()).then_some(lines)
    }

    fn story_edges(&self, label: &str, keep: impl Fn(&Story) -> bool) -> Vec<String> {
        let kept = self.stories.iter().filter(|story| keep(story));
        kept.map(|story| edge(label, &format!("{} ({})", story.slug, story.status), true)).collect()
    }
}

fn edge(label: &str, target: &str, holds: bool) -> String {
    format!("  {label}: {target}{}", if holds { "" } else { " [broken]" })
}
