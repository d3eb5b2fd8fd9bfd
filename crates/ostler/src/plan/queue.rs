//! The queue: the order in which epics are worked, front first.

use crate::book::Lock;
use crate::error::refuse;
use crate::markdown::{Bullet, Document, Edit, one_line};
use crate::paths::{EPIC_FILE, bare_slug, file_name};
use crate::{Book, Error, Result, Written};

const BLANK: &str = "# Epics\n";

impl Book {
    /// The queued names as written, each a folder name or a bare slug. A missing file is an empty queue.
    pub fn queue(&self) -> Result<Vec<String>> {
        Ok(names(&self.document_or(&self.paths.queue(), BLANK)?))
    }

    /// Queues an epic, at the back or the front. One that is queued already is refused.
    pub fn queue_add(&self, epic: &str, front: bool) -> Result<Written> {
        let lock = self.lock()?;
        let path = self.paths.queue();
        let (queue, name) = (self.document_or(&path, BLANK)?, file_name(&self.paths.epic_dir(epic)?));
        let queued = entries(&queue);
        if queued.iter().any(|entry| entry.is(&name)) {
            refuse!("`{name}` is queued already");
        }
        let found = self.document(self.paths.epic_file(&name)?)?;
        let title = found.as_ref().and_then(|epic| epic.front_matter().text("title"));
        let text = format!("[{name}]({name}/{EPIC_FILE}) — {}", one_line(title.as_deref().unwrap_or(&name)));
        let mut outermost = queued.iter().filter(|entry| entry.outermost);
        let edit = if front {
            outermost.next().map(|first| queue.insert_before(first.bullet, &text))
        } else {
            outermost.next_back().map(|last| queue.insert_after(last.bullet, &text))
        };
        let edit = edit.unwrap_or_else(|| queue.append(&format!("- {text}")));
        lock.write(&path, &self.checked_edit(&path, &queue, [edit], |new| names(new).contains(&name))?)?;
        let warning =
            if found.is_none() { format!(" (warning: it has no {EPIC_FILE} yet)") } else { String::new() };
        Ok(format!("queued `{name}`{warning}").into())
    }

    /// Takes an epic off the queue, with the notes under it. [`Error::NotFound`] if it is not queued.
    pub fn queue_prune(&self, epic: &str) -> Result<Written> {
        if !self.unqueue(&self.lock()?, epic)? {
            return Err(Error::not_found("queued epic", epic));
        }
        Ok(format!("took `{epic}` off the queue").into())
    }

    /// Moves these epics to the front, in this order. Prose stays where it is.
    pub fn queue_reorder(&self, epics: &[String]) -> Result<Written> {
        let lock = self.lock()?;
        let path = self.paths.queue();
        let queue = self.document_or(&path, BLANK)?;
        let mut slots = entries(&queue);
        slots.retain(|entry| entry.outermost);
        if let Some(unknown) = epics.iter().find(|epic| !slots.iter().any(|entry| entry.is(epic))) {
            return Err(Error::not_found("queued epic", unknown));
        }
        let mut order: Vec<_> = slots.iter().collect();
        order.sort_by_key(|entry| epics.iter().position(|epic| entry.is(epic)).unwrap_or(epics.len()));
        // Markers stay put, so a numbered list keeps counting up.
        let content = |entry: &Entry| entry.bullet.text_span.start..entry.bullet.span.end;
        let edits = slots
            .iter()
            .zip(order)
            .map(|(slot, entry)| Edit::replace(content(slot), &queue.text()[content(entry)]));
        lock.write(
            &path,
            &self.checked_edit(&path, &queue, edits, |new| names(new).len() == names(&queue).len())?,
        )?;
        Ok(format!("moved {} to the front of the queue", epics.join(", ")).into())
    }

    pub(super) fn unqueue(&self, lock: &Lock, epic: &str) -> Result<bool> {
        let path = self.paths.queue();
        let queue = self.document_or(&path, BLANK)?;
        let queued = entries(&queue);
        // Of two epics with one bare slug, the one named in full goes.
        let exact = queued.iter().any(|entry| entry.name == epic && bare_slug(epic) != epic);
        let doomed = queued
            .iter()
            .filter(|entry| entry.is(epic) && (!exact || [epic, bare_slug(epic)].contains(&entry.name)));
        let edits: Vec<_> = doomed.map(|entry| queue.remove(&entry.bullet.span)).collect();
        if edits.is_empty() {
            return Ok(false);
        }
        lock.write(&path, &queue.edited(edits)).map(|()| true)
    }
}

struct Entry<'a> {
    name: &'a str,
    bullet: &'a Bullet,
    outermost: bool,
}

impl Entry<'_> {
    fn is(&self, epic: &str) -> bool {
        bare_slug(self.name) == bare_slug(epic)
    }
}

/// An entry's name ends at the first character that is none of these.
pub(super) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-')
}

fn names(queue: &Document) -> Vec<String> {
    entries(queue).iter().map(|entry| entry.name.to_owned()).collect()
}

fn entries(queue: &Document) -> Vec<Entry<'_>> {
    let lists = queue.walk_sections().flat_map(|section| &section.bullets);
    let bullets = lists
        .flat_map(|top| std::iter::once((top, true)).chain(top.descendants().map(|child| (child, false))));
    let entries = bullets.filter_map(|(bullet, outermost)| {
        let label = match bullet.bracketed() {
            ("", link) if link.starts_with('[') && link.contains("](") => link[1..].trim_start(),
            // Without a bracket of its own, a nested bullet is a note.
            ("", text) => Some(text).filter(|_| outermost)?,
            (id, _) => id,
        };
        let label = label.trim_start_matches(['`', '*', '[']);
        let name = label.split(|c| !is_name_char(c)).next()?;
        name.starts_with(char::is_alphanumeric).then_some(Entry { name, bullet, outermost })
    });
    entries.collect()
}
