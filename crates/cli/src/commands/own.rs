//! The subcommands that a workflow adds through its Registry.

use std::process::ExitCode;

use anyhow::Result;
use workhorse_engine::{Command, Invocation, Paths};

use crate::environment::Environment;
use crate::run::outside_a_run;
use crate::{App, console};

pub(super) fn run(app: &App, env: &Environment, command: &Command) -> Result<ExitCode> {
    let name = format!("{} {}", app.name(), command.name);
    let params = env.params(&app.registry).map(|(name, text)| (name.to_owned(), text.into()));
    let mut paths = Paths::from_params(&params.collect());
    paths.repo_dir = env.repo_dir();
    let args = std::iter::once(name.into()).chain(env.args.iter().skip(2).cloned());
    let call = Invocation::new(args, &env.launch_dir, paths.clone());
    outside_a_run(app, env, &paths, || {
        let printed = (command.run)(&call)?;
        console::print(&printed.text)?;
        Ok(if printed.success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    })
}
