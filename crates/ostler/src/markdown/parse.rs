//! From the parser's events to sections, bullets, tables and links.

use std::borrow::Cow;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use super::{Bullet, DEPTH_LIMIT, Link, Section, Span, Table, Unreadable, trimmed, unindented};

#[derive(Default)]
pub(super) struct Body {
    pub(super) sections: Vec<Section>,
    pub(super) links: Vec<Link>,
    pub(super) code_blocks: Vec<Span>,
    pub(super) code_spans: Vec<Span>,
}

/// Parses `text[start..]`, with spans and lines counted from the top of `text`.
pub(super) fn body(text: &str, start: usize) -> Result<Body, Unreadable> {
    let mut builder = Builder {
        text,
        newlines: text.match_indices('\n').map(|(at, _)| at).collect(),
        body: Body::default(),
        flat: Vec::new(),
        section: Section { heading: start..start, span: start..text.len(), ..Section::default() },
        items: Vec::new(),
        lists: Vec::new(),
        quotes: 0,
        link: None,
    };
    builder.section.line = builder.line(start);
    let source = with_plain_marker_spaces(&text[start..]);
    for (event, span) in Parser::new_ext(&source, Options::ENABLE_TABLES).into_offset_iter() {
        let span = text.ceil_char_boundary(span.start + start)..text.ceil_char_boundary(span.end + start);
        builder.inline(&event, &span);
        builder.block(&event, span);
        if builder.quotes + builder.lists.len() > DEPTH_LIMIT {
            return Err(Unreadable::TooDeep);
        }
    }
    Ok(builder.finish())
}

/// Text pasted from a word processor has a no-break space after `-` or `##`, and CommonMark would take
/// the line for prose. Its two bytes become a space and a filler, so that no offset or indentation moves.
fn with_plain_marker_spaces(body: &str) -> Cow<'_, str> {
    const NO_BREAK_SPACE: char = '\u{a0}';
    if !body.contains(NO_BREAK_SPACE) {
        return body.into();
    }
    let lines = body.split_inclusive('\n').flat_map(|line| match line.split_once(NO_BREAK_SPACE) {
        Some((lead, rest)) if is_marker(lead.trim_start()) && !rest.trim().is_empty() => [lead, " .", rest],
        _ => [line, "", ""],
    });
    lines.collect::<String>().into()
}

fn is_marker(word: &str) -> bool {
    matches!(word, "-" | "*" | "+") || !word.is_empty() && word.bytes().all(|byte| byte == b'#')
}

struct Builder<'a> {
    text: &'a str,
    newlines: Vec<usize>,
    body: Body,
    /// The sections before the current one, not yet nested.
    flat: Vec<Section>,
    section: Section,
    /// The open list items, each with whether its first paragraph may still grow.
    items: Vec<(Bullet, bool)>,
    /// Where each open list starts.
    lists: Vec<usize>,
    quotes: usize,
    link: Option<Link>,
}

impl Builder<'_> {
    fn line(&self, offset: usize) -> usize {
        self.newlines.partition_point(|&newline| newline < offset) + 1
    }

    /// Links and code, which count wherever they are.
    fn inline(&mut self, event: &Event, span: &Span) {
        match event {
            Event::Start(Tag::Link { link_type, dest_url, .. }) => {
                let scheme = if *link_type == LinkType::Email { "mailto:" } else { "" };
                let (href, line) = ([scheme, dest_url].concat(), self.line(span.start));
                self.link = Some(Link { text: String::new(), href, line, span: span.clone() });
            }
            Event::End(TagEnd::Link) => self.body.links.extend(self.link.take()),
            Event::Start(Tag::CodeBlock(_)) => self.body.code_blocks.push(span.clone()),
            Event::Code(_) => self.body.code_spans.push(span.clone()),
            _ => {}
        }
        match (&mut self.link, event) {
            (Some(link), Event::Text(text) | Event::Code(text)) => link.text.push_str(text),
            (Some(link), Event::SoftBreak | Event::HardBreak) => link.text.push(' '),
            _ => {}
        }
    }

    /// The structure, of which a block quote holds none.
    fn block(&mut self, event: &Event, span: Span) {
        if self.quotes == 0 {
            self.extend_item(event, &span);
        }
        let outermost = self.items.is_empty();
        match event {
            Event::Start(Tag::BlockQuote(_)) => self.quotes += 1,
            Event::End(TagEnd::BlockQuote(_)) => self.quotes -= 1,
            Event::Start(Tag::List(_)) => self.lists.push(span.start),
            Event::End(TagEnd::List(_)) => drop(self.lists.pop()),
            _ if self.quotes > 0 => {}
            Event::Start(Tag::Heading { level, .. }) if outermost => self.open_section(*level as u8, span),
            Event::Start(Tag::Paragraph) if outermost => {
                self.section.paragraphs.push(trimmed(self.text, span));
            }
            Event::Start(Tag::Item) => self.open_item(span),
            Event::End(TagEnd::Item) => self.close_item(),
            Event::Start(Tag::Table(_)) => {
                let line = self.line(span.start);
                self.section.tables.push(Table { line, span, ..Table::default() });
            }
            Event::Start(tag @ (Tag::TableRow | Tag::TableCell)) => {
                let Some(table) = self.section.tables.last_mut() else { return };
                if *tag == Tag::TableRow {
                    table.rows.push(Vec::new());
                } else {
                    table
                        .rows
                        .last_mut()
                        .unwrap_or(&mut table.headers)
                        .push(self.text[span].trim().to_owned());
                }
            }
            _ => {}
        }
    }

    fn open_section(&mut self, level: u8, span: Span) {
        let heading = trimmed(self.text, span);
        let title_span = title_of(self.text, &heading);
        let section = Section {
            level,
            title: unindented(&self.text[title_span.clone()]),
            line: self.line(heading.start),
            span: heading.start..self.text.len(),
            heading,
            title_span,
            ..Section::default()
        };
        self.close_section(section.span.start, section);
    }

    fn close_section(&mut self, end: usize, next: Section) {
        let mut section = std::mem::replace(&mut self.section, next);
        section.span.end = end;
        section.has_text = !self.text[section.heading.end..end].trim().is_empty();
        if section.level > 0 || section.has_text {
            self.flat.push(section);
        }
    }

    fn open_item(&mut self, span: Span) {
        let span = trimmed(self.text, span);
        let after_marker =
            self.text[span.clone()].find(char::is_whitespace).map_or(span.end, |at| span.start + at);
        let (line, list) = (self.line(span.start), self.lists.last().copied().unwrap_or_default());
        let text_span = after_marker..after_marker;
        self.items
            .push((Bullet { text: String::new(), line, span, text_span, children: Vec::new(), list }, true));
    }

    /// Grows the open item's text over its first paragraph, which a tight list does not mark as one.
    fn extend_item(&mut self, event: &Event, span: &Span) {
        let Some((item, growing @ true)) = self.items.last_mut() else { return };
        match event {
            Event::Start(Tag::Paragraph) | Event::End(TagEnd::Item) => {}
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. } | Tag::Image { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image)
            | Event::Text(_)
            | Event::Code(_)
            | Event::InlineHtml(_)
            | Event::SoftBreak
            | Event::HardBreak => item.text_span.end = item.text_span.end.max(span.end),
            _ => *growing = false,
        }
    }

    fn close_item(&mut self) {
        let Some((mut item, _)) = self.items.pop() else { return };
        item.text_span = trimmed(self.text, item.text_span);
        item.text = unindented(&self.text[item.text_span.clone()]);
        self.items
            .last_mut()
            .map_or(&mut self.section.bullets, |(parent, _)| &mut parent.children)
            .push(item);
    }

    fn finish(mut self) -> Body {
        self.close_section(self.text.len(), Section::default());
        let mut flat = self.flat.into_iter().peekable();
        self.body.sections.extend(flat.next_if(|section| section.level == 0));
        self.body.sections.extend(nest(&mut flat, 0));
        self.body
    }
}

/// Takes the sections below level `above`, each with its own.
fn nest(flat: &mut std::iter::Peekable<std::vec::IntoIter<Section>>, above: u8) -> Vec<Section> {
    let mut siblings = Vec::new();
    while let Some(mut section) = flat.next_if(|section| section.level > above) {
        section.children = nest(flat, section.level);
        section.span.end = section.children.last().map_or(section.span.end, |last| last.span.end);
        siblings.push(section);
    }
    siblings
}

/// A heading's source without its `#` marks or its underline.
fn title_of(text: &str, heading: &Span) -> Span {
    let source = &text[heading.clone()];
    if let Some(underline) = source.rfind(['\n', '\r']) {
        return trimmed(text, heading.start..heading.start + underline);
    }
    let rest = source.trim_start_matches('#');
    let unclosed = rest.trim_end_matches('#');
    let start = heading.end - rest.len();
    trimmed(text, start..start + if unclosed.ends_with([' ', '\t']) { unclosed.len() } else { rest.len() })
}
