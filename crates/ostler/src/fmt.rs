//! `fmt`: the one layout of a feature page. It is idempotent, and drops no text.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::graph::{FieldSpec, NodeType, child_type};
use crate::markdown::{Bullet, Document, Edit, Section, Unreadable, anchor};
use crate::paths::documents_under;
use crate::{Book, Error, Result};

const KEY_ORDER: [&str; 8] = ["type", "slug", "surface", "title", "status", "id", "area", "route"];

/// What formatting did, or would do.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Formatted {
    /// The files that were not in the layout, from the root.
    pub changed: Vec<String>,
    /// Why each file that was passed over could not be read, naming the file.
    pub unreadable: Vec<String>,
}

impl Book {
    /// Formats these files and the pages in these folders; given none, every page.
    pub fn format(&self, paths: &[impl AsRef<Path>]) -> Result<Formatted> {
        let lock = self.lock()?;
        self.each_unformatted(paths, |path, text| lock.write(path, text))
    }

    /// As [`Book::format`], but writes nothing.
    pub fn check_format(&self, paths: &[impl AsRef<Path>]) -> Result<Formatted> {
        self.each_unformatted(paths, |_, _| Ok(()))
    }

    fn each_unformatted(
        &self,
        paths: &[impl AsRef<Path>],
        save: impl Fn(&Path, &str) -> Result<()>,
    ) -> Result<Formatted> {
        let mut report = Formatted::default();
        for file in self.files_named(paths)? {
            let formatted = self.document(&file).and_then(|document| {
                let Some(document) = document else { return Ok(None) };
                let text = format_page(&document).map_err(|why| self.unreadable(&file, &why))?;
                Ok((text != document.edited([])).then_some(text))
            });
            match formatted {
                Ok(None) => {}
                Ok(Some(text)) => {
                    save(&file, &text)?;
                    report.changed.push(self.paths.relative(&file));
                }
                Err(error) => report.unreadable.push(error.to_string()),
            }
        }
        Ok(report)
    }

    fn files_named(&self, paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
        if paths.is_empty() {
            return Ok(documents_under(self.paths.features_root()));
        }
        let mut files = Vec::new();
        for path in paths.iter().map(|path| self.paths.root().join(path)) {
            if path.is_dir() {
                files.extend(documents_under(&path));
            } else if path.is_file() && path.extension().is_some_and(|suffix| suffix == "md") {
                files.push(path);
            } else {
                return Err(Error::not_found("markdown file", &self.paths.relative(path)));
            }
        }
        Ok(files)
    }
}

/// The text of a page in the canonical layout.
pub fn format_page(page: &Document) -> Result<String, Unreadable> {
    // Each pass reads what the last one wrote: a retitled heading may be of another type.
    let passes: [fn(&Document) -> Vec<Edit>; 4] =
        [|page| page.sort_front(&KEY_ORDER).into_iter().collect(), wiki_links, headings, fields];
    let mut latest = None;
    for pass in passes {
        let page = latest.as_ref().unwrap_or(page);
        let edits = pass(page);
        if !edits.is_empty() {
            latest = Some(Document::parse(page.edited(edits))?);
        }
    }
    Ok(latest.as_ref().unwrap_or(page).edited([]))
}

/// `[[target]]` and `[[target|text]]` become ordinary links.
fn wiki_links(page: &Document) -> Vec<Edit> {
    let text = page.text();
    let links = page.find_in_body("[").filter_map(|start| {
        let rest = text[start..].strip_prefix("[[")?;
        let inside =
            rest.split(['[', ']', '\n']).next().filter(|inside| rest[inside.len()..].starts_with("]]"))?;
        let (target, label) = inside.split_once('|').unwrap_or((inside, inside));
        let (target, label, end) =
            (target.trim().trim_end_matches('\\'), label.trim(), start + inside.len() + 4);
        let is_plain = !target.is_empty()
            && !target.contains(['`', '<', '>', '\\'])
            && !text[..start].ends_with(['\\', '!']);
        // `[[1]](notes.md)` is a link already.
        let is_free = !page.in_code(start) && !page.in_code(end - 1) && !text[end..].starts_with('(');
        let target =
            if target.contains([' ', '\t', '(', ')']) { format!("<{target}>") } else { target.to_owned() };
        (is_plain && is_free).then(|| Edit::replace(start..end, format!("[{label}]({target})")))
    });
    links.collect()
}

/// The level-2 containers, with the type and exact title of each.
fn containers(page: &Document) -> impl Iterator<Item = (&Section, NodeType, &'static str)> {
    page.walk_sections().filter(|section| section.level == 2).filter_map(|section| {
        NodeType::contained_by(&section.title).map(|(child_type, exact)| (section, child_type, exact))
    })
}

fn headings(page: &Document) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut retitle = |section: &Section, title: &str| {
        if !title.is_empty() && section.title != title {
            edits.push(Edit::replace(section.title_span.clone(), title));
        }
    };
    for (container, node_type, exact) in containers(page) {
        retitle(container, exact);
        if !matches!(node_type, NodeType::Method | NodeType::Field) {
            // An anchor would not keep a link, nor that a heading is a container itself.
            let is_plain =
                |child: &&Section| page.links_in(&child.heading).is_empty() && child_type(child).is_none();
            for child in container.children.iter().filter(is_plain) {
                retitle(child, &anchor(&child.title));
            }
        }
    }
    edits
}

fn fields(page: &Document) -> Vec<Edit> {
    let file_node = page.h1().or(page.sections().first()).zip(NodeType::of_page(page));
    let children = containers(page).flat_map(|(container, contained, _)| {
        container
            .children
            .iter()
            .map(move |child| (child, NodeType::leading(&child.title).map_or(contained, |(own, _)| own)))
    });
    file_node
        .into_iter()
        .chain(children)
        .filter_map(|(section, node_type)| sorted_fields(page, section, node_type))
        .collect()
}

/// The edit that puts a node's leading fields in order, unless the section would then say something else.
fn sorted_fields(page: &Document, section: &Section, node_type: NodeType) -> Option<Edit> {
    let text = page.text();
    let first = section.bullets.first()?;
    let lead_in = |bullet: &Bullet| &text[page.line_start(bullet.span.start)..bullet.text_span.start];
    let in_run = |bullet: &&Bullet| bullet.list == first.list && lead_in(bullet) == lead_in(first);
    let mut run: Vec<_> = section
        .bullets
        .iter()
        .take_while(in_run)
        .map_while(|bullet| Some((one_word_label(bullet)?, bullet)))
        .collect();
    let span = page.line_start(first.span.start)..page.line_end(run.last()?.1.span.end);

    let known = |label: &str| node_type.fields().enumerate().find(|(_, field)| field.name == label);
    run.sort_by_key(|(label, _)| known(label).map_or(usize::MAX, |(rank, _)| rank));
    let lines = run.iter().map(|(label, bullet)| {
        let rewritten = known(label).and_then(|(_, field)| canonical(page, bullet, field, lead_in(bullet)));
        rewritten.unwrap_or_else(|| {
            text[page.line_start(bullet.span.start)..page.line_end(bullet.span.end)].to_owned()
        })
    });
    let sorted = lines.collect::<Vec<_>>().join("\n");
    if sorted.lines().eq(text[span.clone()].lines()) {
        return None;
    }
    let after =
        Document::parse([&sorted, &text[span.end..section.own_span().end.max(span.end)]].concat()).ok()?;
    (after.sections().len() == 1 && after.sections()[0].fields() == section.fields())
        .then(|| Edit::replace(span, sorted))
}

fn one_word_label(bullet: &Bullet) -> Option<String> {
    let is_word = |label: &String| {
        label.starts_with(|c: char| c.is_ascii_alphabetic())
            && label.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
    };
    bullet.labelled().map(|(label, _)| label).filter(is_word)
}

/// A known field as `- key: value`, with its continuation lines and children as they are.
fn canonical(page: &Document, bullet: &Bullet, field: FieldSpec, lead_in: &str) -> Option<String> {
    let (text, name) = (page.text(), field.name);
    let value = &text[bullet.value_span(text)?];
    let below = &text[page.line_end(bullet.text_span.end)..page.line_end(bullet.span.end)];
    Some(if value.is_empty() {
        format!("{lead_in}{name}:{below}")
    } else if field.nested && below.is_empty() {
        let indent = lead_in.replace(|c: char| !c.is_whitespace(), " ");
        format!("{lead_in}{name}:\n{indent}- {}", value.replace('\n', "\n  "))
    } else {
        format!("{lead_in}{name}: {value}{below}")
    })
}
