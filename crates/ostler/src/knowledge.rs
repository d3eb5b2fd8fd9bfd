//! Knowledge records: research notes about one surface of the product.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::markdown::Document;
use crate::paths::documents_under;
use crate::{Book, Paths};

/// What a file under the knowledge root is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Knowledge {
    /// The front-matter `surface`, else its path under the knowledge root without `.md`.
    pub surface: String,
    /// The front-matter `route`, or `""`.
    pub route: String,
    /// The file, from the root.
    pub path: String,
}

impl Book {
    /// Every record that can be read, in path order.
    pub fn knowledge(&self) -> Vec<Knowledge> {
        let files = documents_under(self.paths.knowledge_root());
        files
            .iter()
            .filter_map(|file| Some(Knowledge::of(&self.paths, file, &self.document(file).ok()??)))
            .collect()
    }
}

impl Knowledge {
    pub(crate) fn of(paths: &Paths, file: &Path, document: &Document) -> Self {
        let front = document.front_matter();
        let by_place = || {
            file.strip_prefix(paths.knowledge_root()).unwrap_or(file).with_extension("").display().to_string()
        };
        Self {
            surface: front.text("surface").unwrap_or_else(by_place),
            route: front.text("route").unwrap_or_default(),
            path: paths.relative(file),
        }
    }
}
