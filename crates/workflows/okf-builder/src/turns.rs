//! The build's prompts and their replies.

use workhorse_engine::prelude::*;

use crate::shared::investigate::Sources;
use crate::shared::item::Discovery;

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

fn gives_reasons(_: &RecheckCoverage, reply: &Ruling) -> Result<(), String> {
    match reply.waived.iter().find(|waived| waived.reason.trim().is_empty()) {
        Some(waived) => Err(format!("give a reason for waiving `{}`, or queue it", waived.code)),
        None => Discovery::check_all(&reply.discovered),
    }
}
