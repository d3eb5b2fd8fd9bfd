//! A backlog item, and the story of one criterion that it becomes.

use workhorse_engine::prelude::*;
use workhorse_files::phrase::shortened;
use workhorse_kit::book::markdown::{Bullet, one_line};
use workhorse_kit::book::{self, BacklogItem, Book, NewItem, NewSeed, NewStory, SeedStatus, StorySection};

use crate::shared::paths::{self, FIXES_EPIC};
use crate::shared::story::Story;

const BLOCKED: &str = "(blocked";
const SLUG_CHARS: usize = 60;
const REASON_CHARS: usize = 200;

/// An item that is being worked on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Drawn {
    pub(super) id: String,
    pub(super) text: String,
    pub(super) story: Story,
}

/// The ids of the items that turns have filed and that nothing has blocked.
pub(super) fn open_items(at: &Paths) -> Result<Vec<String>> {
    Ok(paths::book(at)?.backlog()?.into_iter().filter(is_open).map(|item| item.id).collect())
}

fn is_open(item: &BacklogItem) -> bool {
    let is_work = !item.text.is_empty() && !item.text.contains(BLOCKED);
    is_work && item.section.eq_ignore_ascii_case(NewItem::SECTION)
}

/// Writes the item's story. `None` if the item is no longer open, or has items nested in it, which
/// would leave the backlog with it.
#[node(stub = Some(Drawn { id: "an-item".into(), text: String::new(), story: Story::stub() }))]
pub(super) fn draw_item(at: &Paths, id: &str) -> Result<Option<Drawn>> {
    let book = paths::book(at)?;
    let backlog = book.backlog()?;
    let Some(BacklogItem { text, .. }) =
        backlog.iter().find(|item| item.id == id).filter(|item| is_open(item))
    else {
        return Ok(None);
    };
    if backlog.iter().any(|item| item.parent.as_deref() == Some(id)) {
        info!("`{id}` waits until the items nested in it are gone");
        return Ok(None);
    }

    if book.epic(FIXES_EPIC)?.is_none() {
        book.create_epic(FIXES_EPIC, "Coder-filed fixes", None)?;
    }
    let seed = NewSeed {
        id: kebab(id),
        status: SeedStatus::Researched,
        summary: text.clone(),
        source_bullet: format!("[{id}] {text}"),
        ..NewSeed::default()
    };
    book.add_seed(FIXES_EPIC, &seed)?;
    let slug = slug_for(&book, &seed.id)?;
    let new = NewStory { slug: slug.clone(), title: text.clone(), covers: vec![seed.id], depends_on: vec![] };
    book.create_story(FIXES_EPIC, &new, None)?;
    let entry = book.story(&slug, Some(FIXES_EPIC))?;
    book.fill_story_section(&entry, StorySection::Context, &context(&book, id)?)?;
    book.fill_story_section(&entry, StorySection::AcceptanceCriteria, &format!("- {text}"))?;
    Ok(Some(Drawn { id: id.into(), text: text.clone(), story: Story::find(at, &slug, &entry.epic)? }))
}

/// The item's id, with the first number that makes it free or the name of its own unfinished story.
fn slug_for(book: &Book, seed: &str) -> Result<String> {
    let fixes = book.epic(FIXES_EPIC)?.map(|epic| epic.name);
    let mut taken = 0;
    loop {
        taken += 1;
        let slug = if taken == 1 { seed.to_owned() } else { format!("{seed}-{taken}") };
        let usable = match book.story(&slug, None) {
            Ok(it) => Some(&it.epic) == fixes.as_ref() && it.covers == [seed] && !it.is_done(),
            Err(book::Error::NotFound { .. }) => !book.paths().spec_dir(&slug)?.exists(),
            Err(other) => return Err(other.into()),
        };
        if usable {
            return Ok(slug);
        }
    }
}

/// Whole words for as long as they fit. It has to serve as a folder's name and a branch's.
fn kebab(text: &str) -> String {
    let mut slug = String::new();
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        let word = word.to_lowercase();
        if slug.is_empty() {
            slug = word.chars().take(SLUG_CHARS).collect();
        } else if slug.chars().count() + word.chars().count() < SLUG_CHARS {
            slug = format!("{slug}-{word}");
        } else {
            break;
        }
    }
    if slug.is_empty() { "fix".into() } else { slug }
}

/// Where the item was filed, and the notes nested in it.
fn context(book: &Book, id: &str) -> Result<String> {
    let backlog = book.backlog_document()?;
    let item = backlog.walk_bullets().find(|bullet| bullet.bracketed().0 == id);
    let notes = item.into_iter().flat_map(Bullet::descendants);
    let notes: Vec<_> = notes.map(|note| format!("- {}", one_line(&note.text))).collect();
    let file = book.paths().relative(book.paths().backlog());
    let origin = format!("Filed in `{file}` as `{id}`. Make the smallest change that settles it.");
    Ok(format!("{origin}\n\n{}", notes.join("\n")).trim_end().to_owned())
}

#[node]
pub(super) fn remove_item(at: &Paths, id: &str) -> Result<()> {
    match paths::book(at)?.backlog_prune(id) {
        Ok(_) | Err(book::Error::NotFound { .. }) => Ok(()),
        Err(other) => Err(other.into()),
    }
}

/// Notes on the item why it is stuck, so that it is not drawn again. Gives that reason, in one line.
#[node]
pub(super) fn mark_blocked(at: &Paths, item: &Drawn, why: &str) -> Result<String> {
    let (book, why) = (paths::book(at)?, one_line(why.trim()));
    let reason = if why.is_empty() { "no reason was given".into() } else { shortened(&why, REASON_CHARS) };
    let listed = book.backlog()?.into_iter().find(|it| it.id == item.id);
    // A turn may have struck it off, believing it fixed.
    if listed.is_none() {
        book.backlog_add(&item.id, &item.text, Some(NewItem::SECTION))?;
    }
    if listed.is_none_or(|it| !it.text.contains(BLOCKED)) {
        book.backlog_annotate(&item.id, &format!("{BLOCKED}: {reason})"))?;
    }
    Ok(reason)
}
