//! `run`: one process's share of a run, from its checks to its last words.

mod args;
mod assignment;
mod checkouts;
mod children;
mod doctor;
mod dry;
mod exit_summary;
mod flow_command;
mod launch;
mod notify;
mod outside;
mod params;
mod sandbox;
mod setup;
mod signals;
mod steering;
mod target;
mod worktree;

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::os::unix::process::CommandExt;
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::runtime::Runtime;
use tokio::sync::mpsc::unbounded_channel;
use tracing::warn;
use workhorse_agents::Agents;
use workhorse_engine::budget::{Amount, Budget};
use workhorse_engine::event::{Event, Observer};
use workhorse_engine::run::{Ending, Options, Paused, Run};
use workhorse_runs::words;
use workhorse_telemetry::{self as telemetry, Outcome};

pub(crate) use self::args::{Args, params_help, print_help};
pub(crate) use self::assignment::for_worker;
use self::checkouts::Checkouts;
pub(crate) use self::doctor::DoctorArgs;
use self::exit_summary::ExitSummary;
pub(crate) use self::flow_command::FlowCommand;
pub(crate) use self::launch::Launch;
use self::notify::Notifier;
pub(crate) use self::outside::outside_a_run;
pub(crate) use self::params::split as split_param;
use self::setup::Setup;
use self::steering::Steering;
use self::target::Target;
use self::worktree::Worktree;
use crate::App;
use crate::console::{Narrator, say};
use crate::control::Listener;
use crate::environment::Environment;

/// How long a node that runs no child process gets to finish a write, once the run is interrupted.
const NODE_GRACE: Duration = Duration::from_secs(2);

/// Something from outside that takes the run from this process.
#[derive(Debug)]
enum Interruption {
    Stop { by: &'static str, code: u8 },
    Reload,
}

pub(crate) fn run(app: &App, env: &Environment, args: &Args) -> Result<ExitCode> {
    if args.dry_run {
        return Ok(dry::run(app, env, args));
    }
    let mut target = Target::of(app, env, args)?;
    checkouts::end_leftovers(&target.dir);
    let worktree = Worktree::enter(app, env, args, &mut target)?;
    let opened = Checkouts::claim(app, args, &target, worktree.as_ref()).and_then(|checkouts| {
        Ok((Live::open(app, env, args, target, |options| checkouts.connect(options))?, checkouts))
    });
    let (live, checkouts) = opened.inspect_err(|_| {
        if let Some(Err(error)) = worktree.as_ref().map(Worktree::undo) {
            warn!("{error:#}");
        }
    })?;
    worktree::record_naming(&live.setup.target)?;
    if let Some(tree) = &worktree {
        tree.record(&live.setup.target.dir)?;
    }
    checkouts.watch(&live.run, live.agents.is_by_hand())?;

    let left = live.drive(env, worktree.as_ref(), std::future::pending())?;
    checkouts.leave();
    drop(checkouts);
    let Live { notifier, run, setup, launch, .. } = live;
    let launch = launch.into_inner();
    let summary = ExitSummary {
        env,
        dir: &setup.target.dir,
        run: run.position(),
        resume: launch.resume_command(&app.name()),
        json: args.json,
    };
    match left {
        Ok(ending) => {
            telemetry::finish(&Outcome::of(&ending));
            if let (Ending::Done { .. }, Some(tree)) = (&ending, worktree) {
                say(tree.leave().unwrap_or_else(|error| format!("the worktree is kept: {error:#}")));
            }
            summary.ended(ending)
        }
        Err(Interruption::Stop { by, code }) => {
            telemetry::finish(&Outcome::Interrupted);
            summary.interrupted(by);
            Ok(signals::exit_code(code))
        }
        Err(Interruption::Reload) => {
            telemetry::finish(&Outcome::Reload);
            drop(run);
            notifier.flush();
            say("reloading");
            crate::console::flush();
            #[expect(clippy::disallowed_methods, reason = "our own executable")]
            let mut next = std::process::Command::new(&launch.program);
            next.args(launch.resume_args()).args(args.json.then_some("--json"));
            if launch.cli().is_some_and(|cli| cli != setup.models.cli) {
                // They name a model of the CLI that is being left.
                next.env_remove("AGENT_MODEL").env_remove("AGENT_CLAUDE_MODEL");
            }
            Err(next.exec()).with_context(|| format!("cannot reload; go on with `{}`", summary.resume))
        }
    }
}

/// Which agent these arguments choose. An error is what a run would be refused with.
#[cfg(feature = "temporal")]
pub(crate) fn describe_agent(app: &App, env: &Environment, args: &Args) -> Result<String> {
    Ok(Agents::new(Setup::check(app, env, args, Target::of(app, env, args)?)?.settings)?.describe())
}

/// A run that this process holds.
struct Live {
    run: Run,
    setup: Setup,
    launch: RefCell<Launch>,
    agents: Rc<Agents>,
    narrator: Rc<Narrator>,
    notifier: Rc<Notifier>,
}

impl Live {
    /// An error is a refusal, and has changed nothing.
    fn open(
        app: &App,
        env: &Environment,
        args: &Args,
        target: Target,
        adjust: impl FnOnce(&mut Options),
    ) -> Result<Self> {
        let setup = Setup::check(app, env, args, target)?;
        sandbox::try_out()?;
        let dir = &setup.target.dir;
        let agents = Rc::new(Agents::new(setup.settings.clone())?);
        let answer = words::command_line([&app.name(), "control", "answer", "--run", &env.shown(dir)]);
        let narrator = Rc::new(Narrator::new(env, answer));
        let mut options = setup.options(env, args, agents.clone())?;
        let notifier = Rc::new(Notifier::new(app.registry.name(), &setup));
        let (teller, listener) = (narrator.clone(), notifier.clone());
        options.observer = Rc::new(move |scope: &str, event: &Event| {
            sandbox::observe(event);
            teller.observe(scope, event);
            listener.observe(scope, event);
            telemetry::observe(scope, event);
        });
        adjust(&mut options);
        let run = Run::open(&app.registry, options)?;
        let launch = RefCell::new(Launch::new(env, args, dir, run.position().generation));
        Ok(Self { run, setup, launch, agents, narrator, notifier })
    }

    /// Drives the run until it ends or is taken away. Either way that is on record afterwards, unless it
    /// is `leave` that gives the ending.
    fn drive(
        &self,
        env: &Environment,
        worktree: Option<&Worktree>,
        leave: impl Future<Output = Result<Ending, Interruption>>,
    ) -> Result<Result<Ending, Interruption>> {
        let Self { run, setup, launch, .. } = self;
        let dir = &setup.target.dir;
        let runtime = runtime()?;
        let (interrupt, mut interruptions) = unbounded_channel();
        signals::forward(interrupt.clone())?;
        setup.children.install()?;
        launch.borrow().save(dir);
        self.announce(env, worktree);
        if let Some(settings) = &setup.telemetry {
            telemetry::start(settings, &run.position(), dir);
        }

        let (pending, stops_at_boundary) = (Cell::new(None), Cell::new(false));
        let steering = Steering { run, setup, launch, interrupt, pending, stops_at_boundary };
        let left = runtime.block_on(async {
            let listener =
                Listener::bind(dir).inspect_err(|error| warn!("`control` cannot reach this run: {error:#}"));
            let serving = async {
                if let Ok(listener) = &listener {
                    listener.serve(&steering).await;
                }
                std::future::pending::<Infallible>().await
            };
            self.narrator.show_footer();
            tokio::select! {
                biased;
                Some(interruption) = interruptions.recv() => Err(interruption),
                left = leave => left,
                never = serving => match never {},
                ending = run.drive() => match ending {
                    Ending::Stopped(error) if error.is::<Paused>() && steering.stops_at_boundary.get() => {
                        Err(Interruption::Stop { by: "`control pause`", code: 130 })
                    }
                    Ending::Stopped(error) if error.is::<Paused>() => Err(Interruption::Reload),
                    ending => Ok(ending),
                },
            }
        });
        Narrator::hide_footer();

        if let Err(interruption) = &left {
            workhorse_process::end_all();
            runtime.shutdown_timeout(NODE_GRACE);
            let reason = match interruption {
                Interruption::Stop { by, .. } => format!("interrupted by {by}"),
                Interruption::Reload => "reloading".into(),
            };
            run.stop(&reason).unwrap_or_else(|error| warn!("{error:#}"));
        }
        self.notifier.left(&left);
        Ok(left)
    }

    fn announce(&self, env: &Environment, worktree: Option<&Worktree>) {
        let run = self.run.position();
        let what =
            if self.run.is_resumed() { format!("resumes at `{}`", run.state) } else { "starts".into() };
        say(format!("{} {what}; its record is {}", run.workflow, env.shown(&self.setup.target.dir)));
        if let Some(Worktree { path, branch, .. }) = worktree {
            say(format!("worktree: {}, on the branch `{branch}`", path.display()));
        }
        let budget =
            words::spent(run.launches, &run.used, run.budget).filter(|_| run.budget != Budget::default());
        let profile = run.profile.map(|profile| format!("profile {profile}"));
        say(words::joined([Some(format!("agent: {}", self.agents.describe())), profile], "; "));
        say(format!("sandbox: {}", sandbox::describe()));
        let daily =
            self.setup.models.daily_budget_usd().map(|usd| format!("{} a day for all runs", usd.shown()));
        if let Some(budgets) = words::any_of([budget, daily], "; ") {
            say(format!("budget: {budgets}"));
        }
        if let Some(telemetry) = &self.setup.telemetry {
            say(format!("telemetry goes to {}", telemetry.shown_endpoints()));
        }
        self.setup.show_warnings();
    }
}

pub(crate) fn runtime() -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
