//! A subcommand that runs one flow, with arguments of its own in place of `--param`.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Arg, ArgMatches, Command, FromArgMatches};
use workhorse_engine::params::Params;
use workhorse_engine::{Invocation, Paths};

use super::Args;
use crate::App;
use crate::environment::Environment;

/// The options of `run` that such a subcommand does not offer.
const HIDDEN: [&str; 7] =
    ["flow", "param", "params", "params_file", "worktree", "worktree_branch", "worktree_base"];

type MakeParams = dyn Fn(&ArgMatches, &Invocation) -> Result<Params>;

pub(crate) struct FlowCommand {
    pub(crate) flow: &'static str,
    add_arguments: fn(Command) -> Command,
    params: Box<MakeParams>,
}

impl FlowCommand {
    pub(crate) fn new<A: clap::Args + 'static>(
        flow: &'static str,
        params: fn(A, &Invocation) -> Result<Params>,
    ) -> Self {
        let params = Box::new(move |matches: &_, call: &_| params(A::from_arg_matches(matches)?, call));
        Self { flow, add_arguments: A::augment_args, params }
    }

    pub(crate) fn grammar(&self) -> Command {
        let own = (self.add_arguments)(Command::new(self.flow));
        let about = own.get_about().cloned().unwrap_or_default();
        let adapt = |arg: Arg| match arg.get_id().as_str() {
            "help" => arg.help("Print help"),
            "flow" => arg.long("flow").hide(true),
            id if HIDDEN.contains(&id) => arg.hide(true),
            _ => arg,
        };
        <Args as clap::Args>::augment_args(own).about(about).mut_args(adapt).display_order(0)
    }

    pub(crate) fn run(
        &self,
        app: &App,
        env: &Environment,
        matches: &ArgMatches,
        mut grammar: Command,
    ) -> Result<ExitCode> {
        let mut args = Args::from_arg_matches(matches)?;
        if args.help {
            let _ = grammar.print_help();
            return Ok(ExitCode::SUCCESS);
        }
        let is_plain = args.flow.is_none() && args.params.is_none() && !args.worktree;
        ensure!(is_plain, "`{}` takes only the options that its --help shows", self.flow);
        args.flow = Some(self.flow.into());
        if args.resume_run.is_none() && !args.resume_latest {
            let mut paths = Paths::of_repo(env.repo_dir());
            paths.run_dir = env.runs(app.registry.name(), args.runs_dir.as_deref()).dir(self.flow);
            let call = Invocation::new(env.args.iter().cloned(), &env.launch_dir, paths);
            args.params = Some(serde_json::to_string(&(self.params)(matches, &call)?)?);
        }
        super::run(app, env, &args)
    }
}
