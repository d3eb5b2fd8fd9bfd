//! How two texts differ.

use std::fmt;
use std::ops::Range;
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

/// One run of changed lines, counted from 0. It displays as the lines of the new text, counted from 1.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hunk {
    /// The lines that went.
    pub old: Range<usize>,
    /// The lines that came in their place.
    pub new: Range<usize>,
}

/// The runs of lines in which two texts differ.
pub fn hunks(old: &str, new: &str) -> Result<Vec<Hunk>> {
    let mut options = DiffOptions::new();
    options.context_lines(0).interhunk_lines(0).force_text(true).indent_heuristic(true);
    let patch = Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, Some(&mut options))?;
    // Git counts from 1, but names the line before a run that is empty.
    let range = |start: u32, lines: u32| {
        let start = start.saturating_sub(lines.min(1)) as usize;
        start..start + lines as usize
    };
    let hunk = |n| {
        let (hunk, _) = patch.hunk(n)?;
        Ok(Hunk {
            old: range(hunk.old_start(), hunk.old_lines()),
            new: range(hunk.new_start(), hunk.new_lines()),
        })
    };
    (0..patch.num_hunks()).map(hunk).collect()
}

impl Hunk {
    /// The `new` text without this one change from the `old`.
    pub fn undone(&self, old: &str, new: &str) -> String {
        let (old, new) = (old.split_inclusive('\n'), new.split_inclusive('\n'));
        let gone = old.skip(self.old.start).take(self.old.len());
        new.clone().take(self.new.start).chain(gone).chain(new.skip(self.new.end)).collect()
    }
}

impl fmt::Display for Hunk {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.new.start + 1)?;
        if self.new.len() > 1 { write!(f, "-{}", self.new.end) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::hunks;

    #[test]
    fn each_hunk_can_be_undone_alone() {
        let (old, new) = ("a\nb\nc\nd\ne\n", "new\na\nB\nB\nc\ne\n");
        let undone: Vec<_> =
            hunks(old, new).unwrap().iter().map(|it| format!("{it}: {}", it.undone(old, new))).collect();
        assert_eq!(undone, ["1: a\nB\nB\nc\ne\n", "3-4: new\na\nb\nc\ne\n", "6: new\na\nB\nB\nc\nd\ne\n"]);
    }
}
