use std::path::PathBuf;

use workhorse_engine::prelude::*;

use crate::shared::branch_fix::BranchFix;
use crate::shared::story::StoryVars;

#[turn(prompt = "repair-join", reply = BranchFix, power = "high", stub = BranchFix::default())]
pub(crate) struct RepairJoin<'a> {
    #[serde(flatten)]
    pub(crate) story: StoryVars,
    pub(crate) epic_branch: &'a str,
    pub(crate) lane_branch: &'a str,
    pub(crate) conflicts: Vec<PathBuf>,
    /// With no conflict, the check that is red.
    pub(crate) failure: &'a str,
    pub(crate) operator_context: &'a str,
}
