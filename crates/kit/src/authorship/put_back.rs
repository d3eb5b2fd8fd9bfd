//! Undoing what a turn did to the user's work.

use std::collections::BTreeSet;

use tracing::warn;

use super::checkout::Checkout;
use super::listed;
use super::versions::{Snapshot, Version};
use crate::git::{RepoPath, Result};

impl Checkout {
    /// Puts back the user's changes that are gone in `now`, and with `commits` those that the branch has lost.
    /// Where the turn has only altered them, the user's file is saved apart. Gives the checkout as it is then.
    pub(super) fn put_back(&mut self, mut now: Snapshot, commits: bool) -> Result<Snapshot> {
        if commits && self.undo_reset(&now)? {
            now = self.versions.snapshot()?;
        }
        let (versions, seen) = (&self.versions, &self.record.seen);
        let paths: BTreeSet<_> = self.record.edits.keys().cloned().collect();
        let (before, after) = (versions.of(seen, &paths)?, versions.of(&now, &paths)?);
        let committed = versions.committed(seen.head.as_ref(), &paths)?;

        let mut restored = Vec::new();
        for (path, edit) in &self.record.edits {
            let (before, after) = (&before[path], &after[path]);
            if before.is(after) || self.runs_version(path, before)?.is_some_and(|ours| ours.is(before)) {
                continue;
            }
            let with_edit = versions.merge(path, [&edit.without, &edit.with, after])?;
            let wanted = match self.runs_version(path, after)? {
                Some(ours) if ours.is(after) => with_edit,
                None if after.is(&committed[path]) => Some(before.clone()),
                Some(ours)
                    if versions
                        .merge(path, [&edit.without, &edit.with, &ours])?
                        .is_some_and(|it| it.is(after)) =>
                {
                    continue;
                }
                _ => None,
            };
            match wanted {
                Some(wanted) if versions.write(versions.git.root(), path, &wanted)? => restored.push(path),
                _ => self.rescue(path, before)?,
            }
        }
        if restored.is_empty() {
            return Ok(now);
        }
        warn!("your uncommitted work was wiped during the turn, and is put back: {}", listed(restored));
        self.versions.snapshot()
    }

    fn rescue(&self, path: &RepoPath, version: &Version) -> Result<()> {
        match version {
            Version::Copied(_, id) => {
                let folder = self.rescued.join(id.short());
                if self.versions.write(&folder, path, version)? {
                    let copy = folder.join(path);
                    warn!(
                        "your lines in `{path}` changed during the turn; your version of the file is `{}`",
                        copy.display()
                    );
                }
            }
            Version::Uncopied(..) => {
                warn!("your `{path}` changed during the turn, and was too large to keep a copy of");
            }
            Version::Absent | Version::Committed(..) => {}
        }
        Ok(())
    }

    /// Says whether it has moved the branch.
    fn undo_reset(&mut self, now: &Snapshot) -> Result<bool> {
        let (git, seen) = (self.versions.git.clone(), &self.record.seen);
        let (Some(floor), Some(head)) = (self.record.floor.clone(), &now.head) else { return Ok(false) };
        if now.head == seen.head || now.branch != seen.branch {
            return Ok(false);
        }
        let fork = git.merge_base(&floor, head)?;
        if fork.as_ref() != Some(head) || floor == *head {
            if fork.as_ref() != Some(&floor) {
                warn!("the branch was rewritten during the turn; it was at {floor}");
                self.record.floor = fork;
            }
            return Ok(false);
        }
        let paths = git.paths_changed(Some(head), &floor)?.into_iter().collect();
        let [reset, lost] = [head, &floor].map(|commit| self.versions.committed(Some(commit), &paths));
        let (reset, lost, found) = (reset?, lost?, self.versions.of(now, &paths)?);
        for path in &paths {
            let wanted = self.versions.merge(path, [&reset[path], &lost[path], &found[path]])?;
            if let Some(wanted) = wanted.filter(|wanted| !wanted.is(&found[path])) {
                self.versions.write(git.root(), path, &wanted)?;
            }
        }
        git.undo_reset(head, &floor)?;
        warn!(
            "the branch was reset to {} during the turn, and is put back at {}",
            head.short(),
            floor.short()
        );
        Ok(true)
    }
}
