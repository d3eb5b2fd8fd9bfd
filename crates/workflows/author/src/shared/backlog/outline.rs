//! Which of a backlog's bullets and headings are work, and why the others are not.

use workhorse_kit::book::NewItem;
use workhorse_kit::book::markdown::{Bullet, Document, Section, Span, after_pasted_marker, one_line, words};

use super::finished::{is_finished, is_finished_title};
use super::quote::Parts;

/// Marks a heading whose items have all been planned. What is left under it introduces them, and is no item.
pub(super) const GROUP_MARK: &str = "<!-- items go here -->";

/// Headings over what explains the backlog or the project.
#[rustfmt::skip]
const DESCRIPTIVE: [&str; 23] = [
    "contents", "table of contents", "toc", "index", "about", "overview", "introduction", "purpose", "background",
    "context", "legend", "conventions", "format", "how to use", "how to use this file", "notes", "references", "links",
    "definition of done", "summary", "statistics", "metadata", "backlog metadata",
];
/// Sub-headings and labels that are parts of one item.
#[rustfmt::skip]
const ITEM_PARTS: [&str; 18] = [
    "acceptance criteria", "acceptance", "description", "details", "problem", "solution", "proposed solution",
    "proposal", "motivation", "why", "goal", "requirements", "open questions", "priority", "status", "effort",
    "estimate", "user story",
];

/// A bullet with what is nested in it, or a heading with what stands under it.
pub(super) struct Entry {
    pub text: String,
    pub text_span: Span,
    pub span: Span,
    pub children: Vec<Entry>,
    pub is_heading: bool,
}

/// Something in the backlog that is not planned.
pub(crate) struct LeftAlone {
    line: usize,
    text: String,
    why: &'static str,
    /// Whether it says itself that it is no work, so that there is no doubt.
    pub is_certain: bool,
}

#[derive(Default)]
pub(super) struct Outline {
    /// The outermost entries that are work, in file order.
    pub work: Vec<Entry>,
    pub left_alone: Vec<LeftAlone>,
    /// The headings that would read as items once their bullets are gone.
    pub introduced_groups: Vec<Section>,
}

impl Outline {
    pub(super) fn of(backlog: &Document) -> Self {
        let mut outline = Self::default();
        outline.sections(backlog, backlog.sections());
        outline.left_alone.sort_by_key(|it| it.line);
        outline
    }

    fn sections(&mut self, backlog: &Document, siblings: &[Section]) {
        let has_item_heading =
            siblings.iter().any(|it| may_be_item(backlog, it) && is_surely_item(backlog, it));
        for section in siblings {
            let (title, line) = (&section.title, section.line);
            let is_item = may_be_item(backlog, section)
                && (is_surely_item(backlog, section) || has_item_heading && is_introduced_list(section));
            // `workhorse-coder` files into this section, and works through it itself.
            if title.eq_ignore_ascii_case(NewItem::SECTION) {
                continue;
            }
            if is_finished_title(title)
                || section.level > 1 && is_finished(title)
                || is_item && has_finished_status(backlog, section)
            {
                self.pass_over(line, title, "it is finished or dropped", true);
                // A box that is still open says more than the heading over it.
                self.open_boxes(section.walk().flat_map(|it| &it.bullets));
            } else if is_item {
                self.work.push(Entry::of_heading(section));
            } else {
                self.group(backlog, section);
                self.sections(backlog, &section.children);
            }
        }
    }

    fn group(&mut self, backlog: &Document, section: &Section) {
        let is_preamble =
            section.level <= 1 && backlog.walk_sections().any(|it| it.level > 1 && !it.is_empty());
        let prose_start = section.paragraphs.first().map(|it| it.start);
        for bullet in &section.bullets {
            let (line, text) = (bullet.line, &bullet.text);
            let is_introduced = prose_start.is_some_and(|start| start < bullet.span.start);
            let describes = is_one_of(&section.title, &DESCRIPTIVE)
                || is_preamble && is_introduced && defines_a_term(text);
            if is_finished(text) {
                self.pass_over(line, text, "it is finished or dropped", true);
                self.open_boxes(&bullet.children);
            } else if links_to_a_heading(text) {
                self.pass_over(line, text, "it links to a heading", true);
            } else if describes && !is_marked_as_item(bullet) {
                self.pass_over(line, text, "it reads as a description", false);
            } else if Parts::of(text).body.is_empty() {
                self.work.extend(bullet.children.iter().map(Entry::of_bullet));
            } else {
                self.work.push(Entry::of_bullet(bullet));
            }
        }
        if is_one_of(&section.title, &DESCRIPTIVE) {
            return;
        }
        for table in &section.tables {
            self.pass_over(table.line, &table.headers.join(" | "), "the rows of a table are no items", false);
        }
        let first = section.line;
        for (line, text) in (first..).zip(backlog.text()[section.own_span()].lines()) {
            if !text.starts_with([' ', '\t']) && after_pasted_marker(text).is_some() {
                self.pass_over(line, text, "its marker is no Markdown bullet", false);
            }
        }
        if section.level > 1 && section.children.is_empty() {
            if section.is_empty() && words(&section.title).len() > 2 {
                self.pass_over(first, &section.title, "nothing stands under this heading", false);
            } else if prose_start.is_some() && !has_mark(backlog, section) {
                self.introduced_groups.push(section.clone());
            }
        }
    }

    fn open_boxes<'a>(&mut self, bullets: impl IntoIterator<Item = &'a Bullet>) {
        for bullet in bullets {
            if bullet.text.starts_with("[ ]") && !is_finished(&bullet.text) {
                self.pass_over(
                    bullet.line,
                    &bullet.text,
                    "it is open, but part of something finished",
                    false,
                );
            } else {
                self.open_boxes(bullet.children.iter().collect::<Vec<_>>());
            }
        }
    }

    fn pass_over(&mut self, line: usize, text: &str, why: &'static str, is_certain: bool) {
        self.left_alone.push(LeftAlone { line, text: one_line(text), why, is_certain });
    }
}

impl Entry {
    pub(super) fn of_bullet(bullet: &Bullet) -> Self {
        Self {
            text: bullet.text.clone(),
            text_span: bullet.text_span.clone(),
            span: bullet.span.clone(),
            children: bullet.children.iter().map(Self::of_bullet).collect(),
            is_heading: false,
        }
    }

    fn of_heading(section: &Section) -> Self {
        Self {
            text: section.title.clone(),
            text_span: section.title_span.clone(),
            span: section.span.clone(),
            children: section.walk().flat_map(|it| &it.bullets).map(Self::of_bullet).collect(),
            is_heading: true,
        }
    }

    /// Itself, then what is nested in it at any depth.
    pub(super) fn walk(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children.iter().flat_map(Self::walk)).collect()
    }
}

impl std::fmt::Display for LeftAlone {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        const SHOWN: usize = 60;
        let more = if self.text.chars().count() > SHOWN { "…" } else { "" };
        write!(f, "line {}, \"{:.SHOWN$}{more}\": {}", self.line, self.text, self.why)
    }
}

/// Not the file's title, nor a heading over other items.
fn may_be_item(backlog: &Document, section: &Section) -> bool {
    let is_title = section.level == 0 || backlog.h1().is_some_and(|first| first.line == section.line);
    let parts = || section.children.iter().filter(|it| is_one_of(&it.title, &ITEM_PARTS)).count();
    let is_group = !section.children.is_empty() && parts() == 0
        || section.walk().flat_map(|it| &it.bullets).any(|it| Parts::of(&it.text).id.is_some())
        || is_one_of(&section.title, &DESCRIPTIVE)
        || is_one_of(&section.title, &ITEM_PARTS)
        || has_mark(backlog, section);
    !is_title && (!is_group || has_id(section) && section.children.iter().all(|it| !has_id(it)))
}

fn is_surely_item(backlog: &Document, section: &Section) -> bool {
    let is_prose = !section.paragraphs.is_empty() && section.bullets.is_empty() && section.tables.is_empty();
    has_id(section) || is_prose || !section.children.is_empty() || fields(backlog, section).next().is_some()
}

/// Prose, and then a list that is no list of tasks.
fn is_introduced_list(section: &Section) -> bool {
    let starts = section.paragraphs.first().zip(section.bullets.first());
    starts.is_some_and(|(prose, list)| prose.start < list.span.start)
        && !section.bullets.iter().any(is_marked_as_item)
}

/// The labels and values of lines such as `**Priority**: high`.
fn fields<'a>(backlog: &'a Document, section: &'a Section) -> impl Iterator<Item = (&'a str, &'a str)> {
    let lines = section.paragraphs.iter().flat_map(|span| backlog.text()[span.clone()].lines());
    let lines = lines.chain(section.bullets.first().into_iter().flat_map(|first| {
        // Only a list that opens with a field is a list of them.
        let is_fields = first.text.split_once(':').is_some_and(|(label, _)| is_one_of(label, &ITEM_PARTS));
        section.bullets.iter().filter(move |_| is_fields).map(|it| it.text.as_str())
    }));
    // A goal or a status may as well be that of a whole group, as in a roadmap.
    let is_group = section.bullets.iter().any(is_marked_as_item) && section.paragraphs.len() < 3;
    lines
        .filter_map(|line| line.split_once(':'))
        .filter(move |(label, _)| !is_group && is_one_of(label, &ITEM_PARTS))
}

fn has_finished_status(backlog: &Document, section: &Section) -> bool {
    fields(backlog, section).any(|(label, value)| words(label) == ["status"] && is_finished_title(value))
}

fn has_id(section: &Section) -> bool {
    Parts::of(&section.title).id.is_some()
}

/// A survey's fence marks its heading too.
fn has_mark(backlog: &Document, section: &Section) -> bool {
    let text = &backlog.text()[section.own_span()];
    text.contains(GROUP_MARK) || text.contains(":begin — generated")
}

/// Whether it has an id or a task box.
fn is_marked_as_item(bullet: &Bullet) -> bool {
    let parts = Parts::of(&bullet.text);
    parts.id.is_some() || parts.body != bullet.text
}

fn is_one_of(title: &str, titles: &[&str]) -> bool {
    let mut words = words(title.split('(').next().unwrap_or_default());
    words.retain(|word| !word.chars().all(char::is_numeric));
    titles.contains(&words.join(" ").as_str())
}

fn links_to_a_heading(text: &str) -> bool {
    let link = text.trim_matches('*').strip_prefix('[').and_then(|text| text.split_once("](#"));
    link.is_some_and(|(_, target)| target.ends_with(')') && !target.contains(' '))
}

/// Such as `**server** - a Go program`.
fn defines_a_term(text: &str) -> bool {
    ["**", "`"].iter().filter_map(|mark| text.strip_prefix(mark)?.split_once(mark)).any(|(term, rest)| {
        words(term).len() <= 3
            && (term.ends_with(':') || rest.trim_start().starts_with([':', '-', '–', '—', '=']))
    })
}
