//! The turn that writes one item up.

use workhorse_engine::prelude::*;

use super::brief::{Assignment, Brief};
use super::item::Discovery;
use super::paths::Scope;
use super::worklist::Outcome;

/// What the three prompts share.
#[derive(Serialize)]
pub(crate) struct Sources<'a> {
    #[serde(flatten)]
    pub(crate) brief: Brief<'a>,
    pub(crate) source_excludes: &'a str,
    pub(crate) source_inventory_path: String,
}

impl<'a> Sources<'a> {
    pub(crate) fn of(at: &Paths, scope: &'a Scope, source_excludes: &'a str) -> Self {
        Self { brief: Brief::of(at, scope), source_excludes, source_inventory_path: scope.inventory() }
    }
}

#[turn(prompt = "investigate", reply = Investigation, power = "medium", stub = Investigation::default(), check = leads_have_targets)]
pub(crate) struct Investigate<'a> {
    #[serde(flatten)]
    pub(crate) sources: Sources<'a>,
    #[serde(flatten)]
    pub(crate) item: Assignment<'a>,
    /// Whether other turns are writing at the same time.
    pub(crate) has_company: bool,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Investigation {
    pub(crate) doc_status: DocStatus,
    /// Deeper work that this item revealed and that you left for other turns.
    #[serde(default)]
    pub(crate) discovered: Vec<Discovery>,
}

#[derive(Default, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DocStatus {
    /// The item is written up, or its findings are dealt with.
    #[default]
    Documented,
    /// There was nothing to write: it is documented already, does not exist, or is not this service's code.
    Skipped,
    /// The item itself is unfinished. It comes back later, for three tries in all.
    Partial,
}

fn leads_have_targets(_: &Investigate, reply: &Investigation) -> Result<(), String> {
    Discovery::check_all(&reply.discovered)
}

impl From<DocStatus> for Outcome {
    fn from(status: DocStatus) -> Self {
        match status {
            DocStatus::Documented | DocStatus::Skipped => Self::Finished,
            DocStatus::Partial => Self::Unfinished,
        }
    }
}
