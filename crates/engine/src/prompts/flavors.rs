//! A repository's replacements for built-in prompts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use workhorse_files::{MIB, read_text, without_bom};

use super::helpers::{HAS_SKILL, PROMPT_REF, SKILL_COMMAND, SKILL_PATH};
use super::{Embedded, Skills};

pub(super) struct Flavor {
    /// The prompt that it replaces.
    pub(super) prompt: String,
    pub(super) path: PathBuf,
    pub(super) source: String,
}

/// The flavors under `dir`. One that names no prompt is an error: a misspelt rule would never apply.
pub(super) fn all(prompts: Embedded, dir: &Path) -> Result<Vec<Flavor>> {
    let mut spellings = vec![prompts.workflow.to_owned(), prompts.workflow.replace('-', "_")];
    spellings.dedup();
    let mut flavors = Vec::new();
    for folder in spellings.iter().map(|workflow| dir.join(".agents/flavors").join(workflow)) {
        for path in markdown_files(&folder, 2)? {
            let name = path.strip_prefix(&folder)?.with_extension("");
            let prompt = prompts.resolve(&name.to_string_lossy());
            let prompt =
                prompt.with_context(|| format!("rename or remove the flavor `{}`", path.display()))?;
            let source = without_bom(&read_text(&path, 4 * MIB)?).to_owned();
            flavors.push(Flavor { prompt, path, source });
        }
    }
    Ok(flavors)
}

fn markdown_files(folder: &Path, depth: u32) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    if folder.is_dir() {
        for entry in fs_err::read_dir(folder)? {
            let entry = entry?;
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_lowercase());
            if name.starts_with(['.', '_']) || name == "readme.md" {
                continue;
            }
            if path.is_dir() && depth > 0 {
                files.extend(markdown_files(&path, depth - 1)?);
            } else if path.extension().is_some_and(|extension| extension == "md") {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

impl Flavor {
    pub(super) fn template_name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }

    /// A line for each skill or prompt that it requires by name and that is not installed.
    pub(super) fn unresolved(&self, skills: &Skills) -> Vec<String> {
        if skills.is_empty() {
            return Vec::new();
        }
        let guarded = self.names_given_to(&[HAS_SKILL]);
        let mut missing = self.names_given_to(&[SKILL_PATH, SKILL_COMMAND]);
        missing.retain(|name| skills.path_of(name).is_none() && !guarded.contains(name));
        missing.extend(
            self.names_given_to(&[PROMPT_REF]).into_iter().filter(|name| skills.prompt(name).is_none()),
        );
        let line =
            |name| format!("the flavor `{}` needs `{name}`, which is not installed", self.path.display());
        missing.into_iter().map(line).collect()
    }

    /// The literal `name` of each call of these helpers.
    fn names_given_to(&self, helpers: &[&str]) -> Vec<&str> {
        let calls = helpers.iter().flat_map(|helper| self.source.split(helper).skip(1));
        calls
            .filter_map(|call| {
                let (arguments, _) = call.strip_prefix('(')?.split_once(')')?;
                let value = arguments.split_once("name")?.1.trim_start().strip_prefix('=')?.trim_start();
                value.strip_prefix(['"', '\''])?.split(['"', '\'']).next()
            })
            .collect()
    }
}
