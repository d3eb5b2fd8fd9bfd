//! A flow's params as the command line sees them, and the reading of types from their schemas.

use std::fmt::Write;

use anyhow::{Context, Result, anyhow, bail};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use workhorse_files::phrase;

use crate::declared::ParamInfo;
use crate::digest;

/// Params by name.
pub type Params = serde_json::Map<String, Value>;

/// One param of a flow.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Param {
    /// Its name.
    pub name: String,
    /// Its doc comment.
    pub doc: String,
    /// `text`, `integer`, `list`…, or the words that it accepts, as in `auto|human`.
    pub kind: String,
    /// Whether it must be given.
    pub required: bool,
    /// Its value when it is not given.
    pub default: Option<Value>,
    /// Its other names.
    pub aliases: &'static [&'static str],
    /// Only a calling flow sets it, so no help or message lists it.
    pub is_internal: bool,
    is_text: bool,
}

impl Param {
    /// Whether this is its name or one of its aliases.
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.aliases.contains(&name)
    }

    /// Reads the `VALUE` of `--param KEY=VALUE`: text and enum words as written, all else as JSON.
    pub fn read(&self, value: &str) -> Result<Value> {
        if self.is_text {
            return Ok(value.into());
        }
        let Self { name, kind, .. } = self;
        serde_json::from_str(value)
            .map_err(|_| anyhow!("the param `{name}` takes JSON ({kind}), and `{value}` is not"))
    }

    pub(crate) fn path(name: &str, doc: &str) -> Self {
        Self {
            name: name.into(),
            doc: doc.into(),
            kind: "path".into(),
            required: false,
            default: None,
            aliases: &[],
            is_internal: false,
            is_text: true,
        }
    }

    pub(crate) fn all_of(schema: &Value, options: &[ParamInfo]) -> Vec<Self> {
        let required = required_keys(schema);
        let describe = |(name, field): (&String, &Value)| {
            let inner = without_null(field);
            let words: Vec<&str> = choices(inner).into_iter().map(|(word, _)| word).collect();
            let kind = match inner["type"].as_str().or(inner["type"][0].as_str()) {
                _ if !words.is_empty() => words.join("|"),
                Some("string") => "text".into(),
                Some("array") => "list".into(),
                other => other.unwrap_or("JSON").into(),
            };
            let options = options.iter().find(|options| options.name == name);
            Self {
                name: name.clone(),
                doc: field["description"].as_str().unwrap_or_default().replace('\n', " "),
                is_text: kind == "text" || !words.is_empty(),
                kind,
                required: required.contains(&name.as_str()),
                default: field.get("default").cloned(),
                aliases: options.map_or(&[], |options| options.aliases),
                is_internal: options.is_some_and(|options| options.is_internal),
            }
        };
        schema["properties"].as_object().into_iter().flatten().map(describe).collect()
    }
}

/// The id of the run that these params name, so that the same command finds its own run again.
pub fn run_id(params: &Params) -> String {
    let mut sorted = Value::Object(params.clone());
    sorted.sort_all_objects();
    let mut ascii = String::new();
    for unit in sorted.to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte < 0x7f => ascii.push(byte.into()),
            _ => drop(write!(ascii, "\\u{unit:04x}")),
        }
    }
    format!("p{:.8}", digest::sha1_hex(&ascii))
}

/// Deserializes, with an error that names the key at fault.
pub(crate) fn decode<T: DeserializeOwned>(value: &Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let why = error.inner().to_string().replace("a nonzero usize", "a whole number of 1 or more");
        match error.path().to_string().as_str() {
            "." => anyhow!("{why}"),
            path => anyhow!("`{path}`: {why}"),
        }
    })
}

pub(crate) fn to_object(fields: &impl Serialize) -> Result<Params> {
    match serde_json::to_value(fields).context("a field cannot be stored as JSON")? {
        Value::Object(fields) => Ok(fields),
        Value::Null => Ok(Params::new()),
        other => bail!("expected a struct with named fields, not {other}"),
    }
}

/// `` `a`, `b` `` for a message.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    Some(phrase::listed(names)).filter(|list| !list.is_empty()).unwrap_or_else(|| "none".into())
}

/// A type's JSON Schema, with no references.
pub(crate) fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

pub(crate) fn required_keys(schema: &Value) -> Vec<&str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

/// The `T` of an `Option<T>`'s schema.
pub(crate) fn without_null(schema: &Value) -> &Value {
    match schema["anyOf"].as_array().map(Vec::as_slice) {
        Some([some, none]) if none["type"] == "null" => some,
        _ => schema,
    }
}

/// The words of an enum, each with its doc comment.
pub(crate) fn choices(schema: &Value) -> Vec<(&str, &str)> {
    let meaning = schema["description"].as_str().unwrap_or_default();
    let plain =
        schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str).map(|word| (word, ""));
    let documented = schema["oneOf"].as_array().into_iter().flatten().flat_map(choices);
    schema["const"].as_str().map(|word| (word, meaning)).into_iter().chain(plain).chain(documented).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn run_ids_match_those_that_operators_already_have() {
        let id = |params: Value| run_id(params.as_object().unwrap());
        assert_eq!(id(json!({"repo_dir": "/srv/acme"})), "p6ef08e36");
        assert_eq!(id(json!({"repo_dir": "/srv/acme", "name": "Zoé"})), "p83cbbb49");
    }
}
