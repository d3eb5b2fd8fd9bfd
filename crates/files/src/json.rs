//! JSON as people and other tools save it.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Parses JSON, ignoring a byte-order mark. More than 128 levels of nesting is an error.
pub fn from_str<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_str(crate::without_bom(text))
}

/// The text of a JSON file: indented by two, with a final newline.
pub fn to_string<T: Serialize + ?Sized>(value: &T) -> serde_json::Result<String> {
    serde_json::to_string_pretty(value).map(|text| text + "\n")
}

/// A value that is a string, or the strings of one that is a list.
#[doc(hidden)]
pub fn strings(value: &serde_json::Value) -> Vec<&str> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(serde_json::Value::as_str).collect()
}
