//! What the command line asks of a workflow.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{Entry, Registry};
use crate::Paths;
use crate::agent::AgentCli;
use crate::doctor::Check;
use crate::params::{Param, Params};
use crate::prompts::{Prompter, Surroundings};

#[doc(hidden)]
impl Registry {
    /// What it is for.
    pub fn description(&self) -> &'static str {
        self.about
    }

    /// The name and description of each flow that can be run, `default` first.
    pub fn flows(&self) -> impl Iterator<Item = (&'static str, String)> {
        let about =
            |entry: &Entry| (entry.schema)()["description"].as_str().unwrap_or_default().replace('\n', " ");
        self.entries.iter().map(move |entry| (entry.name, about(entry)))
    }

    /// The name of the crate that holds the main machine.
    pub fn crate_name(&self) -> &'static str {
        self.entries.first().and_then(|main| main.info.module.split("::").next()).unwrap_or_default()
    }

    /// The params of a flow, the ambient paths last. `None` is the default flow.
    pub fn params(&self, flow: Option<&str>) -> Result<Vec<Param>> {
        let mut params = self.entry(flow)?.params();
        for param in params.iter_mut().filter(|param| param.doc.is_empty()) {
            let help = self.paths_help.iter().find(|(name, _)| *name == param.name);
            param.doc.extend(help.map(|(_, text)| *text));
        }
        Ok(params)
    }

    /// Whether a run may change the checkout that it is started in. `stored` is the flow that it resumes in.
    pub fn uses_checkout(&self, flow: Option<&str>, stored: Option<&str>) -> bool {
        let resumed =
            stored.and_then(|stored| self.entries.iter().find(|entry| entry.info.is_called(stored)));
        resumed.or(self.entry(flow).ok()).is_some_and(|entry| !self.apart.contains(&entry.name))
    }

    /// Each param that has a variable, with that variable.
    pub fn variables(&self) -> &[(&'static str, &'static str)] {
        &self.variables
    }

    /// Checks a flow's params as a start would, and that workers can drive a run with them.
    pub fn check_params(&self, flow: Option<&str>, params: &Params) -> Result<()> {
        let entry = self.entry(flow)?;
        let inputs = entry.inputs(params)?;
        for Param { name, default, .. } in entry.params() {
            if let Some((_, why)) = self.local_only.iter().find(|(param, _)| *param == name) {
                ensure!(inputs.get(&name) == default.as_ref(), "{why}");
            }
        }
        Ok(())
    }

    /// The names of the prompts, sorted.
    pub fn prompt_names(&self) -> Vec<String> {
        self.prompts.names()
    }

    /// A prompt's template.
    pub fn prompt_source(&self, name: &str) -> Result<&'static str> {
        self.prompts.source(&self.prompts.resolve(name)?)
    }

    /// Whether any turn declares its dry-run reply. If none does, a dry run cannot be expected to pass.
    pub fn declares_stub_replies(&self) -> bool {
        self.turns().any(|turn| turn.declares_stub)
    }

    /// The repository's flavors, and the skills that answer each tag query of the prompts.
    pub fn examine_prompts(&self, surroundings: Surroundings, cli: &AgentCli, repo_dir: &Path) -> Vec<Check> {
        Check::all("flavors", || Prompter::new(self.prompts, surroundings)?.survey(cli, repo_dir))
    }

    /// Makes the workflow's own checks.
    pub fn examine(&self, at: &Paths) -> Vec<Check> {
        self.checks.iter().flat_map(|checks| checks(at)).collect()
    }
}
