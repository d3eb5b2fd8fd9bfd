//! The files that the guard compares, read from a repository.

use std::collections::BTreeSet;
use std::path::Path;

use ostler::symbols::is_generated_path;
use workhorse_files::MIB;

use super::{Change, Finding, Report, compare, is_watched};
use crate::baseline::Baseline;
use crate::git::{RepoPath, Result};
use crate::workspace::{NamedRepo, Settings};

/// A larger file is taken for data, and not read.
const LARGEST: u64 = 4 * MIB;

/// A baseline from which the guard can tell a person's uncommitted edits from later ones in the same file.
pub fn take_baseline(repos: &[NamedRepo]) -> Result<Baseline> {
    Baseline::take_with_copies(repos, is_watched)
}

/// The watched files of one repository that differ from a baseline.
#[derive(Debug)]
pub struct Changes {
    files: Vec<Change>,
    gates: Vec<String>,
}

impl Changes {
    /// The own changes, committed or not.
    pub fn since(baseline: &Baseline, repo: &NamedRepo) -> Result<Self> {
        let base = baseline.diff_base(repo)?;
        let mut changes = Self::of(
            repo,
            baseline.own_paths(repo)?,
            |path| baseline.original(repo, path),
            |path| on_disk(repo, path),
        )?;
        for Change { path, old, .. } in changes.files.iter_mut().filter(|change| change.old.is_none()) {
            let (Some(base), Some(folder)) = (&base, path.parent()) else { continue };
            if path.ends_with("GNUmakefile") || path.ends_with("makefile") {
                // Make reads these in place of the one that was there.
                *old = repo.git.file_at(base, folder.join("Makefile"))?.and_then(text);
            } else if workhorse_guard::is_settings(path) && !repo.git.files_at(base, folder)?.is_empty() {
                // New settings for old code replace the defaults. Those of a new service replace nothing.
                *old = Some(String::new());
            }
        }
        Ok(changes)
    }

    /// The findings of a merge of `theirs` that the working tree holds, made on top of the baseline. What
    /// either side did before the merge is not among them.
    pub fn of_merge(baseline: &Baseline, repo: &NamedRepo, theirs: &str) -> Result<Vec<Finding>> {
        let git = &repo.git;
        let ours = baseline.diff_base(repo)?.map_or_else(|| git.require("HEAD"), Ok)?;
        let fork = git.merge_base(&ours, theirs)?.unwrap_or_else(|| ours.clone());
        let side = |rev: &str| {
            let changed = git.paths_changed(Some(&fork), rev)?;
            Self::of(repo, changed, |path| git.file_at(&fork, path), |path| git.file_at(rev, path))
        };
        let inherited = baseline.inherited(repo)?;
        let mut paths = BTreeSet::from_iter(git.paths_changed(Some(theirs), "HEAD")?);
        paths.extend(baseline.own_paths(repo)?);
        paths.retain(|path| !inherited.contains(path));
        let from_theirs =
            Self::of(repo, paths, |path| git.file_at(theirs, path), |path| on_disk(repo, path))?;

        let mut findings = Vec::new();
        for (merged, other_side) in
            [(Self::since(baseline, repo)?, side(theirs)?), (from_theirs, side(&ours)?)]
        {
            let known = other_side.report().findings;
            let is_new =
                |it: &Finding| known.iter().all(|old| (old.kind, &old.subject) != (it.kind, &it.subject));
            findings.extend(merged.report().findings.into_iter().filter(is_new));
        }
        findings.sort();
        findings.dedup();
        Ok(findings)
    }

    /// What they do to the tests.
    pub fn report(&self) -> Report {
        compare(&self.files, &self.gates)
    }

    /// The patch of those of them that are `wanted`.
    pub fn patch(&self, wanted: impl Fn(&Path) -> bool) -> Result<String> {
        let mut all = String::new();
        for Change { path, old, new } in self.files.iter().filter(|change| wanted(&change.path)) {
            let [old, new] = [old, new].map(|text| text.as_deref().unwrap_or_default().replace("\r\n", "\n"));
            all.push_str(&crate::git::patch(path, &old, &new)?);
        }
        Ok(all)
    }

    fn of(
        repo: &NamedRepo,
        paths: impl IntoIterator<Item = RepoPath>,
        old: impl Fn(&RepoPath) -> Result<Option<Vec<u8>>>,
        new: impl Fn(&RepoPath) -> Result<Option<Vec<u8>>>,
    ) -> Result<Self> {
        let (mut files, mut folders) = (Vec::new(), BTreeSet::new());
        for path in
            paths.into_iter().filter(|path| is_watched(path) && !is_generated_path(repo.git.root(), path))
        {
            folders.extend(path.ancestors().skip(1).map(Path::to_path_buf));
            files.push(Change {
                old: old(&path)?.and_then(text),
                new: new(&path)?.and_then(text),
                path: path.to_path_buf(),
            });
        }
        let mut gates = Vec::new();
        for folder in folders {
            let settings = old(&repo.git.relative(folder.join(Settings::FILE))?)?.and_then(text);
            let settings = settings.as_deref().and_then(Settings::parse).unwrap_or_default();
            gates.extend(settings.commands().map(|(_, command)| command.to_owned()));
        }
        Ok(Self { files, gates })
    }
}

/// A link is not followed: git keeps only where it points.
fn on_disk(repo: &NamedRepo, path: &RepoPath) -> Result<Option<Vec<u8>>> {
    let file = repo.git.root().join(path);
    let is_readable = file.symlink_metadata().is_ok_and(|meta| meta.is_file() && meta.len() <= LARGEST);
    Ok(is_readable.then(|| fs_err::read(file)).transpose()?)
}

fn text(bytes: Vec<u8>) -> Option<String> {
    let text =
        String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
    (text.len() as u64 <= LARGEST).then(|| workhorse_files::without_bom(&text).to_owned())
}
