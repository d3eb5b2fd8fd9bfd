//! Carrying changes between one of the user's checkouts and the agent's copy of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tracing::warn;
use workhorse_engine::run::Activity;
use workhorse_process::Sandbox;

use super::contents::{Contents, differences};
use crate::authorship::checkout::Checkout;
use crate::authorship::listed;
use crate::authorship::versions::{CLOCK_TICK, Snapshot, Version, Versions, changed_at};
use crate::git::{Error, Mirror, RepoPath, Result, is_env_file};

/// In the run's directory: the agent's versions of files that could not be brought back.
const NOT_TAKEN: &str = "agents-files";

/// Whether a change must stay in the copy, given the user's file, the copy's if it has one, and whether git ignores it.
type Refuses<'a> = &'a mut dyn FnMut(&Path, Option<&Path>, bool) -> Result<bool>;

/// What each side held when they last agreed.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Agreed {
    pub(super) users: Snapshot,
    pub(super) copy: Snapshot,
    /// The files that came from the copy. Of the others, one that git ignores is never deleted.
    made: BTreeSet<RepoPath>,
    /// What the copy has only a link to; with whether it may be written, as what git ignores may.
    links: BTreeMap<RepoPath, bool>,
    /// The copy has the spec folders that have not changed since then.
    #[serde(skip)]
    folders_lent: Option<SystemTime>,
}

pub(super) struct Exchange<'a> {
    pub(super) users: &'a mut Checkout,
    pub(super) mirror: &'a Mirror,
    /// Of the copy.
    pub(super) versions: &'a mut Versions,
    pub(super) agreed: &'a mut Agreed,
}

impl Exchange<'_> {
    /// For a copy that has just been made to show `head`, and set up.
    pub(super) fn start_from(&mut self, head: &Snapshot) -> Result<()> {
        self.mirror.make_agents()?;
        self.agreed.links.clear();
        self.agreed.folders_lent = None;
        self.agreed.users = Snapshot { head: head.head.clone(), ..Snapshot::default() };
        self.agreed.copy = self.copys_contents()?.snapshot;
        Ok(())
    }

    /// Gives the copy what has changed in the user's checkout, which holds `now`.
    pub(super) fn lend(&mut self, Contents { snapshot: mut now, mut bulky, .. }: Contents) -> Result<()> {
        let (root, copy) = (self.users.versions.git.root().to_owned(), self.mirror.root());
        let mut changed = differences(&self.users.versions, &self.agreed.users, &now)?;
        // What is gone goes first, since a folder may take a file's place.
        changed.sort_by_key(|(path, _)| self.users.versions.meta(path).is_some_and(|it| !it.is_dir()));
        for (path, _) in changed.into_iter().filter(|(path, _)| !self.is_linked(path)).collect::<Vec<_>>() {
            let version = self.users.versions.on_disk(&path)?;
            if matches!(version, Version::Uncopied(..)) && copy.join(&path).symlink_metadata().is_err() {
                bulky.insert(path, false);
                continue;
            }
            let is_same = self.users.versions.carry(&path, &version, copy)?
                && !matches!(version, Version::Uncopied(..));
            let held = if is_same { version.clone() } else { self.versions.on_disk(&path)? };
            self.agreed.copy.files.insert(path.clone(), held);
            now.files.insert(path, version);
        }
        self.agreed.users = now;

        bulky.retain(|path, _| copy.join(path).symlink_metadata().is_err());
        if !bulky.is_empty() {
            self.agreed.links.extend(bulky);
            self.mirror.link(self.agreed.links.keys())?;
        }
        if let Some(sandbox) = Sandbox::installed() {
            let shared = self.agreed.links.iter().filter(|it| *it.1).map(|it| root.join(it.0));
            sandbox.pair(copy, &root, shared.filter(|path| !path.is_symlink()).collect());
        }
        self.lend_spec_folders();
        Ok(())
    }

    /// Git knows no empty folder, and a prompt may tell the agent to write in one.
    fn lend_spec_folders(&mut self) {
        let (root, last) = (self.users.versions.git.root(), self.agreed.folders_lent);
        self.agreed.folders_lent = Some(SystemTime::now() - CLOCK_TICK);
        let folders_in = |folder: &Path| {
            let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
            entries.filter(|it| it.file_type().is_ok_and(|it| it.is_dir())).map(|it| it.path())
        };
        let lend = |folder: &Path| {
            let _ = folder.strip_prefix(root).map(|it| std::fs::create_dir_all(self.mirror.root().join(it)));
        };
        for specs in self.users.specs.iter().map(|it| root.join(it)).filter(|it| it.is_dir()) {
            lend(&specs);
            for story in folders_in(&specs).filter(|it| changed_at(it) >= last) {
                lend(&story);
                folders_in(&story).for_each(|folder| lend(&folder));
            }
        }
    }

    /// Gives the user's checkout what has changed in the copy. Gives the files that now hold a conflict.
    /// `reword` is applied to the plan's files.
    pub(super) fn take_back(
        &mut self,
        reword: &dyn Fn(&str) -> String,
        refuses: Refuses,
    ) -> Result<Vec<RepoPath>> {
        self.mirror.undo_git_commands()?;
        let Contents { snapshot: now, ignored, .. } = self.copys_contents()?;
        let mut changed = differences(self.versions, &self.agreed.copy, &now)?;
        changed.retain(|(path, _)| !self.is_linked(path));
        if changed.is_empty() {
            return Ok(Vec::new());
        }
        let git = self.users.versions.git.clone();
        if let Some(branch) = &self.agreed.users.branch
            && git.current_branch()?.as_ref() != Some(branch)
        {
            return Err(Error::UsersWork(format!(
                "`{}` has left the branch `{branch}`, for which the agent has work; run `git switch {branch}` \
                 there, then resume",
                git.root().display()
            )));
        }

        let earlier_edits = self.users.record.edits.clone();
        self.users.enter(Activity::Turn)?;
        let theirs = self.users_contents()?.snapshot;
        let saved = differences(&self.users.versions, &self.agreed.users, &theirs)?;
        let saved: BTreeSet<_> = saved.into_iter().map(|(path, _)| path).collect();
        changed.sort_by_key(|(path, _)| self.versions.meta(path).is_some_and(|it| !it.is_dir()));
        self.agreed.copy = now;
        let mut conflicts = Vec::new();
        for (path, _) in changed {
            let version = self.versions.on_disk(&path)?;
            let is_saved = saved.contains(&path);
            // Once the user's new lines are merged in, a wipe of their older ones could no longer be seen.
            let mut whole = version.clone();
            if let Some(edit) = earlier_edits.get(&path).filter(|edit| is_saved && !edit.is_tangled) {
                whole =
                    self.users.versions.merge(&path, [&edit.without, &edit.with, &version])?.unwrap_or(whole);
            }
            let changed = (version != Version::Absent).then(|| self.mirror.root().join(&path));
            let is_refused = refuses(&git.root().join(&path), changed.as_deref(), ignored.contains(&path))?;
            if !is_refused && self.take(&path, &whole, is_saved, reword)? {
                conflicts.push(path.clone());
            }
            // So whatever the user's file has beyond this goes to the copy next time.
            self.agreed.users.files.insert(path, version);
        }
        self.users.enter(Activity::Nodes)?;
        for (path, edit) in &mut self.users.record.edits {
            edit.is_tangled |= conflicts.contains(path);
        }
        Ok(conflicts)
    }

    /// Says whether it has left a conflict. `is_saved` says that the user has changed the file too.
    fn take(
        &mut self,
        path: &RepoPath,
        version: &Version,
        is_saved: bool,
        reword: &dyn Fn(&str) -> String,
    ) -> Result<bool> {
        let root = self.users.versions.git.root().to_owned();
        if self.must_stay(path, version)? {
            return Ok(false);
        }
        let is_plan = path.is_within(&self.users.plan);
        let version = &if is_plan { self.versions.reworded(path, version, reword)? } else { version.clone() };
        let theirs = self.users.versions.on_disk(path)?;
        if theirs == Version::Absent {
            self.agreed.made.insert(path.clone());
        }
        let users = &self.users.versions;
        let (wanted, is_conflict) = if is_saved {
            let base = &users.of(&self.agreed.users, &[path.clone()].into())?[path];
            match users.merge(path, [base, &theirs, version])? {
                // No commit holds an environment file, so there is nothing to ask about.
                None if self.users.record.edits.contains_key(path) && !is_env_file(path) => {
                    (users.with_conflicts(path, [base, &theirs, version])?, true)
                }
                merged => (merged, false),
            }
        } else {
            (Some(version.clone()), false)
        };
        let is_taken = match &wanted {
            Some(wanted) => wanted.is(&theirs) || self.versions.carry(path, wanted, &root)?,
            None => false,
        };
        if !is_taken {
            self.set_aside(path, version)?;
        }
        Ok(is_taken && is_conflict)
    }

    /// Whether this deletes a file of the user's that no snapshot would put back.
    fn must_stay(&self, path: &RepoPath, version: &Version) -> Result<bool> {
        if *version != Version::Absent || self.agreed.made.contains(path) || path.is_within(&self.users.specs)
        {
            return Ok(false);
        }
        let known = self.users.versions.of(&self.users.record.seen, &[path.clone()].into())?;
        Ok(!self.users.record.seen.files.contains_key(path) && known[path] == Version::Absent)
    }

    fn set_aside(&self, path: &RepoPath, version: &Version) -> Result<()> {
        let folder = self.users.rescued.with_file_name(NOT_TAKEN);
        let agents = match version {
            Version::Absent => "the agent had deleted it".to_owned(),
            _ if self.versions.carry(path, version, &folder)? => {
                format!("the agent's is `{}`", folder.join(path).display())
            }
            _ => format!("the agent's is `{}`", self.mirror.root().join(path).display()),
        };
        warn!("you and the agent both changed {}, and your version is kept; {agents}", listed([path]));
        Ok(())
    }

    /// From the snapshot that the last change of activity has just taken, if it has.
    pub(super) fn users_contents(&mut self) -> Result<Contents> {
        let Checkout { fresh, versions, plan, .. } = self.users;
        let look = fresh.take().map_or_else(|| versions.look(), Ok)?;
        Contents::of(versions, look, plan, &self.agreed.users.files)
    }

    fn copys_contents(&mut self) -> Result<Contents> {
        let look = self.versions.look()?;
        Contents::of(self.versions, look, &self.users.plan, &self.agreed.copy.files)
    }

    fn is_linked(&self, path: &Path) -> bool {
        path.ancestors().any(|it| self.agreed.links.contains_key(it))
    }
}
