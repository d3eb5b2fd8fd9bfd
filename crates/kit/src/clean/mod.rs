//! A checkout that holds some commits' files and their installed dependencies, and nothing else.
//!
//! Checks run here and not in the user's tree, so that no ignored, untracked or uncommitted file can answer
//! for a commit. It is private to the user, and stays warm from one use to the next.

mod environment;
mod install;
mod pool;
mod worktree;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(crate) use environment::own_code_first;
#[doc(hidden)]
pub use pool::cache_dir;
use workhorse_engine::Paths;
use workhorse_process::Runner;
pub use worktree::set_up_worktree;

use self::pool::Slot;
use crate::git::{self, Listing, Mirror, RepoPath, Result, Sha};
use crate::workspace::{NamedRepo, Workspace};

/// A commit of each repository, by its name.
pub type Commits = BTreeMap<String, Sha>;

/// The run's repositories once more, laid out as they are. Nobody else uses it until it is dropped.
#[derive(Debug)]
pub struct CleanCheckout {
    slot: Slot,
    /// Outer repositories first.
    repos: Vec<(NamedRepo, Mirror)>,
    runner: Runner,
    /// The user's folder of each service, for the environment.
    services: Vec<PathBuf>,
}

impl CleanCheckout {
    /// Takes one that is free, or makes one. What it holds is unknown until [`Self::show`].
    pub fn open(at: &Paths, workspace: &Workspace, repos: &[NamedRepo]) -> Result<Self> {
        Ok(Self {
            services: environment::service_folders(workspace),
            ..Self::in_slot(at, repos, Slot::take)?
        })
    }

    /// Takes the one that agents work in.
    pub(crate) fn for_agents(at: &Paths, repos: &[NamedRepo]) -> Result<Self> {
        Self::in_slot(at, repos, Slot::take_own)
    }

    fn in_slot(at: &Paths, repos: &[NamedRepo], take: fn(&[NamedRepo]) -> Result<Slot>) -> Result<Self> {
        let mut repos = repos.to_vec();
        repos.sort_by(|one, other| one.git.root().cmp(other.git.root()));
        let slot = take(&repos)?;
        let holds_all = |outer: &&Path| {
            repos.iter().all(|repo| repo.git.root().parent().is_some_and(|it| it.starts_with(outer)))
        };
        let anchor = repos.first().and_then(|repo| repo.git.root().ancestors().find(holds_all));
        let mut mirrors = Vec::new();
        for repo in &repos {
            let root = repo.git.root();
            let dir = match root.strip_prefix(anchor.unwrap_or(Path::new("/"))) {
                Ok(below) if repos.len() > 1 => slot.dir().join(below),
                // Each worktree of a repository gets the same folder, and so its warm builds.
                _ => slot.dir().join(git::folder_name(root).unwrap_or_else(|| "repo".into())),
            };
            mirrors.push((repo.clone(), Mirror::open(&repo.git, &dir)?));
        }
        let mut checkout = Self { slot, repos: mirrors, runner: Runner::default(), services: Vec::new() };
        let repo_dir = checkout.place(&workhorse_files::resolved(&at.repo_dir));
        let runner = crate::runner(at).with_checkouts([""; 0]).writing([checkout.slot.dir()]);
        checkout.runner = runner.env(Paths::REPO_VARIABLE, repo_dir);
        Ok(checkout)
    }

    /// Each repository's name and mirror.
    pub(crate) fn mirrors(&self) -> impl Iterator<Item = (&str, &Mirror)> {
        self.repos.iter().map(|(repo, mirror)| (repo.name.as_str(), mirror))
    }

    /// Each repository's root in the user's tree and here. Inner ones first.
    pub(crate) fn places(&self) -> Vec<(PathBuf, PathBuf)> {
        self.repos.iter().rev().map(|(repo, mirror)| (repo.git.root().into(), mirror.root().into())).collect()
    }

    /// Makes it hold these commits, and removes what earlier commands left, apart from dependencies and the
    /// folders that keep a build incremental. A repository with no commit here is left as it is.
    pub fn show(&self, commits: &Commits) -> Result<()> {
        for (repo, mirror) in &self.repos {
            if let Some(commit) = commits.get(&repo.name) {
                self.show_in(mirror, commit)?;
            }
        }
        Ok(())
    }

    /// Makes these paths of a repository what they are in `commit`, or with none removes them, until the next
    /// [`Self::show`]. Each must be in that commit or in the one that is shown.
    pub fn take_from(&self, repo: &str, commit: Option<&Sha>, paths: &[RepoPath]) -> Result<()> {
        self.repos.iter().filter(|it| it.0.name == repo).try_for_each(|it| it.1.take_from(commit, paths))
    }

    /// Rewrites a file, given by its place in the user's tree, until the next [`Self::show`]. Only a plain file
    /// of this checkout is touched, and only if `edit` gives something. Says whether it was.
    pub fn edit(&self, file: &Path, edit: impl FnOnce(&[u8]) -> Option<Vec<u8>>) -> Result<bool> {
        let file = self.place(file);
        let is_own = file.starts_with(self.slot.dir()) && workhorse_files::resolved(&file) == file;
        let edited = if is_own && file.is_file() { edit(&fs_err::read(&file)?) } else { None };
        Ok(edited.map(|bytes| fs_err::write(&file, bytes)).transpose()?.is_some())
    }

    /// Where a path of the user's tree is here. One that lies in no repository stays where it is.
    pub fn place(&self, path: &Path) -> PathBuf {
        place_among(&self.places(), path).unwrap_or_else(|| path.to_owned())
    }

    /// What a command printed here, with the user's paths in place of this checkout's. An agent that reads it
    /// must not edit the wrong file.
    pub fn in_users_terms(&self, text: &str) -> String {
        self.repos.iter().rev().fold(text.to_owned(), |text, (repo, mirror)| {
            text.replace(&*mirror.root().to_string_lossy(), &repo.git.root().to_string_lossy())
        })
    }

    /// The way back from [`Self::in_users_terms`], so that a command which names the user's tree runs on this one.
    pub fn in_own_terms(&self, text: &str) -> String {
        self.places().iter().fold(text.to_owned(), |text, (theirs, ours)| replace_path(&text, theirs, ours))
    }

    /// Starts commands so that they find this checkout's code ahead of any installed copy.
    pub fn runner(&self) -> Runner {
        let services: Vec<_> = self.services.iter().map(|folder| self.place(folder)).collect();
        environment::prefer(self.runner.clone(), &services, &|path| self.place(path))
    }

    /// A folder for results that hold in every checkout of these repositories.
    pub fn results_dir(&self) -> PathBuf {
        self.slot.results_dir()
    }

    /// The SHA-256 of `git ls-tree -rz` over these commits, without what lies at or under `except`. For commits
    /// of the own changes it equals [`Baseline::tree_digest`](crate::baseline::Baseline::tree_digest).
    pub fn digest(repos: &[NamedRepo], commits: &Commits, except: &[impl AsRef<Path>]) -> Result<String> {
        let mut listings = Vec::new();
        for (repo, commit) in repos.iter().filter_map(|repo| Some((repo, commits.get(&repo.name)?))) {
            listings.push(repo.git.listing(repo.git.tree_of(Some(commit))?, repo.git.those_inside(except)));
        }
        Listing::digest(&listings)
    }
}

/// `text` with `to` wherever it has the path `from`, other than as a part of a longer name.
pub(crate) fn replace_path(text: &str, from: &Path, to: &Path) -> String {
    let is_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let (mut replaced, mut done) = (String::new(), 0);
    for (at, found) in text.match_indices(&*from.to_string_lossy()) {
        let (before, after) = (&text[..at], &text[at + found.len()..]);
        // A full stop may end the sentence.
        if !before.ends_with(is_name) && !after.trim_start_matches('.').starts_with(is_name) {
            replaced.extend([&text[done..at], &*to.to_string_lossy()]);
            done = at + found.len();
        }
    }
    replaced + &text[done..]
}

/// Where `path` is in the first of these [places](CleanCheckout::places) that holds it.
pub(crate) fn place_among(places: &[(PathBuf, PathBuf)], path: &Path) -> Option<PathBuf> {
    places.iter().find_map(|(theirs, ours)| {
        Some(ours.components().chain(path.strip_prefix(theirs).ok()?.components()).collect())
    })
}
