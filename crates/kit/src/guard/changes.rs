//! The files that the guard compares, read from a repository.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::path::Path;

use sha2::{Digest, Sha256};
use workhorse_files::{MIB, PathKind, is_generated_path};

use super::{Change, Finding, Report, compare, is_watched};
use crate::baseline::Baseline;
use crate::git::{RepoPath, Result};
use crate::known::Known;
use crate::workspace::{CommandKind, Member, NamedRepo, Settings, Workspace};

/// Of a larger file, only the size is compared.
const LARGEST: u64 = 4 * MIB;

/// A baseline from which the guard can tell a person's uncommitted edits from later ones in the same file.
pub fn take_baseline(repos: &[NamedRepo]) -> Result<Baseline> {
    Baseline::take_with_copies(repos, is_watched)
}

/// The watched files of one repository that differ from a baseline.
#[derive(Debug)]
pub struct Changes {
    files: Vec<Change>,
    checks: Vec<String>,
    /// A file that is not watched, and is no prose, has changed too.
    has_unseen: bool,
}

impl Changes {
    /// The own changes, committed or not.
    pub fn since(baseline: &Baseline, repo: &NamedRepo) -> Result<Self> {
        let old = |path: &RepoPath| baseline.original(repo, path);
        let changes = Self::of(repo, baseline.own_paths(repo)?, old, |path| on_disk(repo, path))?;
        changes.with_what_new_files_replace(repo, baseline.diff_base(repo)?.as_deref())
    }

    /// What differs between two commits or trees. With a `from` that a check has run, it guards the tests that the
    /// work itself added.
    pub fn between(repo: &NamedRepo, from: &str, to: &str) -> Result<Self> {
        Self::committed(repo, from, to)?.with_what_new_files_replace(repo, Some(from))
    }

    fn committed(repo: &NamedRepo, from: &str, to: &str) -> Result<Self> {
        let git = &repo.git;
        Self::of(
            repo,
            git.paths_changed(Some(from), to)?,
            |path| git.file_at(from, path),
            |path| git.file_at(to, path),
        )
    }

    fn with_what_new_files_replace(mut self, repo: &NamedRepo, base: Option<&str>) -> Result<Self> {
        for Change { path, old, .. } in self.files.iter_mut().filter(|change| change.old.is_none()) {
            let (Some(base), Some(folder)) = (base, path.parent()) else { continue };
            if path.ends_with("GNUmakefile") || path.ends_with("makefile") {
                // Make reads these in place of the one that was there.
                *old = repo.git.file_at(base, folder.join("Makefile"))?.map(text);
            } else if workhorse_guard::is_settings(path) && repo.git.has_files_at(base, folder)? {
                // New settings for old code replace the defaults. Those of a new service replace nothing.
                *old = Some(String::new());
            }
        }
        Ok(self)
    }

    /// The findings of a merge of `theirs` that the working tree holds, made on top of the baseline. What
    /// either side did before the merge is not among them.
    pub fn of_merge(baseline: &Baseline, repo: &NamedRepo, theirs: &str) -> Result<Vec<Finding>> {
        let git = &repo.git;
        let ours = baseline.diff_base(repo)?.map_or_else(|| git.require("HEAD"), Ok)?;
        let fork = git.merge_base(&ours, theirs)?.unwrap_or_else(|| ours.clone());
        let side = |rev: &str| Self::committed(repo, &fork, rev);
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
        // Each stage of a story asks, and most find the same files.
        static REPORTS: Known<[u8; 32], Report> = Known::new();
        let Ok(report) =
            REPORTS.or_find(self.digest(), || Ok::<_, Infallible>(compare(&self.files, &self.checks)));
        if self.has_unseen { report.given_unseen_changes() } else { report }
    }

    /// Where the product's new code asks for a value of the new tests that the `request` does not name.
    pub fn special_cases(&self, request: &str) -> Vec<Finding> {
        workhorse_guard::special_cases(&self.files, request)
    }

    /// The new options of a command line that nothing reads.
    pub fn unread_options(&self) -> Vec<Finding> {
        workhorse_guard::unread_options(&self.files)
    }

    /// What the `request` names, and neither they nor the `proofs` have. `is_known` tells whether the files that have
    /// not changed hold a word.
    pub fn unmet_terms(
        &self,
        request: &str,
        proofs: &[&str],
        is_known: &dyn Fn(&str) -> bool,
    ) -> Vec<String> {
        workhorse_guard::unmet_terms(&self.files, request, proofs, is_known)
    }

    fn digest(&self) -> [u8; 32] {
        let mut digest = Sha256::new_with_prefix(self.files.len().to_le_bytes());
        let files = self.files.iter().flat_map(|Change { path, old, new }| {
            let [old, new] = [old, new].map(|text| text.as_deref().map(str::as_bytes));
            [Some(path.as_os_str().as_encoded_bytes()), old, new]
        });
        for part in files.chain(self.checks.iter().map(|check| Some(check.as_bytes()))) {
            digest.update(part.map_or(usize::MAX, <[u8]>::len).to_le_bytes());
            digest.update(part.unwrap_or_default());
        }
        digest.finalize().into()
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
        let (watched, unseen): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|path| is_watched(path) && !is_generated_path(repo.git.root(), path));
        let has_unseen = unseen.iter().any(|path| PathKind::by_name(path) != PathKind::Docs);
        for path in watched {
            folders.extend(path.ancestors().skip(1).map(Path::to_path_buf));
            files.push(Change {
                old: old(&path)?.map(text),
                new: new(&path)?.map(text),
                path: path.to_path_buf(),
            });
        }
        let mut checks = Vec::new();
        for folder in folders {
            let settings = old(&repo.git.relative(folder.join(Settings::FILE))?)?.map(text);
            let settings = settings.as_deref().and_then(Settings::parse).unwrap_or_default();
            checks.extend(settings.commands().map(|(_, command)| command.to_owned()));
        }
        if files.iter().any(|file| workhorse_guard::holds_commands(&file.path)) {
            checks.extend(found_commands(repo));
        }
        Ok(Self { files, checks, has_unseen })
    }
}

/// The lint and test commands that the repository's own files imply. Settings that cannot be read give none,
/// and are reported where the commands are run.
fn found_commands(repo: &NamedRepo) -> Vec<String> {
    let Ok(workspace) = Workspace::resolve(repo.git.root(), None, None) else { return Vec::new() };
    let of_member = |member: &Member| {
        let project = member.project();
        [CommandKind::Lint, CommandKind::Test]
            .map(|kind| project.commands(&project.services(), kind))
            .concat()
    };
    workspace.members().iter().flat_map(of_member).map(|command| command.text).collect()
}

/// A link is not followed: git keeps only where it points.
fn on_disk(repo: &NamedRepo, path: &RepoPath) -> Result<Option<Vec<u8>>> {
    let file = repo.git.root().join(path);
    match file.symlink_metadata() {
        Ok(meta) if meta.is_symlink() => {
            Ok(Some(fs_err::read_link(file)?.into_os_string().into_encoded_bytes()))
        }
        Ok(meta) if meta.is_file() && meta.len() > LARGEST => Ok(Some(size(meta.len()).into())),
        Ok(meta) if meta.is_file() => Ok(Some(fs_err::read(file)?)),
        _ => Ok(None),
    }
}

fn text(bytes: Vec<u8>) -> String {
    if bytes.len() as u64 > LARGEST {
        return size(bytes.len() as u64);
    }
    let text =
        String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
    workhorse_files::without_bom(&text).to_owned()
}

fn size(bytes: u64) -> String {
    format!("{bytes} bytes")
}
