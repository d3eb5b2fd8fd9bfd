//! What allows a merge. The same evidence is needed on every host, whatever the token could get past.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::adapter::{Rules, Stance};
use super::{Client, Error, Pull, PullState, Result, Verdict};
use crate::git::Sha;
use crate::workspace::MergeMethod;

/// What came of asking for a merge. Unless it is `Yes`, the base has not changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[must_use]
pub enum Merged {
    /// It is merged, by this call or before it.
    Yes,
    /// It conflicts with its base.
    Conflict,
    /// The base must be merged into it first.
    Behind,
    /// Its head is not the commit that was judged.
    HeadMoved,
    /// A check, a review, a rule or the merge queue stands in the way, or it is a draft or closed.
    Blocked(String),
}

/// How far a pull request is from its merge. It displays as the reason.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Readiness {
    /// It has been merged.
    Merged,
    /// Nothing stands in the way.
    Ready,
    /// It conflicts with its base.
    Conflict,
    /// The base must be merged into it first.
    Behind,
    /// These people have requested changes, and have not approved since.
    ChangesRequested(Vec<String>),
    /// The host has not worked out whether it conflicts.
    Undecided,
    /// Something that may pass by itself, such as a check that still runs or the merge queue.
    Waiting(String),
    /// Something that takes a person or a fix.
    Held(String),
}

impl Client {
    /// How far a pull request is from its merge, at the head that `pull` has.
    pub fn readiness(&self, pull: &Pull) -> Result<Readiness> {
        self.retrying(|| self.readiness_once(pull))
    }

    /// Merges a pull request if its head is still `head` and it is [`Readiness::Ready`]. Where the base
    /// has a merge queue, it joins that and is `Blocked` until the queue has merged it.
    pub fn merge(&self, number: u64, head: &Sha) -> Result<Merged> {
        self.retrying(|| {
            let pull = self.forge.pull(number)?;
            // Commits pushed after somebody else's merge are not in the base.
            if pull.head != *head {
                return Ok(Merged::HeadMoved);
            }
            Ok(match self.readiness_once(&pull)? {
                Readiness::Merged => Merged::Yes,
                Readiness::Ready => self.forge.merge(&pull, self.merge_method)?,
                Readiness::Conflict => Merged::Conflict,
                Readiness::Behind => Merged::Behind,
                why @ Readiness::Undecided => {
                    let request = format!("GET /pulls/{number}");
                    return Err(Error::Unavailable { request, reason: why.to_string(), wait: None });
                }
                why @ (Readiness::ChangesRequested(_) | Readiness::Waiting(_) | Readiness::Held(_)) => {
                    Merged::Blocked(why.to_string())
                }
            })
        })
    }

    fn readiness_once(&self, pull: &Pull) -> Result<Readiness> {
        match pull.state {
            PullState::Merged => return Ok(Readiness::Merged),
            PullState::Closed => return Ok(Readiness::Held("it is closed".into())),
            PullState::Open => {}
        }
        let objectors = self.objectors(pull.number)?;
        if !objectors.is_empty() {
            return Ok(Readiness::ChangesRequested(objectors));
        }
        let by_the_rules = match self.forge.rules(pull)? {
            Rules::Undecided if !self.conflicts(pull)? => Readiness::Undecided,
            // No run starts on a conflict, and those of a branch that is behind will run again.
            Rules::Conflict | Rules::Undecided => return Ok(Readiness::Conflict),
            Rules::Behind => return Ok(Readiness::Behind),
            Rules::Met => Readiness::Ready,
            Rules::Draft => Readiness::Held("it is a draft".into()),
            Rules::NeedsReview => Readiness::Held("it lacks a required review".into()),
            Rules::Queued => Readiness::Waiting(QUEUED.into()),
            Rules::Unmet(why) => Readiness::Waiting(why),
        };
        let ci = self.ci_once(pull)?;
        Ok(match ci.verdict() {
            Verdict::Failed => Readiness::Held(ci.to_string()),
            Verdict::Pending => Readiness::Waiting(ci.to_string()),
            Verdict::NoRuns if !ci.missing.is_empty() => Readiness::Waiting(ci.to_string()),
            Verdict::NoRuns | Verdict::Passed => by_the_rules,
        })
    }

    /// A later comment takes nothing back.
    fn objectors(&self, number: u64) -> Result<Vec<String>> {
        let reviews = self.forge.reviews(number)?;
        let decisive = reviews.iter().filter(|review| review.stance != Stance::Comments);
        let latest: BTreeMap<_, _> = decisive.map(|review| (review.post.author(), review.stance)).collect();
        let objecting = latest.into_iter().filter(|(_, stance)| *stance == Stance::RequestsChanges);
        Ok(objecting.map(|(login, _)| login.to_owned()).collect())
    }

    /// Gitea says the same of a conflict as of a check that it has not finished.
    fn conflicts(&self, pull: &Pull) -> Result<bool> {
        self.fetch_head(pull)?;
        let base = self.repo.fetch_existing(self.remote(), &pull.base)?;
        Ok(self.repo.conflicts(&pull.head, &base)?.is_some())
    }
}

impl MergeMethod {
    pub(super) const NONE_ALLOWED: &str =
        "the repository allows no merge method, or not the one that `workflow.mergeMethod` names";

    /// Those to try, in order.
    pub(super) fn choices(chosen: Option<Self>) -> impl Iterator<Item = Self> {
        [Self::Merge, Self::Squash, Self::Rebase]
            .into_iter()
            .filter(move |it| chosen.is_none_or(|one| one == *it))
    }
}

pub(super) const QUEUED: &str = "it is in the merge queue";

impl fmt::Display for Readiness {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Merged => f.write_str("it is merged"),
            Self::Ready => f.write_str("it is ready to be merged"),
            Self::Conflict => f.write_str("it conflicts with its base"),
            Self::Behind => f.write_str("it is behind its base"),
            Self::ChangesRequested(who) => write!(f, "changes are requested by {}", who.join(", ")),
            Self::Undecided => f.write_str("the host has not worked out whether it can be merged"),
            Self::Waiting(why) | Self::Held(why) => f.write_str(why),
        }
    }
}
