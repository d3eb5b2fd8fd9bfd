//! The words that a reader is given, as opposed to all that a file holds.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::words;

/// What a piece of Markdown says, a line for each block. Comments, HTML, code blocks and the targets of links say
/// nothing, and a code span is one word, its first.
pub fn prose(markdown: &str) -> String {
    let (mut prose, mut in_code_block) = (String::new(), false);
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code_block = true,
            Event::End(TagEnd::CodeBlock) => in_code_block = false,
            Event::Text(text) if !in_code_block => prose.push_str(&text),
            Event::Code(code) => prose.extend([" ", words(&code).first().map_or("", String::as_str), " "]),
            Event::SoftBreak | Event::HardBreak | Event::InlineHtml(_) => prose.push(' '),
            Event::Start(Tag::Paragraph | Tag::Item | Tag::TableCell | Tag::Heading { .. }) => {
                prose.push('\n');
            }
            _ => {}
        }
    }
    prose
}
