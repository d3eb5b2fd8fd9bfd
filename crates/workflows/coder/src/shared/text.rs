//! Text from agents and tools, set in Markdown.

use std::fmt;

pub(crate) use workhorse_engine::fenced;
use workhorse_files::phrase::{shortened, single_spaced, some_listed};

const NAME_CHARS: usize = 200;
const LITERAL_CHARS: usize = 240;

/// Lines as a Markdown list.
pub(crate) fn bullets(lines: impl IntoIterator<Item: fmt::Display>) -> String {
    let bullets = lines.into_iter().map(|line| format!("- {}", line.to_string().replace('\n', "\n  ")));
    bullets.collect::<Vec<_>>().join("\n")
}

/// The first few of some names, each as code.
pub(crate) fn some_of(names: &[impl fmt::Display]) -> String {
    const NAMED: usize = 20;
    some_listed(names.iter().map(|name| short_name(&name.to_string())), NAMED)
}

/// The name of a test or a lint finding, which can be as long as its tool likes.
pub(crate) fn short_name(name: &str) -> String {
    shortened(name, NAME_CHARS)
}

/// One bounded line that GitHub shows as it is: no markup, link, mention or reference to an issue.
/// What stands between two backticks is set as code.
pub(crate) fn literal(text: &str) -> String {
    literal_up_to(text, LITERAL_CHARS)
}

/// As [`literal`], with another bound.
pub(crate) fn literal_up_to(text: &str, chars: usize) -> String {
    let words = single_spaced(text);
    let pairs = words.matches('`').count().is_multiple_of(2);
    let (mut line, mut in_code) = (String::new(), false);
    for c in words.chars().filter(|c| !c.is_control()).take(chars) {
        match c {
            '`' if pairs => {
                line.push_str(if in_code { "</code>" } else { "<code>" });
                in_code = !in_code;
            }
            // GitHub finds these in the rendered text, where an escape is gone. It leaves code alone.
            '@' | '#' if !in_code => line.extend(['\\', c, '\u{2060}']),
            '.' if line.to_ascii_lowercase().ends_with("www") => line.push_str("\\."),
            '\\' | '`' | '*' | '_' | '~' | '[' | ']' | '<' | '>' | '&' | '|' | '$' | ':' | '@' | '#' => {
                line.extend(['\\', c]);
            }
            _ => line.push(c),
        }
    }
    line.extend((words.chars().count() > chars).then_some('…'));
    line + if in_code { "</code>" } else { "" }
}
