//! The scoped commit: the flow's work, and nobody else's.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::authorship::{self, Share};
use crate::baseline::{Baseline, Origin};
use crate::conventional::Message;
use crate::git::{Commit, Dirty, Error, HeldBack, RepoPath, Result, Sha, Sifted};
use crate::workspace::NamedRepo;

/// What to commit. Whatever else is staged, modified or untracked stays exactly as it is, and run
/// directories, tools' by-products and what is [held back](HeldBack) are left out.
/// Of a file that the user has changed too, only the flow's lines are taken. Paths are absolute, or given from the repo's top.
///
/// ```no_run
/// # use workhorse_kit::{baseline::Baseline, commit::Scope, git, workspace::NamedRepo};
/// # fn node(repo: &NamedRepo, baseline: &Baseline) -> git::Result<()> {
/// Scope::own(baseline).commit(repo, "feat(web): add search")?;
/// Scope::paths(["docs/epics"]).commit(repo, "docs(web): plan the search epic")?;
/// # Ok(()) }
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Scope<'a> {
    /// Everything at or under these.
    whole: Vec<PathBuf>,
    /// The own changes at or under these.
    narrowed: Vec<PathBuf>,
    baseline: Option<&'a Baseline>,
    /// Nobody is warned that these stay uncommitted.
    expected: Vec<PathBuf>,
}

/// What a scoped commit did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Committed {
    /// The commit, if there was anything to commit.
    pub commit: Commit,
    /// Its subject.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub subject: String,
    /// The paths that it changed.
    pub paths: Vec<RepoPath>,
    /// Paths that were committed whole, with uncommitted edits that were not the flow's.
    pub mixed: Vec<RepoPath>,
    /// What stays uncommitted in the scope: inherited paths, and repositories nested in this one.
    pub left_behind: Vec<RepoPath>,
    /// The changes in the scope that no commit may hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub held_back: Vec<HeldBack>,
}

/// The changes in a scope, by what a commit does with them.
struct Chosen {
    sifted: Sifted,
    mixed: Vec<RepoPath>,
    left_behind: Vec<RepoPath>,
}

impl<'a> Scope<'a> {
    /// Every change at or under `paths`, whoever made it. No paths, no commit.
    pub fn paths(paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        Self::default().and_paths(paths)
    }

    /// The own changes of the whole repo.
    pub fn own(baseline: &'a Baseline) -> Self {
        Self::own_within(baseline, [""])
    }

    /// The own changes at or under `paths`.
    pub fn own_within(baseline: &'a Baseline, paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        Self { narrowed: owned(paths).collect(), baseline: Some(baseline), ..Self::default() }
    }

    /// Also every change at or under `paths`, whoever made it.
    pub fn and_paths(mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        self.whole.extend(owned(paths));
        self
    }

    /// Gives no warning if these `paths` are left uncommitted, since the caller has put them there.
    pub fn expecting(mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        self.expected.extend(owned(paths));
        self
    }

    /// Makes the commit, if anything in the scope has changed. Repeating it after a crash finds the
    /// commit that was made ([`Commit::Already`]). A refusal is an error that carries git's message.
    ///
    /// A `pre-commit` hook that fixes the files and fails gets another try, with its fixes.
    pub fn commit(&self, repo: &NamedRepo, message: &str) -> Result<Committed> {
        self.commit_chosen(repo, self.choose(repo)?, message).map_err(Error::into_refusal)
    }

    /// As [`Self::commit`], with the message [worded as the repository words its own](Message::styled).
    /// A `pre-commit` hook that still refuses gives [`Error::Objection`], which a repair may satisfy.
    pub fn commit_styled(&self, repo: &NamedRepo, message: &Message) -> Result<Committed> {
        let (git, chosen) = (&repo.git, self.choose(repo)?);
        let mut paths: Vec<_> = chosen.sifted.files.iter().map(|file| file.path.clone()).collect();
        // If an interrupted call made the commit, only the same words find it.
        if let Some(parent) = git.resolve("HEAD^")?.filter(|_| paths.is_empty()) {
            paths = git.paths_changed(Some(&parent), "HEAD")?;
        }
        self.commit_chosen(repo, chosen, &message.clone().styled(git, &paths)?.to_string())
    }

    fn commit_chosen(&self, repo: &NamedRepo, chosen: Chosen, message: &str) -> Result<Committed> {
        let (git, Chosen { sifted, mixed, left_behind }) = (&repo.git, chosen);
        let commit = if self.whole.is_empty() && self.narrowed.is_empty() {
            Commit::Nothing
        } else {
            self.commit_files(repo, &sifted.files, message)?
        };
        let paths = match commit.sha() {
            Some(sha) => git.paths_changed(git.resolve(&format!("{sha}^"))?.as_deref(), sha)?,
            None => vec![],
        };
        if matches!(commit, Commit::Made(_)) {
            warn(repo, "committed whole, with the uncommitted edits they already had", &mixed);
            let expected = git.all_relative(&self.expected)?;
            let others: Vec<_> = left_behind.iter().filter(|it| !expected.contains(it)).cloned().collect();
            warn(repo, "left uncommitted, as not this run's work", &others);
            let shared = sifted.files.iter().filter(|it| it.part.is_some()).map(|it| it.path.clone());
            warn(repo, "committed without your own lines", &shared.collect::<Vec<_>>());
        }
        sifted.warn(git);
        let made = commit.sha().map(|sha| git.commit_info(sha)).transpose()?.flatten();
        let subject = made.map(|made| made.subject().to_owned()).unwrap_or_default();
        Ok(Committed {
            commit,
            subject,
            paths,
            mixed,
            left_behind,
            held_back: sifted.held.into_iter().collect(),
        })
    }

    /// What [`Self::commit`] would commit if there were no hooks, as a commit on no branch. Nothing is staged.
    pub fn draft(&self, repo: &NamedRepo) -> Result<Sha> {
        repo.git.draft(&self.choose(repo)?.sifted.files)
    }

    /// A hook may stage more, as `git add -u` does. What is somebody else's is taken out again.
    fn commit_files(&self, repo: &NamedRepo, files: &[Dirty], message: &str) -> Result<Commit> {
        let git = &repo.git;
        let meant =
            if files.iter().any(|file| file.part.is_some()) { Some(git.draft(files)?) } else { git.head()? };
        let commit = git.commit_files(files, message)?;
        let (Commit::Made(made), Some(meant), Some(baseline)) = (&commit, meant, self.baseline) else {
            return Ok(commit);
        };
        let (chosen, mut theirs) =
            (files.iter().map(|file| (&file.path, file)).collect::<HashMap<_, _>>(), Vec::new());
        for path in git.paths_changed(Some(&meant), made)? {
            let is_theirs = match chosen.get(&path) {
                Some(file) => file.part.is_some(),
                None => {
                    baseline.origin(repo, &path)? != Origin::Own
                        || authorship::has_users_lines(git, made, &path)?
                }
            };
            theirs.extend(is_theirs.then_some(path));
        }
        if theirs.is_empty() {
            return Ok(commit);
        }
        git.amend_from(&meant, &theirs)?;
        warn(repo, "a hook staged your uncommitted work, which is taken out of the commit again", &theirs);
        Ok(Commit::Made(git.require("HEAD")?))
    }

    fn choose(&self, repo: &NamedRepo) -> Result<Chosen> {
        let (git, none) = (&repo.git, Baseline::default());
        let baseline = self.baseline.unwrap_or(&none);
        let set = |paths: &[PathBuf]| git.all_relative(paths).map(HashSet::from_iter);
        let (whole, narrowed) = (set(&self.whole)?, set(&self.narrowed)?);
        let under = |scope: &HashSet<RepoPath>, path: &Path| path.ancestors().any(|at| scope.contains(at));
        let in_scope = |path: &Path| under(&whole, path) || under(&narrowed, path);

        let head_has_users_lines = |path: &RepoPath| {
            git.head()?.map_or(Ok(false), |head| authorship::has_users_lines(git, &head, path))
        };

        let status = git.status()?;
        let mut dirty = baseline.unhidden(repo, status.dirty, &[])?;
        dirty.retain(|file| in_scope(&file.path));
        let (mut sifted, mut mixed, mut tangled) = (baseline.sift_by_name(repo, dirty)?, vec![], vec![]);
        let mut left_behind: Vec<_> = status.nested_repos.into_iter().filter(|at| in_scope(at)).collect();
        for file in std::mem::take(&mut sifted.files) {
            match baseline.origin(repo, &file.path)? {
                Origin::Inherited if file.flag.is_some() => {}
                Origin::Inherited if !under(&whole, &file.path) => left_behind.push(file.path),
                Origin::Mixed => match baseline.share(repo, &file.path)? {
                    Share::Both(text) if !under(&whole, &file.path) => {
                        sifted.files.push(Dirty { part: Some(text), ..file });
                    }
                    Share::Tangled if !under(&whole, &file.path) => tangled.push(file.path),
                    // An earlier commit took the edits that it had.
                    Share::Run if baseline.has_committed(repo, &file.path)? => sifted.files.push(file),
                    Share::Tangled if head_has_users_lines(&file.path)? => {
                        sifted.files.push(file);
                    }
                    Share::Run | Share::User | Share::Both(_) | Share::Tangled | Share::Plan => {
                        mixed.push(file.path.clone());
                        sifted.files.push(file);
                    }
                },
                Origin::Own | Origin::Inherited => sifted.files.push(file),
            }
        }
        if !tangled.is_empty() {
            return Err(authorship::ask_about(git, &tangled)?);
        }
        git.sift_by_content(&mut sifted)?;
        mixed.retain(|path| sifted.held.iter().all(|held| held.path != *path));
        sifted.held.extend(baseline.in_submodules(repo)?.into_iter().filter(|held| in_scope(&held.path)));
        Ok(Chosen { sifted, mixed, left_behind })
    }
}

fn owned(paths: impl IntoIterator<Item: AsRef<Path>>) -> impl Iterator<Item = PathBuf> {
    paths.into_iter().map(|path| path.as_ref().to_owned())
}

fn warn(repo: &NamedRepo, what: &str, paths: &[RepoPath]) {
    if !paths.is_empty() {
        tracing::warn!("{}: {what}: {}", repo.name, authorship::listed(paths));
    }
}
