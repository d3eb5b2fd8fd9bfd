//! Which branch a run builds on, and whether it may have the one it wants.

use serde::{Deserialize, Serialize};

use super::{Merge, Repo, RepoPath, Result, Sha};

/// A request to work on a branch; see [`Repo::claim`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Claim<'a> {
    /// The branch wanted.
    pub branch: &'a str,
    /// The branch that the work will be merged into.
    pub base: &'a str,
    /// The revision to cut from, or to bring an existing branch up to. A claim moves HEAD, so one that
    /// may be repeated after a crash does best with a commit id that was noted beforehand.
    pub tip: &'a str,
    /// How an existing branch is recognised as the caller's.
    pub owned: Owned<'a>,
    /// What counts as merged, and so as free to be cut afresh.
    pub merged_by: MergedBy,
}

impl<'a> Claim<'a> {
    /// A claim that cuts from HEAD and counts a squash as a merge.
    pub const fn new(branch: &'a str, base: &'a str, owned: Owned<'a>) -> Self {
        Self { branch, base, tip: "HEAD", owned, merged_by: MergedBy::AncestryOrContent }
    }
}

/// How an existing branch is recognised as the caller's.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Owned<'a> {
    /// Its name is enough.
    ByName,
    /// One of its commits beyond the base has this trailer: a key and its value.
    ByTrailer(&'a str, &'a str),
}

/// What counts as merged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum MergedBy {
    /// The base builds on the branch.
    Ancestry,
    /// That, or the base has had the branch's very tree, as after a squash merge.
    AncestryOrContent,
}

/// What came of a claim.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[must_use = "a refused claim leaves another branch checked out"]
pub enum Claimed {
    /// The branch was absent or merged; it is checked out at the tip.
    Cut,
    /// The branch holds earlier work of the caller's; it is checked out with the tip merged in.
    Continued,
    /// The branch is untouched and the checkout has not moved.
    Refused(Refusal),
}

impl Claimed {
    /// For callers that have no other course than to stop on a refusal.
    pub fn granted(self) -> Result<Self, Refusal> {
        match self {
            Self::Refused(refusal) => Err(refusal),
            Self::Cut | Self::Continued => Ok(self),
        }
    }
}

/// Why a branch cannot be had.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each message says what its variant and fields mean")]
#[non_exhaustive]
pub enum Refusal {
    #[error("branch `{branch}` is checked out in `{worktree}`; switch that worktree to another branch")]
    Held { branch: String, worktree: String },
    #[error("branch `{branch}` holds someone else's unmerged commits; merge or rename it")]
    Foreign { branch: String },
    #[error(
        "branch `{branch}` conflicts with {tip} in {}; merge that commit into it by hand",
        workhorse_files::phrase::listed(paths)
    )]
    Conflict { branch: String, tip: Sha, paths: Vec<RepoPath> },
}

impl Repo {
    /// Whether `base`, here or on origin, has all the work of the local branch `branch`.
    pub fn is_merged(&self, branch: &str, base: &str, by: MergedBy) -> Result<bool> {
        let Some(head) = self.branch_head(branch)? else { return Ok(false) };
        for base in self.base_heads(base)? {
            if self.is_ancestor(&head, &base)?
                || (by == MergedBy::AncestryOrContent && self.holds_content(&base, &head)?)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Checks out a branch to work on, unless that would disturb somebody else's work.
    pub fn claim(&self, claim: &Claim) -> Result<Claimed> {
        let branch = claim.branch.to_owned();
        let Some(head) = self.branch_head(&branch)? else {
            if self.current_branch()?.as_ref() != Some(&branch) {
                self.create_branch(&branch, claim.tip)?;
            }
            return Ok(Claimed::Cut);
        };
        let here = self.current_branch()?.as_ref() == Some(&branch);
        if !here && let Some(holder) = self.branch_owner(&branch)? {
            return Ok(Claimed::Refused(Refusal::Held { branch, worktree: holder.display().to_string() }));
        }
        // A base is trivially merged into itself, and must not be cut afresh for that.
        if branch != claim.base && self.is_merged(&branch, claim.base, claim.merged_by)? {
            self.reset_branch(&branch, claim.tip)?;
            return Ok(Claimed::Cut);
        }
        if !here && !self.is_owned(&head, claim)? {
            return Ok(Claimed::Refused(Refusal::Foreign { branch }));
        }
        self.continue_on(branch, self.require(claim.tip)?)
    }

    fn continue_on(&self, branch: String, tip: Sha) -> Result<Claimed> {
        let (was_on, was_at) = (self.current_branch()?, self.head()?);
        if let Some(paths) = self.conflicts(&format!("refs/heads/{branch}"), &tip)? {
            return Ok(Claimed::Refused(Refusal::Conflict { branch, tip, paths }));
        }
        self.switch(&branch)?;
        let merge = self.merge(&tip);
        if !matches!(merge, Ok(Merge::Merged(_))) {
            // Otherwise the next try would find the branch checked out, with HEAD as its tip, and pass.
            match (was_on, was_at) {
                (Some(before), _) => self.switch(&before)?,
                (None, Some(before)) => self.detach(&before)?,
                (None, None) => {}
            }
        }
        Ok(match merge? {
            Merge::Merged(_) => Claimed::Continued,
            Merge::Conflict(paths) => Claimed::Refused(Refusal::Conflict { branch, tip, paths }),
        })
    }

    fn is_owned(&self, head: &Sha, claim: &Claim) -> Result<bool> {
        let Owned::ByTrailer(key, value) = claim.owned else { return Ok(true) };
        let bases = self.base_heads(claim.base)?;
        let mut ours = self.commits_with_trailer(bases.first().map(|base| &**base), head, key, value)?;
        for base in bases.iter().skip(1) {
            let beyond = self.commits_with_trailer(Some(base), head, key, value)?;
            ours.retain(|commit| beyond.contains(commit));
        }
        Ok(!ours.is_empty())
    }
}
