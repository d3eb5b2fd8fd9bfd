use workhorse_engine::prelude::*;

pub(crate) use super::nodes::Origin;
use crate::shared::story::StoryVars;

#[turn(prompt = "restore-tests", reply = Restored, power = "high", stub = Restored::default())]
pub(crate) struct RestoreTests<'a> {
    #[serde(flatten)]
    pub(crate) story: StoryVars,
    pub(crate) repos: Vec<Origin>,
    pub(crate) findings: String,
    pub(crate) patch: String,
    pub(crate) operator_context: &'a str,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Restored {
    pub(super) status: RestoreStatus,
    /// What you changed; if needed, your reason for each finding that you left, for the person who decides.
    #[serde(default)]
    pub(super) notes: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum RestoreStatus {
    /// You undid every finding.
    #[default]
    Restored,
    /// The work is right to do at least one of them.
    Needed,
}
