//! The backlog: `- [id] text` items, optionally grouped under headings, and `## [id] text` ones.

use serde::{Deserialize, Serialize};

use crate::error::refuse;
use crate::markdown::{Bullet, Document, Edit, Section, Span, one_line};
use crate::{Book, Error, Result, Written};

const BLANK: &str = "# Backlog\n";

/// A bullet or a heading of the backlog that has an id.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BacklogItem {
    /// What is in its bracket.
    pub id: String,
    /// What follows the bracket.
    pub text: String,
    /// The title of the nearest heading above it, or its own.
    pub section: String,
    /// The id of the nearest item it is nested in.
    pub parent: Option<String>,
}

impl Book {
    /// Every item, at any depth, in file order. A missing file has none.
    pub fn backlog(&self) -> Result<Vec<BacklogItem>> {
        Ok(BacklogItem::all_in(&self.backlog_document()?))
    }

    /// Adds an item at the end of `section`, which is made if need be, or of the file. A known id is refused.
    pub fn backlog_add(&self, id: &str, text: &str, section: Option<&str>) -> Result<Written> {
        let lock = self.lock()?;
        let (backlog, id) = (self.backlog_document()?, id.trim());
        if matches!(id, "" | "x" | "X") || id.contains(['[', ']', '\n', '\r']) {
            refuse!("{id:?} cannot be a backlog id: use a short name such as `volume-units`");
        }
        if find(&backlog, id).is_some() {
            refuse!("the backlog has an item `{id}` already");
        }
        let item = format!("[{id}] {}", one_line(text));
        let edit = match section.map(one_line).filter(|title| !title.is_empty()) {
            Some(title) => match backlog.find_section(&title) {
                Some(section) => backlog.append_bullet(section, &item),
                None => backlog.append(&format!("## {title}\n\n- {item}")),
            },
            None => match backlog.walk_sections().last() {
                Some(last) => backlog.append_bullet(last, &item),
                None => backlog.append(&format!("- {item}")),
            },
        };
        let path = self.paths.backlog();
        lock.write(path, &self.checked_edit(path, &backlog, [edit], |new| find(new, id).is_some())?)?;
        Ok(format!("added `{id}` to the backlog").into())
    }

    /// Removes an item with its children. [`Error::NotFound`] if there is none.
    pub fn backlog_prune(&self, id: &str) -> Result<Written> {
        self.edit_item(id, |backlog, item| backlog.remove(&item.span))?;
        Ok(format!("pruned `{id}` from the backlog").into())
    }

    /// Adds a note, such as `(blocked: why)`, to the end of an item's text.
    pub fn backlog_annotate(&self, id: &str, note: &str) -> Result<Written> {
        self.edit_item(id, |_, item| Edit::insert(item.text_end, format!(" {}", one_line(note))))?;
        Ok(format!("noted on `{id}`: {note}").into())
    }

    /// Creates the epics root and an empty backlog, where they are missing.
    pub fn init(&self) -> Result<()> {
        let lock = self.lock()?;
        fs_err::create_dir_all(self.paths.epics_root())?;
        if self.paths.backlog().exists() { Ok(()) } else { lock.write(self.paths.backlog(), BLANK) }
    }

    /// The backlog file, parsed; a blank one if it is missing.
    pub fn backlog_document(&self) -> Result<Document> {
        self.document_or(self.paths.backlog(), BLANK)
    }

    fn edit_item(&self, id: &str, edit: impl FnOnce(&Document, &Place) -> Edit) -> Result<()> {
        let lock = self.lock()?;
        let backlog = self.backlog_document()?;
        let item = find(&backlog, id.trim()).ok_or_else(|| Error::not_found("backlog item", id))?;
        lock.write(self.paths.backlog(), &backlog.edited([edit(&backlog, &item)]))
    }
}

impl BacklogItem {
    /// The items of a backlog from anywhere.
    pub fn all_in(backlog: &Document) -> Vec<Self> {
        fn collect(
            bullets: &[Bullet],
            section: &Section,
            parent: Option<&str>,
            items: &mut Vec<BacklogItem>,
        ) {
            for bullet in bullets {
                let (id, text) = bullet.bracketed();
                let own = Some(id).filter(|id| !id.is_empty());
                items.extend(own.map(|id| BacklogItem {
                    id: id.to_owned(),
                    text: one_line(text),
                    section: section.title.clone(),
                    parent: parent.map(str::to_owned),
                }));
                collect(&bullet.children, section, own.or(parent), items);
            }
        }
        let mut items = Vec::new();
        for section in backlog.walk_sections() {
            let own = heading_item(section);
            items.extend(own.map(|(id, text)| Self {
                id: id.to_owned(),
                text: one_line(text),
                section: section.title.clone(),
                parent: None,
            }));
            collect(&section.bullets, section, own.map(|(id, _)| id), &mut items);
        }
        items
    }
}

/// Where an item is.
struct Place {
    span: Span,
    text_end: usize,
}

fn find(backlog: &Document, id: &str) -> Option<Place> {
    let bullet = backlog.walk_bullets().find(|bullet| !id.is_empty() && bullet.bracketed().0 == id);
    bullet.map(|it| Place { span: it.span.clone(), text_end: it.text_span.end }).or_else(|| {
        let section =
            backlog.walk_sections().find(|it| heading_item(it).is_some_and(|(own, _)| own == id))?;
        Some(Place { span: section.span.clone(), text_end: section.title_span.end })
    })
}

/// The id and the text of a heading such as `[export] Export the shelf`.
pub(super) fn heading_item(section: &Section) -> Option<(&str, &str)> {
    let (id, text) = section.title.strip_prefix('[')?.split_once("] ")?;
    (!matches!(id, "" | "x" | "X") && !id.contains(char::is_whitespace)).then_some((id, text))
}
