//! Describes a reply type to the agent.

use std::fmt::Write;

use schemars::JsonSchema;
use serde_json::{Value, json};
use workhorse_files::phrase::single_spaced;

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
    let or_null = if is_nullable(schema) { " | null" } else { "" };
    let schema = without_null(schema);
    let words: Vec<String> = choices(schema).into_iter().map(|(word, _)| json!(word).to_string()).collect();
    if !words.is_empty() {
        return format!("<{}{or_null}>", words.join(" | "));
    }
    if let Some(fields) = schema["properties"].as_object() {
        let fields: Vec<String> =
            fields.iter().map(|(key, field)| format!("\"{key}\": {}", skeleton(field))).collect();
        return format!("{{{}}}{or_null}", fields.join(", "));
    }
    if let Some(item) = schema.get("items") {
        return format!("[{}, ...]{or_null}", skeleton(item));
    }
    format!("<{}{or_null}>", schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or("any"))
}

/// Whether this is the schema of an `Option`.
fn is_nullable(schema: &Value) -> bool {
    let types = schema["type"].as_array();
    types.is_some_and(|types| types.contains(&json!("null"))) || without_null(schema) != schema
}

/// The keys that lead to an enum with no word to choose, which the agent would be shown as free text.
pub(crate) fn empty_enum(schema: &Value) -> Option<Vec<&str>> {
    // An enum whose variants are all skipped lists no word; one that has none is the schema that nothing fits.
    let no_word = schema["enum"].as_array().is_some_and(|words| words.iter().all(Value::is_null));
    if no_word || *schema == false || schema["not"] == json!({}) {
        return Some(Vec::new());
    }
    let mut fields = schema["properties"].as_object().into_iter().flatten();
    let lists = ["anyOf", "oneOf", "allOf", "items"].into_iter().filter_map(|key| schema[key].as_array());
    let elements =
        ["items", "additionalProperties"].into_iter().map(|key| &schema[key]).filter(|it| it.is_object());
    fields
        .find_map(|(key, field)| Some([vec![key.as_str()], empty_enum(field)?].concat()))
        .or_else(|| lists.flatten().chain(elements).find_map(empty_enum))
}

/// A bullet for each key that has something to say.
fn explain(schema: &Value, depth: usize, out: &mut String) {
    let indent = "  ".repeat(depth);
    let schema = without_null(schema);
    let schema = schema.get("items").unwrap_or(schema);
    for (word, meaning) in choices(schema) {
        if !meaning.is_empty() {
            let _ = writeln!(out, "{indent}- `\"{word}\"`: {}", single_spaced(meaning));
        }
    }
    let required = required_keys(schema);
    for (key, field) in schema["properties"].as_object().into_iter().flatten() {
        let optional = if required.contains(&key.as_str()) { "" } else { " (optional)" };
        let meaning = field["description"]
            .as_str()
            .map(|text| format!(": {}", single_spaced(text)))
            .unwrap_or_default();
        let mut inner = String::new();
        explain(field, depth + 1, &mut inner);
        if [optional, &meaning, &inner].iter().any(|part| !part.is_empty()) {
            let _ = write!(out, "{indent}- `{key}`{optional}{meaning}\n{inner}");
        }
    }
}

#[cfg(test)]
#[expect(dead_code, reason = "only the types' schemas are read")]
mod tests {
    use super::*;

    #[derive(JsonSchema)]
    enum Plain {
        A,
        B,
    }

    #[derive(JsonSchema)]
    enum Documented {
        /// The only one.
        C,
    }

    #[derive(JsonSchema)]
    enum Hidden {
        #[schemars(skip)]
        D,
    }

    #[derive(JsonSchema)]
    enum Never {}

    #[derive(JsonSchema)]
    #[serde(deny_unknown_fields)]
    struct Holds<T> {
        it: T,
    }

    #[test]
    fn an_option_shows_its_null() {
        fn shown<T: JsonSchema>() -> String {
            shape_of::<Holds<T>>().unwrap().skeleton
        }
        assert_eq!(shown::<String>(), r#"{"it": <string>}"#);
        assert_eq!(shown::<Option<String>>(), r#"{"it": <string | null>}"#);
        assert_eq!(shown::<Option<Plain>>(), r#"{"it": <"A" | "B" | null>}"#);
        assert_eq!(shown::<Option<Documented>>(), r#"{"it": <"C" | null>}"#);
        assert_eq!(shown::<Option<Vec<u8>>>(), r#"{"it": [<integer>, ...] | null}"#);
        assert_eq!(shown::<Option<Holds<bool>>>(), r#"{"it": {"it": <boolean>} | null}"#);
    }

    #[test]
    fn an_empty_enum_is_found_at_any_depth() {
        fn found<T: JsonSchema>() -> Option<String> {
            empty_enum(&schema_of::<T>()).map(|keys| keys.join("."))
        }
        assert_eq!(found::<Holds<(Option<Plain>, Option<Documented>, ())>>(), None);
        assert_eq!(found::<Holds<Never>>().as_deref(), Some("it"));
        assert_eq!(found::<Hidden>().as_deref(), Some(""));
        assert_eq!(found::<Holds<Option<Hidden>>>().as_deref(), Some("it"));
        assert_eq!(found::<Holds<Vec<Holds<(u8, Hidden)>>>>().as_deref(), Some("it.it"));
    }
}
