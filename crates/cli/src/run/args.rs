//! The arguments of `run`, and their help.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Command;
use clap::builder::StyledStr;
use clap::builder::styling::Styles;
use serde_json::Value;
use workhorse_engine::budget::Limit;
use workhorse_engine::params::{Param, Params};

use crate::App;
use crate::environment::Environment;

#[derive(Default, clap::Args)]
#[command(disable_help_flag = true)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct Args {
    /// A sub-flow to run alone
    pub(super) flow: Option<String>,
    /// Set a param; repeat it for more
    #[arg(long, value_name = "KEY=VALUE")]
    pub(super) param: Vec<String>,
    /// Params as a JSON object; --param wins over it
    #[arg(long, value_name = "JSON")]
    pub(super) params: Option<String>,
    /// Params as a JSON file; the other two win over it
    #[arg(long, value_name = "PATH")]
    pub(super) params_file: Option<PathBuf>,
    /// Check the graph and the prompts, with no agent and no change
    #[arg(long, conflicts_with_all = ["resume_run", "resume_latest"])]
    pub(super) dry_run: bool,
    /// Print the result as JSON
    #[arg(long)]
    pub(super) json: bool,
    /// Print help, with the params of FLOW
    #[arg(short, long)]
    pub(crate) help: bool,

    #[command(flatten)]
    pub(super) agent: AgentArgs,

    /// Pause and ask once the run has spent this many US dollars
    #[arg(long, value_name = "USD|unlimited", allow_negative_numbers = true, help_heading = "Budget")]
    pub(super) budget_usd: Option<Limit<f64>>,
    /// Pause and ask once it has taken this many turns
    #[arg(long, value_name = "N|unlimited", allow_negative_numbers = true, help_heading = "Budget")]
    pub(super) budget_turns: Option<Limit<u64>>,

    /// Where runs are kept [default: .agents/runs in the repository]
    #[arg(long, value_name = "DIR", help_heading = "Which run")]
    pub(super) runs_dir: Option<PathBuf>,
    /// Name the run [default: a digest of its params]
    #[arg(long, value_name = "ID", help_heading = "Which run")]
    pub(super) run_id: Option<String>,
    /// Go on with this run, even if it failed
    #[arg(long, value_name = "ID|DIR", group = "earlier", help_heading = "Which run")]
    pub(super) resume_run: Option<PathBuf>,
    /// Go on with the newest unfinished run
    #[arg(long, group = "earlier", help_heading = "Which run")]
    pub(super) resume_latest: bool,
    /// Start over, even if the run is unfinished
    #[arg(long, group = "earlier", help_heading = "Which run")]
    pub(super) no_cache: bool,

    /// Work in a git worktree of the run's own, and leave this checkout alone
    #[arg(long, help_heading = "Worktree")]
    pub(super) worktree: bool,
    /// Its branch [default: run/WORKFLOW-ID]
    #[arg(long, value_name = "BRANCH", requires = "worktree", help_heading = "Worktree")]
    pub(super) worktree_branch: Option<String>,
    /// Where the branch starts [default: HEAD]
    #[arg(long, value_name = "REF", requires = "worktree", help_heading = "Worktree")]
    pub(super) worktree_base: Option<String>,
}

/// The arguments that choose the agent, which `doctor` takes too.
#[derive(Default, clap::Args)]
pub(super) struct AgentArgs {
    #[arg(long, value_name = "NAME", help_heading = "Agent", help = cli_help())]
    pub(super) cli: Option<String>,
    /// The replies for --cli script
    #[arg(long, value_name = "FILE", help_heading = "Agent")]
    pub(super) script: Option<PathBuf>,
    /// Take the agent and its models from this profile of the config
    #[arg(long, value_name = "NAME", conflicts_with = "cli", help_heading = "Agent")]
    pub(super) profile: Option<String>,
    /// Read this config file and no other
    #[arg(long, value_name = "PATH", help_heading = "Agent")]
    pub(super) config: Option<PathBuf>,
    /// Read the manifest of installed skills from this file
    #[arg(long, value_name = "PATH", help_heading = "Agent")]
    pub(super) context_file: Option<PathBuf>,
}

impl Args {
    /// What these words mean after `run`.
    pub(crate) fn of(words: impl IntoIterator<Item = String>) -> Result<Self> {
        let grammar = <Self as clap::Args>::augment_args(Command::new("run").no_binary_name(true));
        Ok(clap::FromArgMatches::from_arg_matches(&grammar.try_get_matches_from(words)?)?)
    }

    /// The params that a new run would get, the ambient ones among them.
    pub(crate) fn params_to_start(&self, app: &App, env: &Environment) -> Result<Params> {
        let declared = app.registry.params(self.flow.as_deref())?;
        let mut params = super::params::given(self, env, &declared)?;
        super::params::add_ambient(&mut params, &app.registry, env, &declared)?;
        Ok(params)
    }
}

fn cli_help() -> String {
    format!("The agent: {}", workhorse_agents::known_clis().collect::<Vec<_>>().join(", "))
}

/// Prints `run --help` for the flow that the arguments name.
pub(crate) fn print_help(app: &App, args: &Args, mut grammar: Command) -> Result<()> {
    let run = grammar.find_subcommand_mut("run").context("there is no `run`")?;
    let _ = run.clone().after_help(params_help(app, args.flow.as_deref())?).print_help();
    Ok(())
}

/// The end of `run --help`: a flow's params, and the other flows.
pub(crate) fn params_help(App { registry, .. }: &App, flow: Option<&str>) -> Result<StyledStr> {
    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut help = StyledStr::new();
    let of_flow = flow.map(|flow| format!(" of {flow}")).unwrap_or_default();
    write!(help, "{header}Params{of_flow}:{header:#}")?;
    let shown = registry.params(flow)?.into_iter().filter(|param| !param.is_internal);
    for Param { name, doc, kind, required, default, aliases, .. } in shown {
        let note = match default {
            _ if required => " [required]".to_owned(),
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) if text.is_empty() => String::new(),
            Some(Value::String(text)) => format!(" [default: {text}]"),
            Some(value) => format!(" [default: {value}]"),
        };
        write!(help, "\n  {literal}{name}{literal:#}=<{kind}>{note}\n      {doc}")?;
        if !aliases.is_empty() {
            write!(help, " Also called `{}`.", aliases.join("`, `"))?;
        }
    }
    if flow.is_none() && registry.flows().count() > 1 {
        write!(help, "\n\n{header}Flows:{header:#}")?;
        for (name, about) in registry.flows() {
            write!(help, "\n  {literal}{name}{literal:#}\n      {about}")?;
        }
    }
    Ok(help)
}
