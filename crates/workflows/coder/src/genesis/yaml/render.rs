//! New values as YAML text.

use workhorse_files::yaml::Value;

/// What YAML 1.1, which `farrier` reads, or a later version takes for something other than text.
const RESERVED: [&str; 11] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null", ".inf", ".nan"];

/// A collection on lines of its own, with no line break at the end.
pub(super) fn block(value: &Value, indent: usize, step: usize) -> String {
    let entry = |(key, value): (&Value, &Value)| {
        if value.is_mapping() || value.is_sequence() {
            format!("{:indent$}{}:\n{}", "", flow(key), block(value, indent + step, step))
        } else {
            format!("{:indent$}{}: {}", "", flow(key), flow(value))
        }
    };
    let lines: Vec<_> = match value {
        Value::Mapping(entries) => entries.iter().map(entry).collect(),
        Value::Sequence(items) => {
            items.iter().map(|item| format!("{:indent$}- {}", "", flow(item))).collect()
        }
        scalar => vec![flow(scalar)],
    };
    lines.join("\n")
}

/// Any value on one line.
pub(super) fn flow(value: &Value) -> String {
    match value {
        Value::Mapping(_) => format!("{{{}}}", entries(value)),
        Value::Sequence(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::String(text) if is_plain(text) => text.clone(),
        other => serde_json::to_string(other).unwrap_or_default(),
    }
}

/// A mapping on one line, without its brackets.
pub(super) fn entries(mapping: &Value) -> String {
    let entries = mapping.as_mapping().into_iter().flatten();
    entries.map(|(key, value)| format!("{}: {}", flow(key), flow(value))).collect::<Vec<_>>().join(", ")
}

/// A value quoted as its sibling is.
pub(super) fn like(value: &Value, sibling: &str) -> String {
    match (value.as_str(), sibling.chars().next()) {
        (Some(text), Some('"')) => serde_json::Value::from(text).to_string(),
        (Some(text), Some('\'')) => format!("'{}'", text.replace('\'', "''")),
        _ => flow(value),
    }
}

fn is_plain(text: &str) -> bool {
    text.strip_prefix('.').unwrap_or(text).starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c))
        && !RESERVED.contains(&text.to_lowercase().as_str())
}
