//! A patch in git's format, split up to be shown.

use serde::Serialize;

use crate::words;

/// How many lines of one piece of work are shown.
const MOST_LINES: usize = 4000;

/// The changes to one file.
#[derive(Debug, Default, Serialize)]
pub struct FileDiff {
    /// Its path, or for a file that was moved `old → new`.
    pub path: String,
    /// How many lines are added.
    pub added: usize,
    /// How many lines are removed.
    pub removed: usize,
    /// The lines that are shown.
    pub lines: Vec<Line>,
    /// How many more there are.
    pub left_out: usize,
}

/// One line, with the sign that git puts before it.
#[derive(Debug, Serialize)]
pub struct Line {
    /// `added`, `removed`, `same` or `note`.
    pub kind: &'static str,
    /// The whole line.
    pub text: String,
}

impl FileDiff {
    /// Each file of a patch. Secrets are masked first, since one may span lines.
    pub fn all_in(patch: &str) -> Vec<Self> {
        let (mut files, mut in_hunk, mut room) = (Vec::<Self>::new(), false, MOST_LINES);
        for line in words::plain(patch).lines() {
            if let Some(paths) = line.strip_prefix("diff --git ") {
                files.push(Self { path: path_in(paths), ..Self::default() });
                in_hunk = false;
                continue;
            }
            let Some(file) = files.last_mut() else { continue };
            in_hunk |= line.starts_with("@@");
            let kind = match line.chars().next() {
                _ if !in_hunk && ["index ", "--- ", "+++ "].iter().any(|head| line.starts_with(head)) => {
                    continue;
                }
                Some('+') if in_hunk => "added",
                Some('-') if in_hunk => "removed",
                Some(' ') | None => "same",
                Some(_) => "note",
            };
            file.added += usize::from(kind == "added");
            file.removed += usize::from(kind == "removed");
            if room == 0 {
                file.left_out += 1;
            } else {
                room -= 1;
                file.lines.push(Line { kind, text: line.to_owned() });
            }
        }
        files
    }

    /// Such as `2 files, +12 −1`; nothing for no files.
    pub fn size(files: &[Self]) -> Option<String> {
        let sum = |count: fn(&Self) -> usize| files.iter().map(count).sum::<usize>();
        let (added, removed) = (sum(|file| file.added), sum(|file| file.removed));
        (!files.is_empty()).then(|| format!("{}, +{added} −{removed}", words::count(files.len(), "file")))
    }
}

/// From `a/old b/new`, where either may hold spaces or be quoted.
fn path_in(paths: &str) -> String {
    let paths = paths.replace('"', "");
    let paths = paths.strip_prefix("a/").unwrap_or(&paths);
    let mut splits = paths.match_indices(" b/").map(|(at, _)| (&paths[..at], &paths[at + 3..]));
    match splits.clone().find(|(old, new)| old == new).or_else(|| splits.next()) {
        Some((old, new)) if old != new => format!("{old} → {new}"),
        Some((same, _)) => same.to_owned(),
        None => paths.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_that_looks_like_a_header_is_content() {
        let patch = "diff --git a/plan b/q.sql b/plan b/q.sql\nindex 1..2 100644\n--- a/plan b/q.sql\n\
            +++ b/plan b/q.sql\n@@ -1,2 +1,2 @@\n--- a comment\n+++ more\n diff --git a/x b/x\n\
            diff --git a/old b/new\nrename from old\nrename to new\n";
        let files = FileDiff::all_in(patch);
        assert_eq!(files.iter().map(|file| &*file.path).collect::<Vec<_>>(), ["plan b/q.sql", "old → new"]);
        let kinds: Vec<_> = files[0].lines.iter().map(|line| line.kind).collect();
        assert_eq!(kinds, ["note", "removed", "added", "same"]);
        assert_eq!(FileDiff::size(&files).unwrap(), "2 files, +1 −1");
    }

    #[test]
    fn a_long_patch_is_counted_in_full_and_shown_in_part() {
        let file = &FileDiff::all_in(&format!("diff --git a/a b/a\n@@\n{}", "+x\n".repeat(5000)))[0];
        assert_eq!((file.added, file.lines.len(), file.left_out), (5000, MOST_LINES, 1001));
    }
}
