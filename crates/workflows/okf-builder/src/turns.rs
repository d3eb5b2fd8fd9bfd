//! The build's prompts and their replies.

use workhorse_engine::prelude::*;

use crate::shared::brief::{Assignment, Brief};
use crate::shared::item::Discovery;
use crate::shared::paths::Scope;
use crate::shared::worklist::Outcome;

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

#[turn(prompt = "enumerate-surfaces", reply = Surfaces, power = "medium", stub = Surfaces::default(), check = has_targets)]
pub(crate) struct EnumerateSurfaces<'a> {
    #[serde(flatten)]
    pub(crate) sources: Sources<'a>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Surfaces {
    /// The work to queue, in the order to do it.
    pub(crate) discovered: Vec<Discovery>,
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

#[turn(prompt = "recheck-coverage", reply = Ruling, power = "medium", stub = Ruling::default(), check = gives_reasons)]
pub(crate) struct RecheckCoverage<'a> {
    #[serde(flatten)]
    pub(crate) sources: Sources<'a>,
    pub(crate) coverage_summary: String,
    pub(crate) missing_count: usize,
    pub(crate) missing_path: String,
    pub(crate) waivers_path: &'a str,
    pub(crate) lacks_journeys: bool,
    pub(crate) lacks_runbooks: bool,
    pub(crate) rechecks_left: u32,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Ruling {
    /// The work to queue. An item that was done before is done again.
    pub(crate) discovered: Vec<Discovery>,
    /// The missing files that have no public declaration, and nothing to describe.
    #[serde(default)]
    pub(crate) waived: Vec<Waived>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Waived {
    /// The unit's `code`, exactly as the list of missing units has it.
    pub(crate) code: String,
    /// Why it has no behaviour to describe.
    pub(crate) reason: String,
}

fn has_targets(_: &EnumerateSurfaces, reply: &Surfaces) -> Result<(), String> {
    Discovery::check_all(&reply.discovered)
}

fn leads_have_targets(_: &Investigate, reply: &Investigation) -> Result<(), String> {
    Discovery::check_all(&reply.discovered)
}

fn gives_reasons(_: &RecheckCoverage, reply: &Ruling) -> Result<(), String> {
    match reply.waived.iter().find(|waived| waived.reason.trim().is_empty()) {
        Some(waived) => Err(format!("give a reason for waiving `{}`, or queue it", waived.code)),
        None => Discovery::check_all(&reply.discovered),
    }
}

impl From<DocStatus> for Outcome {
    fn from(status: DocStatus) -> Self {
        match status {
            DocStatus::Documented | DocStatus::Skipped => Self::Finished,
            DocStatus::Partial => Self::Unfinished,
        }
    }
}
