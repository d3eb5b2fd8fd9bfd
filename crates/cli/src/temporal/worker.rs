//! `worker`: takes legs from the queue, and drives each in a process of its own.

#![allow(unreachable_pub, reason = "the SDK's macros write public items")]

use std::io::{BufRead, BufReader, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use jiff::Timestamp;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::runtime::RuntimeOptions;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{ApplicationFailure, Runtime, Worker, WorkerOptions};
use tokio::signal::unix::{SignalKind, signal};
use workhorse_process::{Exec, Pipes};

use super::server::{self, API_KEY, identity};
use super::workflow::{Input, Left, SubmittedRun};
use crate::console::{say, words};
use crate::environment::Environment;
use crate::relay::{self, Order, Situation};
use crate::{App, run};

const HEARTBEAT: Duration = Duration::from_secs(1);
/// How long a leg that is told to stop may take to end its agent and go.
const GRACE: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
#[group(id = "worker")]
pub(crate) struct Args {
    /// The git remote that holds the runs
    #[arg(long, value_name = "NAME|URL")]
    remote: String,
    /// Where to check the runs out
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
    /// How many runs to drive at once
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
    server: server::Args,
}

impl Args {
    pub(crate) fn run(&self, app: &App, env: &Environment) -> Result<()> {
        let legs = Legs {
            program: env.program.clone(),
            remote: relay::remote_url(env, &self.remote)?,
            dir: env.absolute(&self.dir),
            agent: self.agent(env),
        };
        let agent = run::describe_agent(app, env, &run::Args::of(legs.agent.clone())?)?;
        let server = self.server.server(app, env);
        run::runtime()?.block_on(async {
            let client = server.connect(env).await?;
            relay::check_remote(&legs.remote)?;
            fs_err::create_dir_all(&legs.dir)?;

            let tuner = TunerHolder::builder()
                .activity_task_slot_supplier(FixedSizeSlotSupplier::new(self.slots.get()))
                .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(8))
                .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
                .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1))
                .build();
            let options = WorkerOptions::new(server.queue.clone())
                .register_workflow::<SubmittedRun>()?
                .register_activities(legs)
                .tuner(tuner)
                // A history is short and replayed in no time, and so no run waits for a worker that is gone.
                .max_cached_workflows(0)
                // The reply to a heartbeat is how a leg learns that it is to stop.
                .max_heartbeat_throttle_interval(HEARTBEAT * 2)
                .graceful_shutdown_period(Duration::ZERO)
                .build();
            let runtime = Runtime::from_current_tokio(RuntimeOptions::default())?;
            let mut worker = Worker::new(&runtime, client, options)?;
            on_signal(worker.shutdown_handle())?;
            say(format!("agent: {agent}"));
            say(format!("worker {} takes runs from `{}` at {}", identity(), server.queue, server.address));
            worker.run().await.map_err(|error| {
                // Each layer of the SDK's error repeats the one below it.
                let cause = anyhow::Error::from(error).root_cause().to_string();
                anyhow!("cannot work for Temporal at `{}`: {cause}", server.address)
            })
        })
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

/// The first signal hands the runs back. A second ends the worker at once, and its legs follow.
fn on_signal(shut_down: impl Fn() + Send + 'static) -> Result<()> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    tokio::spawn(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        say("stopping; other workers go on with the runs");
        shut_down();
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        std::process::exit(130);
    });
    Ok(())
}

/// What all the legs of one worker have in common.
pub struct Legs {
    program: PathBuf,
    remote: String,
    dir: PathBuf,
    agent: Vec<String>,
}

#[activities]
impl Legs {
    /// Drives the run until it ends or must wait.
    #[activity(name = "workhorse-leg")]
    pub async fn leg(self: Arc<Self>, ctx: ActivityContext, input: Input) -> Result<Left, ActivityError> {
        let run = input.run.clone();
        match self.carry_out(&ctx, input).await {
            Ok(left) => {
                say(format!("{run} {}", spoken(left)));
                Ok(left)
            }
            Err(error) => Err(ApplicationFailure::new(words::plain(&format!("{error:#}"))).into()),
        }
    }
}

impl Legs {
    async fn carry_out(&self, ctx: &ActivityContext, input: Input) -> Result<Left> {
        input.check_version()?;
        let info = ctx.info();
        let order = Order {
            run: input.run,
            repo: input.repo,
            remote: self.remote.clone(),
            dir: self.dir.clone(),
            worker: identity(),
            leg: format!("{}/{}", info.workflow_run_id.as_deref().unwrap_or_default(), info.activity_id),
            issued: info.started_time.context("the server did not say when the leg began")?.try_into()?,
            agent: self.agent.clone(),
            answers: input.answers.into_iter().map(|answer| (answer.question, answer.text)).collect(),
        };
        let (wanted, is_wanted) = channel();
        let (mut wanted, program) = (Some(wanted), self.program.clone());
        let mut leg = tokio::task::spawn_blocking(move || supervise(&program, &order, &is_wanted));
        let situation = loop {
            ctx.record_heartbeat(()).await?;
            wanted.take_if(|_| ctx.is_cancelled());
            if let Ok(ended) = tokio::time::timeout(HEARTBEAT, &mut leg).await {
                break ended??;
            }
        };
        let seconds_to =
            |time| u64::try_from(Timestamp::now().duration_until(time).as_secs()).unwrap_or(0) + 1;
        Ok(match situation {
            Situation::Waiting { until } => Left::Waiting { seconds: until.map(seconds_to) },
            Situation::Stopped { .. } => Left::Stopped,
            Situation::Failed { .. } => Left::Failed,
            Situation::Done { .. } => Left::Done,
            Situation::Queued | Situation::Working => bail!("the leg ended with the run under way"),
        })
    }
}

/// Runs a leg's process and passes on what it says. It is stopped once `wanted` has no sender.
fn supervise(program: &Path, order: &Order, wanted: &Receiver<()>) -> Result<Situation> {
    #[expect(clippy::disallowed_methods, reason = "our own executable")]
    let (child, Pipes { mut stdin, stdout, stderr, .. }) =
        Exec::new(program).args(["relay", "leg", "--tethered"]).env_remove(API_KEY).piped()?;
    writeln!(stdin, "{}", serde_json::to_string(order)?)?;
    std::thread::scope(|scope| {
        let result = scope.spawn(|| serde_json::from_reader::<_, Situation>(BufReader::new(stdout)));
        let error = scope.spawn(|| pass_on(&order.run, BufReader::new(stderr)));
        let (look, runs) = (Duration::from_millis(50), || matches!(child.exit(), Ok(None)));
        while runs() && wanted.recv_timeout(look) == Err(RecvTimeoutError::Timeout) {}
        drop(stdin);
        let told = Instant::now();
        while runs() && told.elapsed() < GRACE {
            std::thread::sleep(look);
        }
        drop(child);
        let error = error.join().ok().flatten().unwrap_or_else(|| "its process was killed".into());
        result.join().ok().and_then(Result::ok).ok_or_else(|| anyhow!(error))
    })
}

/// Prints a leg's lines under its run's name, and gives its error.
fn pass_on(run: &str, lines: impl BufRead) -> Option<String> {
    let mut error = None;
    for line in lines.split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        crate::console::tagged(run, line.trim_start_matches("[workhorse] "));
        error = line.strip_prefix("error: ").map(str::to_owned).or(error);
    }
    error
}

fn spoken(left: Left) -> String {
    match left {
        Left::Waiting { seconds: None } => "waits for an answer, and holds no worker".into(),
        Left::Waiting { seconds: Some(seconds) } => {
            format!("waits for {}, and holds no worker", words::span(Duration::from_secs(seconds)))
        }
        Left::Stopped => "has stopped; `status` says why".into(),
        Left::Failed => "has failed; `status` says why".into(),
        Left::Done => "is done".into(),
    }
}
