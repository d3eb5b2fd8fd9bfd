//! `--dry-run`: the graph and the prompts, with stand-ins for all the work.

use std::process::ExitCode;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::Value;
use workhorse_agents::{Agents, Settings};
use workhorse_engine::agent::{Agent, LocalBoxFuture, Task, TurnOptions, TurnRecorder};
use workhorse_engine::graph;
use workhorse_engine::run::{Ending, Run};

use super::{Args, Setup, Target};
use crate::App;
use crate::console::{self, Narrator, say};
use crate::environment::Environment;

pub(super) fn run(app: &App, env: &Environment, args: &Args) -> ExitCode {
    let mut findings = graph::findings(&app.registry);
    if findings.is_empty() {
        findings.extend(rehearse(app, env, args).err().map(|error| format!("{error:#}")));
    }
    for finding in &findings {
        say(format!("ERROR: {finding}"));
    }
    if findings.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn rehearse(app: &App, env: &Environment, args: &Args) -> Result<()> {
    let setup = Setup::check(app, env, args, Target::of(app, env, args)?)?;
    Agents::check_names(&setup.settings)?;
    setup.show_warnings();
    let mut options = setup.options(env, args, Rc::new(Absent(setup.settings.clone())))?;
    options.observer = Rc::new(Narrator::new(env, String::new()));
    let run = Run::open(&app.registry, options)?;
    say(format!("dry run of {}: stand-ins replace every node and turn", app.registry.name()));

    match super::runtime()?.block_on(run.drive()) {
        Ending::Done { result, .. } if args.json => console::print(&result.to_string())?,
        Ending::Done { .. } => {}
        Ending::Failed(failure) if !app.registry.declares_stub_replies() => {
            say(format!("the flow failed on blank replies, since it declares no stand-ins: {failure}"));
        }
        Ending::Failed(failure) => bail!("the flow failed on its own stand-ins: {failure}"),
        Ending::Stopped(error) => return Err(error),
    }
    say(format!("the dry run is clean; its prompts are in {}", env.shown(&setup.target.dir)));
    say("to do the work, run the same command without --dry-run");
    Ok(())
}

/// Lends prompts the name and limits of an agent that need not be installed.
pub(super) struct Absent(pub(super) Settings);

impl Agent for Absent {
    fn cli(&self) -> workhorse_engine::agent::AgentCli {
        workhorse_agents::cli_named(&self.0.cli)
    }

    fn silence_timeout(&self, options: &TurnOptions) -> Duration {
        options.timeout.unwrap_or(self.0.limits.default_silence).max(self.0.limits.least_silence)
    }

    fn answer<'a>(&'a self, _: &'a Task, _: &'a dyn TurnRecorder) -> LocalBoxFuture<'a, Result<Value>> {
        Box::pin(async { bail!("a dry run starts no agent") })
    }

    fn end_leftovers(&self, _: &Value) {}
}
