//! Driving a saved run for a worker.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail};
use tracing::warn;
use workhorse_engine::event::{Event, Observer};
use workhorse_engine::run::{Ending, Paused};
use workhorse_remote::{API_KEY, Assignment, IdleDetector, Lease, SaveError, SavedStatus, WorkerPipe};
use workhorse_telemetry::{self as telemetry, Outcome};

use super::{Args, Interruption, Live, Target};
use crate::App;
use crate::environment::Environment;

const LOOK: Duration = Duration::from_millis(100);
/// They would point the run at the worker's own folders, or hand the agent the queue.
const NOT_INHERITED: [&str; 3] = ["AGENT_REPO_DIR", "AGENT_RUNS_DIR", API_KEY];

/// An error means that the assignment is to be tried again, here or elsewhere.
pub(crate) fn for_worker(
    app: &App,
    env: &Environment,
    assignment: &Assignment,
    pipe: &WorkerPipe,
) -> Result<SavedStatus> {
    assignment.carry_out(env, app.registry.name(), pipe, |lease| drive(app, env, assignment, pipe, lease))
}

fn drive(
    app: &App,
    env: &Environment,
    assignment: &Assignment,
    pipe: &WorkerPipe,
    lease: &Rc<RefCell<Lease>>,
) -> Result<SavedStatus> {
    let detector = Rc::new(RefCell::new(IdleDetector::default()));
    let open = || {
        let (env, args) = enter(app, env, assignment, &lease.borrow())?;
        let live = Live::open(app, &env, &args, Target::of(app, &env, &args)?, |options| {
            let (others, detector, lease) = (options.observer.clone(), detector.clone(), lease.clone());
            options.observer = Rc::new(move |scope: &str, event: &Event| {
                detector.borrow_mut().note(scope, event);
                Observer::observe(&*others, scope, event);
            });
            options.keep = Box::new(move || lease.borrow_mut().save());
        })?;
        anyhow::Ok((env, live))
    };
    let (env, live) = match open() {
        Ok(opened) => opened,
        Err(refusal) => return Ok(SavedStatus::Stopped { reason: format!("{refusal:#}") }),
    };

    let mut idle = None;
    let until_idle = async {
        while idle.is_none() {
            tokio::time::sleep(LOOK).await;
            if pipe.is_closed() {
                return Err(Interruption::Stop { by: "its worker", code: 1 });
            }
            idle = detector.borrow_mut().idle();
        }
        Ok(Ending::Stopped(Paused.into()))
    };
    let left = live.drive(&env, None, until_idle)?;
    telemetry::finish(
        &left.as_ref().ok().filter(|_| idle.is_none()).map_or(Outcome::Interrupted, Outcome::of),
    );
    if let Some(idle) = idle {
        live.run.stop("it waits, and holds no worker meanwhile").unwrap_or_else(|error| warn!("{error:#}"));
        lease.borrow_mut().ask(idle.gates);
        return Ok(SavedStatus::Waiting { until: idle.until });
    }
    lease.borrow_mut().ask([]);
    Ok(match left {
        Ok(Ending::Done { summary, .. }) => SavedStatus::Done { summary },
        Ok(Ending::Failed(failure)) => SavedStatus::Failed { reason: failure.reason },
        Ok(Ending::Stopped(error)) if error.is::<SaveError>() => return Err(error),
        Ok(Ending::Stopped(error)) => SavedStatus::Stopped { reason: format!("{error:#}") },
        Err(Interruption::Stop { by, .. }) => bail!("interrupted by {by}; the last save is kept"),
        Err(Interruption::Reload) => bail!("reloading; the last save is kept"),
    })
}

/// Moves into the checkout, and gives what `run` would have been started with there.
fn enter(
    app: &App,
    worker: &Environment,
    assignment: &Assignment,
    lease: &Lease,
) -> Result<(Environment, Args)> {
    let (job, root) = (lease.job(), lease.repo_dir());
    let launch_dir =
        Some(root.join(&job.launch_dir)).filter(|dir| dir.is_dir()).unwrap_or_else(|| root.into());
    std::env::set_current_dir(&launch_dir)?;

    let mut vars = worker.vars.clone();
    let of_params = app.registry.variables().iter().map(|(_, variable)| *variable);
    for name in NOT_INHERITED.into_iter().chain(of_params) {
        vars.remove(OsStr::new(name));
    }
    let (marker, folder) = lease.marker();
    workhorse_process::export(marker, &folder);
    vars.extend([(marker.into(), folder.into()), ("AGENT_REPO_DIR".into(), root.into())]);

    let mut words = assignment.agent.clone();
    let run_dir = lease.run_dir();
    if run_dir.join("journal").is_dir() {
        words.push(format!("--resume-run={}", run_dir.display()));
    } else {
        words.push(format!("--runs-dir={}", run_dir.parent().unwrap_or(root).display()));
        words.push(format!("--run-id={}", job.run_id));
        words.push(format!("--params={}", serde_json::to_string(&job.params)?));
        words.extend(job.options.iter().chain(&job.flow).cloned());
    }
    let env = Environment {
        args: worker.args.clone(),
        vars,
        secrets: worker.secrets.clone(),
        launch_dir,
        program: worker.program.clone(),
    };
    Ok((env, Args::of(words)?))
}
