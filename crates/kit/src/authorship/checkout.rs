//! One watched checkout: a snapshot at each change of activity, and what follows from two of them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use workhorse_engine::gate::{GateFile, Status};
use workhorse_engine::run::Activity;

use super::record::{Edit, Record};
use super::versions::{Look, Snapshot, Version, Versions, changed_at};
use super::{Share, listed};
use crate::git::{Error, RepoPath, Result};

pub(super) struct Checkout {
    pub(super) versions: Versions,
    pub(super) record: Record,
    /// Where the record is stored.
    pub(super) folder: PathBuf,
    /// Where copies go of the user's files that a turn has overwritten.
    pub(super) rescued: PathBuf,
    /// The plan, which the user hands to a run to work on.
    pub(super) plan: Vec<RepoPath>,
    /// The part of it that holds the stories' spec folders.
    pub(super) specs: Vec<RepoPath>,
    /// The last snapshot, if the last change of activity took it.
    pub(super) fresh: Option<Look>,
}

impl Checkout {
    pub(super) fn enter(&mut self, next: Activity) -> Result<()> {
        self.fresh = None;
        if self.record.activity == next { Ok(()) } else { self.settle(next) }
    }

    /// Takes a snapshot, and decides whose the changes since the last one are.
    pub(super) fn settle(&mut self, next: Activity) -> Result<()> {
        let look = self.versions.look()?;
        let mut now = look.snapshot.clone();
        match self.record.activity {
            Activity::Waiting => self.note_users_changes(&now)?,
            Activity::Turn => now = self.put_back(now, true)?,
            Activity::Nodes => self.note_saves_in(&now)?,
        }
        self.record.absences.clear();
        self.fresh = Some(look).filter(|look| next != Activity::Nodes && look.snapshot == now);
        if self.record.activity != Activity::Turn && now.head != self.record.seen.head {
            self.record.floor.clone_from(&now.head);
        }
        (self.record.seen, self.record.activity) = (now, next);
        self.save()
    }

    pub(super) fn save(&self) -> Result<()> {
        self.record.write(&self.folder, &self.versions)
    }

    /// Takes the snapshot that a killed process did not. What changed after `death` is left for the user's.
    pub(super) fn recover(&mut self, death: SystemTime) -> Result<()> {
        if self.record.activity == Activity::Waiting {
            return Ok(());
        }
        let mut now = self.versions.snapshot()?;
        self.note_saves_in(&now)?;
        self.record.absences.clear();
        let before = self.record.seen.clone();
        let git = self.versions.git.clone();
        let is_late = |path: &Path| changed_at(path).is_some_and(|at| at > death);
        let has_moved = (&now.head, &now.branch) != (&before.head, &before.branch);
        let user_moved = has_moved && is_late(&git.git_dir().join("logs/HEAD"));
        let paths: BTreeSet<_> = before.files.keys().chain(now.files.keys()).cloned().collect();
        let (mut late, found) = (self.versions.of(&before, &paths)?, self.versions.of(&now, &paths)?);
        late.retain(|path, was| !was.is(&found[path]) && is_late(&git.root().join(path)));

        if self.record.activity == Activity::Turn {
            now = self.put_back(now, !user_moved)?;
            if !late.is_empty() {
                let files = listed(late.keys());
                tracing::warn!("changed after the run was killed, so left uncommitted as yours: {files}");
            }
        }
        if user_moved {
            now = Snapshot { files: self.versions.of(&now, &paths)?, ..before };
        } else if has_moved && self.record.activity == Activity::Nodes {
            self.record.floor.clone_from(&now.head);
        }
        now.files.extend(late);
        (self.record.seen, self.record.activity) = (now, Activity::Waiting);
        self.save()
    }

    fn note_saves_in(&mut self, now: &Snapshot) -> Result<()> {
        let paths: Vec<_> = now.files.keys().chain(self.record.seen.files.keys()).cloned().collect();
        self.note_saves(&paths)
    }

    /// Whose the changes are that a file holds now.
    pub(super) fn share(&mut self, path: &RepoPath) -> Result<Share> {
        self.note_saves([path])?;
        let Some(edit) = self.record.edits.get(path).cloned() else { return Ok(Share::Run) };
        let now = self.versions.on_disk(path)?;
        if !edit.is_tangled && now.is(&edit.with) {
            return Ok(Share::User);
        }
        let head =
            &self.versions.committed(self.versions.git.head()?.as_ref(), &[path.clone()].into())?[path];
        // A commit has taken the user's lines, as one does of a file that a flow names.
        if self.runs_version(path, head)?.is_some_and(|ours| !ours.is(head)) {
            return Ok(Share::Run);
        }
        Ok(match self.runs_version(path, &now)? {
            Some(ours) if ours.is(&now) => Share::Run,
            ours => match ours.and_then(|ours| self.versions.text(path, &ours)) {
                Some(text) => Share::Both(text),
                None if path.is_within(&self.plan) => Share::Plan,
                None => Share::Tangled,
            },
        })
    }

    /// A version without the user's lines; `None` if they cannot be taken out.
    pub(super) fn runs_version(&self, path: &RepoPath, version: &Version) -> Result<Option<Version>> {
        match self.record.edits.get(path) {
            None => Ok(Some(version.clone())),
            Some(edit) if edit.is_tangled => Ok(None),
            Some(edit) => self.versions.merge(path, [&edit.with, &edit.without, version]),
        }
    }

    /// All that differs from the last snapshot is the user's doing.
    pub(super) fn note_users_changes(&mut self, now: &Snapshot) -> Result<()> {
        let seen = self.record.seen.clone();
        let paths =
            seen.files.keys().chain(now.files.keys()).chain(self.record.edits.keys()).cloned().collect();
        let (before, after) = (self.versions.of(&seen, &paths)?, self.versions.of(now, &paths)?);
        let old_head = self.versions.committed(seen.head.as_ref(), &paths)?;
        let new_head = self.versions.committed(now.head.as_ref(), &paths)?;

        let (mut edits, mut work, mut doubtful) = (self.record.edits.clone(), Vec::new(), Vec::new());
        for path in &paths {
            let [before, after, old_head, new_head] =
                [&before, &after, &old_head, &new_head].map(|it| &it[path]);
            let ours = self.runs_version(path, before)?;
            if ours.as_ref().is_none_or(|ours| !ours.is(old_head)) && !path.is_within(&self.plan) {
                work.push(path);
            }
            if before.is(after) && old_head.is(new_head) {
                doubtful.extend(edits.get(path).filter(|edit| edit.is_asked).map(|_| path.clone()));
            } else if after.is(new_head) || self.is_question_file(path) {
                edits.remove(path);
            } else {
                let edit = self.users_edit(path, ours.as_ref(), [old_head, new_head], after)?;
                if edit.is_tangled {
                    doubtful.push(path.clone());
                }
                edits.insert(path.clone(), edit);
            }
        }
        let git = &self.versions.git;
        let unstaged = git.unstaged(&doubtful)?;
        let is_released = |path: &RepoPath| doubtful.contains(path) && !unstaged.contains(path);
        edits.retain(|path, edit| !is_released(path) && (edit.is_tangled || !edit.with.is(&edit.without)));

        let left = seen.branch.as_ref().filter(|_| seen.branch != now.branch);
        let left = left.map(|branch| Ok::<_, Error>(git.branch_head(branch)?.map(|tip| (branch, tip))));
        let tip = match left.transpose()?.flatten() {
            Some((branch, _)) if !work.is_empty() => {
                return Err(Error::UsersWork(format!(
                    "`{}` has left the branch `{branch}`, on which the run has uncommitted work in {}; run \
                     `git switch {branch}` there, then resume",
                    git.root().display(),
                    listed(work)
                )));
            }
            Some((_, tip)) => Some(tip),
            None => now.head.clone(),
        };
        // A commit that the user has made of the run's work is still the run's work.
        let took_work = work
            .iter()
            .any(|path| !old_head[*path].is(&new_head[*path]) && after[*path].is(&new_head[*path]));
        self.record.moves.extend(seen.head.zip(tip).filter(|(from, to)| from != to && !took_work));
        self.record.edits = edits;
        Ok(())
    }

    /// What is left of a file's changes without the run's, which made it `ours` on the old head.
    fn users_edit(
        &self,
        path: &RepoPath,
        ours: Option<&Version>,
        [old_head, new_head]: [&Version; 2],
        now: &Version,
    ) -> Result<Edit> {
        let ours =
            ours.map(|ours| self.versions.merge(path, [old_head, new_head, ours])).transpose()?.flatten();
        let theirs =
            ours.map(|ours| self.versions.merge(path, [&ours, new_head, now])).transpose()?.flatten();
        let is_tangled = theirs.is_none();
        Ok(Edit {
            without: new_head.clone(),
            with: theirs.unwrap_or(now.clone()),
            is_tangled,
            is_asked: false,
        })
    }

    /// An answer belongs with its question.
    fn is_question_file(&self, path: &RepoPath) -> bool {
        let words = [Status::AwaitingOperator, Status::Answered, Status::Consumed].map(Status::word);
        let status = || GateFile::read(&self.versions.git.root().join(path)).ok()?.status();
        path.extension().is_some_and(|end| end == "md") && status().is_some_and(|it| words.contains(&&*it))
    }
}
