//! Source units that a book deliberately leaves without a citation.

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{read_json, unreadable};
use crate::Result;

const SHAPE: &str = r#"it must be `{"waivers": [{"code": …, "reason": …}]}`"#;

/// The units that a waivers file excuses.
#[derive(Debug, Clone, Default)]
pub struct Waivers(HashSet<String>);

/// One excused unit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiver {
    /// The unit's reference.
    pub code: String,
    /// Why it needs no citation. Without one, nothing is waived.
    pub reason: String,
}

impl Waivers {
    /// Reads `{"waivers": […]}`, the bare list, or a map from code to reason. A missing file waives nothing.
    pub fn read(path: &Path) -> Result<Self> {
        Self::in_json(path, &read_json(path)?.unwrap_or_else(|| json!([])))
    }

    /// Adds those that are not in force yet, keeping the file's form and all that it holds.
    pub fn add(path: &Path, waivers: &[Waiver]) -> Result<()> {
        let mut file = read_json(path)?.unwrap_or_else(|| json!({ "waivers": [] }));
        let Self(mut known) = Self::in_json(path, &file)?;
        let new: Vec<_> = waivers.iter().filter(|waiver| known.insert(waiver.code.clone())).collect();
        if new.is_empty() {
            return Ok(());
        }
        match if file.get("waivers").is_some() { &mut file["waivers"] } else { &mut file } {
            Value::Array(list) => list.extend(new.iter().map(|waiver| json!(waiver))),
            Value::Object(map) => map.extend(new.iter().map(|new| (new.code.clone(), json!(new.reason)))),
            _ => return Err(unreadable(path, &SHAPE)),
        }
        Ok(workhorse_files::replace(path, format!("{file:#}\n"))?)
    }

    /// Whether the unit with this reference is excused.
    pub fn covers(&self, code: &str) -> bool {
        self.0.contains(code)
    }

    fn in_json(path: &Path, file: &Value) -> Result<Self> {
        let entries: Vec<_> = match file.get("waivers").unwrap_or(file) {
            Value::Array(list) => {
                list.iter().map(|it| (it["code"].as_str(), it["reason"].as_str())).collect()
            }
            Value::Object(map) => map.iter().map(|(code, why)| (Some(code.as_str()), why.as_str())).collect(),
            _ => return Err(unreadable(path, &SHAPE)),
        };
        let reasoned = entries.into_iter().filter(|(_, why)| why.is_some_and(|why| !why.trim().is_empty()));
        Ok(Self(reasoned.filter_map(|(code, _)| Some(code?.trim().to_owned())).collect()))
    }
}
