//! The walkthrough's prompt and its reply.

use workhorse_engine::prelude::*;

use crate::shared::brief::{Assignment, Brief};
use crate::shared::item::{Discovery, Kind};

#[turn(prompt = "walkthrough-web", reply = Walked, power = "high", stub = Walked::default(), check = has_targets)]
pub(crate) struct WalkthroughWeb<'a> {
    #[serde(flatten)]
    pub(crate) brief: Brief<'a>,
    #[serde(flatten)]
    pub(crate) item: Assignment<'a>,
    pub(crate) entry_url: &'a str,
    pub(crate) screenshots_dir: &'a str,
    pub(crate) specs_root: &'a str,
    pub(crate) cdp_url: &'a str,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Walked {
    walk_status: WalkStatus,
    /// Screens and journeys that the app has and the book lacks.
    #[serde(default)]
    discovered: Vec<Discovery<Walkable>>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum WalkStatus {
    /// The app is as the book said.
    #[default]
    Confirmed,
    /// You corrected the book.
    Healed,
    /// You could not get there by the app's controls, or not without harm.
    Skipped,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Walkable {
    /// Its target is the path that its page should have.
    Screen,
    /// Its target is `flow:<name>`.
    Journey,
}

fn has_targets(_: &WalkthroughWeb, reply: &Walked) -> Result<(), String> {
    Discovery::check_all(&reply.discovered)
}

impl Walked {
    pub(super) fn discoveries(self) -> Vec<Discovery> {
        let widen = |Discovery { kind, target, context, requeue }| {
            let kind = match kind {
                Walkable::Screen => Kind::Screen,
                Walkable::Journey => Kind::Journey,
            };
            Discovery { kind, target, context, requeue }
        };
        self.discovered.into_iter().map(widen).collect()
    }
}
