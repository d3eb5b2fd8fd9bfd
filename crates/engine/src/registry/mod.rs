//! A workflow: its flows, its prompts and its own subcommands.

mod entry;
mod host;

use std::fmt::Display;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;

pub(crate) use self::entry::Entry;
use crate::declared::{NodeInfo, TurnInfo};
use crate::doctor::Check;
use crate::prompts::Embedded;
use crate::{Command, Flow, Paths, PromptDir, params, reply};

/// The name of the flow that runs when none is named.
const DEFAULT_FLOW: &str = "default";

/// Everything that one command can run. A workflow crate exposes `fn registry() -> Registry`, and
/// its binary hands that to the command line.
///
/// ```
/// use workhorse_engine::{PromptDir, prelude::*};
///
/// // One `.md` file for each turn, embedded in the binary.
/// static PROMPTS: PromptDir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/tests/it/prompts");
///
/// pub fn registry() -> Registry {
///     Registry::new::<Release>("release", &PROMPTS).about("Cuts a release")
/// }
///
/// #[flow]
/// #[derive(JsonSchema)]
/// struct Release {
///     /// The version to cut.
///     version: String,
/// }
/// # #[flow(output = u32)]
/// # impl Release { async fn start(&mut self, _: &mut Cx) -> Next<Self> { done(0) } }
/// # assert_eq!(registry().name(), "release");
/// ```
pub struct Registry {
    name: &'static str,
    about: &'static str,
    pub(crate) prompts: Embedded,
    pub(crate) entries: Vec<Entry>,
    commands: Vec<Command>,
    paths_help: &'static [(&'static str, &'static str)],
    checks: Vec<fn(&Paths) -> Vec<Check>>,
    /// Params, each with the variable that gives its default.
    variables: Vec<(&'static str, &'static str)>,
    /// Params that a submitted run cannot set, each with the reason.
    local_only: Vec<(&'static str, &'static str)>,
    /// The flows that change nothing in the checkout that they are started in.
    apart: Vec<&'static str>,
}

impl Registry {
    /// A workflow whose main machine is `F`. Its output is shown to the operator at the end.
    pub fn new<F: Flow<Output: Display> + JsonSchema>(
        name: &'static str,
        prompts: &'static PromptDir,
    ) -> Self {
        let prompts = Embedded { workflow: name, own: prompts, partials: None };
        Self {
            name,
            about: "",
            prompts,
            entries: vec![Entry::of::<F>(DEFAULT_FLOW)],
            commands: Vec::new(),
            paths_help: &[],
            checks: Vec::new(),
            variables: Vec::new(),
            local_only: Vec::new(),
            apart: Vec::new(),
        }
    }

    /// Says in a line what the workflow is for.
    pub fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    /// Adds the templates that prompts include as `prompts/partials/<file>`.
    pub fn partials(mut self, partials: &'static PromptDir<'static>) -> Self {
        self.prompts.partials = Some(partials);
        self
    }

    /// Lets an operator run a sub-flow alone.
    pub fn flow<F: Flow<Output: Display> + JsonSchema>(mut self, name: &'static str) -> Self {
        self.entries.push(Entry::of::<F>(name));
        self
    }

    /// Gives `--help` a text for each path that a flow names in its `ambient` option.
    pub fn about_paths(self, paths_help: &'static [(&'static str, &'static str)]) -> Self {
        Self { paths_help, ..self }
    }

    /// Adds a subcommand.
    pub fn command(mut self, command: Command) -> Self {
        self.commands.push(command);
        self
    }

    /// Adds to what `doctor` reports. The function must change nothing, and its paths have no `run_dir`.
    pub fn checks(mut self, checks: fn(&Paths) -> Vec<Check>) -> Self {
        self.checks.push(checks);
        self
    }

    /// Has a new run take `param` from an environment variable, if its flow has that param and the arguments
    /// leave it out. The value is stored with the other params, so a resume does not read it again.
    pub fn param_from_variable(mut self, param: &'static str, variable: &'static str) -> Self {
        self.variables.push((param, variable));
        self
    }

    /// Has `submit` refuse a run in which `param` differs from its default. `why` is the refusal, and should
    /// name the next step.
    pub fn local_only(mut self, param: &'static str, why: &'static str) -> Self {
        self.local_only.push((param, why));
        self
    }

    /// Says that a flow changes nothing in the checkout that it is started in, so it may run beside another run
    /// there. The main flow is `default`.
    pub fn works_apart(mut self, flow: &'static str) -> Self {
        self.apart.push(flow);
        self
    }

    /// The workflow's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The workflow's own subcommands.
    pub fn commands(&self) -> &[Command] {
        &self.commands
    }

    /// Checks the workflow's own declarations: no name is claimed twice, no prompt is missing, and every
    /// reply can be given. Every run begins with this.
    ///
    /// ```standalone_crate
    /// # use workhorse_engine::prelude::*;
    /// # static PROMPTS: workhorse_engine::PromptDir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/tests/it/prompts");
    /// # #[flow]
    /// # #[derive(JsonSchema)]
    /// # struct Main {}
    /// # #[flow(output = u32)]
    /// # impl Main { async fn start(&mut self, _: &mut Cx) -> Next<Self> { done(0) } }
    /// #[turn(prompt = "say", reply = Verdict)]
    /// struct Judge {}
    ///
    /// #[derive(Default, Serialize, Deserialize, JsonSchema)]
    /// struct Verdict {
    ///     grade: Option<Grade>,
    /// }
    ///
    /// #[derive(Serialize, Deserialize, JsonSchema)]
    /// enum Grade {
    ///     #[schemars(skip)]
    ///     Unknown,
    /// }
    ///
    /// let refusal = Registry::new::<Main>("judge", &PROMPTS).validate().unwrap_err();
    /// assert!(refusal.to_string().starts_with("`reply.grade` of the turn `Judge` is an enum with no variant"));
    /// ```
    pub fn validate(&self) -> Result<()> {
        let flows = self.entries.iter().map(|entry| entry.name);
        let mut taken = Vec::new();
        for name in flows.chain(self.commands.iter().map(|command| command.name)) {
            ensure!(!taken.contains(&name), "`{name}` names two flows or subcommands of `{}`", self.name);
            taken.push(name);
        }
        let mut taken: Vec<&str> = self.nodes().map(|node| node.name).collect();
        for alias in self.nodes().flat_map(|node| node.aliases) {
            ensure!(
                !taken.contains(alias),
                "the alias `{alias}` already belongs to a node or to another alias"
            );
            taken.push(alias);
        }
        for turn in self.turns() {
            self.prompts
                .source(turn.prompt)
                .with_context(|| format!("the turn `{}` has no prompt", turn.name))?;
            if let Some(keys) = reply::empty_enum(&(turn.reply_schema)()) {
                let place = std::iter::once("reply").chain(keys).collect::<Vec<_>>().join(".");
                bail!(
                    "`{place}` of the turn `{}` is an enum with no variant for the agent to choose",
                    turn.name
                );
            }
        }
        Ok(())
    }

    pub(crate) fn entry(&self, flow: Option<&str>) -> Result<&Entry> {
        let name = flow.unwrap_or(DEFAULT_FLOW);
        self.entries.iter().find(|entry| entry.name == name).with_context(|| {
            let known = params::listed(self.entries.iter().map(|entry| entry.name));
            format!("`{}` has no flow `{name}`; its flows are {known}", self.name)
        })
    }

    /// Whether a module is in the crate of the main machine.
    fn owns(&self, module: &str) -> bool {
        module.split("::").next() == Some(self.crate_name())
    }

    fn nodes(&self) -> impl Iterator<Item = &'static NodeInfo> {
        inventory::iter::<NodeInfo>().filter(|node| self.owns(node.module))
    }

    fn turns(&self) -> impl Iterator<Item = &'static TurnInfo> {
        inventory::iter::<TurnInfo>().filter(|turn| self.owns(turn.module))
    }
}
