//! A reply's JSON Schema, in the dialects that providers accept.
//!
//! The engine checks every reply itself, so a schema that cannot be put in a dialect is left out.

use serde_json::{Map, Value};

/// The schema with only the keywords that every validator knows.
pub(super) fn plain(schema: &Value) -> Option<Value> {
    (schema["type"] == "object").then(|| convert(schema, false))?
}

/// The schema for OpenAI's strict mode, where objects are closed and every key is required.
pub(super) fn strict(schema: &Value) -> Option<Value> {
    (schema["type"] == "object").then(|| convert(schema, true))?
}

fn convert(schema: &Value, strict: bool) -> Option<Value> {
    let Some(keywords) = schema.as_object() else { return (!strict).then(|| schema.clone()) };
    let mut kept = Map::new();
    for (keyword, value) in keywords {
        let (keyword, value) = match keyword.as_str() {
            "type" | "description" | "enum" | "required" => (keyword.as_str(), value.clone()),
            "const" => ("enum", Value::Array(vec![value.clone()])),
            "items" => ("items", convert(value, strict)?),
            "additionalProperties" if value.is_object() && !strict => {
                (keyword.as_str(), convert(value, strict)?)
            }
            "properties" => {
                let each = value
                    .as_object()?
                    .iter()
                    .map(|(key, value)| Some((key.clone(), convert(value, strict)?)));
                ("properties", Value::Object(each.collect::<Option<_>>()?))
            }
            "anyOf" | "oneOf" => (
                "anyOf",
                value.as_array()?.iter().map(|value| convert(value, strict)).collect::<Option<_>>()?,
            ),
            "$ref" | "allOf" | "prefixItems" => return None,
            _ => continue,
        };
        kept.insert(keyword.to_owned(), value);
    }
    // Providers refuse alternatives beside an object's own keys.
    if kept.contains_key("anyOf") && kept.contains_key("type") {
        return None;
    }
    if strict { close(kept) } else { Some(kept.into()) }
}

fn close(mut schema: Map<String, Value>) -> Option<Value> {
    let Some(kind) = schema.get("type") else { return schema.contains_key("anyOf").then(|| schema.into()) };
    if kind == "object" || kind.as_array().is_some_and(|kinds| kinds.iter().any(|kind| kind == "object")) {
        let keys = schema.get("properties")?.as_object()?.keys().cloned().collect();
        schema.insert("required".to_owned(), keys);
        schema.insert("additionalProperties".to_owned(), false.into());
    }
    Some(schema.into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn strict_mode_closes_objects_and_gives_up_on_maps() {
        let count = json!({"type": "integer", "format": "uint32", "default": 0});
        let schema = json!({"$schema": "x", "type": "object", "properties": {"format": count}});
        let closed = json!({
            "type": "object",
            "properties": {"format": {"type": "integer"}},
            "required": ["format"],
            "additionalProperties": false,
        });
        assert_eq!(super::strict(&schema), Some(closed));

        let map = json!({"type": "object", "additionalProperties": {"type": "string"}});
        assert_eq!(super::strict(&map), None);
        assert_eq!(super::plain(&map), Some(map));
    }
}
