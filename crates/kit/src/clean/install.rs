//! A clean checkout's dependencies: installing them once, and keeping them when all else is removed.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use workhorse_files::{MIB, json, read_text, remove, replace_unsynced};
use workhorse_process::Sandbox;

use super::{CleanCheckout, Commits};
use crate::git::{Mirror, RepoPath, Result, Sha};
use crate::known::Latest;
use crate::workspace::{CommandKind, Member, NamedRepo, PathKind, Service};

pub(super) const SETUP_LIMIT: Duration = Duration::from_mins(30);
const NOTES: &str = "workhorse-installed.json";
/// A set-up that makes one of these has built the code, so it must run again when the code changes.
const BUILT: [&str; 4] = ["dist", "lib", "build", "out"];
/// The files that show a folder to be a build system's own.
const BUILD_TREE_MARKS: [&str; 3] = ["CMakeCache.txt", "build.ninja", "project.assets.json"];

/// What has been installed in one repository.
#[derive(Default, Serialize, Deserialize)]
struct Installed {
    /// By the folder and text of the command.
    setups: BTreeMap<String, Setup>,
    /// The dependency folders that are copies of the user's, and when those last changed.
    borrowed: BTreeMap<RepoPath, String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Setup {
    /// The digest of the files that it read.
    inputs: String,
    made: BTreeSet<RepoPath>,
    /// Its words, if it failed on a base with these inputs.
    failure: Option<String>,
}

impl CleanCheckout {
    /// Shows `commits`, and runs the set-up commands of these services unless the same manifests have been
    /// installed here already. Gives the words of a command that failed.
    ///
    /// Where there is no such command, or it fails, the user's own dependency folders are copied in.
    /// One that fails on a base (`is_base`) is not tried again for work with the same manifests.
    pub fn install(
        &self,
        commits: &Commits,
        member: &Member,
        services: &[Service],
        is_base: bool,
    ) -> Result<Option<String>> {
        self.show(commits)?;
        let holder = self.repos.iter().rev().find(|(repo, _)| member.path.starts_with(repo.git.root()));
        let Some(((repo, mirror), commit)) = holder.and_then(|it| Some((it, commits.get(&it.0.name)?)))
        else {
            return Ok(None);
        };
        let commands = setup_commands(member, services);

        let (mut installed, mut problem) = (Installed::read(mirror), None);
        for (text, dir) in commands.iter().filter(|(_, dir)| self.place(dir).is_dir()) {
            let key = format!("{}: {text}", repo.git.relative(dir)?);
            let mut setup = installed.setups.remove(&key).unwrap_or_default();
            let is_whole = setup.made.iter().all(|path| mirror.root().join(path).symlink_metadata().is_ok());
            let is_due = is_base && setup.failure.is_some();
            if is_due || !is_whole || setup.inputs != setup.inputs_at(repo, commit)? {
                installed.give_back(mirror)?;
                let before = BTreeSet::from_iter(mirror.untracked()?);
                let failure = self.set_up(text, dir, member)?;
                setup.made.retain(|path| mirror.root().join(path).symlink_metadata().is_ok());
                setup.made.extend(mirror.untracked()?.into_iter().filter(|path| !before.contains(path)));
                setup.inputs =
                    if failure.is_none() || is_base { setup.inputs_at(repo, commit)? } else { String::new() };
                setup.failure = failure;
                mirror.reset(commit)?;
            }
            problem = problem.or(setup.failure.clone());
            installed.setups.insert(key, setup);
            installed.write(mirror)?;
        }
        installed.borrow(repo, mirror, problem.is_some())?;
        Ok(problem)
    }

    fn set_up(&self, text: &str, dir: &Path, member: &Member) -> Result<Option<String>> {
        tracing::info!(activity = true, "setting up a clean checkout with `{text}`");
        let job =
            self.runner.shell(text, self.place(dir)).env("MAIN_CHECKOUT", &member.path).env("CI", "true");
        let output = job.merged().run(SETUP_LIMIT)?;
        let said = || self.in_users_terms(&output.tail(2000));
        Ok((!output.success()).then(|| format!("`{text}` {}:\n\n{}", output.exit, said())))
    }

    /// Shows `commit`, and removes what is not tracked, was not installed, and keeps no build warm.
    pub(super) fn show_in(&self, mirror: &Mirror, commit: &Sha) -> Result<()> {
        let (installed, root) = (Installed::read(mirror), mirror.root());
        let made = installed.setups.values().flat_map(|setup| &setup.made).chain(installed.borrowed.keys());
        let nested = self.repos.iter().filter_map(|(_, other)| other.root().strip_prefix(root).ok());
        let kept: Vec<&Path> = made.map(|path| &**path).chain(nested).collect();
        mirror.show(commit, |path| {
            // Python would take a file of the same size and second for the one that it compiled.
            let is_stale = path.ends_with("__pycache__");
            let is_warm = PathKind::of_folder(root, path).is_some()
                || path.extension().is_some_and(|it| it == "o")
                || BUILD_TREE_MARKS.iter().any(|mark| root.join(path).join(mark).exists());
            !is_stale && (is_warm || kept.iter().any(|kept| kept.starts_with(path)))
        })
    }
}

impl Setup {
    fn inputs_at(&self, repo: &NamedRepo, commit: &Sha) -> Result<String> {
        static INPUTS: Latest<(PathBuf, bool), (Sha, String)> = Latest::new();
        let builds = self.made.iter().any(|path| BUILT.iter().any(|name| path.ends_with(name)));
        let is_input = |path: &RepoPath| match PathKind::of(repo.git.root(), path) {
            PathKind::Manifest | PathKind::LockFile => true,
            kind => builds && kind == PathKind::Source,
        };
        INPUTS.update((repo.git.root().to_owned(), builds), |last| {
            let is_unchanged = |since: &Sha| {
                repo.git.paths_changed(Some(since), commit).is_ok_and(|it| !it.iter().any(is_input))
            };
            let inputs = if let Some((_, inputs)) = last.filter(|(since, _)| is_unchanged(since)) {
                inputs
            } else {
                hex::encode(repo.git.digest_files(commit, Sha256::new(), is_input)?.finalize())
            };
            Ok(((commit.clone(), inputs.clone()), inputs))
        })
    }
}

impl Installed {
    /// Notes that cannot be read cost a new install and no more.
    fn read(mirror: &Mirror) -> Self {
        let text = read_text(&mirror.note_file(NOTES), 64 * MIB).unwrap_or_default();
        json::from_str(&text).unwrap_or_default()
    }

    fn write(&self, mirror: &Mirror) -> io::Result<()> {
        replace_unsynced(&mirror.note_file(NOTES), json::to_string(self)?)
    }

    /// Copies in each ignored dependency folder of the user's that no set-up has made here, or with `all`
    /// every one.
    fn borrow(&mut self, repo: &NamedRepo, mirror: &Mirror, all: bool) -> Result<()> {
        let root = repo.git.root();
        let has_installed = |setup: &Setup| setup.made.iter().any(|it| is_dependency(mirror.root(), it));
        if !all && self.setups.values().any(has_installed) {
            return Ok(());
        }
        for path in repo.git.ignored()?.into_iter().filter(|path| is_dependency(root, path)) {
            let (theirs, ours) = (root.join(&path), mirror.root().join(&path));
            let changed = format!("{:?}", theirs.metadata().and_then(|it| it.modified()).ok());
            let is_current = self.borrowed.get(&path) == Some(&changed) && ours.exists();
            if !is_current && ours.parent().is_some_and(Path::is_dir) && theirs.is_dir() {
                // Noted first, so that no set-up ever runs on half of the user's files.
                self.borrowed.insert(path.clone(), String::new());
                self.write(mirror)?;
                remove(&ours)?;
                // Through a hard link, a command in the sandbox could write the user's files.
                let files = if Sandbox::installed().is_some() { Files::Copied } else { Files::Linked };
                copy_tree(&fs_err::canonicalize(theirs)?, &ours, files)?;
                self.borrowed.insert(path, changed);
                self.write(mirror)?;
            }
        }
        Ok(())
    }

    /// A set-up that ran on linked files would change the user's own.
    fn give_back(&mut self, mirror: &Mirror) -> io::Result<()> {
        std::mem::take(&mut self.borrowed).keys().try_for_each(|path| remove(&mirror.root().join(path)))
    }
}

/// Each command that sets these services up, and the folder that it runs in.
pub(super) fn setup_commands(member: &Member, services: &[Service]) -> Vec<(String, PathBuf)> {
    let found = member.project().commands(services, CommandKind::Setup).into_iter();
    let own = member.settings.workspace.lane_setup.clone().map(|text| (text, member.path.clone()));
    own.into_iter().chain(found.map(|it| (it.text, member.path.join(it.dir)))).collect()
}

pub(super) fn is_dependency(root: &Path, path: &RepoPath) -> bool {
    PathKind::of_folder(root, path) == Some(PathKind::Dependency)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Files {
    /// An edit shows in both trees.
    Linked,
    Copied,
}

/// One link to the whole folder would not do: a workspace's links to its own packages would lead to the user's code.
pub(super) fn copy_tree(from: &Path, to: &Path, files: Files) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry?;
        let place: PathBuf =
            to.components().chain(entry.path().components().skip(from.components().count())).collect();
        if entry.file_type().is_dir() {
            fs_err::create_dir(place)?;
        } else if entry.path_is_symlink() {
            fs_err::os::unix::fs::symlink(fs_err::read_link(entry.path())?, place)?;
        } else if entry.file_type().is_file()
            // No link can be made if the cache is on another file system.
            && (files == Files::Copied || std::fs::hard_link(entry.path(), &place).is_err())
        {
            fs_err::copy(entry.path(), place)?;
        }
    }
    Ok(())
}
