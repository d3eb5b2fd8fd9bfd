//! `prune`: removing finished runs.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use workhorse_prune::{Age, Pruning};
use workhorse_runs::words::plain;

use crate::App;
use crate::console::{self, say};
use crate::environment::Environment;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The runs to remove, whatever their age [default: those of every workflow that are old enough]
    #[arg(value_name = "ID|DIR", conflicts_with = "older_than")]
    named: Vec<PathBuf>,
    /// How long ago a run must have ended, such as 30d, 12h or 0
    #[arg(long, value_name = "AGE", default_value = "7d")]
    older_than: Age,
    /// Remove them without asking
    #[arg(short, long)]
    yes: bool,
    /// Where runs are kept [default: .agents/runs in the repository]
    #[arg(long, value_name = "DIR")]
    runs_dir: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(&self, app: &App, env: &Environment) -> Result<()> {
        let runs = env.runs(app.registry.name(), self.runs_dir.as_deref());
        let plan = match &self.named[..] {
            [] => Pruning::by_age(&runs, self.older_than)?,
            names => Pruning::by_name(&runs, names)?,
        };
        console::print(&plain(&plan.describe(&env.launch_dir)))?;
        if !plan.is_empty() {
            let is_wanted = self.yes || is_confirmed()?;
            let news =
                if is_wanted { plan.apply()? } else { "Nothing is removed; add --yes to do it.".into() };
            console::print(&news)?;
        }
        ensure!(self.named.is_empty() || !plan.keeps_any(), "a run that you named is kept");
        Ok(())
    }
}

fn is_confirmed() -> Result<bool> {
    let mut answer = String::new();
    if std::io::stdin().is_terminal() {
        say("remove them? [y/N]");
        std::io::stdin().read_line(&mut answer)?;
    }
    Ok(["y", "yes"].contains(&&*answer.trim().to_lowercase()))
}
