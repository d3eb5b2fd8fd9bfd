//! Events are read as loose JSON on purpose: a CLI's next release may add or retype any field, and
//! that must cost us the field, not the event.

use serde_json::Value;

use super::Facts;

/// A parsed value takes tens of times the space of its text, so their number is limited.
const MOST_VALUES: usize = 200_000;

/// The event on `line`. Any other line is marked as stray.
pub(super) fn event(line: &str, facts: &mut Facts) -> Option<Value> {
    let line = line.trim();
    if !line.starts_with('{') {
        facts.stray = true;
        return None;
    }
    // A broken event may hold a tool's output, so it is not kept as diagnostics.
    (line.len() <= MOST_VALUES || count_values(line) <= MOST_VALUES).then(|| parse(line))?
}

fn parse(line: &str) -> Option<Value> {
    // A JavaScript CLI that cuts a string within an emoji prints half of a surrogate pair.
    static HALF_PAIR: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        crate::failure::pattern(r"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}")
    });
    serde_json::from_str(line).or_else(|_| serde_json::from_str(&HALF_PAIR.replace_all(line, "$1"))).ok()
}

fn count_values(line: &str) -> usize {
    let (mut count, mut quoted, mut escaped) = (0, false, false);
    for &byte in line.as_bytes() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => quoted = !quoted,
            b',' | b'[' | b'{' if !quoted => count += 1,
            _ => {}
        }
    }
    count
}

/// The string in `value`, or nothing.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of `value`, or none.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// What a tool call is about, from its arguments.
pub(super) fn subject(arguments: &Value) -> &str {
    let keys = ["command", "file_path", "filePath", "path", "pattern", "url", "query", "description"];
    keys.iter().find_map(|key| arguments[key].as_str()).unwrap_or_default()
}
