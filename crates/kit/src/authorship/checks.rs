//! What the user saves while the run's commands are at work in another checkout.
//!
//! A snapshot on each side of each check would cost too much, so the times of the files decide.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use workhorse_engine::run::Activity;

use super::checkout::Checkout;
use super::versions::{CLOCK_TICK, changed_at};
use super::{Shared, locked, watched};
use crate::git::{RepoPath, Result};
use crate::workspace::NamedRepo;

/// While this is held, the run changes nothing in these checkouts outside the stories' spec folders. So any other
/// change is the user's.
pub struct Elsewhere(Vec<Shared>);

/// When the run was [`Elsewhere`]. This is a stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Absence {
    from: SystemTime,
    until: Option<SystemTime>,
}

impl Elsewhere {
    /// Does nothing for a checkout that is not watched.
    pub fn begin(repos: &[NamedRepo]) -> Result<Self> {
        let checkouts = Self(repos.iter().filter_map(|repo| watched(repo.git.root())).collect());
        for checkout in &checkouts.0 {
            let checkout = &mut *locked(checkout);
            // A save is measured against the last snapshot, which must not be of another commit.
            if checkout.versions.git.head()? != checkout.record.seen.head {
                checkout.settle(checkout.record.activity)?;
            }
            checkout.record.absences.push(Absence { from: SystemTime::now(), until: None });
            checkout.save()?;
        }
        Ok(checkouts)
    }
}

impl Drop for Elsewhere {
    fn drop(&mut self) {
        for checkout in &self.0 {
            let checkout = &mut *locked(checkout);
            for absence in &mut checkout.record.absences {
                // The clock that stamps files lags, so the run's next write could seem to be earlier.
                absence.until.get_or_insert(SystemTime::now() - CLOCK_TICK);
            }
            if let Err(error) = checkout.save() {
                tracing::debug!("the end of a check is not on record: {error}");
            }
        }
    }
}

impl Checkout {
    /// Notes as the user's the changes to those of `paths` that were saved while the run was elsewhere.
    pub(super) fn note_saves<'a>(&mut self, paths: impl IntoIterator<Item = &'a RepoPath>) -> Result<()> {
        let absences = &self.record.absences;
        if absences.is_empty() || self.record.activity != Activity::Nodes {
            return Ok(());
        }
        let was_away = |at| absences.iter().any(|it| it.from <= at && it.until.is_none_or(|end| at <= end));
        let is_saved = |path: &&RepoPath| {
            !path.is_within(&self.specs)
                && changed_at(&self.versions.git.root().join(path)).is_some_and(was_away)
        };
        let saved = paths.into_iter().filter(is_saved).cloned().collect();
        let mut changed = Vec::new();
        for (path, before) in self.versions.of(&self.record.seen, &saved)? {
            let now = self.versions.on_disk(&path)?;
            changed.extend((!now.is(&before)).then_some((path, now)));
        }
        if changed.is_empty() {
            return Ok(());
        }
        let mut now = self.record.seen.clone();
        now.files.extend(changed);
        self.note_users_changes(&now)?;
        self.record.seen = now;
        self.save()
    }
}
