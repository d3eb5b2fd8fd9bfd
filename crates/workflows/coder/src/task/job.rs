//! One task, as it is settled before any work.

use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::git::Sha;

use super::receipt::Receipt;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    /// With none, the branch is only brought up to its base and proved again.
    pub(super) request: Option<String>,
    pub(super) branch: String,
    /// Where that branch is, if it exists.
    #[serde(rename = "tip")]
    pub(super) head: Option<Sha>,
    /// The branch that it is to be merged into.
    pub(super) base_branch: String,
    /// The commit whose checks and tests the result is held against.
    pub(super) base: Sha,
    /// The commit that the new one goes on. If that is not the head, the head is unproved work that the new one replaces.
    pub(super) start: Sha,
    /// Holds its worktrees, and nothing else.
    pub(super) folder: PathBuf,
    /// The run's `repo_dir` in each of them, which starts with the repository's folder name.
    pub(super) inside: PathBuf,
    /// What the last run on this branch left.
    pub(super) earlier: Option<Receipt>,
    /// The issue that its pull request closes.
    #[serde(default)]
    pub(super) issue: Option<u64>,
    /// The request is a list of points from a pull request.
    #[serde(default)]
    pub(super) review: Option<Points>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Points {
    /// They are numbered from 1.
    pub(super) count: usize,
    /// The numbers of those that may go without a reply.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) cover_notes: Vec<usize>,
    /// The folder of the CI logs that they name.
    pub(super) logs: Option<PathBuf>,
}

/// One of a task's two copies of the repository.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Tree {
    /// Where the agents work.
    Work,
    /// The code as it was, for the reviewer.
    Before,
}

impl Job {
    /// Names it among the run's tasks, and in file names.
    pub(super) fn key(&self) -> String {
        self.branch.strip_prefix(super::plan::PREFIX).unwrap_or(&self.branch).replace('/', "-")
    }

    pub(super) fn root(&self, tree: Tree) -> PathBuf {
        self.folder.join(tree.name()).components().chain(self.inside.components().take(1)).collect()
    }

    /// The paths for whatever works in that copy.
    pub(super) fn paths(&self, tree: Tree) -> Paths {
        Paths::of_repo(self.folder.join(tree.name()).join(&self.inside))
    }

    pub(super) fn stub() -> Self {
        let commit: Sha = serde_json::from_value("0".repeat(40).into()).expect("any text is read as an id");
        Self {
            request: Some("A request".into()),
            branch: "task/request".into(),
            head: None,
            base_branch: "main".into(),
            base: commit.clone(),
            start: commit,
            folder: PathBuf::new(),
            inside: PathBuf::new(),
            earlier: None,
            issue: None,
            review: None,
        }
    }
}

impl Tree {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Work => "work",
            Self::Before => "before",
        }
    }
}
