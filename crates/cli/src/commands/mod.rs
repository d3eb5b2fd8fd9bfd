//! The subcommands. Each has a module with its arguments and their `run`.

mod control;
mod dot;
mod inbox;
mod own;
mod prompts;
mod prune;
mod relay;
mod report;
mod serve;
mod status;
#[cfg(feature = "temporal")]
mod temporal;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::error::ErrorKind;
use clap::{Command, FromArgMatches, Subcommand};

use workhorse_runs::Runs;
use workhorse_runs::words;

use crate::environment::Environment;
use crate::{App, console, logging, run, spelling};

#[derive(Subcommand)]
enum Builtin {
    /// Start the workflow, or go on with its unfinished run (the default)
    Run(Box<run::Args>),
    /// List the repository's runs, with their stage, cost and open questions
    Status(status::Args),
    /// Show what needs you, what is ready and what is running, as a live page on this machine
    Serve(serve::Args),
    /// Write a run's path, timeline, cost, evidence and turns as one HTML page
    Report(report::Args),
    /// Say what is ready for a run here, and what to do next
    Doctor(run::DoctorArgs),
    /// Ask, answer, stop or redirect a run from another terminal
    Control(control::Args),
    /// Read and reply to a run's messages
    Inbox(inbox::Args),
    /// Remove finished runs, with their worktrees and snapshots
    Prune(prune::Args),
    /// Hand a run to the workers of a Temporal queue
    #[cfg(feature = "temporal")]
    Submit(Box<temporal::SubmitArgs>),
    /// Carry out the runs of a Temporal queue
    #[cfg(feature = "temporal")]
    Worker(Box<temporal::WorkerArgs>),
    /// Draw the workflow's graph
    Dot(dot::Args),
    /// List the prompts, or print one as a start for your own version (a flavor)
    Prompts(prompts::Args),
    /// Print a completion script for your shell
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
    /// Print the version
    Version,
    /// What `submit` and `worker` are made of
    #[command(subcommand, hide = true)]
    Relay(relay::Verb),
}

/// The arguments by which a subcommand is told its run.
#[derive(clap::Args)]
struct Which {
    /// The run [default: the newest live one, else the newest unfinished one, else the newest]
    #[arg(long, global = true, value_name = "ID|DIR", display_order = 100)]
    run: Option<PathBuf>,
    /// Where runs are kept [default: .agents/runs in the repository]
    #[arg(long, global = true, value_name = "DIR", display_order = 101)]
    runs_dir: Option<PathBuf>,
}

impl Which {
    fn runs(&self, app: &App, env: &Environment) -> Runs {
        env.runs(app.registry.name(), self.runs_dir.as_deref())
    }

    fn find(&self, app: &App, env: &Environment) -> Result<PathBuf> {
        self.runs(app, env).meant(self.run.as_deref())
    }
}

/// Runs the subcommand that the arguments name.
pub(crate) fn dispatch(app: &App, env: &Environment) -> Result<ExitCode> {
    logging::install(app, env)?;
    let mut grammar = grammar(app)?;
    let first = env.args.get(1).map(|word| word.to_string_lossy()).unwrap_or_default();
    if let Some(command) = app.registry.commands().iter().find(|command| command.name == first) {
        return own::run(app, env, command);
    }

    ensure!(
        cfg!(feature = "temporal") || !["submit", "worker"].contains(&&*first),
        needs_temporal(&format!("`{first}`"))
    );
    let is_named = grammar.find_subcommand(&*first).is_some() || TOP_LEVEL.contains(&&*first);
    if !is_named && !first.is_empty() && !first.starts_with('-') {
        check_is_flow(app, &mut grammar, &first)?;
    }
    let head = [app.name()].into_iter().chain((!is_named).then(|| "run".into())).map(OsString::from);
    let matches = match grammar.try_get_matches_from_mut(head.chain(env.args.iter().skip(1).cloned())) {
        // Scripts that steer runs take 1 for "the run was not reached", whatever the cause.
        Err(error) if first == "control" && error.kind() == ErrorKind::UnknownArgument => {
            let _ = error.print();
            return Ok(ExitCode::FAILURE);
        }
        matches => matches?,
    };
    for command in &app.flow_commands {
        if let Some((matches, own)) =
            matches.subcommand_matches(command.flow).zip(grammar.find_subcommand(command.flow))
        {
            return command.run(app, env, matches, own.clone());
        }
    }
    match Builtin::from_arg_matches(&matches)? {
        Builtin::Run(args) if args.help => run::print_help(app, &args, grammar)?,
        Builtin::Run(args) => return run::run(app, env, &args),
        Builtin::Status(args) => args.run(app, env)?,
        Builtin::Serve(args) => args.run(app, env)?,
        Builtin::Report(args) => args.run(app, env)?,
        Builtin::Doctor(args) => return args.run(app, env),
        Builtin::Control(args) => args.run(app, env)?,
        Builtin::Inbox(args) => args.run(app, env)?,
        Builtin::Prune(args) => args.run(app, env)?,
        #[cfg(feature = "temporal")]
        Builtin::Submit(args) => args.run(app, env)?,
        #[cfg(feature = "temporal")]
        Builtin::Worker(args) => args.run(app, env)?,
        Builtin::Dot(args) => args.run(app)?,
        Builtin::Prompts(args) => args.run(app)?,
        Builtin::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut grammar, app.name(), &mut script);
            console::print(&String::from_utf8_lossy(&script))?;
        }
        Builtin::Relay(verb) => verb.run(app, env)?,
        Builtin::Version => console::print(VERSION)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// `run` is implied, so a mistyped subcommand must not be reported as just a missing flow.
fn check_is_flow(app: &App, grammar: &mut Command, word: &str) -> Result<()> {
    let flows: Vec<&str> = app.registry.flows().map(|(name, _)| name).collect();
    if flows.contains(&word) {
        return Ok(());
    }
    let commands = grammar.get_subcommands().filter(|command| !command.is_hide_set()).map(Command::get_name);
    let hint = match spelling::nearest(word, commands.chain(flows.iter().copied())) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("the flows are: {}", flows.join(", ")),
    };
    let news = words::plain(&format!("`{word}` is neither a command nor a flow; {hint}"));
    Err(grammar.error(ErrorKind::InvalidSubcommand, news).into())
}

fn needs_temporal(what: &str) -> anyhow::Error {
    anyhow::anyhow!("{what} needs Temporal; install this command again with `--features temporal`")
}

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// First words that are no subcommand of ours, and yet do not imply `run`.
const TOP_LEVEL: [&str; 5] = ["help", "-h", "--help", "-V", "--version"];

fn grammar(app: &App) -> Result<Command> {
    let name = app.name();
    let params = run::params_help(app, None)?;
    let mut grammar = Builtin::augment_subcommands(Command::new(&name))
        .about(app.registry.description())
        .version(VERSION)
        .subcommand_required(true)
        .max_term_width(110)
        .override_usage(format!("{name} [run] [FLOW] [OPTIONS]\n       {name} <COMMAND>"))
        .after_help(format!("See `{name} run --help` for the options and params of a run."))
        .mut_subcommand("run", |run| run.after_help(params).display_order(1))
        .subcommands(app.flow_commands.iter().map(run::FlowCommand::grammar));

    let own = app.registry.commands().iter().map(|command| (command.name, command.about.to_owned()));
    let tools =
        app.tools.iter().map(|tool| (tool.name, format!("Run `{}`, the tool that agents use", tool.name)));
    for (word, about) in own.chain(tools) {
        ensure!(grammar.find_subcommand(word).is_none(), "`{word}` names two subcommands of `{name}`");
        grammar = grammar.subcommand(Command::new(word).about(about));
    }
    Ok(grammar)
}
