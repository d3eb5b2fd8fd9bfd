//! What a section says, one statement at a time, in whatever form it was written.

use super::{Bullet, Document, Section, Span, Table, one_line};

/// What a word processor, a tracker or a chat leaves where a list had its markers.
const PASTED_MARKERS: &str = "•◦▪▫■□●○‣⁃·–—→☐☑☒✓✔✅\u{f0b7}\u{f0a7}";
const TASK_BOXES: [&str; 3] = ["[ ]", "[x]", "[X]"];

/// A list item, a table row, a paragraph, a Gherkin scenario, or a heading with nothing under it.
#[derive(Debug, Clone)]
pub(crate) struct Statement<'a> {
    /// Its first line, from 1.
    pub(crate) line: usize,
    /// The sub-heading and the lead-in, such as `When signed out:`, that it stands under.
    pub(crate) under: Vec<String>,
    /// Its words, on one line.
    pub(crate) text: String,
    /// The list item that it is, if it is one.
    pub(crate) item: Option<&'a Bullet>,
}

impl Document {
    /// The statements of a section and its sub-sections, in file order. Comments and rules are none.
    pub(crate) fn statements<'a>(&'a self, whole: &'a Section) -> Vec<Statement<'a>> {
        let mut all = Vec::new();
        for section in whole.walk() {
            let heading = (!std::ptr::eq(section, whole)).then(|| one_line(&section.title));
            let mut reader = Reader { heading, ..Reader::default() };
            reader.read(self, section);
            if reader.found.is_empty() && section.children.is_empty() {
                let alone = |text| Statement { line: section.line, under: Vec::new(), text, item: None };
                all.extend(reader.heading.map(alone));
            }
            all.extend(reader.found);
        }
        all
    }
}

/// The text after a marker that Markdown does not know, such as `•` or `a)`, if it has one.
pub fn after_pasted_marker(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let lettered = || {
        let (label, rest) = line.strip_prefix('(').unwrap_or(line).split_once(") ")?;
        (matches!(label.len(), 1 | 2) && label.chars().all(|c| c.is_ascii_alphanumeric())).then_some(rest)
    };
    let rest = line.strip_prefix(|c| PASTED_MARKERS.contains(c));
    let rest = rest.or_else(|| TASK_BOXES.iter().find_map(|mark| line.strip_prefix(mark))).or_else(lettered);
    Some(rest?.trim_start_matches('\u{fe0f}').trim_start())
}

/// The text after any task box.
pub(crate) fn unticked(text: &str) -> &str {
    TASK_BOXES.iter().find_map(|mark| text.strip_prefix(mark)).unwrap_or(text).trim()
}

/// The words of a text in lower case, without marks or punctuation.
pub fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// How far the last statement has come, which decides what may join it.
#[derive(Clone, Copy, Default, PartialEq)]
enum Open {
    #[default]
    Nothing,
    /// Any next line joins it.
    Paragraph,
    /// A blank line has ended it, but an example in a code block still joins it.
    Ended,
    /// A scenario with no `Then` yet.
    Scenario,
    /// A scenario that has had its `Then`.
    Outcome,
}

#[derive(Default)]
struct Reader<'a> {
    heading: Option<String>,
    lead_in: Option<String>,
    found: Vec<Statement<'a>>,
    open: Open,
    after_blank: bool,
    in_comment: bool,
}

impl<'a> Reader<'a> {
    fn read(&mut self, document: &'a Document, section: &'a Section) {
        let (mut items, mut tables) = (section.bullets.iter().peekable(), section.tables.iter().peekable());
        let (mut at, mut skip_to) = (section.span.start, section.heading.end);
        for (number, line) in (section.line..).zip(document.text[section.own_span()].split_inclusive('\n')) {
            at += line.len();
            while let Some(item) = items.next_if(|item| item.span.start < at) {
                self.item(document, item);
                skip_to = item.span.end;
            }
            if at - line.len() < skip_to {
                tables.next_if(|table| table.span.start < at);
            } else if let Some(table) = tables.next_if(|table| table.span.start < at) {
                self.table(table);
                skip_to = table.span.end;
            } else if document.in_code_block(at - line.trim_start().len().max(1)) {
                self.line(number, line.trim(), true);
            } else {
                let line = self.without_comments(line);
                self.line(number, line.trim_start_matches(['>', ' ', '\t']).trim(), false);
            }
        }
    }

    fn item(&mut self, document: &Document, item: &'a Bullet) {
        self.begin(item.line, &one_line(&item.text), Open::Nothing, Some(item));
        // Further paragraphs, code and tables in the item are what lies between the texts of its parts.
        let texts = std::iter::once(item).chain(item.descendants()).map(|it| it.span.start..it.text_span.end);
        let (mut rest, mut from) = (Vec::new(), item.span.start);
        for Span { start, end } in texts.chain(std::iter::once(item.span.end..item.span.end)) {
            let between = self.without_comments(document.text.get(from..start).unwrap_or_default());
            rest.extend(
                between.lines().map(str::trim).filter(|line| says_something(line)).map(str::to_owned),
            );
            from = end;
        }
        if !rest.is_empty() {
            let under = vec![one_line(unticked(&item.text))];
            self.found.push(Statement { line: item.line, under, text: rest.join(" "), item: None });
        }
    }

    fn table(&mut self, table: &Table) {
        for (line, row) in (table.line + 2..).zip(&table.rows) {
            let cells = table.headers.iter().zip(row).filter(|(_, cell)| !unticked(cell).is_empty());
            let cells = cells.map(|(header, cell)| {
                if header.is_empty() || row.len() == 1 { cell.clone() } else { format!("{header}: {cell}") }
            });
            let text = cells.collect::<Vec<_>>().join("; ");
            if !text.is_empty() {
                self.begin(line, &text, Open::Nothing, None);
            }
        }
    }

    fn line(&mut self, number: usize, line: &str, is_code: bool) {
        if !says_something(line) {
            self.after_blank = true;
            if self.open == Open::Paragraph {
                self.open = Open::Ended;
            }
            return;
        }
        let after_blank = std::mem::take(&mut self.after_blank);
        let in_scenario = matches!(self.open, Open::Scenario | Open::Outcome);
        // Inside a quote or a code block, even an ordinary marker is left in the line.
        let marked = after_pasted_marker(line);
        let marked = marked.or_else(|| line.strip_prefix("- ").or_else(|| line.strip_prefix("* ")));
        let text = marked.map_or(line, unticked);
        let (first, has_colon) = (words(text).into_iter().next().unwrap_or_default(), text.contains(':'));
        let continues = !after_blank && self.open == Open::Paragraph && marked.is_none();
        match first.as_str() {
            _ if is_code && line.starts_with('@') && !line.contains(' ') => {}
            "feature" if is_code && has_colon => self.begin(number, text, Open::Paragraph, None),
            "rule" if is_code && has_colon => self.begin(number, &format!("{text}:"), Open::Paragraph, None),
            "scenario" | "background" if has_colon => self.begin(number, text, Open::Scenario, None),
            "then" if in_scenario => self.join(text, Open::Outcome),
            "and" | "but" | "examples" if in_scenario => self.join(text, self.open),
            "given" | "when" if self.open == Open::Scenario && marked.is_none() => self.join(text, self.open),
            "given" | "when" if !continues || text.starts_with(['*', 'G']) => {
                let is_whole = words(text).iter().any(|word| word == "then") || text.ends_with('.');
                if text.ends_with(':') {
                    self.begin(number, text, Open::Paragraph, None);
                } else {
                    self.begin(number, text, if is_whole { Open::Outcome } else { Open::Scenario }, None);
                }
            }
            _ if is_code && marked.is_none() && self.open != Open::Nothing => self.join(text, self.open),
            _ if marked.is_some() || is_numbered(&first) => self.begin(number, text, Open::Paragraph, None),
            _ if continues || in_scenario && !after_blank => self.join(text, self.open),
            _ => self.begin(number, text, Open::Paragraph, None),
        }
    }

    fn begin(&mut self, line: usize, text: &str, open: Open, item: Option<&'a Bullet>) {
        let may_lead = matches!(self.open, Open::Paragraph | Open::Ended);
        let leads = |last: &mut Statement| {
            let is_setting = ["Feature:", "Background:"].iter().any(|word| last.text.starts_with(word));
            is_setting && last.item.is_none() || may_lead && is_lead_in(&last.text)
        };
        if let Some(lead_in) = self.found.pop_if(leads) {
            self.lead_in = Some(lead_in.text);
        }
        let under = self.heading.iter().chain(&self.lead_in).cloned().collect();
        self.found.push(Statement { line, under, text: text.to_owned(), item });
        self.open = open;
    }

    fn join(&mut self, text: &str, open: Open) {
        if let Some(last) = self.found.last_mut() {
            last.text.extend([" ", text]);
        }
        self.open = open;
    }

    fn without_comments(&mut self, mut text: &str) -> String {
        let mut kept = String::new();
        while let Some((before, after)) = text.split_once(if self.in_comment { "-->" } else { "<!--" }) {
            if !self.in_comment {
                if before.matches('`').count() % 2 == 1 {
                    break;
                }
                kept.push_str(before);
            }
            (text, self.in_comment) = (after, !self.in_comment);
        }
        if self.in_comment { kept } else { kept + text }
    }
}

/// Not a blank, a rule, a fence, or a lone tag such as `<details>`.
fn says_something(line: &str) -> bool {
    let is_tag = line.starts_with('<') && line.find('>') == Some(line.len() - 1);
    line.contains(char::is_alphanumeric) && !is_tag && !line.starts_with("```") && !line.starts_with("~~~")
}

/// Whether a line's first word is a label such as `AC3` or the `AC` of `AC-3`.
fn is_numbered(word: &str) -> bool {
    word.strip_prefix("ac").is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Whether a paragraph only introduces what follows: it is one sentence that ends in a colon, or is a title in bold.
fn is_lead_in(text: &str) -> bool {
    let bold = text.strip_prefix("**").and_then(|text| text.strip_suffix("**"));
    text.trim_end_matches(['*', '_']).ends_with(':') && !text.contains(". ")
        || bold.is_some_and(|it| !it.contains("**") && !it.ends_with('.'))
}
