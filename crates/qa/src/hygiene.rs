//! The last look at a story's changes: screenshots left lying about, and placeholders left in the code.

use std::path::Path;

use ostler::symbols::{Outline, has_generated_header, is_generated_path, is_test_path};
use serde::{Deserialize, Serialize};

use crate::diff::{Changes, Side};
use crate::text::{first_chars, pattern};
use crate::{DiffError, SpecDir};

/// A line of new production code that stands in for the real thing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Placeholder {
    /// Its file, from the repository's root.
    pub file: String,
    /// Its line, from 1.
    pub line: u32,
    /// What is written there.
    pub text: String,
}

impl std::fmt::Display for Placeholder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.text)
    }
}

/// The placeholders on lines added to the `own` files.
///
/// Tests, generated files and lines that hold only a comment are exempt.
pub fn placeholders(changes: &dyn Changes, own: &[String]) -> Result<Vec<Placeholder>, DiffError> {
    let repo = changes.root();
    let is_source = |path: &str| {
        ostler::symbols::Language::of(path).is_some()
            && !is_test_path(path)
            && !is_generated_path(&repo, path)
    };
    let files = changes.files(Some(own), &is_source)?;
    let now =
        files.iter().filter_map(|file| file.head.as_ref()).filter(|side| !has_generated_header(&side.bytes));
    Ok(now.flat_map(placeholders_in).collect())
}

fn placeholders_in(file: &Side) -> Vec<Placeholder> {
    let telltale = pattern!(
        r#"(?i)["'`](0{8}(-0{4}){3}-0{12}|0{32,})["'`]|\bfalls\s+back\s+(until|when|if)\s+\S+\s+exists\b|\b(TODO|placeholder|stub):?\s+until\b"#
    );
    let source = file.text().unwrap_or_default();
    let added = (1..).zip(source.lines()).filter(|(n, _)| file.lines.binary_search(n).is_ok());
    let hits: Vec<_> = added.filter(|(_, text)| telltale.is_match(text)).collect();
    if hits.is_empty() {
        return Vec::new();
    }
    let outline = Outline::of(&file.path, &source).unwrap_or_default();
    let comments = outline.comment_only_lines(&source);
    let shipped = hits
        .into_iter()
        .filter(|&(n, _)| !outline.is_test_line(n as usize) && !comments.contains(&(n as usize)));
    shipped
        .map(|(line, text)| Placeholder {
            file: file.path.clone(),
            line,
            text: first_chars(text.trim(), 200).to_owned(),
        })
        .collect()
}

/// Moves the screenshots that QA left at the repository's root into `qa/`. Returns their names.
///
/// Such an image is one of the `own` files, is untracked, was written since QA built its QA context, and is named
/// by no file outside the spec folder. Any other is part of the work. This never fails a story.
pub fn move_stray_images(changes: &dyn Changes, spec: &SpecDir, own: &[String]) -> Vec<String> {
    let repo = changes.root();
    let written =
        |file: &Path| file.symlink_metadata().ok().filter(std::fs::Metadata::is_file)?.modified().ok();
    let Some(began) = written(&spec.qa_context()) else { return Vec::new() };
    let is_evidence = |file: &String| repo.join(file).starts_with(spec.dir());
    let is_stray = |name: &&String| {
        pattern!(r"(?i)^[^/]+\.(png|jpe?g|webp|gif)$").is_match(name)
            && written(&repo.join(name)).is_some_and(|at| at >= began)
            && changes.is_untracked(name).unwrap_or(false)
            && changes
                .files_that_say(name)
                .is_ok_and(|files| files.iter().all(|file| file == *name || is_evidence(file)))
    };
    own.iter()
        .filter(is_stray)
        .filter(|name| move_aside(&repo, name, &spec.qa()).is_some())
        .cloned()
        .collect()
}

fn move_aside(repo: &Path, name: &str, folder: &Path) -> Option<()> {
    let (stem, kind) = name.rsplit_once('.')?;
    let numbered = (1..u32::MAX).map(|n| folder.join(format!("{stem}-{n}.{kind}")));
    let free =
        std::iter::once(folder.join(name)).chain(numbered).find(|path| path.symlink_metadata().is_err())?;
    fs_err::create_dir_all(folder).and_then(|()| fs_err::rename(repo.join(name), free)).ok()
}
