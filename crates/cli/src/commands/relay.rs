//! `relay`: what `submit` and `worker` are made of, with git alone.

use std::path::PathBuf;

use anyhow::{Context, Result};
use workhorse_remote::{Assignment, Checked, NewRun, WorkerPipe};

use crate::environment::Environment;
use crate::{App, console, run};

// A worker that was started before an upgrade calls these by their names.
#[derive(clap::Subcommand)]
pub(super) enum Verb {
    /// Save a run that has not begun, and print its name
    Put(Box<NewRunArgs>),
    /// Carry out the assignment on the first line of stdin, and print the run's status as JSON
    #[command(name = "leg")]
    Drive {
        /// Stop when stdin ends, and until then wait for a remote that is down
        #[arg(long = "tethered")]
        has_worker: bool,
    },
}

impl Verb {
    pub(super) fn run(self, app: &App, env: &Environment) -> Result<()> {
        match self {
            Self::Put(args) => {
                let run = args.check(app, env)?;
                run.save()?;
                console::print(run.name())
            }
            Self::Drive { has_worker } => {
                let mut line = String::new();
                std::io::stdin().read_line(&mut line)?;
                let assignment: Assignment =
                    serde_json::from_str(&line).context("stdin does not start with an assignment")?;
                let pipe = if has_worker { WorkerPipe::stdin()? } else { WorkerPipe::default() };
                console::print(&serde_json::to_string(&run::for_worker(app, env, &assignment, &pipe)?)?)
            }
        }
    }
}

#[derive(clap::Args)]
pub(super) struct NewRunArgs {
    /// A sub-flow to run alone
    flow: Option<String>,
    /// Set a param; repeat it for more
    #[arg(long, value_name = "KEY=VALUE")]
    param: Vec<String>,
    /// Params as a JSON object; --param wins over it
    #[arg(long, value_name = "JSON")]
    params: Option<String>,
    /// Params as a JSON file; the other two win over it
    #[arg(long, value_name = "PATH")]
    params_file: Option<PathBuf>,
    /// Pause and ask once the run has spent this many US dollars
    #[arg(long, value_name = "USD|unlimited")]
    budget_usd: Option<String>,
    /// Pause and ask once it has taken this many turns
    #[arg(long, value_name = "N|unlimited")]
    budget_turns: Option<String>,
    /// Name the run [default: a digest of its params]
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    /// The git remote that holds the run, the same as the workers'
    #[arg(long, value_name = "NAME|URL")]
    remote: String,
}

impl NewRunArgs {
    /// Changes nothing.
    pub(super) fn check(&self, app: &App, env: &Environment) -> Result<Checked> {
        let mut words: Vec<String> = self.param.iter().map(|pair| format!("--param={pair}")).collect();
        words.extend(self.params.iter().map(|params| format!("--params={params}")));
        words.extend(self.params_file.iter().map(|file| format!("--params-file={}", file.display())));
        let budgets = [("usd", &self.budget_usd), ("turns", &self.budget_turns)].into_iter();
        let options: Vec<_> =
            budgets.filter_map(|(of, limit)| Some(format!("--budget-{of}={}", limit.as_ref()?))).collect();
        words.extend(options.iter().chain(&self.flow).cloned());
        let mut params = run::Args::of(words)?.params_to_start(app, env)?;
        app.registry.check_params(self.flow.as_deref(), &params)?;

        let mut take = |name| params.shift_remove(name).and_then(|path| path.as_str().map(PathBuf::from));
        let (repo_dir, _) = (take("repo_dir").unwrap_or_else(|| env.repo_dir()), take("launch_dir"));
        let (workflow, flow, run_id) = (app.registry.name(), self.flow.clone(), self.run_id.clone());
        NewRun { workflow, flow, run_id, repo_dir, params, options, remote: self.remote.clone() }.check(env)
    }
}
