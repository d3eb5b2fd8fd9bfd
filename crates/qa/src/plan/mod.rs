//! The QA plan: reading `qa-plan.yml` into types, and refusing it with every problem at once.

mod command;
mod coverage;
mod own;
mod read;
mod swallowed;
mod targets;
pub(crate) mod tokens;
mod ui;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use workhorse_files::yaml::Value;

pub(crate) use self::command::Command;
pub use self::own::{OwnProof, own_proofs};
pub(crate) use self::targets::{
    BrowserTarget, Daemon, Device, Driver, MobileTarget, ReadyCheck, Recording, Target,
};
pub use self::ui::Locator;
pub(crate) use self::ui::{Check, Op, Presence, UiAction, UrlCheck};
use crate::qa_context::QaContext;
use crate::{SpecDir, Validation};

/// Checks the story's plan against its QA context, as a workflow must before running it.
///
/// A version 1 plan is refused here, because it leaves no evidence.
pub fn validate(spec: &SpecDir) -> Validation {
    match Plan::load(spec, &spec.plan()) {
        Ok(Plan { qa_context: None, .. }) => vec![read::NEEDS_VERSION_2.to_owned()],
        Ok(_) => Vec::new(),
        Err(problems) => problems,
    }
    .into()
}

/// Checks a plan of either version, wherever in the spec folder it is.
pub fn validate_file(spec: &SpecDir, plan: &Path) -> Validation {
    Plan::load(spec, plan).err().unwrap_or_default().into()
}

/// The spec folder of a plan when none is named: the plan's own `spec_dir`, else the folder it is in.
pub fn spec_dir_of(repo: &Path, plan: &Path) -> SpecDir {
    let named =
        read::document(plan).ok().and_then(|(map, _)| Some(PathBuf::from(map.get("spec_dir")?.as_str()?)));
    SpecDir::new(repo, named.unwrap_or_else(|| crate::spec_dir::resolve(&plan.join(".."))))
}

/// The ids that the scenarios of the folder's plan name, whether or not it is valid.
pub(crate) fn covered(spec: &SpecDir) -> Vec<String> {
    let Ok((plan, _)) = read::document(&spec.plan()) else { return Vec::new() };
    let scenarios = plan.get("scenarios").and_then(Value::as_sequence).into_iter().flatten();
    let ids = scenarios
        .filter_map(|scenario| scenario.get("covers"))
        .flat_map(|covers| covers.as_sequence().map_or(std::slice::from_ref(covers), Vec::as_slice));
    ids.filter_map(crate::fields::scalar).collect()
}

/// A plan that passed validation.
#[derive(Debug)]
pub(crate) struct Plan {
    pub run_id: String,
    pub story: String,
    pub env: BTreeMap<String, String>,
    pub inputs: BTreeMap<String, PathBuf>,
    /// The name the plan uses, and the variable that holds the value.
    pub secrets: BTreeMap<String, String>,
    pub targets: Vec<Target>,
    pub background: Vec<Daemon>,
    pub scenarios: Vec<Scenario>,
    /// The digest of the very text that was read.
    pub digest: String,
    /// The QA context it was checked against, and that file's digest. Version 1 has none.
    pub qa_context: Option<(QaContext, String)>,
}

#[derive(Debug)]
pub(crate) struct Scenario {
    pub id: String,
    pub target: String,
    pub mechanism: Mechanism,
    pub covers: Vec<String>,
    /// The limit for a scenario that another tool runs whole.
    pub timeout: Duration,
    pub body: Body,
}

#[derive(Debug)]
pub(crate) enum Body {
    Commands(Vec<Command>),
    Ui(Vec<UiAction>),
    TestFile { file: PathBuf, name: Option<String> },
    MaestroFlow(PathBuf),
}

/// How a scenario or a step reaches the product.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mechanism {
    /// As a user would.
    Live,
    /// By injecting an event that a user cannot cause at will.
    Synthetic,
    /// It prepares data for other scenarios.
    Fixture,
}

impl Mechanism {
    /// Each with its name in a plan.
    pub const ALL: [(&str, Self); 3] =
        [("live", Self::Live), ("synthetic", Self::Synthetic), ("fixture", Self::Fixture)];
}

/// Why `cloudwatch_confirm` and `cloudwatch_filter` are refused, and what to write instead.
pub(crate) const NO_CLOUDWATCH: &str =
    "CloudWatch checks are not supported; query the logs in a `cmd` and assert on its output";
