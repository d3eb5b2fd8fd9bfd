//! Telling a write that the sandbox refused from a command's other troubles.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Access, Rules};
use crate::{Output, os};

/// How far from a complaint its path is looked for, in bytes.
const NEAR: usize = 500;

/// Recognises, in what one command prints, a write that the sandbox refused.
#[derive(Debug, Clone, Default)]
pub struct Denials(Option<Arc<(Rules, PathBuf)>>);

impl Denials {
    /// For a command that runs in `dir`.
    pub(crate) fn of(rules: Rules, dir: &Path) -> Self {
        Self(Some(Arc::new((rules, dir.to_owned()))))
    }

    /// What was refused, and the line of the config that would allow it.
    pub fn explain(&self, said: &str) -> Option<String> {
        let (rules, dir) = self.0.as_deref()?;
        let complaints = os::DENIALS.iter().flat_map(|words| said.match_indices(words)).take(20);
        let mut paths = complaints.flat_map(|(at, _)| paths_near(said, at)).map(|it| resolved(&dir.join(it)));
        let path = paths.find(|path| rules.access(path) != Access::Write)?;

        let is_control =
            |git: &Path| path.starts_with(git.join("config")) || path.starts_with(git.join("hooks"));
        let git = path.ancestors().find(|it| it.ends_with(".git")).filter(|git| !is_control(git));
        let why = if git.is_some() { ", since the run makes the commits" } else { "" };
        // The line has no effect on a path that is not there.
        let wanted = git.unwrap_or(&path).ancestors().find(|it| it.exists())?;
        let line =
            |path: &Path| format!("`sandbox_write = [{}]`", serde_json::Value::from(path.to_string_lossy()));
        let advice = if rules.home.as_ref().is_some_and(|home| home.starts_with(wanted)) && wanted != path {
            let first_missing = path.ancestors().find(|it| it.parent() == Some(wanted))?;
            format!("create `{}` and put {}", first_missing.display(), line(first_missing))
        } else {
            format!("put {}", line(wanted))
        };
        let path = path.display();
        Some(format!(
            "the sandbox refused a write to `{path}`{why}; to allow it, {advice} in your config.toml"
        ))
    }

    /// Adds the explanation to the output of a command that failed.
    pub(crate) fn annotate(&self, output: &mut Output) {
        if self.0.is_none() || output.success() {
            return;
        }
        for stream in [&mut output.stderr, &mut output.stdout] {
            if let Some(denial) = self.explain(&stream.text()) {
                return stream.bytes.extend(format!("\nworkhorse: {denial}\n").bytes());
            }
        }
    }
}

/// The words that may be paths, the likeliest first. Some programs name the path a line or two before the cause.
fn paths_near(said: &str, at: usize) -> impl Iterator<Item = &str> {
    let ends_word = |c: char| c.is_whitespace() || "'\"`‘’:,()\\".contains(c);
    let before = &said[said.floor_char_boundary(at.saturating_sub(NEAR))..at];
    let after = said[at..said.floor_char_boundary(at + NEAR)].lines().next().unwrap_or_default();
    let is_word = |word: &&str| !word.is_empty();
    let following = after.split(ends_word).filter(is_word).take(6);
    following.chain(before.rsplit(ends_word).filter(is_word).take(4)).filter(|word| word.contains('/'))
}

/// The path, with the links resolved in as much of it as exists.
fn resolved(path: &Path) -> PathBuf {
    let from = |it: &Path| {
        Some(it.canonicalize().ok()?.components().chain(path.strip_prefix(it).ok()?.components()).collect())
    };
    path.ancestors().find_map(from).unwrap_or_else(|| path.to_owned())
}
