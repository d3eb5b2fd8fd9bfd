//! Params and replies that several machines have in common.

use workhorse_engine::prelude::*;

/// Where the product under test runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TargetEnv {
    /// On this machine, from this checkout.
    #[default]
    Local,
    /// In a shared environment that someone else deploys.
    Dev,
}

/// How many agents give a second opinion. The checks that code makes are the same either way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rigor {
    /// Every review.
    Full,
    /// No advisory turns: a story that meets no trouble takes at most six.
    #[default]
    Lean,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Progress {
    /// Everything under "Done means" holds.
    #[default]
    Done,
    /// You need a decision, an access or a fact that only a person has.
    Blocked,
}
