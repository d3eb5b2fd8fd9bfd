//! `control`: steering a run from another terminal.

mod resume;
mod rewind;
#[cfg(feature = "temporal")]
mod submitted;

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};
use workhorse_engine::run::{Phase, Position};
use workhorse_prune::Removal;
use workhorse_runs::{OpenGate, words};

use super::{Which, status};
use crate::App;
use crate::console::{self, say};
use crate::control::{self, Question, Request};
use crate::environment::Environment;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    verb: Verb,
    #[command(flatten)]
    which: Which,
    /// Print the run's reply as JSON
    #[arg(long, global = true, display_order = 102)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Say where the run is
    Status {
        /// Print its state and params as JSON, whether it is live or not
        #[arg(long)]
        params: bool,
    },
    /// Show what the run is asking you
    Questions,
    /// Answer the run's question
    Answer {
        /// The file of the question to answer, if the run has several
        #[arg(long, value_name = "PATH")]
        gate: Option<PathBuf>,
        /// The answer [default: read from stdin]
        #[arg(long, allow_hyphen_values = true, value_parser = not_blank)]
        text: Option<String>,
    },
    /// Send the run a message, which is added to every later prompt
    Tell {
        /// What to tell it
        #[arg(allow_hyphen_values = true, value_parser = not_blank)]
        words: String,
    },
    /// Change the live run's budget
    #[group(required = true, multiple = true)]
    Budget {
        /// What it may spend in all, in US dollars
        #[arg(long, value_name = "USD|unlimited")]
        usd: Option<String>,
        /// How many turns it may take in all
        #[arg(long, value_name = "N|unlimited")]
        turns: Option<String>,
    },
    /// Stop the run once its present step is finished, so that no turn is cut short
    Pause,
    /// Interrupt the run, as Ctrl-C would
    Stop {
        /// Return only once the run has stopped
        #[arg(long)]
        wait: bool,
        /// How long to wait
        #[arg(long, value_name = "SECONDS", default_value = "120", requires = "wait")]
        timeout: u32,
    },
    /// Go on with the program that is installed now
    Reload {
        /// Let the present state finish first
        #[arg(long)]
        at_boundary: bool,
        /// Accepted for older scripts: a reload always replaces the whole program
        #[arg(long, hide = true)]
        core: bool,
    },
    /// Go on with another agent CLI
    SwitchCli {
        /// The CLI
        #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
        name: String,
        /// Let the present state finish first
        #[arg(long)]
        at_boundary: bool,
    },
    /// Take models from another profile of the same CLI, from the next turn
    SwitchProfile {
        /// The profile
        name: String,
    },
    /// Move a stopped or failed run to another state
    Rewind(rewind::Args),
    /// Start a stopped or failed run again, in the background
    Resume(resume::Args),
    /// Remove a run that is not live, with its worktrees; its commits stay on their branches
    Discard {
        /// Also throw away work in its worktrees that exists nowhere else
        #[arg(long)]
        force: bool,
    },
}

/// The run that a verb is for.
struct Subject<'a> {
    app: &'a App,
    env: &'a Environment,
    dir: PathBuf,
    json: bool,
}

impl Args {
    pub(super) fn run(self, app: &App, env: &Environment) -> Result<()> {
        ensure!(
            self.which.run.is_some() || !matches!(self.verb, Verb::Discard { .. }),
            "name the run to discard with --run; `status` lists them"
        );
        let run = Subject { app, env, dir: self.which.find(app, env)?, json: self.json };
        if workhorse_runs::is_submitted(&run.dir) {
            #[cfg(feature = "temporal")]
            return run.steer_submitted(self.verb);
            #[cfg(not(feature = "temporal"))]
            return Err(super::needs_temporal("a submitted run"));
        }
        match self.verb {
            Verb::Status { params: true } => {
                let Position { state, params, .. } = run.position()?;
                console::print(&format!("{:#}", json!({ "state": state, "params": params })))
            }
            Verb::Status { params: false } => run.status(),
            Verb::Questions => run.tell_questions(&run.ask(&Request::Questions)?),
            Verb::Answer { gate, text } => run.answer(gate.as_deref(), text),
            Verb::Tell { words } => run.pass_on(&words),
            Verb::Budget { usd, turns } => {
                let reply = run.ask(&Request::Budget { usd, turns })?;
                let Position { launches, used, budget, .. } = run.position()?;
                let spent = words::spent(launches, &used, budget).unwrap_or("nothing".into());
                run.tell(&reply, &format!("The budget is changed. {} has used {spent}.", run.name()))
            }
            Verb::Pause => {
                let news = format!("{} pauses once its present step is finished.", run.name());
                run.tell(&run.ask(&Request::Pause)?, &format!("{news} Go on with: {}", run.command("resume")))
            }
            Verb::Discard { force } => {
                let removal = Removal::of(&run.dir)?;
                removal.apply(force)?;
                run.tell(&json!({ "ok": true }), &format!("Removed {}", removal.describe(&env.launch_dir)))
            }
            Verb::Stop { wait, timeout } => run.stop(wait.then_some(timeout)),
            Verb::Reload { at_boundary, .. } => run.reload(at_boundary, None),
            Verb::SwitchCli { name, at_boundary } => run.reload(at_boundary, Some(name)),
            Verb::SwitchProfile { name } => {
                let news = format!("The profile `{name}` applies from the next turn.");
                run.tell(&run.ask(&Request::SwitchProfile { profile: name })?, &news)
            }
            Verb::Rewind(args) => args.run(&run),
            Verb::Resume(args) => args.run(&run),
        }
    }
}

impl Subject<'_> {
    fn status(&self) -> Result<()> {
        let reply = self.ask(&Request::Status)?;
        let row = status::read(self.env, &self.dir, true);
        self.tell(&reply, &workhorse_runs::describe(row.as_slice(), &self.env.launch_dir))
    }

    fn tell_questions(&self, reply: &Value) -> Result<()> {
        let questions: Vec<Question> = serde_json::from_value(reply["questions"].clone())?;
        let mut parts: Vec<String> = questions
            .iter()
            .map(|asked| format!("{}:\n{}", self.env.shown(&asked.path), asked.text))
            .collect();
        parts.push(match questions.len() {
            0 => "The run is not waiting for an answer.".into(),
            _ => format!("Answer with: {} --text '…'", self.command("answer")),
        });
        self.tell(reply, &parts.join("\n\n"))
    }

    fn answer(&self, gate: Option<&Path>, text: Option<String>) -> Result<()> {
        let gate = gate.map(|gate| self.env.absolute(gate));
        // Before anybody types an answer.
        OpenGate::of(&self.position()?, gate.as_deref())?;
        let body = text.map_or_else(read_answer, Ok)?;
        let path = gate.as_ref().map(|gate| gate.to_string_lossy().into_owned());
        let (reply, next) = if Position::is_held(&self.dir) {
            (self.ask(&Request::Answer { path, body: Some(body) })?, String::new())
        } else {
            let path = OpenGate::of(&self.position()?, gate.as_deref())?.answer(&body)?;
            (json!({ "ok": true, "path": path.to_string_lossy() }), self.is_not_running())
        };
        let gate = self.env.shown(Path::new(reply["path"].as_str().unwrap_or_default()));
        self.tell(&reply, &format!("Your answer is in {gate}.{next}"))
    }

    fn pass_on(&self, words: &str) -> Result<()> {
        let (name, phase) = (self.name(), self.position()?.phase);
        ensure!(phase != Phase::Done, "{name} is done, so no turn is left to take your message");
        workhorse_engine::told::add(&self.dir, words)?;
        let next = if phase == Phase::Live { String::new() } else { self.is_not_running() };
        self.tell(
            &json!({ "ok": true }),
            &format!("{name} gives your message to each turn that it begins from now on.{next}"),
        )
    }

    fn is_not_running(&self) -> String {
        format!("\nThe run is not running. Go on with: {}", self.command("resume"))
    }

    fn stop(&self, timeout: Option<u32>) -> Result<()> {
        let pid = self.position()?.pid;
        let reply = self.ask(&Request::Stop)?;
        let mut how = "is stopping";
        if let Some(seconds) = timeout {
            let is_gone = wait_until(seconds, || Ok(!Position::is_held(&self.dir)))?;
            ensure!(
                is_gone,
                "process {pid} is still there after {seconds} s; send it SIGINT twice to end it"
            );
            how = "has stopped";
        }
        self.tell(&reply, &format!("{} {how}. Go on with: {}", self.name(), self.command("resume")))
    }

    fn reload(&self, at_boundary: bool, cli: Option<String>) -> Result<()> {
        let onto = cli.as_ref().map(|cli| format!(" onto {cli}")).unwrap_or_default();
        let when = if at_boundary { "once its present state ends" } else { "now" };
        let reply = self.ask(&Request::Reload { at_boundary: Some(at_boundary), cli })?;
        self.tell(&reply, &format!("{} reloads{onto} {when}.", self.name()))
    }

    /// Puts a request to the live run. If there is none, the error says what became of it.
    fn ask(&self, request: &Request) -> Result<Value> {
        if let Some(reply) = control::ask(&self.dir, request)? {
            return Ok(reply);
        }
        let (name, resume) = (self.name(), self.command("resume"));
        let Position { phase, state, pid, .. } = self.position()?;
        Err(match phase {
            Phase::Live => anyhow!("{name} is held by process {pid}, which is not listening; try again"),
            Phase::Vanished => {
                anyhow!("{name} is not running: its process died at `{state}`\nhint: {resume}")
            }
            Phase::Stopped(why) => {
                anyhow!("{name} is not running: it stopped at `{state}` ({why})\nhint: {resume}")
            }
            Phase::Failed(why) => {
                anyhow!("{name} is not running: it failed at `{state}` ({why})\nhint: {resume}")
            }
            Phase::Done => anyhow!("{name} is not running: it is done"),
        })
    }

    fn tell(&self, reply: &Value, text: &str) -> Result<()> {
        console::print(&if self.json { reply.to_string() } else { words::plain(text) })
    }

    fn position(&self) -> Result<Position> {
        Position::read(&self.dir)?.with_context(|| format!("{} has no journal; resume it first", self.name()))
    }

    fn name(&self) -> String {
        self.dir.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The command line of another verb on this run.
    fn command(&self, verb: &str) -> String {
        words::command_line([&self.app.name(), "control", verb, "--run", &self.env.shown(&self.dir)])
    }
}

/// A blank answer is likelier an unset shell variable than the operator's word.
fn not_blank(text: &str) -> Result<String> {
    ensure!(!text.trim().is_empty(), "it is blank");
    Ok(text.to_owned())
}

fn read_answer() -> Result<String> {
    let stdin = std::io::stdin();
    if stdin.is_terminal() {
        say("type your answer, then Ctrl-D on a line of its own");
    }
    let text = std::io::read_to_string(stdin.take(workhorse_files::MIB)).context("cannot read the answer")?;
    ensure!(!text.trim().is_empty(), "there is no answer on stdin; give it with --text");
    Ok(text)
}

/// Whether the condition came true in time.
fn wait_until(seconds: u32, mut condition: impl FnMut() -> Result<bool>) -> Result<bool> {
    let start = Instant::now();
    while !condition()? {
        if start.elapsed().as_secs() >= seconds.into() {
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(true)
}
