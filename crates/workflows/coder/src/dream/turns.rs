use std::path::PathBuf;

use workhorse_engine::prelude::*;

#[turn(prompt = "dream-reflect", reply = Reflection, power = "low", stub = Reflection::default())]
pub(crate) struct DreamReflect<'a> {
    pub(crate) run_dir: PathBuf,
    pub(crate) epic: &'a str,
    /// As JSON.
    pub(crate) run_digest: String,
    /// The ledger's entries, a line each.
    pub(crate) known: Vec<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Reflection {
    /// Empty for a run that went smoothly, or whose records show too little.
    pub(super) proposals: Vec<Proposal>,
    /// How the run went, in a sentence or two.
    #[serde(default)]
    pub(super) notes: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Proposal {
    #[serde(default)]
    pub(super) layer: Layer,
    /// The change in a few words, with nothing in it that is peculiar to this run.
    pub(super) title: String,
    /// What happened, which record shows it, and what to change.
    #[serde(default)]
    pub(super) detail: String,
    /// The prompt, state or file to change.
    #[serde(default, rename = "where")]
    pub(super) place: String,
    #[serde(default)]
    pub(super) impact: Impact,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Layer {
    /// A prompt of the workflow, in a way that would help every repository.
    BasePrompt,
    /// This repository's own additions to a prompt, its skills or its settings.
    RepoFlavor,
    /// The workflow's steps, their order or their budgets.
    WorkflowDag,
    /// The tool that reads and checks the planning documents.
    Ostler,
    /// The machine, its tools and services, or anything else.
    #[default]
    #[serde(other)]
    Infra,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Impact {
    /// It stopped the run or let bad work through.
    High,
    /// It cost turns.
    #[default]
    Medium,
    /// It cost a little time.
    Low,
}
