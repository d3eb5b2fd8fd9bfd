use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::git::RepoPath;

use crate::shared::branch_fix::BranchFix;

#[turn(prompt = "fix-ci", reply = BranchFix, power = "medium", stub = BranchFix::default())]
pub(crate) struct RepairCi<'a> {
    pub(crate) ci_branch: &'a str,
    pub(crate) ci_epic: &'a str,
    pub(crate) ci_summary: &'a str,
    pub(crate) jobs: Vec<FailedJob>,
    pub(crate) unfinished: &'a [RepoPath],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct FailedJob {
    pub(crate) name: String,
    /// `None` if the host has no log.
    pub(crate) log: Option<PathBuf>,
}
