//! The `organization:` mapping of a repository's config file.

use std::path::Path;

use serde::{Deserialize, Serialize};
use workhorse_files::yaml::{self, Value};
use workhorse_files::{MIB, read_text_if_present};

use crate::{Error, Result};

pub(crate) const CONFIG_FILES: [&str; 4] = ["ostler.yml", "ostler.yaml", "agents.yml", ".agents.yml"];
pub(crate) const TEMPLATES: &str = ".agents/templates.yml";

/// The settings of the first config file that has any. Files are never merged.
#[derive(Debug, Default)]
pub(crate) struct Config {
    file: &'static str,
    organization: Value,
}

/// Whether a repository keeps a plan as well as a feature book.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Profile {
    /// Epics and stories are read.
    Full,
    /// No epics are read, and the id registry is not checked.
    Exploration,
}

impl Config {
    pub(crate) fn read(root: &Path) -> Result<Self> {
        for file in CONFIG_FILES {
            let settings = read_yaml(root, file)?;
            if settings["organization"].is_mapping() {
                return Ok(Self { file, organization: settings["organization"].clone() });
            }
            // Other tools share the `agents` files, but in our own anything else is a slip.
            let is_slip = settings.is_string() || !settings["organization"].is_null();
            if is_slip && file.starts_with("ostler.") {
                let why = "`organization` must be a mapping, with a plain space after each colon".to_owned();
                return Err(Error::Config { path: file.to_owned(), why });
            }
        }
        Ok(Self::default())
    }

    pub(crate) fn is_declared(&self) -> bool {
        self.organization.is_mapping()
    }

    pub(crate) fn name(&self) -> Option<String> {
        crate::markdown::scalar_text(&self.organization["name"]).filter(|name| !name.is_empty())
    }

    pub(crate) fn profile(&self) -> Option<Profile> {
        match self.organization["profile"].as_str() {
            Some("full") => Some(Profile::Full),
            Some("exploration") => Some(Profile::Exploration),
            _ => None,
        }
    }

    /// The folder under `docRoots.<key>`, or its default.
    pub(crate) fn doc_root(&self, key: &str) -> Result<String> {
        let roots = &self.organization["docRoots"];
        let wrong = |why: String| Error::Config { path: self.file.to_owned(), why };
        if !roots.is_null() && !roots.is_mapping() {
            return Err(wrong("`docRoots` must be a mapping, such as `epics: docs/epics`".to_owned()));
        }
        match &roots[key] {
            Value::String(folder) if !folder.trim().is_empty() => Ok(folder.trim().to_owned()),
            Value::String(_) | Value::Null => Ok(format!("docs/{key}")),
            _ => Err(wrong(format!("`docRoots.{key}` must be the path of a folder"))),
        }
    }
}

/// A YAML file at the root; null if there is none.
pub(crate) fn read_yaml(root: &Path, file: &str) -> Result<Value> {
    let wrong = |why: String| Error::Config { path: file.to_owned(), why };
    match read_text_if_present(&root.join(file), 4 * MIB).map_err(|error| wrong(error.to_string()))? {
        Some(text) => yaml::from_str(&text).map_err(|error| wrong(error.to_string())),
        None => Ok(Value::Null),
    }
}
