//! A leg: this process's share of a saved run, from its claim until it ends or must wait.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use tracing::warn;
use workhorse_engine::event::{Event, Observer};
use workhorse_engine::run::{Ending, Paused, Phase, Position};

use super::lull::Lull;
use super::{Args, Interruption, Live, Target};
use crate::App;
use crate::environment::Environment;
use crate::relay::{Claim, Hold, Order, Situation, Tether, Unsaved};
use crate::telemetry::{self, Terminal};

const LOOK: Duration = Duration::from_millis(100);
/// They would point the run at the worker's own folders, or hand the agent the queue.
const NOT_INHERITED: [&str; 5] =
    ["AGENT_REPO_DIR", "AGENT_RUNS_DIR", "CODER_DOCS_PATH", "CODER_WORKSPACE", "TEMPORAL_API_KEY"];

/// An error means that the leg is to be tried again, here or elsewhere.
pub(crate) fn leg(app: &App, env: &Environment, order: &Order, tether: &Tether) -> Result<Situation> {
    let mut hold = match Hold::claim(env, order, tether)? {
        Claim::Settled(situation) => return Ok(situation),
        Claim::Held(hold) => *hold,
    };
    let workflow = &hold.job().workflow;
    ensure!(
        workflow == app.registry.name(),
        "`{}` is a run of `{workflow}`; give each its own queue",
        order.run
    );
    hold.deliver(&order.answers)?;

    // A crash may have come between the run's end and its last save.
    let situation = match Position::read(hold.run_dir()).ok().flatten().map(|run| run.phase) {
        Some(Phase::Done) => Some(Situation::Done { summary: String::new() }),
        Some(Phase::Failed(reason)) if hold.follows_a_crash => Some(Situation::Failed { reason }),
        _ => None,
    };
    let hold = Rc::new(RefCell::new(hold));
    let situation = situation.map_or_else(|| drive(app, env, order, tether, &hold), Ok)?;
    let situation = hold.borrow_mut().release(situation);
    workhorse_process::end_all();
    hold.borrow().tidy();
    situation
}

fn drive(
    app: &App,
    env: &Environment,
    order: &Order,
    tether: &Tether,
    hold: &Rc<RefCell<Hold>>,
) -> Result<Situation> {
    let lull = Rc::new(RefCell::new(Lull::default()));
    let open = || {
        let (env, args) = enter(env, order, &hold.borrow())?;
        let live = Live::open(app, &env, &args, Target::of(app, &env, &args)?, |options| {
            let (others, lull, hold) = (options.observer.clone(), lull.clone(), hold.clone());
            options.observer = Rc::new(move |scope: &str, event: &Event| {
                lull.borrow_mut().note(scope, event);
                Observer::observe(&*others, scope, event);
            });
            options.keep = Box::new(move || hold.borrow_mut().save());
        })?;
        anyhow::Ok((env, live))
    };
    let (env, live) = match open() {
        Ok(opened) => opened,
        Err(refusal) => return Ok(Situation::Stopped { reason: format!("{refusal:#}") }),
    };

    let mut pause = None;
    let leave = async {
        while pause.is_none() {
            tokio::time::sleep(LOOK).await;
            if tether.is_cut() {
                return Err(Interruption::Stop { by: "its worker", code: 1 });
            }
            pause = lull.borrow_mut().pause();
        }
        Ok(Ending::Stopped(Paused.into()))
    };
    let left = live.drive(&env, None, leave)?;
    telemetry::finish(
        &left.as_ref().ok().filter(|_| pause.is_none()).map_or(Terminal::Interrupted, Terminal::of),
    );
    if let Some(pause) = pause {
        live.run.stop("it waits, and holds no worker meanwhile").unwrap_or_else(|error| warn!("{error:#}"));
        hold.borrow_mut().ask(pause.gates);
        return Ok(Situation::Waiting { until: pause.until });
    }
    hold.borrow_mut().ask([]);
    Ok(match left {
        Ok(Ending::Done { summary, .. }) => Situation::Done { summary },
        Ok(Ending::Failed(failure)) => Situation::Failed { reason: failure.reason },
        Ok(Ending::Stopped(error)) if error.is::<Unsaved>() => return Err(error),
        Ok(Ending::Stopped(error)) => Situation::Stopped { reason: format!("{error:#}") },
        Err(Interruption::Stop { by, .. }) => bail!("interrupted by {by}; the last save stands"),
        Err(Interruption::Reload) => bail!("reloading; the last save stands"),
    })
}

/// Moves into the checkout, and gives what `run` would have been started with there.
fn enter(worker: &Environment, order: &Order, hold: &Hold) -> Result<(Environment, Args)> {
    let (job, root) = (hold.job(), hold.repo_dir());
    let launch_dir =
        Some(root.join(&job.launch_dir)).filter(|dir| dir.is_dir()).unwrap_or_else(|| root.into());
    std::env::set_current_dir(&launch_dir)?;

    let mut vars = worker.vars.clone();
    vars.retain(|name, _| !NOT_INHERITED.iter().any(|dropped| name == dropped));
    let (marker, folder) = hold.marker();
    workhorse_process::export(marker, &folder);
    vars.extend([(marker.into(), folder.into()), ("AGENT_REPO_DIR".into(), root.into())]);

    let mut words = order.agent.clone();
    let run_dir = hold.run_dir();
    if run_dir.join("journal").is_dir() {
        words.push(format!("--resume-run={}", run_dir.display()));
    } else {
        words.push(format!("--runs-dir={}", run_dir.parent().unwrap_or(root).display()));
        words.push(format!("--run-id={}", job.run_id));
        words.push(format!("--params={}", serde_json::to_string(&job.params)?));
        words.extend(job.options.iter().chain(&job.flow).cloned());
    }
    let env = Environment { args: worker.args.clone(), vars, launch_dir, program: worker.program.clone() };
    Ok((env, Args::of(words)?))
}
