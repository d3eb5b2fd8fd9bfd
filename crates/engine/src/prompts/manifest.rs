//! The context manifest: what the tool that installed a repository's skills says about them.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use workhorse_files::{MIB, read_text};

use crate::declared::Object;

/// A context manifest. Unknown keys are ignored, and mistyped ones read as empty.
#[derive(Debug, Clone, Default)]
pub struct Manifest(Object);

impl Manifest {
    /// Reads the manifest at `path`.
    pub fn read(path: &Path) -> Result<Self> {
        let parsed = workhorse_files::json::from_str(&read_text(path, 4 * MIB)?);
        Ok(Self(parsed.with_context(|| format!("the manifest `{}` must be a JSON object", path.display()))?))
    }

    /// Reads the manifest that a repository keeps for this CLI, or else its general one.
    pub fn find(repo_dir: &Path, cli: &str) -> Result<Option<Self>> {
        let names = [format!("agents-context.{cli}.json"), "agents-context.json".into()];
        let mut places = names.iter().map(|name| repo_dir.join(".agents").join(name));
        places.find(|path| path.exists()).map(|path| Self::read(&path)).transpose()
    }

    /// The variables that every prompt gets.
    pub(super) fn variables(&self, repo_name: &str) -> Object {
        let table = |key: &str| self.0.get(key).and_then(Value::as_object).cloned().unwrap_or_default();
        let mut repo = table("repo");
        repo.entry("name").or_insert_with(|| json!(repo_name));
        let tables = [("template", table("template")), ("repo", repo), ("vars", table("vars"))];
        tables.into_iter().map(|(name, table)| (name.to_owned(), table.into())).collect()
    }

    /// The names and paths under `instructions` or `prompts`.
    pub(super) fn paths(&self, key: &str) -> impl Iterator<Item = (&str, &str)> {
        let table = self.0.get(key).and_then(Value::as_object);
        table.into_iter().flatten().filter_map(|(name, path)| Some((name.as_str(), path.as_str()?)))
    }

    pub(super) fn tags(&self, skill: &str) -> &Value {
        self.0.get("instruction_tags").map_or(&Value::Null, |tags| &tags[skill])
    }

    pub(super) fn skill_dir(&self) -> Option<&str> {
        self.0.get("skill_dir")?.as_str().filter(|dir| !dir.is_empty())
    }
}
