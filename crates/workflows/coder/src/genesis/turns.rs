use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;

#[turn(prompt = "apply-genesis-conventions", reply = Conventions, power = "low", stub = Conventions::default())]
pub(crate) struct ApplyConventions<'a> {
    pub(crate) target_dir: &'a Path,
    pub(crate) service_root: PathBuf,
    pub(crate) marker_path: PathBuf,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Conventions {
    pub(super) status: Applied,
    /// What you added and ran; if blocked, what is missing.
    #[serde(default)]
    pub(super) notes: String,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Applied {
    /// Everything under "Done means" holds.
    #[default]
    Applied,
    /// It takes a tool or an access that this machine lacks.
    Blocked,
}

#[turn(prompt = "fix-genesis", reply = GenesisFix, power = "high", stub = GenesisFix::default())]
pub(crate) struct FixGenesis<'a> {
    pub(crate) target_dir: &'a Path,
    pub(crate) service_root: PathBuf,
    pub(crate) init_cmd: &'a str,
    pub(crate) genesis_errors: String,
    pub(crate) genesis_warnings: Vec<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct GenesisFix {
    pub(super) status: FixStatus,
    /// Each cause and what you did about it; if blocked, what a person must supply.
    #[serde(default)]
    pub(super) notes: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum FixStatus {
    /// You removed the cause of each error.
    #[default]
    Fixed,
    /// An error cannot honestly be removed from here.
    Blocked,
}
