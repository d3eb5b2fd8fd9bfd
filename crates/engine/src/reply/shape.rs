//! Describes a reply type to the agent.

use std::fmt::Write;

use schemars::JsonSchema;
use serde_json::{Value, json};

use crate::agent::ReplyShape;
use crate::params::{choices, required_keys, schema_of, without_null};

/// `None` for a type that is plain text.
pub(crate) fn shape_of<T: JsonSchema>() -> Option<ReplyShape> {
    let schema = schema_of::<T>();
    if schema["type"] == "string" {
        return None;
    }
    let skeleton = skeleton(&schema);
    let mut instructions = format!(
        "## Your reply\n\nA program reads your last message. End it with one JSON object of this shape:\n\n```\n{skeleton}\n```\n\n"
    );
    explain(&schema, 0, &mut instructions);
    Some(ReplyShape { instructions, skeleton, schema })
}

/// Not valid JSON, on purpose: echoed back, it cannot be taken for an answer.
fn skeleton(schema: &Value) -> String {
    let schema = without_null(schema);
    let words: Vec<String> = choices(schema).into_iter().map(|(word, _)| json!(word).to_string()).collect();
    if !words.is_empty() {
        return format!("<{}>", words.join(" | "));
    }
    if let Some(fields) = schema["properties"].as_object() {
        let fields: Vec<String> =
            fields.iter().map(|(key, field)| format!("\"{key}\": {}", skeleton(field))).collect();
        return format!("{{{}}}", fields.join(", "));
    }
    match schema.get("items") {
        Some(item) => format!("[{}, ...]", skeleton(item)),
        None => format!("<{}>", schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or("any")),
    }
}

/// A bullet for each key that has something to say.
fn explain(schema: &Value, depth: usize, out: &mut String) {
    let indent = "  ".repeat(depth);
    let schema = without_null(schema);
    let schema = schema.get("items").unwrap_or(schema);
    for (word, meaning) in choices(schema) {
        if !meaning.is_empty() {
            let _ = writeln!(out, "{indent}- `\"{word}\"`: {}", one_line(meaning));
        }
    }
    let required = required_keys(schema);
    for (key, field) in schema["properties"].as_object().into_iter().flatten() {
        let optional = if required.contains(&key.as_str()) { "" } else { " (optional)" };
        let meaning =
            field["description"].as_str().map(|text| format!(": {}", one_line(text))).unwrap_or_default();
        let mut inner = String::new();
        explain(field, depth + 1, &mut inner);
        if [optional, &meaning, &inner].iter().any(|part| !part.is_empty()) {
            let _ = write!(out, "{indent}- `{key}`{optional}{meaning}\n{inner}");
        }
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
