//! CommonMark with front matter, read into sections, bullets, tables and links.
//!
//! Every element keeps its place in the source, so an [`Edit`] changes only the bytes it is about.

mod bullet;
mod edit;
mod front;
mod parse;
mod prose;
mod section;
mod statements;

use std::ops::Range;
use std::path::Path;

pub use bullet::{Bullet, Fields};
pub use edit::{Edit, one_line};
pub use front::FrontMatter;
pub(crate) use front::{front_matter_block, scalar_text};
pub use prose::prose;
pub use section::{Section, Table, anchor};
pub(crate) use statements::{Statement, unticked};
#[doc(hidden)]
pub use statements::{after_pasted_marker, words};
use workhorse_files::MIB;

/// The size past which a document is not parsed.
pub const SIZE_LIMIT: u64 = 16 * MIB;
const DEPTH_LIMIT: usize = 128;

/// A range of bytes in [`Document::text`].
pub type Span = Range<usize>;

/// One parsed markdown file.
#[derive(Debug, Clone)]
pub struct Document {
    text: String,
    newline: &'static str,
    front: FrontMatter,
    body_start: usize,
    sections: Vec<Section>,
    links: Vec<Link>,
    code_blocks: Vec<Span>,
    code_spans: Vec<Span>,
}

/// An inline, reference or `<auto>` link. Images are not links.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    /// What the reader sees, without markup.
    pub text: String,
    /// The target as written.
    pub href: String,
    /// Its line, from 1.
    pub line: usize,
    /// Its source.
    pub span: Span,
}

/// Why a document was not parsed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unreadable {
    /// The file is missing, too large or not UTF-8.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// Its lists, quotes or front matter nest past the limit.
    #[error("it is nested more than {DEPTH_LIMIT} levels deep")]
    TooDeep,
}

impl Document {
    /// Parses a text as it was saved, with any byte-order mark and line endings.
    pub fn parse(text: impl Into<String>) -> Result<Self, Unreadable> {
        let mut text: String = text.into();
        let newline = match text.find('\n') {
            Some(at) if text[..at].ends_with('\r') => "\r\n",
            None if text.contains('\r') => {
                text = text.replace('\r', "\n");
                "\r"
            }
            _ => "\n",
        };
        let (front, body_start) = FrontMatter::split(&text)?;
        let parse::Body { sections, links, code_blocks, code_spans } = parse::body(&text, body_start)?;
        Ok(Self { text, newline, front, body_start, sections, links, code_blocks, code_spans })
    }

    /// Reads and parses a file of at most [`SIZE_LIMIT`].
    pub fn read(path: &Path) -> Result<Self, Unreadable> {
        Self::parse(workhorse_files::read_text(path, SIZE_LIMIT)?)
    }

    /// The whole source.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The source after the front matter.
    pub fn body(&self) -> &str {
        &self.text[self.body_start..]
    }

    /// The lines of the body, each with its number counted from the top of the file.
    pub fn body_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        (self.text[..self.body_start].matches('\n').count() + 1..).zip(self.body().lines())
    }

    /// The front matter; empty if there is none.
    pub fn front_matter(&self) -> &FrontMatter {
        &self.front
    }

    /// The outermost sections. Text before the first heading is one of level 0.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// The sections of every depth, in file order.
    pub fn walk_sections(&self) -> impl Iterator<Item = &Section> {
        walk(&self.sections, |section| &section.children)
    }

    /// The first section with exactly this title, else the first of level 2 that has it in another case.
    pub fn find_section(&self, title: &str) -> Option<&Section> {
        self.walk_sections().find(|section| section.level > 0 && section.title == title).or_else(|| {
            self.walk_sections().find(|section| section.level == 2 && same_word(&section.title, title))
        })
    }

    /// The first section of level 1.
    pub fn h1(&self) -> Option<&Section> {
        self.sections.iter().find(|section| section.level == 1)
    }

    /// The bullets of every section and depth, in file order.
    pub fn walk_bullets(&self) -> impl Iterator<Item = &Bullet> {
        self.sections.iter().flat_map(Section::walk_bullets)
    }

    /// The first bullet in the file with this lower-case label.
    pub(crate) fn find_bullet(&self, label: &str) -> Option<&Bullet> {
        self.sections.iter().find_map(|section| section.labelled(label))
    }

    /// Every table, in file order.
    pub fn walk_tables(&self) -> impl Iterator<Item = &Table> {
        self.walk_sections().flat_map(|section| &section.tables)
    }

    /// Every link, in file order.
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// The links that start within `span`.
    pub(crate) fn links_in(&self, span: &Span) -> &[Link] {
        let before = |offset| self.links.partition_point(|link| link.span.start < offset);
        &self.links[before(span.start)..before(span.end)]
    }

    /// Whether a byte of the body lies in a fenced or indented code block.
    pub(crate) fn in_code_block(&self, offset: usize) -> bool {
        covers(&self.code_blocks, offset)
    }

    /// Whether a byte of the body lies in a code block or a code span.
    pub fn in_code(&self, offset: usize) -> bool {
        self.in_code_block(offset) || covers(&self.code_spans, offset)
    }

    /// The places in the body where `needle` starts.
    pub(crate) fn find_in_body<'a>(&'a self, needle: &'a str) -> impl Iterator<Item = usize> + 'a {
        self.body().match_indices(needle).map(|(at, _)| at + self.body_start)
    }
}

pub(crate) fn covers(sorted: &[Span], offset: usize) -> bool {
    sorted.get(sorted.partition_point(|span| span.end <= offset)).is_some_and(|span| span.contains(&offset))
}

/// Whether two texts differ in letter case at most.
pub(crate) fn same_word(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

/// A forest in file order: each item, then its descendants.
fn walk<'a, T>(roots: &'a [T], children: fn(&'a T) -> &'a [T]) -> impl Iterator<Item = &'a T> {
    let (mut level, mut above) = (roots.iter(), Vec::new());
    std::iter::from_fn(move || {
        loop {
            if let Some(item) = level.next() {
                if !children(item).is_empty() {
                    above.push(std::mem::replace(&mut level, children(item).iter()));
                }
                return Some(item);
            }
            level = above.pop()?;
        }
    })
}

/// `span` without the whitespace at its ends. A span of nothing else shrinks to its start.
fn trimmed(text: &str, span: Span) -> Span {
    let kept = text[span.clone()].trim_end();
    let end = span.start + kept.len();
    end - kept.trim_start().len()..end
}

/// Source that may run over lines, as it reads: each line trimmed, and LF between them.
fn unindented(source: &str) -> String {
    if source.contains('\n') {
        source.lines().map(str::trim).collect::<Vec<_>>().join("\n")
    } else {
        source.to_owned()
    }
}
