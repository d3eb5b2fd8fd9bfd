//! Waivers: `doctor` errors that are accepted for now, and stay visible as warnings.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use workhorse_files::read_text_if_present;

use crate::markdown::SIZE_LIMIT;
use crate::{Book, Result};

/// One accepted error.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiver {
    /// The finding's code.
    pub code: String,
    /// The finding's `ref`.
    #[serde(rename = "ref")]
    pub reference: String,
    /// Why it is accepted.
    pub reason: String,
    /// The backlog item that will remove the cause.
    pub backlog: String,
}

impl Book {
    /// The waivers in force. A missing or corrupt file waives nothing.
    pub fn waivers(&self) -> Vec<Waiver> {
        let mut file = self.waivers_file().unwrap_or_default();
        let entries = entries_of(&mut file).into_iter().flatten().map(|entry| Waiver::read(entry));
        entries.filter(|waiver| !waiver.code.is_empty() && !bare(&waiver.reference).is_empty()).collect()
    }

    /// Adds a waiver, in place of any for the same finding. A corrupt file is an error, and is left as it is.
    pub fn add_waiver(&self, waiver: &Waiver) -> Result<()> {
        let lock = self.lock()?;
        let (path, mut file) = (self.paths.doctor_waivers(), self.waivers_file()?);
        let entries =
            entries_of(&mut file).ok_or_else(|| self.unreadable(&path, &"`waivers` must be a list"))?;
        match entries.iter_mut().find(|entry| Waiver::read(entry).covers(&waiver.code, &waiver.reference)) {
            Some(entry) => *entry = json!(waiver),
            None => entries.push(json!(waiver)),
        }
        lock.write_json(&path, &file)
    }

    fn waivers_file(&self) -> Result<Value> {
        let path = self.paths.doctor_waivers();
        match read_text_if_present(&path, SIZE_LIMIT).map_err(|why| self.unreadable(&path, &why))? {
            Some(text) => workhorse_files::json::from_str(&text).map_err(|why| self.unreadable(&path, &why)),
            None => Ok(json!({})),
        }
    }
}

impl Waiver {
    /// Whether it is for the finding with this code and `ref`.
    pub fn covers(&self, code: &str, reference: &str) -> bool {
        self.code == code && bare(&self.reference) == bare(reference)
    }

    fn read(entry: &Value) -> Self {
        let [code, reference, reason, backlog] = ["code", "ref", "reason", "backlog"]
            .map(|key| entry[key].as_str().unwrap_or_default().to_owned());
        Self { code, reference, reason, backlog }
    }
}

/// The list in `{"waivers": […]}`, or the file itself if it is the bare list.
fn entries_of(file: &mut Value) -> Option<&mut Vec<Value>> {
    match file {
        Value::Object(keys) => keys.entry("waivers").or_insert_with(|| json!([])).as_array_mut(),
        other => other.as_array_mut(),
    }
}

fn bare(reference: &str) -> &str {
    reference.trim_matches(['`', ',', ' '])
}
