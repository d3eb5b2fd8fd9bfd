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
