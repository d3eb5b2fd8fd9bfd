//! `submit` and `worker`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use workhorse_remote::remote_url;
use workhorse_remote::temporal::{Server, Worker, submit};

use super::relay::NewRunArgs;
use crate::console::{self, say};
use crate::environment::Environment;
use crate::{App, run};

#[derive(clap::Args)]
pub(super) struct SubmitArgs {
    #[command(flatten)]
    run: NewRunArgs,
    /// Where to follow the run [default: .agents/runs in the repository]
    #[arg(long, value_name = "DIR")]
    runs_dir: Option<PathBuf>,
    /// How long a worker may be silent before the run goes to another
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = clap::value_parser!(u32).range(5..))]
    worker_timeout: u32,
    #[command(flatten)]
    server: ServerArgs,
}

impl SubmitArgs {
    pub(super) fn run(self, app: &App, env: &Environment) -> Result<()> {
        let run = self.run.check(app, env)?;
        let name = run.name();
        let dir = env.runs(app.registry.name(), self.runs_dir.as_deref()).folder().join(name);
        say(submit(env, &run, &dir, self.server.server(app, env), self.worker_timeout)?);
        say(format!(
            "follow it with `{} status`, which fetches its branches to workhorse/{name}/",
            app.name()
        ));
        console::print(name)
    }
}

#[derive(clap::Args)]
pub(super) struct WorkerArgs {
    /// The git remote that holds the runs
    #[arg(long, value_name = "NAME|URL")]
    remote: String,
    /// Where to check the runs out
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
    /// How many runs to carry out at once
    #[arg(long, value_name = "N", default_value = "1")]
    slots: NonZeroUsize,

    /// The agent, as for `run`
    #[arg(long, value_name = "NAME", help_heading = "Agent")]
    cli: Option<String>,
    /// The replies for --cli script
    #[arg(long, value_name = "FILE", help_heading = "Agent")]
    script: Option<PathBuf>,
    /// Take the agent and its models from this profile of the config
    #[arg(long, value_name = "NAME", conflicts_with = "cli", help_heading = "Agent")]
    profile: Option<String>,
    /// Read this config file and no other
    #[arg(long, value_name = "PATH", help_heading = "Agent")]
    config: Option<PathBuf>,

    #[command(flatten)]
    server: ServerArgs,
}

impl WorkerArgs {
    pub(super) fn run(self, app: &App, env: &Environment) -> Result<()> {
        let worker = Worker {
            slots: self.slots,
            program: env.program.clone(),
            remote: remote_url(env, &self.remote)?,
            dir: env.absolute(&self.dir),
            agent: self.agent(env),
            server: self.server.server(app, env),
            tell: console::tagged,
        };
        let agent = run::describe_agent(app, env, &run::Args::of(worker.agent.clone())?)?;
        worker.run(env, &agent)
    }

    /// The options of `run` that choose the agent, good in any folder.
    fn agent(&self, env: &Environment) -> Vec<String> {
        let path = |path: &PathBuf| env.absolute(path).display().to_string();
        let options = [
            ("cli", self.cli.clone()),
            ("script", self.script.as_ref().map(path)),
            ("profile", self.profile.clone()),
            ("config", self.config.as_ref().map(path)),
        ];
        options.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?))).collect()
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Temporal")]
struct ServerArgs {
    #[arg(
        long,
        value_name = "HOST:PORT",
        help = "The server [default: $TEMPORAL_ADDRESS, else localhost:7233]"
    )]
    address: Option<String>,
    #[arg(long, value_name = "NAME", help = "Its namespace [default: $TEMPORAL_NAMESPACE, else default]")]
    namespace: Option<String>,
    /// The task queue [default: this command's name]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    queue: Option<String>,
}

impl ServerArgs {
    fn server(self, app: &App, env: &Environment) -> Server {
        Server::new(env, self.address, self.namespace, self.queue.unwrap_or_else(|| app.name()))
    }
}
