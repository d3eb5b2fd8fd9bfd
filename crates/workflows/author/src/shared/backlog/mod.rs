//! The backlog as people write it: giving its items ids, and taking planned ones out.

mod finished;
mod outline;
mod quote;
mod seeds;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_files::{read_text_if_present, replace};
use workhorse_kit::book::Book;
use workhorse_kit::book::markdown::{Document, Edit, SIZE_LIMIT, one_line};
use workhorse_kit::undo::{OffLimits, Undo};

use self::finished::is_finished;
use self::outline::{Entry, GROUP_MARK, Outline};
use self::quote::Parts;
pub(crate) use self::quote::Quote;
pub(crate) use self::seeds::{quotes_of, set_aside, source_of};
use super::names::{slug, unused};
use super::paths::{Layout, taken_items};

const WORDS_IN_AN_ID: usize = 3;
const LINES_NAMED: usize = 20;
const FILLERS: &[&str] =
    &["a", "an", "and", "as", "by", "for", "from", "in", "of", "on", "the", "to", "with"];

pub(crate) struct Backlog {
    file: PathBuf,
    document: Document,
    outline: Outline,
    /// Brackets that lead several bullets, such as `[bug]`. Taken for ids, one would prune the others.
    tags: BTreeSet<String>,
}

impl Backlog {
    /// A missing file is an empty backlog.
    pub(crate) fn read(book: &Book) -> Result<Self> {
        let document = book.backlog_document()?;
        let mut uses = HashMap::<_, usize>::new();
        for id in ids_in(&document) {
            *uses.entry(id.to_owned()).or_default() += 1;
        }
        let tags = uses.into_iter().filter(|(_, uses)| *uses > 1).map(|(tag, _)| tag).collect();
        Ok(Self { file: book.paths().backlog().to_owned(), outline: Outline::of(&document), document, tags })
    }

    /// Whether anything is left to plan, with or without an id.
    pub(crate) fn has_work(&self) -> bool {
        self.unnamed().next().is_some() || !self.open_items().is_empty()
    }

    /// The items that have an id and are left to plan.
    pub(crate) fn open_items(&self) -> Vec<Quote> {
        let entries = self.outline.work.iter().flat_map(Entry::walk);
        entries.filter(|entry| self.is_open_item(entry)).map(|entry| self.quote(&entry.text)).collect()
    }

    /// The open items, each with the bullets directly under it that are no items themselves.
    pub(crate) fn with_notes(&self) -> Vec<Item> {
        let is_note = |it: &&Entry| self.parts(&it.text).id.is_none() && !is_finished(&it.text);
        let item = |entry: &Entry| Item {
            quote: self.quote(&entry.text),
            notes: entry.children.iter().filter(is_note).map(|it| one_line(&it.text)).collect(),
            is_parent: entry.children.iter().flat_map(Entry::walk).any(|it| self.is_open_item(it)),
        };
        self.outline.work.iter().flat_map(Entry::walk).filter(|it| self.is_open_item(it)).map(item).collect()
    }

    /// What is plainly no work, a line each. `None` if there is nothing.
    pub(crate) fn no_work(&self) -> Option<String> {
        self.left_alone(true)
            .map(|lines| format!("these parts of the backlog are no work, and are left alone:{lines}"))
    }

    /// What might be work and is not planned, a line each. `None` if there is nothing.
    pub(crate) fn warnings(&self) -> Option<String> {
        let advice = "to have one planned, write it as an open `- [ ]` item of its own";
        self.left_alone(false)
            .map(|lines| format!("these parts of the backlog are not planned; {advice}:{lines}"))
    }

    fn left_alone(&self, is_certain: bool) -> Option<String> {
        let parts: Vec<_> = self.outline.left_alone.iter().filter(|it| it.is_certain == is_certain).collect();
        let named = parts.iter().take(LINES_NAMED).map(|part| format!("\n- {part}"));
        let more = (parts.len() > LINES_NAMED).then(|| format!("\n- and {} more", parts.len() - LINES_NAMED));
        (!parts.is_empty()).then(|| named.chain(more).collect())
    }

    /// The first bullet, or else item with a heading, that `asked` names.
    pub(crate) fn find(&self, asked: &Quote) -> Option<Quote> {
        let bullets = self.document.walk_bullets().map(|bullet| &bullet.text);
        let texts = bullets.chain(self.outline.work.iter().map(|entry| &entry.text));
        texts.map(|text| self.quote(text)).find(|item| asked.names(item))
    }

    /// Puts `[id] ` before the text of each outermost item that has none. No other byte changes.
    pub(crate) fn give_ids(&self, mut taken: BTreeSet<String>) -> Result<()> {
        taken.extend(ids_in(&self.document).map(str::to_owned));
        let mut edits = Vec::new();
        for entry in self.unnamed() {
            let body = Parts::of(&self.document.text()[entry.text_span.clone()]).body;
            let words = slug(body, "");
            let words: Vec<_> =
                words.split('-').filter(|word| !FILLERS.contains(word)).take(WORDS_IN_AN_ID).collect();
            // With `[x]` or `[done]` before it, the item would read as finished.
            let is_taken = |id: &str| is_finished(&format!("[{id}] item")) || taken.contains(id);
            let id = unused(&slug(&words.join("-"), "item"), is_taken);
            edits.push(Edit::insert(entry.text_span.end - body.len(), format!("[{id}] ")));
            taken.insert(id);
        }
        self.save(edits)
    }

    /// The entries to remove for `quotes`. One that holds an open item which nobody quotes must stay.
    fn consumed<'a>(&'a self, entry: &'a Entry, quotes: &[Quote]) -> Vec<&'a Entry> {
        let is_quoted = |entry: &Entry| {
            !is_finished(&entry.text) && quotes.iter().any(|quote| quote.names(&self.quote(&entry.text)))
        };
        if is_quoted(entry) && entry.walk().into_iter().all(|sub| !self.is_open_item(sub) || is_quoted(sub)) {
            return vec![entry];
        }
        let is_item = |sub: &&Entry| self.parts(&sub.text).id.is_some() || !sub.children.is_empty();
        entry.children.iter().filter(is_item).flat_map(|sub| self.consumed(sub, quotes)).collect()
    }

    /// Takes entries out. A heading that keeps only its introduction is marked, or that would read as an item.
    fn remove(&self, gone: &[&Entry]) -> Result<()> {
        let is_gone = |span| gone.iter().any(|entry| entry.span == span);
        let emptied = self.outline.introduced_groups.iter().filter(|group| {
            !group.bullets.is_empty() && group.bullets.iter().all(|bullet| is_gone(bullet.span.clone()))
        });
        let marked: Vec<_> = emptied.filter_map(|group| Some(&group.bullets.first()?.span)).collect();
        let edit = |entry: &&Entry| {
            if marked.contains(&&entry.span) {
                Edit::replace(entry.span.clone(), GROUP_MARK)
            } else {
                self.document.remove(&entry.span)
            }
        };
        self.save(gone.iter().map(edit).collect())
    }

    fn unnamed(&self) -> impl Iterator<Item = &Entry> {
        self.outline.work.iter().filter(|entry| {
            let parts = self.parts(&entry.text);
            parts.id.is_none() && !is_finished(&entry.text) && !parts.text.is_empty()
        })
    }

    fn is_open_item(&self, entry: &Entry) -> bool {
        self.parts(&entry.text).id.is_some() && !is_finished(&entry.text)
    }

    fn parts<'a>(&self, text: &'a str) -> Parts<'a> {
        match Parts::of(text) {
            parts @ Parts { id: Some(id), .. } if self.tags.contains(id) => {
                Parts { id: None, text: parts.body, ..parts }
            }
            parts => parts,
        }
    }

    fn quote(&self, text: &str) -> Quote {
        self.parts(text).into()
    }

    fn save(&self, edits: Vec<Edit>) -> Result<()> {
        if !edits.is_empty() {
            replace(&self.file, self.document.edited(edits))?;
        }
        Ok(())
    }
}

/// What is in the bracket of each bullet and heading that starts with one.
fn ids_in(backlog: &Document) -> impl Iterator<Item = &str> {
    let texts = backlog.walk_bullets().map(|it| &it.text).chain(backlog.walk_sections().map(|it| &it.title));
    texts.filter_map(|text| Parts::of(text).id)
}

/// An open item.
pub(crate) struct Item {
    pub quote: Quote,
    pub notes: Vec<String>,
    /// Whether other open items are nested in it.
    pub is_parent: bool,
}

/// Has the backlog put back after the next turn. It says what the plan must hold, so no turn may change it.
pub(crate) async fn guard_backlog(cx: &mut Cx, layout: &Layout) -> Result<Undo> {
    let mut off_limits = OffLimits::default();
    off_limits.files.push(PathBuf::from(&layout.backlog));
    Undo::begin(cx, &off_limits).await
}

/// Moves the quoted items, with their notes, from the backlog to the epic's folder. The plan stands without
/// this, so a failure is only a warning.
#[node]
pub(crate) fn prune_backlog(at: &Paths, layout: &Layout, epic_dir: &str, quotes: &[String]) -> Result<()> {
    if let Err(error) = prune(at, layout, epic_dir, quotes) {
        warn!("the planned items stay in `{}`; remove them by hand: {error:#}", layout.backlog);
    }
    Ok(())
}

fn prune(at: &Paths, layout: &Layout, epic_dir: &str, quotes: &[String]) -> Result<()> {
    let backlog = Backlog::read(&layout.book(at)?)?;
    let quotes = quotes.iter().map(|quote| Quote::parse(quote)).collect::<Result<Vec<_>>>()?;
    let gone: Vec<_> =
        backlog.outline.work.iter().flat_map(|entry| backlog.consumed(entry, &quotes)).collect();
    if gone.is_empty() {
        return Ok(());
    }

    // The backlog may never have been committed, so its words are kept before they are removed.
    let copy = at.repo_dir.join(taken_items(epic_dir));
    let mut kept =
        read_text_if_present(&copy, SIZE_LIMIT)?.unwrap_or_else(|| "# From the backlog\n\n".into());
    for entry in &gone {
        let source = backlog.document.text()[entry.span.clone()].trim_end().replace("\r\n", "\n") + "\n";
        if !kept.contains(&source) {
            let gap = if entry.is_heading && !kept.ends_with("\n\n") { "\n" } else { "" };
            kept.extend([gap, &source]);
        }
    }
    replace(&copy, kept)?;
    backlog.remove(&gone)
}
