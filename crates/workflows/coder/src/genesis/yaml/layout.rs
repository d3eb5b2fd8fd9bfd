//! Where the parts of a valid YAML text lie. A span is in bytes.

use std::ops::Range;

use workhorse_files::without_bom;

/// A mapping or a sequence.
pub(super) struct Collection {
    /// Its entries or items. In a block each runs to the end of its last line.
    pub(super) items: Vec<Range<usize>>,
    /// Its closing bracket, if it is written in brackets.
    pub(super) close: Option<usize>,
}

impl Collection {
    /// The collection that is the value in `span`.
    pub(super) fn at(text: &str, span: Range<usize>) -> Option<Self> {
        let start = token(text, span.clone())?.start;
        if text[start..].starts_with(['[', '{']) {
            Self::bracketed(text, start + 1..span.end)
        } else {
            Some(Self::indented(text, start..span.end))
        }
    }

    pub(super) fn is_flow(&self) -> bool {
        self.close.is_some()
    }

    pub(super) fn entry(&self, text: &str, key: &str) -> Option<Range<usize>> {
        let is_it = |entry: &&Range<usize>| {
            let name = text[(*entry).clone()].split(':').next().unwrap_or_default();
            name.trim().trim_matches(['"', '\'']) == key
        };
        self.items.iter().find(is_it).cloned()
    }

    fn indented(text: &str, span: Range<usize>) -> Self {
        let (indent, is_list) = (column(text, span.start), text[span.start..].starts_with('-'));
        let (mut items, mut at) = (Vec::<Range<usize>>::new(), span.start);
        for line in text[span].split_inclusive('\n') {
            let (content, start) = (line.trim(), at + line.len() - line.trim_start().len());
            let end = line_end(text, at);
            at += line.len();
            if content.is_empty() {
                continue;
            }
            let is_inner = column(text, start) > indent || content.starts_with([']', '}']);
            // allow(check-parsers): this is YAML, where a key's list may stand at the key's own depth
            let is_own_list = !is_list && (content == "-" || content.starts_with("- "));
            match items.last_mut() {
                Some(last) if is_inner || is_own_list => last.end = end,
                _ if content.starts_with('#') || content == "..." => {}
                _ => items.push(start..end),
            }
        }
        Self { items, close: None }
    }

    fn bracketed(text: &str, mut inside: Range<usize>) -> Option<Self> {
        let (mut items, mut item, mut depth) = (Vec::new(), None::<Range<usize>>, 0_usize);
        loop {
            let found = next_token(text, inside.clone(), true)?;
            inside.start = found.end;
            match (&text[found.clone()], depth) {
                (",", 0) => items.extend(item.take()),
                ("]" | "}", 0) => {
                    items.extend(item);
                    return Some(Self { items, close: Some(found.start) });
                }
                (part, _) => {
                    depth = depth + usize::from(matches!(part, "[" | "{"))
                        - usize::from(matches!(part, "]" | "}"));
                    item = Some(item.map_or(found.start, |so_far| so_far.start)..found.end);
                }
            }
        }
    }
}

/// What follows an entry's key and colon.
pub(super) fn value_of(text: &str, entry: Range<usize>) -> Option<Range<usize>> {
    Some(entry.start + text[entry.clone()].find(':')? + 1..entry.end)
}

/// The first scalar or bracket in `span`, past any document marker, directive or anchor.
pub(super) fn token(text: &str, mut span: Range<usize>) -> Option<Range<usize>> {
    loop {
        let found = next_token(text, span.clone(), false)?;
        let part = &text[found.clone()];
        if part.starts_with('&') || part == "---" || part.starts_with("--- ") {
            span.start = found.start + part.find(' ').unwrap_or(part.len());
        } else if part.starts_with('%') {
            span.start = found.end;
        } else {
            return Some(found);
        }
    }
}

/// The next bracket, comma, quoted text or plain text of one line.
fn next_token(text: &str, span: Range<usize>, in_brackets: bool) -> Option<Range<usize>> {
    let mut rest = text.get(span.clone())?.trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n')?.1.trim_start();
    }
    let length = match rest.chars().next()? {
        '[' | ']' | '{' | '}' | ',' | ':' => 1,
        quote @ ('"' | '\'') => quoted_length(rest, quote)?,
        _ => {
            let ends_it = |&(at, c): &(usize, char)| match c {
                '\n' => true,
                '#' => rest[..at].ends_with([' ', '\t']),
                '[' | ']' | '{' | '}' | ',' => in_brackets,
                ':' => in_brackets && rest[at + 1..].starts_with(char::is_whitespace),
                _ => false,
            };
            rest[..rest.char_indices().find(ends_it).map_or(rest.len(), |(at, _)| at)].trim_end().len()
        }
    };
    let start = span.end - rest.len();
    Some(start..start + length)
}

fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut chars = text.char_indices().skip(1).peekable();
    while let Some((at, c)) = chars.next() {
        if quote == '"' && c == '\\' {
            chars.next();
        } else if c == quote && chars.next_if(|&(_, next)| quote == '\'' && next == quote).is_none() {
            return Some(at + 1);
        }
    }
    None
}

pub(super) fn column(text: &str, at: usize) -> usize {
    without_bom(text[..at].rsplit('\n').next().unwrap_or_default()).chars().count()
}

/// Where the line that holds `at` ends, before its line break.
pub(super) fn line_end(text: &str, at: usize) -> usize {
    at + text[at..].find(['\r', '\n']).unwrap_or(text.len() - at)
}
