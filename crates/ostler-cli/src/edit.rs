//! `edit`: changes that span files. Each prints a diff, and writes only when told to.

use std::path::Path;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use ostler::markdown::SIZE_LIMIT;
use ostler::{Book, FileChange, Rewrite, Rewritten, Settlement};
use workhorse_files::{json, read_text_if_present};
use workhorse_kit::git::{self, Repo};

use crate::context::{Context, DONE, Outcome, print, warn};

/// Make a change across files; without --write, only print its diff
#[derive(Subcommand)]
pub(crate) enum Edit {
    /// Replace a text, such as a path, throughout the epics, knowledge and specs
    Relink(Replacement),
    /// Replace a slug or id wherever it stands alone, and move the story's folder
    Rename(Replacement),
    /// Check the proofs in a story's review-resolution.json, and set its status from them
    SettleReview {
        slug: String,
        /// Apply the change
        #[arg(long)]
        write: bool,
    },
}

#[derive(Args)]
pub(crate) struct Replacement {
    old: String,
    new: String,
    /// Apply the change
    #[arg(long)]
    write: bool,
}

impl Edit {
    pub(crate) fn run(self, cx: &Context) -> Outcome {
        let book = cx.book()?;
        let (changes, written) = match self {
            Self::Relink(it) => (it.apply(book, Rewrite::Relink)?, it.write),
            Self::Rename(it) => (it.apply(book, Rewrite::Rename)?, it.write),
            Self::SettleReview { slug, write } => (settle(book, &slug, write)?, write),
        };
        if cx.wants_json() {
            return cx.rows(&changes);
        }
        for change in &changes.files {
            print(&unified_diff(change)?)?;
        }
        for (from, to) in &changes.moves {
            print(&format!("move {from} to {to}\n"))?;
        }
        let count = changes.files.len();
        cx.say(if written {
            format!("changed {count} file(s)")
        } else {
            format!("{count} file(s) would change; pass --write to apply")
        })?;
        DONE
    }
}

fn unified_diff(FileChange { path, before, after }: &FileChange) -> Result<String> {
    let diff = git::patch(Path::new(path), before, after)?;
    Ok(diff.split_inclusive('\n').skip_while(|line| !line.starts_with("--- ")).collect())
}

impl Replacement {
    fn apply(&self, book: &Book, how: Rewrite) -> Result<Rewritten> {
        let Self { old, new, write } = self;
        let changes =
            if *write { book.rewrite(how, old, new)? } else { book.preview_rewrite(how, old, new)? };
        if how == Rewrite::Rename && changes == Rewritten::default() {
            bail!("nothing is called `{old}`");
        }
        Ok(changes)
    }
}

fn settle(book: &Book, slug: &str, write: bool) -> Result<Rewritten> {
    let story = book.story(slug, None)?;
    let changed = changed_paths(book)
        .inspect_err(|why| warn(&format!("no path counts as changed: {why:#}")))
        .unwrap_or_default();
    let settlement = book.settle_review(slug, &changed)?;
    if let Some(why) = &settlement.unusable {
        bail!("{why}");
    }
    let file = book.paths().spec_dir(slug)?.join(Settlement::FILE);
    let before = read_text_if_present(&file, SIZE_LIMIT)?.unwrap_or_default();
    let mut files =
        vec![FileChange { path: book.paths().relative(&file), before, after: json::to_string(&settlement)? }];
    let status = settlement.status().map(ostler::SettledStatus::as_str);
    files.extend(status.map(|status| book.preview_status(&story, status)).transpose()?);
    files.retain(|change| change.before != change.after);
    if write {
        book.record_settlement(slug, &settlement)?;
        status.map(|status| book.set_status(&story, status)).transpose()?;
    }
    Ok(Rewritten { files, moves: Vec::new() })
}

/// What differs from `HEAD`, new files included, as paths from the book's root.
fn changed_paths(book: &Book) -> Result<Vec<String>> {
    let repo = Repo::open(book.paths().root())?;
    let root = repo.relative(book.paths().root())?;
    let dirty = repo.status()?.dirty;
    Ok(dirty
        .iter()
        .filter_map(|file| Some(file.path.strip_prefix(&root).ok()?.display().to_string()))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_shown_as_a_unified_diff() {
        let change =
            FileChange { path: "docs/a.md".into(), before: "# A\nold\n".into(), after: "# A\nnew\n".into() };
        let shown = "--- a/docs/a.md\n+++ b/docs/a.md\n@@ -1,2 +1,2 @@\n # A\n-old\n+new\n";
        assert_eq!(unified_diff(&change).unwrap(), shown);
    }
}
