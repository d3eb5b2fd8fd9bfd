//! A workflow: its flows, its prompts and its own subcommands.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde_json::Value;

use crate::agent::LocalBoxFuture;
use crate::doctor::Check;
use crate::macro_support::{FlowInfo, NodeInfo, TurnInfo};
use crate::params::{self, Param, Params};
use crate::prompts::Embedded;
use crate::store::record::Frame;
use crate::{Cx, Flow, Paths, PromptDir, drive, reply};

/// The name of the flow that runs when none is named.
pub(crate) const DEFAULT_FLOW: &str = "default";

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
///
/// let version = &registry().params(None)?[0];
/// assert_eq!((version.doc.as_str(), version.required), ("The version to cut.", true));
/// # anyhow::Ok(())
/// ```
pub struct Registry {
    name: &'static str,
    about: &'static str,
    pub(crate) prompts: Embedded,
    pub(crate) entries: Vec<Entry>,
    commands: Vec<Command>,
    checks: Vec<fn(&Paths) -> Vec<Check>>,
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
            checks: Vec::new(),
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

    /// Makes the workflow's own checks.
    pub fn examine(&self, at: &Paths) -> Vec<Check> {
        self.checks.iter().flat_map(|checks| checks(at)).collect()
    }

    /// The workflow's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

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

    /// The workflow's own subcommands.
    pub fn commands(&self) -> &[Command] {
        &self.commands
    }

    /// The params of a flow, the ambient paths last. `None` is the default flow.
    pub fn params(&self, flow: Option<&str>) -> Result<Vec<Param>> {
        self.entry(flow).map(Entry::params)
    }

    /// Checks the names and types of a flow's params, as a start would.
    pub fn check_params(&self, flow: Option<&str>, params: &Params) -> Result<()> {
        self.entry(flow)?.inputs(params).map(drop)
    }

    /// The names of the prompts, sorted.
    pub fn prompt_names(&self) -> Vec<String> {
        self.prompts.names()
    }

    /// A prompt's template.
    pub fn prompt_source(&self, name: &str) -> Result<&'static str> {
        self.prompts.source(&self.prompts.resolve(name)?)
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

    /// Whether any turn declares its dry-run reply. If none does, a dry run cannot be expected to pass.
    pub fn declares_stub_replies(&self) -> bool {
        self.turns().any(|turn| turn.declares_stub)
    }

    pub(crate) fn entry(&self, flow: Option<&str>) -> Result<&Entry> {
        let name = flow.unwrap_or(DEFAULT_FLOW);
        self.entries.iter().find(|entry| entry.name == name).with_context(|| {
            let known = params::listed(self.entries.iter().map(|entry| entry.name));
            format!("`{}` has no flow `{name}`; its flows are {known}", self.name)
        })
    }

    /// The name of the crate that holds the main machine.
    pub fn crate_name(&self) -> &'static str {
        self.entries.first().and_then(|main| main.info.module.split("::").next()).unwrap_or_default()
    }

    /// Whether a module is in the crate of the main machine.
    pub(crate) fn owns(&self, module: &str) -> bool {
        module.split("::").next() == Some(self.crate_name())
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = &'static NodeInfo> {
        inventory::iter::<NodeInfo>().filter(|node| self.owns(node.module))
    }

    fn turns(&self) -> impl Iterator<Item = &'static TurnInfo> {
        inventory::iter::<TurnInfo>().filter(|turn| self.owns(turn.module))
    }
}

/// A subcommand of a workflow's own, which runs outside any run.
#[derive(Debug, Clone, Copy)]
pub struct Command {
    /// The word that calls it.
    pub name: &'static str,
    /// Its line in `--help`.
    pub about: &'static str,
    /// Does the job, and gives the text to print. It parses its own arguments.
    pub run: fn(&Invocation) -> Result<Printed>,
}

/// What a [`Command`] has to say. Plain text is a success.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Printed {
    /// For standard output.
    pub text: String,
    /// Whether the command exits with 0, or else with 1.
    pub success: bool,
}

impl From<String> for Printed {
    fn from(text: String) -> Self {
        Self { text, success: true }
    }
}

/// How a [`Command`] was called.
#[derive(Debug, Clone, Default)]
pub struct Invocation {
    /// The command's full name, then its arguments.
    pub args: Vec<OsString>,
    /// The working directory.
    pub launch_dir: PathBuf,
    /// The ambient paths that a run started here would get. There is no `run_dir`.
    pub paths: Paths,
}

/// A flow that can be run from the command line, with its type erased.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) name: &'static str,
    pub(crate) info: &'static FlowInfo,
    schema: fn() -> Value,
    /// The params as the flow would store them.
    normalize: fn(&Params) -> Result<Params>,
    pub(crate) first_frame: fn(&Params, &Paths, bool) -> Result<Frame>,
    pub(crate) validate: fn(&Frame) -> Result<()>,
    /// Gives the result as JSON and as text.
    pub(crate) drive: fn(Cx) -> Driving,
}

type Driving = LocalBoxFuture<'static, Result<(Value, String)>>;

impl Entry {
    fn of<F: Flow<Output: Display> + JsonSchema>(name: &'static str) -> Self {
        fn decode<F: Flow>(params: &Params) -> Result<F> {
            params::decode(&Value::Object(params.clone()))
        }
        Self {
            name,
            info: F::INFO,
            schema: params::schema_of::<F>,
            normalize: |params| params::to_object(&decode::<F>(params)?),
            first_frame: |params, at, dry_run| drive::first_frame(&decode::<F>(params)?, at, dry_run),
            validate: drive::validate::<F>,
            drive: |mut cx| {
                Box::pin(async move {
                    let output = drive::drive::<F>(&mut cx).await?;
                    Ok((serde_json::to_value(&output)?, output.to_string()))
                })
            },
        }
    }

    pub(crate) fn params(&self) -> Vec<Param> {
        let mut params = Param::all_of(&(self.schema)());
        params.extend(self.ambient());
        params
    }

    /// Checks names and types, and gives every param as it is stored: with defaults, in one spelling.
    pub(crate) fn inputs(&self, given: &Params) -> Result<Params> {
        let declared = self.params();
        let valid = || params::listed(declared.iter().map(|param| param.name.as_str()));
        if let Some(unknown) = given.keys().find(|name| !declared.iter().any(|param| param.name == **name)) {
            bail!("there is no param `{unknown}`; the params are {}", valid());
        }
        if let Some(Param { name, .. }) =
            declared.iter().find(|param| param.required && !given.contains_key(&param.name))
        {
            bail!("the param `{name}` is required; give it with --param {name}=VALUE");
        }
        let mut inputs = match (self.normalize)(given) {
            Ok(inputs) => inputs,
            Err(error) => bail!("wrong param {error}; the params are {}", valid()),
        };
        for Param { name, .. } in self.ambient() {
            let path = given.get(&name).cloned().unwrap_or_else(|| "".into());
            ensure!(path.is_string(), "the param `{name}` must be a path, not {path}");
            inputs.insert(name, path);
        }
        Ok(inputs)
    }

    fn ambient(&self) -> impl Iterator<Item = Param> {
        [
            ("repo_dir", "The repository to work in. Default: the one around the working directory."),
            ("docs_path", "The root of the planning documents, if that is not the repository."),
            ("workspace_file", "A .code-workspace file, for work that spans several repositories."),
        ]
        .into_iter()
        .filter(|(name, _)| *name == "repo_dir" || self.info.ambient.contains(name))
        .map(|(name, doc)| Param::path(name, doc))
    }
}
