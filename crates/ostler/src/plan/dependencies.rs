//! A story's own `## Dependencies` section, which adds to the `depends on` of its entry.

use super::{Epic, StoryEntry};
use crate::markdown::{Bullet, Document, Section, one_line, unticked, words};

const TITLES: [&str; 3] = ["dependencies", "depends on", "blocked by"];
/// The one label after which an unknown name is surely meant as a story, and not as a library or a service.
const BLOCKED_BY: &str = "blocked by";
const WAITS_FOR: [&str; 9] = [
    BLOCKED_BY,
    "depends on",
    "requires",
    "needs",
    "after",
    "waits for",
    "prerequisites",
    "prerequisite",
    "upstream",
];
const HOLDS_UP: [&str; 7] =
    ["blocks", "blocking", "unblocks", "enables", "required by", "needed by", "downstream"];
const NOTHING: [&str; 7] = ["", "none", "nothing", "n a", "no", "no dependencies", "no blockers"];

/// What the section says.
#[derive(Debug, Default)]
pub(crate) struct Dependencies {
    /// The slugs of the stories that must be done first.
    pub(crate) slugs: Vec<String>,
    /// The stories that are said to wait for this one, each with its line.
    pub(crate) held_up: Vec<(usize, String)>,
    /// What names no story of the epic, each with its line.
    pub(crate) unread: Vec<(usize, String)>,
}

impl Dependencies {
    pub(crate) fn of(story: &Document, epic: &Epic) -> Self {
        let mut found = Self::default();
        let is_ours = |it: &&Section| it.level == 2 && TITLES.contains(&words(&it.title).join(" ").as_str());
        for section in story.walk_sections().filter(is_ours) {
            for statement in story.statements(section) {
                let mut above = [&section.title].into_iter().chain(&statement.under).rev();
                let label = above.find_map(|text| Some(labelled(text)?.0));
                match statement.item {
                    Some(item) => found.read_item(epic, label, item),
                    None => drop(found.read(epic, label, statement.line, &statement.text)),
                }
            }
        }
        found
    }

    fn read_item(&mut self, epic: &Epic, label: Option<&'static str>, item: &Bullet) {
        let label = self.read(epic, label, item.line, &one_line(&item.text));
        for child in &item.children {
            self.read_item(epic, label, child);
        }
    }

    /// Reads one line, and gives the label that holds for what is nested in it.
    fn read(
        &mut self,
        epic: &Epic,
        above: Option<&'static str>,
        line: usize,
        text: &str,
    ) -> Option<&'static str> {
        let (label, names) = labelled(text).map_or((above, unticked(text)), |(own, rest)| (Some(own), rest));
        let first_clause =
            names.trim_start_matches('(').split(['(', '.', ',', '—', ';']).next().unwrap_or_default();
        if NOTHING.contains(&words(first_clause.split(" - ").next().unwrap_or_default()).join(" ").as_str()) {
            return label;
        }
        let (mut slugs, mut is_whole) = (Vec::new(), true);
        match epic.entries.iter().find(|entry| words(&entry.title) == words(names)) {
            Some(entry) => slugs.push(entry.slug.as_str()),
            None => {
                for piece in pieces(names) {
                    match named(epic, piece) {
                        Some(entry) => slugs.push(&entry.slug),
                        None if label == Some(BLOCKED_BY) && is_slug(bare(piece)) => slugs.push(bare(piece)),
                        None => is_whole = false,
                    }
                }
            }
        }
        // A story that is mentioned in any other way may or may not be waited for.
        let is_passed_over = |entry: &StoryEntry| {
            !slugs.contains(&entry.slug.as_str())
                && names.split(|c| !in_slug(c)).any(|word| word == entry.slug)
        };
        if !is_whole || epic.entries.iter().any(is_passed_over) {
            self.unread.push((line, text.to_owned()));
        }
        if label.is_some_and(|label| HOLDS_UP.contains(&label)) {
            self.held_up.extend(slugs.into_iter().map(|slug| (line, slug.to_owned())));
        } else {
            self.slugs.extend(slugs.into_iter().map(str::to_owned));
        }
        label
    }
}

/// The label that a text starts with, and the rest.
fn labelled(text: &str) -> Option<(&'static str, &str)> {
    let text = unticked(text).trim_start_matches(['*', '_']);
    let text = text.strip_prefix("This story ").unwrap_or(text);
    WAITS_FOR.into_iter().chain(HOLDS_UP).find_map(|label| {
        let (start, rest) = text.split_at_checked(label.len())?;
        let is_label =
            start.replace(['-', '_'], " ").eq_ignore_ascii_case(label) && !rest.starts_with(in_slug);
        is_label.then(|| (label, rest.trim_start_matches(['*', '_', ':', ' '])))
    })
}

/// The names of a list, up to any remark after a dash. A comma in brackets parts nothing.
fn pieces(names: &str) -> impl Iterator<Item = &str> {
    let end = [" - ", " — ", " – "].iter().filter_map(|dash| names.find(dash)).min().unwrap_or(names.len());
    let mut depth = 0_usize;
    let pieces = names[..end].split(move |c| {
        depth = if c == '(' { depth + 1 } else { depth.saturating_sub(usize::from(c == ')')) };
        depth == 0 && matches!(c, ',' | ';')
    });
    pieces.flat_map(|piece| piece.split(" and ")).map(str::trim).filter(|piece| !piece.is_empty())
}

/// The story that a piece links to, or starts with the slug or id of.
fn named<'a>(epic: &'a Epic, piece: &str) -> Option<&'a StoryEntry> {
    // `Story shout`, or a table row's `Story: shout`.
    let piece = piece
        .get(..6)
        .filter(|it| words(it) == ["story"] && it.ends_with([' ', ':']))
        .map_or(piece, |_| &piece[6..]);
    let text = piece.trim_start_matches(['*', '_', '`', '[', '"', ' ']);
    let (name, rest) = text.split_at(text.find(|c| !in_slug(c)).unwrap_or(text.len()));
    // In `search library` the first word is no name, though a story may have it for its slug.
    let next = rest.strip_prefix(' ').filter(|rest| rest.starts_with(char::is_alphanumeric)).map(words);
    let stands_alone =
        name.contains('-') || next.is_none_or(|it| matches!(it[0].as_str(), "must" | "first" | "story"));
    epic.entries.iter().find(|entry| {
        let is_called =
            [&entry.slug, &entry.id].iter().any(|it| !it.is_empty() && it.eq_ignore_ascii_case(name));
        let is_linked = piece.starts_with('[') && piece.contains(&format!("/{}/story.md", entry.slug));
        is_called && stands_alone || is_linked || words(&entry.title) == words(piece)
    })
}

fn bare(piece: &str) -> &str {
    piece.trim_matches(['*', '`', '.', ' '])
}

fn is_slug(name: &str) -> bool {
    !name.is_empty() && name.chars().all(in_slug)
}

fn in_slug(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '-' | '_')
}
