//! Finds the JSON object in what an agent wrote.

use std::collections::VecDeque;

use serde_json::Value;

use crate::agent::BadReply;
use crate::params;

const MAX_DEPTH: usize = 128;
/// How often over the text may be scanned. Each false start rescans what follows it.
const MAX_PASSES: usize = 16;

/// The last object that has the schema's required keys: an echoed example comes before the answer.
pub(super) fn answer(text: &str, schema: &Value) -> Result<Value, BadReply> {
    let required = params::required_keys(schema);
    let missing = || {
        let keys = params::listed(required.iter().copied());
        BadReply(format!("the reply holds no JSON object with the required keys ({keys})"))
    };

    let mut allowance = (text.len() + 4096) * MAX_PASSES;
    let (mut found, mut rest) = (None, text);
    while let Some(start) = rest.find('{') {
        rest = &rest[start..];
        let mut skip = 1;
        if opens_object(&rest[1..]) {
            let (length, repaired) = scan(rest);
            allowance = allowance.checked_sub(length).ok_or_else(missing)?;
            if let Some(object) = repaired.and_then(|text| parse(&text)) {
                found = unwrap(object, &required).or(found);
                skip = length;
            }
        }
        rest = &rest[skip..];
    }
    found.ok_or_else(missing)
}

fn parse(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().or_else(|| json5::from_str(text).ok())
}

/// Whether what follows a brace starts like an object, and not like prose or code.
fn opens_object(inside: &str) -> bool {
    let inside = inside.trim_start();
    let after_key = inside.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    inside.starts_with(['"', '\'', '}', '/'])
        || (after_key.len() < inside.len() && after_key.starts_with(':'))
}

/// Reads to the brace that closes the first one, or to a closing code fence or the end. Gives the
/// length read and, unless it is hopeless, that text with comments dropped, line breaks in strings
/// escaped and open brackets closed.
fn scan(text: &str) -> (usize, Option<String>) {
    let (mut repaired, mut closers, mut quote) = (String::new(), Vec::new(), None);
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let rest = &text[at..];
        let mut length = c.len_utf8();
        match (quote, c) {
            (Some(_), '\\') => {
                length += rest[1..].chars().next().map_or(0, char::len_utf8);
                repaired.push_str(&rest[..length]);
            }
            (Some(_), '\n') => repaired.push_str("\\n"),
            (Some(_), '\r') => {}
            (None, '/') if rest.starts_with("//") => length = rest.find('\n').unwrap_or(rest.len()),
            (None, '/') if rest.starts_with("/*") => {
                length = rest.find("*/").map_or(rest.len(), |end| end + 2);
            }
            (None, '`') => break,
            _ => {
                repaired.push(c);
                match (quote, c) {
                    (Some(open), _) if c == open => quote = None,
                    (None, '"' | '\'') => quote = Some(c),
                    (None, '{') => closers.push('}'),
                    (None, '[') => closers.push(']'),
                    (None, '}' | ']') => drop(closers.pop()),
                    _ => {}
                }
            }
        }
        at += length;
        if closers.is_empty() {
            break;
        }
        if closers.len() > MAX_DEPTH {
            return (at, None);
        }
    }
    // A string cut short has lost words, and guessing them would be inventing the reply.
    repaired.extend(closers.into_iter().rev());
    (at, quote.is_none().then_some(repaired))
}

/// The shallowest object with the keys, inside any wrappers.
fn unwrap(outer: Value, required: &[&str]) -> Option<Value> {
    let mut queue = VecDeque::from([outer]);
    while let Some(value) = queue.pop_front() {
        match value {
            Value::Object(fields) if required.iter().all(|key| fields.contains_key(*key)) => {
                return Some(fields.into());
            }
            Value::Object(fields) => queue.extend(fields.into_values()),
            _ => {}
        }
    }
    None
}
