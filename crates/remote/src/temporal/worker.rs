//! A worker, which takes assignments from the queue, and drives each in a process of its own.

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
use temporalio_sdk::{ApplicationFailure, Runtime, WorkerOptions};
use tokio::signal::unix::{SignalKind, signal};
use workhorse_process::{Exec, Pipes};
use workhorse_runs::words;

use super::server::{Server, identity};
use super::workflow::{Input, Outcome, SubmittedRun};
use crate::saved::check_remote;
use crate::{API_KEY, Assignment, Machine, SavedStatus};

/// The tag of the worker's own lines.
const TAG: &str = "workhorse";
const HEARTBEAT: Duration = Duration::from_secs(1);
/// How long an assignment that is told to stop may take to end its agent and go.
const GRACE: Duration = Duration::from_secs(20);

/// A worker's settings.
pub struct Worker {
    /// The queue that it takes runs from.
    pub server: Server,
    /// How many runs it drives at once.
    pub slots: NonZeroUsize,
    /// The executable whose `relay leg` carries out an assignment.
    pub program: PathBuf,
    /// The URL of the git remote that holds the runs.
    pub remote: String,
    /// Where it checks the runs out.
    pub dir: PathBuf,
    /// The options of `run` that choose the agent, good in any folder.
    pub agent: Vec<String>,
    /// Tells the operator a line, under a tag.
    pub tell: fn(tag: &str, line: &str),
}

impl Worker {
    /// Works until a signal comes. `agent` describes the agent to the operator.
    pub fn run(self, machine: &dyn Machine, agent: &str) -> Result<()> {
        let Self { server, slots, program, remote, dir, agent: options, tell } = self;
        let activities = Activities { program, remote, dir, agent: options, tell };
        super::runtime()?.block_on(async {
            let client = server.connect(machine).await?;
            check_remote(&activities.remote)?;
            fs_err::create_dir_all(&activities.dir)?;

            let tuner = TunerHolder::builder()
                .activity_task_slot_supplier(FixedSizeSlotSupplier::new(slots.get()))
                .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(8))
                .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
                .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1))
                .build();
            let options = WorkerOptions::new(server.queue.clone())
                .register_workflow::<SubmittedRun>()?
                .register_activities(activities)
                .tuner(tuner)
                // A history is short and replayed in no time, and so no run waits for a worker that is gone.
                .max_cached_workflows(0)
                // The reply to a heartbeat is how an assignment learns that it is to stop.
                .max_heartbeat_throttle_interval(HEARTBEAT * 2)
                .graceful_shutdown_period(Duration::ZERO)
                .build();
            let runtime = Runtime::from_current_tokio(RuntimeOptions::default())?;
            let mut worker = temporalio_sdk::Worker::new(&runtime, client, options)?;
            on_signal(worker.shutdown_handle(), tell)?;
            tell(TAG, &format!("agent: {agent}"));
            tell(
                TAG,
                &format!("worker {} takes runs from `{}` at {}", identity(), server.queue, server.address),
            );
            worker.run().await.map_err(|error| {
                // Each layer of the SDK's error repeats the one below it.
                let cause = anyhow::Error::from(error).root_cause().to_string();
                anyhow!("cannot work for Temporal at `{}`: {cause}", server.address)
            })
        })
    }
}

/// The first signal hands the runs back. A second ends the worker at once, and its assignments follow.
fn on_signal(shut_down: impl Fn() + Send + 'static, tell: fn(&str, &str)) -> Result<()> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    tokio::spawn(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        tell(TAG, "stopping; other workers go on with the runs");
        shut_down();
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        std::process::exit(130);
    });
    Ok(())
}

/// What all the assignments of one worker have in common.
pub struct Activities {
    program: PathBuf,
    remote: String,
    dir: PathBuf,
    agent: Vec<String>,
    tell: fn(&str, &str),
}

#[activities]
impl Activities {
    /// Drives the run until it ends or must wait.
    #[activity(name = "workhorse-leg")]
    pub async fn drive(
        self: Arc<Self>,
        ctx: ActivityContext,
        input: Input,
    ) -> Result<Outcome, ActivityError> {
        let run = input.run.clone();
        match self.carry_out(&ctx, input).await {
            Ok(outcome) => {
                (self.tell)(TAG, &format!("{run} {}", spoken(outcome)));
                Ok(outcome)
            }
            Err(error) => Err(ApplicationFailure::new(words::plain(&format!("{error:#}"))).into()),
        }
    }
}

impl Activities {
    async fn carry_out(&self, ctx: &ActivityContext, input: Input) -> Result<Outcome> {
        input.check_version()?;
        let info = ctx.info();
        let assignment = Assignment {
            run: input.run,
            repo: input.repo,
            remote: self.remote.clone(),
            dir: self.dir.clone(),
            worker: identity(),
            id: format!("{}/{}", info.workflow_run_id.as_deref().unwrap_or_default(), info.activity_id),
            issued: info
                .started_time
                .context("the server did not say when the assignment began")?
                .try_into()?,
            agent: self.agent.clone(),
            answers: input.answers.into_iter().map(|answer| (answer.question, answer.text)).collect(),
        };
        let (wanted, is_wanted) = channel();
        let (mut wanted, program, tell) = (Some(wanted), self.program.clone(), self.tell);
        let mut process =
            tokio::task::spawn_blocking(move || supervise(&program, &assignment, &is_wanted, tell));
        // A hosted server bills each heartbeat, so they are as far apart as the worker timeout safely allows.
        let pause = (info.heartbeat_timeout.unwrap_or_default() / 6).clamp(HEARTBEAT, HEARTBEAT * 30);
        let status = loop {
            ctx.record_heartbeat(()).await?;
            wanted.take_if(|_| ctx.is_cancelled());
            if let Ok(ended) = tokio::time::timeout(pause, &mut process).await {
                break ended??;
            }
        };
        let seconds_to =
            |time| u64::try_from(Timestamp::now().duration_until(time).as_secs()).unwrap_or(0) + 1;
        Ok(match status {
            SavedStatus::Waiting { until } => Outcome::Waiting { seconds: until.map(seconds_to) },
            SavedStatus::Stopped { .. } => Outcome::Stopped,
            SavedStatus::Failed { .. } => Outcome::Failed,
            SavedStatus::Done { .. } => Outcome::Done,
            SavedStatus::Queued | SavedStatus::Working => {
                bail!("the assignment ended with the run under way")
            }
        })
    }
}

/// Runs an assignment's process and passes on what it says. It is stopped once `wanted` has no sender.
fn supervise(
    program: &Path,
    assignment: &Assignment,
    wanted: &Receiver<()>,
    tell: fn(&str, &str),
) -> Result<SavedStatus> {
    #[expect(clippy::disallowed_methods, reason = "our own executable")]
    let (child, Pipes { mut stdin, stdout, stderr, .. }) =
        Exec::new(program).args(["relay", "leg", "--tethered"]).env_remove(API_KEY).piped()?;
    writeln!(stdin, "{}", serde_json::to_string(assignment)?)?;
    std::thread::scope(|scope| {
        let result = scope.spawn(|| serde_json::from_reader::<_, SavedStatus>(BufReader::new(stdout)));
        let error = scope.spawn(|| pass_on(&assignment.run, BufReader::new(stderr), tell));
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

/// Prints an assignment's lines under its run's name, and gives its error.
fn pass_on(run: &str, lines: impl BufRead, tell: fn(&str, &str)) -> Option<String> {
    let mut error = None;
    for line in lines.split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        tell(run, line.trim_start_matches("[workhorse] "));
        error = line.strip_prefix("error: ").map(str::to_owned).or(error);
    }
    error
}

fn spoken(outcome: Outcome) -> String {
    match outcome {
        Outcome::Waiting { seconds: None } => "waits for an answer, and holds no worker".into(),
        Outcome::Waiting { seconds: Some(seconds) } => {
            format!("waits for {}, and holds no worker", words::span(Duration::from_secs(seconds)))
        }
        Outcome::Stopped => "has stopped; `status` says why".into(),
        Outcome::Failed => "has failed; `status` says why".into(),
        Outcome::Done => "is done".into(),
    }
}
