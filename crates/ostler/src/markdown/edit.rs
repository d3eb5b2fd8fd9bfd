//! Changes to a document that leave every other byte alone.

use super::{Bullet, Document, Section, Span, trimmed};

/// New text for one span of a document. Its line endings become the document's.
#[derive(Debug, Clone)]
pub struct Edit {
    span: Span,
    text: String,
}

impl Edit {
    /// Puts `text` in place of `span`.
    pub fn replace(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }

    /// Puts `text` before the byte at `offset`.
    pub fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self::replace(offset..offset, text)
    }
}

/// Text on one line, so that it cannot open a heading or a bullet of its own where it is written.
pub fn one_line(text: &str) -> String {
    text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

impl Document {
    /// The text to save after `edits`. One that overlaps an earlier one is left out.
    pub fn edited(&self, edits: impl IntoIterator<Item = Edit>) -> String {
        let text = self.splice(edits.into_iter().collect());
        if self.newline == "\r" { text.replace('\n', "\r") } else { text }
    }

    pub(super) fn splice(&self, mut edits: Vec<Edit>) -> String {
        edits.sort_by_key(|edit| edit.span.start);
        let (mut text, mut done) = (String::with_capacity(self.text.len()), 0);
        for edit in edits {
            let Some(kept) = self.text.get(done..edit.span.start) else { continue };
            text.push_str(kept);
            if self.newline == "\r\n" {
                text.push_str(&edit.text.replace("\r\n", "\n").replace('\n', "\r\n"));
            } else {
                text.push_str(&edit.text);
            }
            done = edit.span.end;
        }
        text + self.text.get(done..).unwrap_or_default()
    }

    /// Sets the value of a labelled bullet. Only the value's first line is replaced.
    pub fn set_value(&self, bullet: &Bullet, value: &str) -> Option<Edit> {
        let span = bullet.value_span(&self.text)?;
        let span = trimmed(&self.text, span.start..span.end.min(self.line_end(span.start)));
        let gap = if span.is_empty() { " " } else { "" };
        Some(Edit::replace(span, format!("{gap}{}", one_line(value))))
    }

    /// Adds a block, such as a paragraph or a sub-section, after the last text in `span`.
    pub(crate) fn append_block(&self, span: &Span, block: &str) -> Edit {
        let content = trimmed(&self.text, span.clone());
        if content.is_empty() {
            return Edit::insert(span.start, format!("{}\n", block.trim_end()));
        }
        let at = self.line_end(content.end);
        let mut following = self.text[at..].lines().skip(1);
        let gap = if at == self.text.len() || following.next().is_some_and(|line| !line.trim().is_empty()) {
            "\n"
        } else {
            ""
        };
        Edit::insert(at, format!("\n\n{}{gap}", block.trim_end()))
    }

    /// Adds a sub-section at the end of `parent`, at the level of its last one.
    pub(crate) fn append_section(&self, parent: &Section, title: &str, body: &str) -> Edit {
        let level = parent.children.last().map_or(parent.level + 1, |last| last.level);
        self.append_block(&parent.span, &format!("{} {title}\n{body}", "#".repeat(level.into())))
    }

    /// Adds a block at the end of the file.
    pub fn append(&self, block: &str) -> Edit {
        self.append_block(&(self.body_start..self.text.len()), block)
    }

    /// Adds a bullet at the end of a section's own text, joining the list that ends it, if one does.
    pub fn append_bullet(&self, section: &Section, text: &str) -> Edit {
        let own = trimmed(&self.text, section.own_span());
        match section.bullets.last().filter(|last| last.span.end == own.end) {
            Some(last) => self.insert_after(last, text),
            None => self.append_block(&own, &format!("- {text}")),
        }
    }

    /// Adds a bullet above `sibling`, with the same marker.
    pub(crate) fn insert_before(&self, sibling: &Bullet, text: &str) -> Edit {
        Edit::insert(self.line_start(sibling.span.start), format!("{} {text}\n", self.marker(sibling)))
    }

    /// Adds a bullet below `sibling` and its children, with the same marker.
    pub(crate) fn insert_after(&self, sibling: &Bullet, text: &str) -> Edit {
        Edit::insert(self.line_end(sibling.span.end), format!("\n{} {text}", self.marker(sibling)))
    }

    /// Removes the lines of a bullet or a section, and a blank line that would then be one too many.
    pub fn remove(&self, span: &Span) -> Edit {
        let content = trimmed(&self.text, span.clone());
        let (mut start, end) = (self.line_start(content.start), self.next_line(content.end));
        if !self.text[start.max(self.body_start)..content.start].trim().is_empty() {
            // An item that shares its line with its parent's marker.
            return Edit::replace(content, "");
        }
        let above = self.line_start(start.saturating_sub(1).max(self.body_start));
        let is_blank = |line: Span| self.text[line].trim().is_empty();
        if is_blank(above..start) && is_blank(end..self.next_line(end)) {
            start = above;
        }
        Edit::replace(start..end, "")
    }

    /// A bullet's marker, with the indentation before it.
    pub(crate) fn marker(&self, bullet: &Bullet) -> String {
        let indent = bullet.span.start - self.line_start(bullet.span.start);
        " ".repeat(indent) + self.text[bullet.span.clone()].split_whitespace().next().unwrap_or("-")
    }

    /// The start of the line that holds `offset`; never inside the front matter or before a byte-order mark.
    pub(crate) fn line_start(&self, offset: usize) -> usize {
        let before = &self.text.as_bytes()[..offset];
        before.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1).max(self.body_start.min(offset))
    }

    /// The end of the line that holds `offset`, before its line ending.
    pub(crate) fn line_end(&self, offset: usize) -> usize {
        self.text[offset..].find(['\r', '\n']).map_or(self.text.len(), |at| offset + at)
    }

    fn next_line(&self, offset: usize) -> usize {
        self.text[offset..].find('\n').map_or(self.text.len(), |at| offset + at + 1)
    }
}
