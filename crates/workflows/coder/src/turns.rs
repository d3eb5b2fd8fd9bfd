//! The main machine's own turn.

use workhorse_engine::prelude::*;

use crate::shared::schemas::Progress;
use crate::shared::story::StoryVars;

#[turn(prompt = "replan-epic", reply = Replanned, power = "high", stub = Replanned::default())]
pub(crate) struct ReplanEpic<'a> {
    #[serde(flatten)]
    pub(crate) story: StoryVars,
    pub(crate) epic: &'a str,
    pub(crate) operator_context: &'a str,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Replanned {
    pub(crate) status: Progress,
    /// The slugs of this epic's stories that must be built again.
    #[serde(default)]
    pub(crate) reopen: Vec<String>,
    /// What you changed; if blocked, what is missing.
    #[serde(default)]
    pub(crate) notes: String,
}
