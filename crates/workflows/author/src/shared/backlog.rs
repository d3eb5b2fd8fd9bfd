//! The backlog as people write it: which bullets are items, giving them ids, and taking planned ones out.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_files::{read_text_if_present, replace};
use workhorse_kit::book::markdown::{Bullet, Document, Edit, SIZE_LIMIT, one_line};
use workhorse_kit::book::{Book, Epic, NewItem, SeedStatus};

use super::names::{slug, unused};
use super::paths::{Layout, taken_items};

const WORDS_IN_AN_ID: usize = 3;
const FILLERS: &[&str] =
    &["a", "an", "and", "as", "by", "for", "from", "in", "of", "on", "the", "to", "with"];

pub(crate) struct Backlog {
    file: PathBuf,
    document: Document,
    /// Brackets that lead several bullets, such as `[bug]`. Taken for ids, one would prune the others.
    tags: BTreeSet<String>,
}

/// An item, or somebody's words for one.
pub(crate) struct Quote {
    pub id: Option<String>,
    text: String,
}

/// The parts of `[x] [id] text`.
struct Parts<'a> {
    ticked: bool,
    /// All that follows the task box.
    body: &'a str,
    id: Option<&'a str>,
    text: &'a str,
}

impl Backlog {
    /// A missing file is an empty backlog.
    pub(crate) fn read(book: &Book) -> Result<Self> {
        let document = book.backlog_document()?;
        let mut uses = HashMap::<_, usize>::new();
        for id in document.walk_bullets().filter_map(|bullet| Parts::of(&bullet.text).id) {
            *uses.entry(id.to_owned()).or_default() += 1;
        }
        let tags = uses.into_iter().filter(|(_, uses)| *uses > 1).map(|(tag, _)| tag).collect();
        Ok(Self { file: book.paths().backlog().to_owned(), document, tags })
    }

    /// Whether anything is left to plan, with or without an id.
    pub(crate) fn has_work(&self) -> bool {
        self.unnamed().next().is_some() || !self.open_items().is_empty()
    }

    /// The items that have an id and are left to plan.
    pub(crate) fn open_items(&self) -> Vec<Quote> {
        let bullets = self.outermost().flat_map(|bullet| std::iter::once(bullet).chain(bullet.descendants()));
        bullets.filter(|bullet| self.is_open_item(bullet)).map(|bullet| self.quote(bullet)).collect()
    }

    /// The first bullet that `asked` names.
    pub(crate) fn find(&self, asked: &Quote) -> Option<Quote> {
        self.document.walk_bullets().map(|bullet| self.quote(bullet)).find(|item| asked.names(item))
    }

    /// Puts `[id] ` before the text of each outermost bullet that has none. No other byte changes.
    pub(crate) fn give_ids(&self, mut taken: BTreeSet<String>) -> Result<()> {
        taken.extend(self.document.walk_bullets().filter_map(|it| Parts::of(&it.text).id.map(str::to_owned)));
        let mut edits = Vec::new();
        for bullet in self.unnamed() {
            let body = Parts::of(&self.document.text()[bullet.text_span.clone()]).body;
            let words = slug(body, "");
            let words: Vec<_> =
                words.split('-').filter(|word| !FILLERS.contains(word)).take(WORDS_IN_AN_ID).collect();
            // `[x]` would read as a task box.
            let id = unused(&slug(&words.join("-"), "item"), |id| id == "x" || taken.contains(id));
            edits.push(Edit::insert(bullet.text_span.end - body.len(), format!("[{id}] ")));
            taken.insert(id);
        }
        self.save(edits)
    }

    /// The bullets to remove for `quotes`. One that holds an open item which nobody quotes must stay.
    fn consumed<'a>(&'a self, bullet: &'a Bullet, quotes: &[Quote]) -> Vec<&'a Bullet> {
        let is_quoted = |bullet: &Bullet| {
            !self.parts(bullet).ticked && quotes.iter().any(|quote| quote.names(&self.quote(bullet)))
        };
        if is_quoted(bullet) && bullet.descendants().all(|sub| !self.is_open_item(sub) || is_quoted(sub)) {
            return vec![bullet];
        }
        let is_item = |sub: &&Bullet| self.parts(sub).id.is_some() || !sub.children.is_empty();
        bullet.children.iter().filter(is_item).flat_map(|sub| self.consumed(sub, quotes)).collect()
    }

    fn outermost(&self) -> impl Iterator<Item = &Bullet> {
        // `workhorse-coder` files into this section, and drains it itself.
        let coders = self.document.find_section(NewItem::SECTION).map(|section| section.span.clone());
        let bullets = self.document.walk_sections().flat_map(|section| &section.bullets);
        bullets.filter(move |bullet| !coders.as_ref().is_some_and(|span| span.contains(&bullet.span.start)))
    }

    fn unnamed(&self) -> impl Iterator<Item = &Bullet> {
        self.outermost().filter(|bullet| {
            let parts = self.parts(bullet);
            parts.id.is_none() && !parts.ticked && !parts.text.is_empty()
        })
    }

    fn is_open_item(&self, bullet: &Bullet) -> bool {
        let parts = self.parts(bullet);
        parts.id.is_some() && !parts.ticked
    }

    fn parts<'a>(&self, bullet: &'a Bullet) -> Parts<'a> {
        match Parts::of(&bullet.text) {
            parts @ Parts { id: Some(id), .. } if self.tags.contains(id) => {
                Parts { id: None, text: parts.body, ..parts }
            }
            parts => parts,
        }
    }

    fn quote(&self, bullet: &Bullet) -> Quote {
        self.parts(bullet).into()
    }

    fn save(&self, edits: Vec<Edit>) -> Result<()> {
        if !edits.is_empty() {
            replace(&self.file, self.document.edited(edits))?;
        }
        Ok(())
    }
}

impl<'a> Parts<'a> {
    fn of(bullet: &'a str) -> Self {
        // A bracket that runs straight into more text is a link.
        let bracket = |text: &'a str| {
            let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
            rest.chars().next().is_none_or(char::is_whitespace).then(|| (inside.trim(), rest.trim_start()))
        };
        let (ticked, body) = match bracket(bullet) {
            Some((mark @ ("" | "x" | "X"), body)) => (!mark.is_empty(), body),
            _ => (false, bullet),
        };
        match bracket(body).filter(|(id, _)| !id.is_empty() && !id.contains(char::is_whitespace)) {
            Some((id, text)) => Self { ticked, body, id: Some(id), text },
            None => Self { ticked, body, id: None, text: body },
        }
    }
}

impl Quote {
    /// Reads an id, an item's text, or its whole line.
    pub(crate) fn parse(words: &str) -> Result<Self> {
        let line = one_line(words);
        let pasted = Document::parse(line.as_str())?;
        let line = pasted.walk_bullets().next().map_or(line.as_str(), |bullet| &bullet.text);
        Ok(Parts::of(line).into())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.words().is_empty()
    }

    /// Its text; its id, if that is all it has.
    pub(crate) fn words(&self) -> &str {
        self.id.as_deref().filter(|_| self.text.is_empty()).unwrap_or(&self.text)
    }

    /// By id where both have one, else by the whole text, and never by a part of it.
    pub(crate) fn names(&self, item: &Self) -> bool {
        let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        let says = |text: &str| !text.is_empty() && plain(text) == plain(&item.text);
        match (&self.id, &item.id) {
            (Some(own), Some(id)) => own == id || says(&self.to_string()),
            (None, Some(id)) => self.text == *id || says(&self.text),
            (_, None) => says(&self.text) || says(&self.to_string()),
        }
    }
}

impl From<Parts<'_>> for Quote {
    fn from(parts: Parts) -> Self {
        Self { id: parts.id.map(str::to_owned), text: one_line(parts.text) }
    }
}

impl fmt::Display for Quote {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.id {
            Some(id) => f.write_str(format!("[{id}] {}", self.text).trim_end()),
            None => f.write_str(&self.text),
        }
    }
}

/// The backlog items that an epic's seeds came from. A deferred seed leaves its item open.
pub(crate) fn quotes_of(epic: &Epic) -> Vec<String> {
    let seeds = epic.seeds.iter().filter(|seed| seed.status != SeedStatus::Deferred.as_str());
    seeds.map(|seed| seed.field("sourceBullet").to_owned()).filter(|quote| !quote.is_empty()).collect()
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
    let gone: Vec<_> = backlog.outermost().flat_map(|bullet| backlog.consumed(bullet, &quotes)).collect();
    if gone.is_empty() {
        return Ok(());
    }

    // The backlog may never have been committed, so its words are kept before they are removed.
    let copy = at.repo_dir.join(taken_items(epic_dir));
    let mut kept =
        read_text_if_present(&copy, SIZE_LIMIT)?.unwrap_or_else(|| "# From the backlog\n\n".into());
    for bullet in &gone {
        let source = backlog.document.text()[bullet.span.clone()].trim_end().replace("\r\n", "\n") + "\n";
        if !kept.contains(&source) {
            kept.push_str(&source);
        }
    }
    replace(&copy, kept)?;
    backlog.save(gone.iter().map(|bullet| backlog.document.remove(&bullet.span)).collect())
}
