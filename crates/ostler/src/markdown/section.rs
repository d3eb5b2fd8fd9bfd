//! Sections and their tables.

use super::{Bullet, Fields, Span, same_word, walk};

/// A heading and what follows it, up to the next heading of the same or a higher rank.
#[derive(Debug, Clone, Default)]
pub struct Section {
    /// 1 to 6, or 0 for text before the first heading.
    pub level: u8,
    /// The heading's trimmed source text.
    pub title: String,
    /// The heading's line, from 1.
    pub line: usize,
    /// The whole section, sub-sections included.
    pub span: Span,
    /// The heading with its marks.
    pub heading: Span,
    /// The title within the heading.
    pub title_span: Span,
    /// The outermost list items directly in it.
    pub bullets: Vec<Bullet>,
    /// The paragraphs directly in it, outside lists and quotes.
    pub paragraphs: Vec<Span>,
    /// The tables directly in it.
    pub tables: Vec<Table>,
    /// Its sub-sections.
    pub children: Vec<Section>,
    pub(super) has_text: bool,
}

impl Section {
    /// Whether it holds only blank lines and sub-headings, all the way down.
    pub fn is_empty(&self) -> bool {
        self.walk().all(|section| !section.has_text)
    }

    /// This section, then its sub-sections of every depth.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        walk(std::slice::from_ref(self), |section| &section.children)
    }

    /// The bullets of every depth, sub-sections included, in file order.
    pub fn walk_bullets(&self) -> impl Iterator<Item = &Bullet> {
        self.walk().flat_map(|section| walk(&section.bullets, |bullet| &bullet.children))
    }

    /// The first of [`Section::walk_bullets`] with this lower-case label.
    pub fn labelled(&self, label: &str) -> Option<&Bullet> {
        self.walk_bullets().find(|bullet| bullet.labelled().is_some_and(|(own, _)| own == label))
    }

    /// Its own labelled bullets, as a map.
    pub fn fields(&self) -> Fields {
        Fields::of(&self.bullets)
    }

    /// The section up to its first sub-heading.
    pub fn own_span(&self) -> Span {
        self.span.start..self.children.first().map_or(self.span.end, |first| first.span.start)
    }
}

/// A pipe table. Cells are trimmed source, and every row is as long as the header.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Table {
    /// The header cells.
    pub headers: Vec<String>,
    /// The rows below the header.
    pub rows: Vec<Vec<String>>,
    /// The header's line, from 1.
    pub line: usize,
    /// Its source.
    pub span: Span,
}

impl Table {
    /// The cells under a header, which may be in any case. Empty if there is no such column.
    pub fn column(&self, name: &str) -> Vec<&str> {
        let Some(at) = self.headers.iter().position(|header| same_word(header, name)) else {
            return Vec::new();
        };
        self.rows.iter().map(|row| row.get(at).map_or("", String::as_str)).collect()
    }
}

/// The anchor that links reach a heading by: `Save Button!` gives `save-button`.
pub fn anchor(title: &str) -> String {
    let mut kept = title.to_lowercase();
    kept.retain(|c| c.is_alphanumeric() || c.is_whitespace() || matches!(c, '_' | '-'));
    kept.split_whitespace().collect::<Vec<_>>().join("-").trim_matches('-').to_owned()
}
