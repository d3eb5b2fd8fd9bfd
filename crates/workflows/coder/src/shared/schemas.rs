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

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Progress {
    /// Everything under "Done means" holds.
    #[default]
    Done,
    /// You need a decision, an access or a fact that only a person has.
    Blocked,
}
