//! The documents in a story's spec folder, and the `type` that each must carry.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::book::Lock;
use crate::error::refuse;
use crate::markdown::{front_matter_block, one_line};
use crate::paths::{checked_name, children, file_stem, is_document, is_reserved};
use crate::{Book, Error, Result, Written};

/// What [`Book::stamp_specs`] found. Paths are from the root.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stamped {
    /// The files that gained a `type`.
    pub stamped: Vec<String>,
    /// Why each file that still lacks one could not be given it, naming the file.
    pub untyped: Vec<String>,
}

impl Book {
    /// Gives each document directly in a story's spec folder its `type: spec.<stem>`, if it has no type.
    pub fn stamp_specs(&self, slug: &str) -> Result<Stamped> {
        let lock = self.lock()?;
        let mut report = Stamped::default();
        for path in
            children(&self.paths.spec_dir(slug)?).iter().filter(|path| is_document(path) && path.is_file())
        {
            match self.stamp(&lock, path) {
                Ok(false) => {}
                Ok(true) => report.stamped.push(self.paths.relative(path)),
                Err(error @ Error::Io(_)) => return Err(error),
                Err(why) => report.untyped.push(why.to_string()),
            }
        }
        Ok(report)
    }

    /// Creates a document in a story's spec folder. One that exists only gains a missing `type`.
    pub fn create_spec(&self, slug: &str, name: &str, title: Option<&str>) -> Result<Written> {
        let lock = self.lock()?;
        let name = checked_name(name)?;
        let name = format!("{}.md", checked_name(name.strip_suffix(".md").unwrap_or(name))?);
        if is_reserved(&name) {
            refuse!("`{name}` is a reserved name, never a document; choose another");
        }
        let path = self.paths.spec_dir(slug)?.join(name);
        let did = if !path.exists() {
            let heading = title.map(|title| format!("# {}\n", one_line(title))).unwrap_or_default();
            lock.write(&path, &(front_matter_block(&[("type", &spec_type(&path))]) + &heading))?;
            "created"
        } else if self.stamp(&lock, &path)? {
            "added a type to"
        } else {
            "kept"
        };
        Ok(format!("{did} `{}`", self.paths.relative(&path)).into())
    }

    fn stamp(&self, lock: &Lock, path: &Path) -> Result<bool> {
        let untyped = self.document(path)?.filter(|document| document.front_matter().text("type").is_none());
        let Some(document) = untyped else { return Ok(false) };
        let Some(edit) = document.set_front("type", &spec_type(path)) else {
            let why = document.front_matter().problem().unwrap_or("write it with one key to a line");
            refuse!("cannot add a `type` to the front matter of `{}`: {why}", self.paths.relative(path));
        };
        lock.write(path, &document.edited([edit])).map(|()| true)
    }
}

fn spec_type(path: &Path) -> String {
    format!("spec.{}", file_stem(path).to_lowercase())
}

/// A JSON file of a spec folder; `None` if it is missing. The error is for an agent to act on.
pub(super) fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Option<T>, String> {
    let text = workhorse_files::read_text_if_present(path, crate::markdown::SIZE_LIMIT)
        .map_err(|error| error.to_string())?;
    let parse = |text: String| workhorse_files::json::from_str(&text);
    text.map(parse)
        .transpose()
        .map_err(|error| format!("`{}` is not valid: {error}", crate::paths::file_name(path)))
}
