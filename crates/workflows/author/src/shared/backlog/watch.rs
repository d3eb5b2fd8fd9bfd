//! Edits to the backlog during a turn.
//!
//! They may be the user's, so they stay. They may be the agent's, so what they took away is remembered, and the
//! plan answers for it all the same.

use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text_if_present, remove, replace, replace_unsynced};

use super::{Backlog, Quote, quotes_of};
use crate::shared::paths::Layout;

/// In the run directory.
const FOLDER: &str = "backlog-edits";
const BEFORE: &str = "before-turn.json";
const EDITED: &str = "edited-items.json";

/// An open item.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Item {
    pub quote: Quote,
    pub notes: Vec<String>,
    /// Whether other open items are nested in it.
    pub is_parent: bool,
}

/// Watches one turn.
#[must_use]
pub(crate) struct Guard(Option<(Paths, Layout)>);

pub(crate) async fn guard_backlog(cx: &mut Cx, layout: &Layout) -> Result<Guard> {
    cx.node(note_backlog(layout)).await?;
    cx.node(note_backlog_after_a_stop(layout)).await?;
    Ok(Guard(Some((cx.paths().clone(), layout.clone()))))
}

impl Guard {
    pub(crate) async fn end(mut self, cx: &mut Cx) -> Result<()> {
        let Some((_, layout)) = self.0.take() else { return Ok(()) };
        cx.node(note_backlog_edits(&layout)).await
    }
}

/// The run is stopping in the middle of the turn. What changes after that is surely the user's doing.
impl Drop for Guard {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.0.as_ref().map(|(at, layout)| note_backlog_edits(layout).run(at)) {
            warn!("the backlog will be compared when the run goes on: {error:#}");
        }
    }
}

/// The open items, with all that left them or the backlog during a turn of this run.
pub(crate) fn items_to_plan(at: &Paths, layout: &Layout) -> Result<Vec<Item>> {
    let mut items = Backlog::read(&layout.book(at)?)?.with_notes();
    for earlier in read::<Vec<Item>>(at, EDITED)?.unwrap_or_default() {
        let Some(item) = items.iter_mut().find(|it| it.quote.id == earlier.quote.id) else {
            items.push(earlier);
            continue;
        };
        let wording = (item.quote != earlier.quote).then(|| earlier.quote.words().to_owned());
        let lost = wording.into_iter().chain(earlier.notes).filter(|it| !item.notes.contains(it));
        let lost: Vec<_> =
            lost.map(|it| format!("Before the backlog was edited during this run: {it}")).collect();
        item.notes.extend(lost);
    }
    Ok(items)
}

/// The items that left the backlog during a turn, and that no story covers.
pub(crate) fn lost_items(at: &Paths, layout: &Layout) -> Result<Vec<String>> {
    let book = layout.book(at)?;
    let planned =
        book.epics().iter().flat_map(quotes_of).map(|it| Quote::parse(&it)).collect::<Result<Vec<_>>>()?;
    let known: Vec<_> = planned.into_iter().chain(Backlog::read(&book)?.open_items()).collect();
    let items = items_to_plan(at, layout)?.into_iter().map(|item| item.quote);
    Ok(items.filter(|item| !known.iter().any(|it| it.names(item))).map(|item| item.to_string()).collect())
}

#[node]
fn note_backlog(at: &Paths, layout: &Layout) -> Result<()> {
    let backlog = Backlog::read(&layout.book(at)?)?;
    let before = (backlog.document.text(), backlog.with_notes());
    Ok(replace_unsynced(&file(at, BEFORE), json::to_string(&before)?)?)
}

/// After a crash the earlier note is still there, and it holds.
#[node(volatile)]
fn note_backlog_after_a_stop(at: &Paths, layout: &Layout) -> Result<()> {
    if file(at, BEFORE).exists() { Ok(()) } else { note_backlog(layout).run(at) }
}

#[node]
fn note_backlog_edits(at: &Paths, layout: &Layout) -> Result<()> {
    // A power cut may have torn it.
    let Ok(Some((text, mut items))) = read::<(String, Vec<Item>)>(at, BEFORE) else { return Ok(()) };
    let now = Backlog::read(&layout.book(at)?)?;
    if now.document.text() != text {
        let (mut edited, kept) = (read::<Vec<Item>>(at, EDITED)?.unwrap_or_default(), now.with_notes());
        items.retain(|item| !kept.contains(item) && !edited.contains(item));
        edited.extend(items);
        replace(&file(at, EDITED), json::to_string(&edited)?)?;
        let mut copies = (1..u32::MAX).map(|number| file(at, &format!("before-{number}.md")));
        let copy = copies.find(|it| !it.exists()).unwrap_or_default();
        replace(&copy, text)?;
        warn!(
            "`{}` was edited during a turn. The edit stays, but this run may still plan an item that it took away; \
             the earlier text is in `{}`",
            layout.backlog,
            at.portable(&copy).display()
        );
    }
    Ok(remove(&file(at, BEFORE))?)
}

fn file(at: &Paths, name: &str) -> PathBuf {
    at.run_dir.join(FOLDER).join(name)
}

fn read<T: serde::de::DeserializeOwned>(at: &Paths, name: &str) -> Result<Option<T>> {
    let file = file(at, name);
    let read = read_text_if_present(&file, 256 * MIB)?.map(|text| json::from_str(&text)).transpose();
    read.with_context(|| format!("`{}` is damaged; delete it", file.display()))
}
