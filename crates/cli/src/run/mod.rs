//! `run`: one process's share of a run, from its checks to its last words.

mod args;
mod children;
mod dry;
mod launch;
mod params;
mod setup;
mod signals;
mod target;

use std::process::ExitCode;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use tokio::runtime::Runtime;
use tokio::sync::mpsc::unbounded_channel;
use tracing::warn;
use workhorse_agents::Agents;
use workhorse_engine::run::{Ending, Position, Run};

pub(crate) use self::args::{Args, params_help, print_help};
use self::launch::Launch;
use self::setup::Setup;
use self::target::Target;
use crate::App;
use crate::console::{self, Narrator, say, words};
use crate::environment::Environment;

/// How long a node that runs no child process gets to finish a write, once the run has stopped.
const NODE_GRACE: Duration = Duration::from_secs(2);

/// Something from outside that takes the run from this process.
#[derive(Debug)]
pub(crate) enum Interruption {
    Stop { by: &'static str, code: u8 },
}

pub(crate) fn run(app: &App, env: &Environment, args: &Args) -> Result<ExitCode> {
    if args.dry_run {
        return Ok(dry::run(app, env, args));
    }
    let setup = Setup::check(app, env, args, Target::of(app, env, args)?)?;
    let dir = &setup.target.dir;
    let agents = Rc::new(Agents::new(setup.settings.clone())?);
    let answer = words::command_line([&app.name(), "control", "answer", "--run", &env.shown(dir)]);
    let narrator = Rc::new(Narrator::new(env, answer));
    let mut options = setup.options(env, args, agents.clone())?;
    options.observer = narrator.clone();
    let runtime = runtime()?;
    let (interrupt, mut interruptions) = unbounded_channel();

    let run = Run::open(&app.registry, options)?;
    signals::forward(interrupt)?;
    setup.children.install()?;
    let position = run.position();
    let launch = Launch::new(env, args, dir, position.generation);
    launch.save(dir).unwrap_or_else(|error| warn!("{error:#}"));
    let what = if run.is_resumed() { format!("resumes at `{}`", position.state) } else { "starts".into() };
    say(format!("{} {what}; its record is {}", position.workflow, env.shown(dir)));
    let profile = position.profile.map(|profile| format!("profile {profile}"));
    say(words::joined([Some(format!("agent: {}", agents.describe())), profile], "; "));

    narrator.show_footer();
    let left = runtime.block_on(async {
        tokio::select! {
            biased;
            Some(interruption) = interruptions.recv() => Err(interruption),
            ending = run.drive() => Ok(ending),
        }
    });
    Narrator::hide_footer();

    let resume = launch.resume_command(&app.name());
    match left {
        Ok(Ending::Done { result, summary }) => {
            say(format!("done {}", tally(&run.position())));
            console::print(&if args.json { result.to_string() } else { words::plain(&summary) })?;
            Ok(ExitCode::SUCCESS)
        }
        Ok(Ending::Failed(failure)) => {
            say(format!("failed {}: {failure}", tally(&run.position())));
            for artifact in &failure.artifacts {
                say(format!("see {}", env.shown(&run.paths().repo_dir.join(artifact))));
            }
            say(format!("the same command starts over; to try the failing step again, run:\n{resume}"));
            Ok(ExitCode::FAILURE)
        }
        Ok(Ending::Stopped(error)) => {
            say(format!("stopped {}: {error:#}", tally(&run.position())));
            say(format!("nothing is lost; once that is mended, go on with:\n{resume}"));
            Ok(ExitCode::FAILURE)
        }
        Err(Interruption::Stop { by, code }) => {
            workhorse_process::end_all();
            runtime.shutdown_timeout(NODE_GRACE);
            run.stop(&format!("interrupted by {by}")).unwrap_or_else(|error| warn!("{error:#}"));
            say(format!(
                "interrupted by {by} {}; nothing is lost, go on with:\n{resume}",
                tally(&run.position())
            ));
            Ok(ExitCode::from(code))
        }
    }
}

/// What the run has taken, such as `after 3m 07s, 4 turns, $0.52`.
fn tally(run: &Position) -> String {
    let turns = match run.launches {
        0 => None,
        1 => Some("1 turn".into()),
        turns => Some(format!("{turns} turns")),
    };
    let time = format!("after {}", words::between(run.started_at, Timestamp::now()));
    words::joined([Some(time), turns, words::cost(&run.used)], ", ")
}

fn runtime() -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
