//! What a task leaves with its run: what was proved of which commit, and all that a later run needs to go on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use workhorse_engine::Conversation;
use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text, replace};
use workhorse_kit::git::Sha;
use workhorse_kit::qa::receipt::Before;

use super::make::turns::{Handling, Reply};
use crate::shared::findings::Findings;
use crate::shared::trial::Criterion;

pub(super) const VERSION: u32 = 1;
/// In the run's folder.
const FOLDER: &str = "tasks";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub(super) version: u32,
    pub(super) at: Timestamp,
    pub(super) branch: String,
    pub(super) base_branch: String,
    /// The commit that this run's work went on.
    pub(super) start: Sha,
    /// The branch's head. A task that failed with nothing to keep has none.
    pub(super) commit: Option<Sha>,
    /// Why that commit is not proved, if it is not.
    pub(super) failure: Option<String>,
    pub(super) request: Option<String>,
    /// Those that earlier runs on this branch have proved, oldest first.
    pub(super) earlier_requests: Vec<String>,
    /// The issue that the branch is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) issue: Option<u64>,
    #[serde(flatten)]
    pub(super) account: Account,
    /// Where its worktrees were.
    pub(super) folder: PathBuf,
}

/// What the agents and the checks have said of the work.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Account {
    /// The first line of the commit's message, and the rest of it.
    pub(super) subject: String,
    pub(super) body: String,
    /// Those that are proved, by this run or an earlier one.
    pub(super) criteria: Vec<Shown>,
    pub(super) assumptions: Vec<String>,
    pub(super) findings: Findings,
    /// What did not stand in the way, and a maintainer would want to know.
    pub(super) notes: Vec<String>,
    /// What a person has accepted.
    pub(super) accepted: BTreeSet<String>,
    /// The builder's.
    pub(super) conversation: Option<Conversation>,
    /// The builder's, to the points of a pull request's review.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) replies: Vec<Reply>,
}

impl Account {
    /// Whether every point was answered or asked back, so that there is nothing to commit.
    pub(super) fn is_only_words(&self) -> bool {
        !self.replies.is_empty() && self.replies.iter().all(|reply| reply.handling != Handling::Fixed)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Shown {
    #[serde(flatten)]
    pub(super) criterion: Criterion,
    /// What its proof did without the work that added it.
    pub(super) before: Before,
}

impl Receipt {
    pub(super) fn write(&self, at: &Paths, key: &str) -> Result<()> {
        Ok(replace(&at.run_dir.join(FOLDER).join(key).with_added_extension("json"), json::to_string(self)?)?)
    }

    /// The newest one that has a commit on this branch, of all the runs that are kept beside this one.
    pub(super) fn latest(at: &Paths, branch: &str) -> Option<Self> {
        let entries = |dir: &Path| dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        // A command that is given again, such as `task --label`, sets its last run aside.
        let with_earlier = |run: PathBuf| entries(&run.join(".earlier")).chain([run.join(".previous"), run]);
        let runs = entries(at.run_dir.parent()?).flat_map(with_earlier);
        let files = runs.flat_map(|run| entries(&run.join(FOLDER)));
        let all = files.filter_map(|file| Self::parse(&read_text(&file, 16 * MIB).ok()?));
        all.filter(|it| it.branch == branch && it.commit.is_some()).max_by_key(|it| it.at)
    }

    fn parse(text: &str) -> Option<Self> {
        json::from_str::<Self>(text).ok().filter(|receipt| receipt.version <= VERSION)
    }

    /// All that has been asked for and proved on the branch.
    pub(super) fn proved_requests(&self) -> Vec<String> {
        self.earlier_requests
            .iter()
            .chain(self.request.iter().filter(|_| self.failure.is_none()))
            .cloned()
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Receipt;

    #[test]
    fn a_stored_receipt_opens_whole() {
        let receipt = Receipt::parse(include_str!("receipt-1.json")).unwrap();
        assert_eq!(receipt.proved_requests(), ["Let tally count words too"]);
        assert_eq!(receipt.account.criteria[0].criterion.proof, "sh test.sh three-words");
        assert_eq!(receipt.account.findings.lines(), ["Fixed: A missing file is counted as empty."]);
        assert!(receipt.account.conversation.is_some());
    }
}
