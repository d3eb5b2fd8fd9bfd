//! How two texts differ.

use std::path::Path;

use git2::{DiffOptions, Patch};

use super::Result;

/// The patch from `old` to `new`, as `git diff` would show it for a file at `path`.
pub fn patch(path: &Path, old: &str, new: &str) -> Result<String> {
    let mut options = DiffOptions::new();
    let options = Some(options.force_text(true));
    let text =
        Patch::from_buffers(old.as_bytes(), Some(path), new.as_bytes(), Some(path), options)?.to_buf()?;
    Ok(String::from_utf8_lossy(&text).into())
}

/// The lines that only `old` has, and those that only `new` has, from 1. Line ends do not count.
#[cfg(feature = "qa")]
pub(super) fn changed_lines(old: &[u8], new: &[u8]) -> Result<[Vec<u32>; 2]> {
    let mut options = DiffOptions::new();
    options.context_lines(0).interhunk_lines(0).ignore_whitespace_eol(true);
    let patch = Patch::from_buffers(old, None, new, None, Some(&mut options))?;
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for n in 0..patch.num_hunks() {
        let (hunk, _) = patch.hunk(n)?;
        removed.extend(hunk.old_start()..hunk.old_start() + hunk.old_lines());
        added.extend(hunk.new_start()..hunk.new_start() + hunk.new_lines());
    }
    Ok([removed, added])
}
