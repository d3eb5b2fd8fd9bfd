//! The files of a program, and the rule that none of them leaves the repository.

use std::path::{Component, Path, PathBuf};

use workhorse_engine::prelude::*;

use crate::program::Program;

pub(crate) const CONFIG: &str = "program.yml";
pub(crate) const README: &str = "README.md";
pub(crate) const PROGRESS: &str = "PROGRESS.md";
pub(crate) const LEDGER: &str = "ledger.yml";
pub(crate) const RESULTS: &str = "results.json";
pub(crate) const FINDINGS: &str = "findings";
/// From the repository's root: the file that names the default program.
pub(crate) const POINTER: &str = ".agents/program";
const BLOCKED: &str = "BLOCKED.md";

impl Program {
    /// The checkout's root, absolute.
    pub(crate) fn root(&self, at: &Paths) -> PathBuf {
        at.repo_dir.join(&self.repo_dir).components().collect()
    }

    /// A file of the program, from the checkout's root.
    pub(crate) fn file(&self, name: &str) -> String {
        within(&self.program_dir, name)
    }

    /// The operator gate's file, as the engine takes it.
    pub(crate) fn gate_file(&self) -> PathBuf {
        let file = self.repo_dir.join(self.file(BLOCKED));
        file.components().filter(|part| *part != Component::CurDir).collect()
    }
}

pub(crate) fn within(folder: &str, name: &str) -> String {
    if folder == "." { name.into() } else { format!("{folder}/{name}") }
}

/// `given`, which is absolute or leads from `root`, as a plain path from `root`. The root itself is `.`.
pub(crate) fn inside(root: &Path, given: impl AsRef<Path>) -> Result<String> {
    let given = given.as_ref();
    let mut full = PathBuf::new();
    for part in root.join(given).components() {
        match part {
            Component::ParentDir => drop(full.pop()),
            other => full.push(other),
        }
    }
    // Links are followed as far as the path exists, since git commits a file where it really is.
    let real =
        full.ancestors().find_map(|head| Some(head.canonicalize().ok()?.join(full.strip_prefix(head).ok()?)));
    let (real, root) = (real.unwrap_or(full), fs_err::canonicalize(root)?);
    let Ok(relative) = real.strip_prefix(&root) else {
        bail!(
            "`{}` leads out of the repository `{}`; give a path inside it",
            given.display(),
            root.display()
        );
    };
    let relative =
        relative.to_str().with_context(|| format!("`{}` is not UTF-8; rename it", given.display()))?;
    Ok(if relative.is_empty() { ".".into() } else { relative.into() })
}

/// The names of the files directly in a folder, sorted. A folder that does not exist has none.
pub(crate) fn file_names(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    if folder.exists() {
        for entry in fs_err::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name().into_string().ok();
            names.extend(name.filter(|name| !name.starts_with('.') && entry.path().is_file()));
        }
    }
    names.sort();
    Ok(names)
}

/// Whether a file's name is `<gate>_<anything>.md` or `<gate>.md`, in any case.
pub(crate) fn belongs_to(name: &str, gate: &str) -> bool {
    let (name, gate) = (name.to_lowercase(), gate.to_lowercase());
    let rest = name.strip_suffix(".md").and_then(|stem| stem.strip_prefix(&gate));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
}
